fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-env=IN_BUILD_SCRIPT={}", the_library::probe::liberties());
}
