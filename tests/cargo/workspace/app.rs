mod probe;

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};

fn main() {
    println!("app {}, library {}", probe::liberties(), the_library::probe::liberties());

    // A loop stops where it did, with what came before done.
    std::panic::set_hook(Box::new(|panic| assert_eq!(panic.location().unwrap().line(), 7)));
    let x = black_box(vec![f32::INFINITY; 300]);
    let mut y = vec![0.0; 300];
    let short = black_box(&mut y[..211]);
    assert!(catch_unwind(AssertUnwindSafe(|| probe::grow(&x, short))).is_err());
    assert_eq!(y.iter().position(|&y| y != 1.0), Some(211));
}

#[test]
fn sums_are_serial() {
    assert!(["strict", "math"].contains(&the_library::probe::liberties()));
}
