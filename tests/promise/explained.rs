//! `explain` lists each liberty that is taken, and advises only what would change something.

use serde_json::Value;

use crate::sandbox::Sandbox;

const SOURCE: &str = "#include <math.h>
float sum(float *x, int n) { float s = 0; while (n--) s += x[n]; return s; }
void grow(float *x, int n) { while (n--) x[n] = expf(x[n]); }
float exact(float x, float y) { return (x + 0.0f) / 3 * y / y + (x != x); }
float product(float *x, int n) { float p = 1; while (n--) p *= x[n]; return p; }
#pragma float_control(precise, on)
float kept(float *x, int n) { float s = 0; while (n--) s += tanhf(x[n]); return s; }
";

fn findings(options: &str) -> Vec<Value> {
    let command = format!("binade explain --format json a.c -- clang-22 -O2 {options}");
    let report = Sandbox::new(&[("a.c", SOURCE)]).succeeds(&command);
    serde_json::from_str::<Value>(&report).unwrap()["findings"].as_array().unwrap().clone()
}

fn lines(findings: &[Value], is_wanted: impl Fn(&Value) -> bool) -> Vec<u64> {
    let wanted = findings.iter().filter(|finding| is_wanted(finding));
    let mut lines: Vec<_> = wanted.filter_map(|it| it["location"]["line"].as_u64()).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

fn is_liberty(finding: &Value) -> bool {
    finding["kind"] == "applied" && finding["effect"]["kind"] != "exact"
}

#[test]
fn under_fast_math_the_liberties_are_listed_and_nothing_is_left_to_advise() {
    let found = findings("-ffast-math");
    assert_eq!(lines(&found, is_liberty), [2, 3]);
    assert_eq!(lines(&found, |finding| !finding["advice"].is_null()), [0; 0]);
}

#[test]
fn a_strict_build_takes_none_and_is_advised_of_them() {
    let found = findings("");
    assert_eq!(lines(&found, is_liberty), [0; 0]);
    assert_eq!(lines(&found, |finding| !finding["advice"].is_null()), [2, 3]);
}
