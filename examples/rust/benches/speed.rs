use std::hint::black_box;
use std::time::Instant;

fn main() {
    let scores: Vec<f32> = (0..4096).map(|i| (i % 97) as f32 / 8.0).collect();
    let time = |_| {
        let mut scores = scores.clone();
        let start = Instant::now();
        softmax::softmax(black_box(&mut scores));
        start.elapsed()
    };
    println!("softmax of 4096 scores: {:.1?}", (0..10_000).map(time).min().unwrap());
}
