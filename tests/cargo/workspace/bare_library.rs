#![no_std]

pub fn total(terms: &[f64]) -> f64 {
    terms.iter().sum()
}
