//! `explain` says which sums need a flag to be vectorized, and never says it of a guarded one.

#[expect(dead_code, reason = "other tests use the rest")]
mod sandbox;

use sandbox::Sandbox;

const SOURCE: &str = "float plain(const float *v, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += v[i];
    return sum;
}
float kahan(const float *v, int n) {
    float sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        float term = v[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sum;
}
";

fn advice(options: &str) -> Vec<String> {
    let command = format!("binade explain sums.c -- clang-22 -O2 {options}");
    let text = Sandbox::new(&[("sums.c", SOURCE)]).succeeds(&command);
    text.lines().filter(|line| line.contains("cannot be vectorized")).map(str::to_owned).collect()
}

#[test]
fn only_a_plain_strict_sum_gets_advice() {
    let strict = advice("");
    assert!(strict.len() == 1 && strict[0].contains("line 3 needs reassoc"), "{strict:?}");
    assert_eq!(advice("-ffast-math"), [""; 0]);
}
