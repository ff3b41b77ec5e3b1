#![no_std]

extern "C" {
    fn puts(text: *const core::ffi::c_char) -> i32;
    fn abort() -> !;
}

#[no_mangle]
pub extern "C" fn print_liberties() {
    let mut terms = [1.0; 1024];
    terms[0] = 1e17;
    let is_split = the_library::total(core::hint::black_box(&terms)) != 1e17;
    unsafe { puts(if is_split { c"split" } else { c"serial" }.as_ptr()) };
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}
