//! Runs `binade check` on each pair of functions in `tests/check/cases.ll`.
//!
//! A case starts with `; CASE`, and `; AFTER` parts its two modules. The report on `@f` must hold
//! the text after `; EXPECT`. `; ARGS` adds arguments.

use std::process::{Command, Output};

fn check(before: &str, after: &str, arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("before.ll"), before).unwrap();
    std::fs::write(folder.path().join("after.ll"), after).unwrap();
    let mut binade = Command::new(env!("CARGO_BIN_EXE_binade"));
    binade.current_dir(&folder).args(["check", "before.ll", "after.ll"]);
    binade.args(arguments.split_whitespace()).output().unwrap()
}

#[test]
fn each_case_gets_its_verdict() {
    let mut cases = include_str!("check/cases.ll").split("; CASE");
    let common = cases.next().unwrap();
    for case in cases {
        let directive = |name| case.lines().find_map(|line| line.strip_prefix(name));
        let expected = directive("; EXPECT ").unwrap();
        let (before, after) = case.split_once("; AFTER").unwrap();
        let arguments = directive("; ARGS").unwrap_or("");
        let output = check(&format!("{common};{before}"), &format!("{common}{after}"), arguments);
        let report = String::from_utf8(output.stdout).unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        let verdict = report.split_once("@f: ").map_or("", |parts| parts.1);
        let accepted =
            ["passed", "largest", "skipped"].iter().any(|word| expected.starts_with(word));
        assert!(verdict.contains(expected), "{case}{report}{errors}");
        assert_eq!(output.status.code(), Some(i32::from(!accepted)), "{case}{report}");
    }
}

#[test]
fn functions_without_a_partner_are_skipped() {
    let define = |name: &str, ty: &str| format!("define void @{name}({ty} %x) {{\nret void\n}}\n");
    let before = define("old", "float") + &define("both", "float");
    let output = check(&before, &(define("both", "double") + &define("new", "float")), "");
    let expected = "@old: skipped: only the first module defines it
@both: skipped: its two prototypes differ
@new: skipped: only the second module defines it
0 passed, 0 refuted, 3 skipped
";
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    assert!(output.status.success());
}

#[test]
fn invalid_ir_is_an_error_with_its_place() {
    let output = check("", "define float @f() {\nret float %x\n}", "");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("after.ll:2:"));
}
