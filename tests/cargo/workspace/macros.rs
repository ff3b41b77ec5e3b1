#[proc_macro]
pub fn liberties(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
    format!("{:?}", the_library::probe::liberties()).parse().unwrap()
}
