// Loops that tell which liberties their crate was given. Each crate has its own copy.

use std::hint::black_box;

pub fn grow(x: &[f32], y: &mut [f32]) {
    for i in 0..x.len() {
        y[i] = x[i].tanh();
    }
}

pub struct Series<'a>(pub &'a [f64]);

impl Series<'_> {
    #[inline]
    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }
}

/// `strict`, `math`, `sums` or `both`.
pub fn liberties() -> &'static str {
    let x: Vec<f32> = black_box((0..1024).map(|i| i as f32 / 256.0).collect());
    let mut y = x.clone();
    grow(&x, &mut y);
    let library: fn(f32) -> f32 = black_box(f32::tanh);
    let errors = x.iter().zip(&y).map(|(&x, y)| library(x).to_bits().abs_diff(y.to_bits()));
    let worst = errors.max().unwrap();
    assert!(worst <= 6);

    // One by one, each 1 is lost.
    let mut terms = vec![1.0; 1024];
    terms[0] = 1e17;
    let is_split = Series(black_box(&terms)).total() != 1e17;
    ["strict", "math", "sums", "both"][usize::from(worst > 0) + 2 * usize::from(is_split)]
}
