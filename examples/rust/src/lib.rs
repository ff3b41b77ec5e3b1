//! Ordinary loops over floats. Compare `cargo bench` with `cargo binade --split-sums bench`.

/// Turns scores into probabilities.
pub fn softmax(scores: &mut [f32]) {
    let most = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    for score in scores.iter_mut() {
        *score = (*score - most).exp();
    }
    let total: f32 = scores.iter().sum();
    for score in scores {
        *score /= total;
    }
}

#[test]
fn a_masked_score_gets_nothing_and_a_missing_one_shows() {
    let mut scores = [3.0; 65];
    scores[9] = f32::NEG_INFINITY;
    softmax(&mut scores);
    assert_eq!(scores[8..10], [1.0 / 64.0, 0.0]);

    scores[9] = f32::NAN;
    softmax(&mut scores);
    assert!(scores.iter().all(|score| score.is_nan()));
}
