//! `explain` gives each loop its verdict, its liberties, and what stops it.

#[expect(dead_code, reason = "other tests use the rest")]
mod sandbox;

use sandbox::Sandbox;
use serde_json::{Value, json};

const SOURCE: &str = r#"#include <math.h>
#include <stdio.h>
float elsewhere(float);
void all(float *restrict y, const float *x, float *bins, int n) {
    float sum = 0, state = 0;
    for (int i = 0; i < n; i++) sum += expf(x[i]);
    for (int i = 0; i < n; i++) y[i] = x[i] * sum;
    for (int i = 0; i < n; i++) bins[(int)logf(y[i])] += 1;
    for (int i = 0; i < n; i++) y[i] = elsewhere(x[i]);
    for (int i = 0; i < n; i++) y[i] = state = state * x[i] + 1;
    for (int i = 0; i < n; i++) y[i] = sum += x[i];
    printf("done\n");
}
float dot(const float *x, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
    return sum;
}
#pragma float_control(precise, on)
void precise(float *restrict y, const float *x, int n) {
    for (int i = 0; i < n; i++) y[i] = tanhf(x[i]);
}
"#;

fn findings(options: &str, flags: &str) -> Vec<Value> {
    let compiler = format!("clang-22 -O2 --target=x86_64-linux-gnu -march=haswell {flags}");
    let command = format!("binade explain --format json {options} all.c -- {compiler}");
    let text = Sandbox::new(&[("all.c", SOURCE)]).succeeds(&command);
    serde_json::from_str::<Value>(&text).unwrap()["findings"].as_array().unwrap().clone()
}

fn on_line(findings: &[Value], line: u32) -> &Value {
    findings.iter().find(|it| it["location"]["line"] == line).unwrap()
}

#[test]
fn loops_come_first_with_verdict_liberties_and_cause() {
    let expected = [
        (6, "vectorized", json!(["split-sums", "max-ulp"]), "8 iterations"),
        (7, "vectorized", json!([]), "LLVM runs 8 iterations"),
        (8, "batched", json!(["max-ulp"]), "its math"),
        (9, "scalar", json!([]), "`elsewhere`, which is in another file"),
        (10, "scalar", json!([]), "from the one before"),
        (11, "scalar", json!([]), "sum"),
        (16, "vectorized", json!(["split-sums"]), "8 iterations"),
        (21, "partial", json!([]), "#pragma float_control"),
    ];
    for (found, (line, verdict, liberties, cause)) in
        findings("", "-ffast-math").iter().zip(expected)
    {
        assert_eq!(found["location"]["line"], line, "{found}");
        assert_eq!(found["loop"], json!({"verdict": verdict, "liberties": liberties}), "{found}");
        assert!(found["message"].as_str().unwrap().contains(cause), "{found}");
        assert_eq!(found["advice"], Value::Null, "{found}");
    }
}

#[test]
fn a_cause_within_the_loop_is_passed_on_from_llvm() {
    let source = "void pick(float *y, const float *x, const int *at, int n) {
        for (int i = 0; i < n; i++)
            y[i] = 2 * x[at[i]];
    }";
    let compiler = "clang-22 -O2 --target=x86_64-linux-gnu -march=x86-64-v4";
    let report = Sandbox::new(&[("pick.c", source)])
        .succeeds(&format!("binade explain pick.c -- {compiler}"));
    assert!(report.contains("LLVM says: cannot identify array bounds"), "{report}");
}

#[test]
fn a_strict_build_is_told_what_would_help() {
    let findings = findings("", "");
    assert!(
        on_line(&findings, 6)["advice"]["options"]
            .as_array()
            .unwrap()
            .contains(&json!("-fno-math-errno"))
    );
    assert!(
        on_line(&findings, 16)["advice"]["pragma"].as_str().unwrap().contains("reassociate(on)")
    );
    assert_eq!(on_line(&findings, 11)["advice"], Value::Null);
}

#[test]
fn string_calls_are_shown_on_request() {
    let has_print = |options| findings(options, "").iter().any(|it| it["rule"] == "print");
    assert!(!has_print("") && has_print("--all"));
}
