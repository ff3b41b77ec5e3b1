//! ```
//! assert_eq!(the_library::probe::liberties(), "math");
//! ```

pub mod probe;

#[no_mangle]
pub extern "C" fn print_liberties() {
    println!("{}", probe::liberties());
}
