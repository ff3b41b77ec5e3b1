//! What `amdgpu-codegenprepare` makes is run by `binade check`, which pushes the error of the
//! hardware's estimates both ways.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const TRIPLE: &str = "target triple = \"amdgcn-amd-amdhsa\"\n";

fn binade(folder: &Path, arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_binade"));
    command.current_dir(folder).args(arguments.split_whitespace()).output().unwrap()
}

/// Returns the lowered module, once every function of it has passed.
fn lower_and_check(module: &str, target: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("in.ll"), module).unwrap();
    for (passes, output) in [("verify", "before.ll"), ("amdgpu-codegenprepare", "after.ll")] {
        let arguments = format!("opt in.ll -mcpu=gfx90a {target} -passes={passes} -o {output}");
        assert!(binade(folder, &arguments).status.success());
    }
    let report = binade(folder, "check before.ll after.ll --inputs 300").stdout;
    let report = String::from_utf8(report).unwrap();
    assert!(
        report.ends_with(" 0 refuted, 0 skipped\n") && !report.contains("undecided"),
        "{report}"
    );
    fs::read_to_string(folder.join("after.ll")).unwrap()
}

/// Divisions of numbers of `bits` bits in a type of `width`. The numerator is moved onto a
/// multiple of the divisor or just below one, where an estimate is most likely to be off.
fn divisions(bits: u32, width: u32) -> String {
    let mut text = String::new();
    for (sign, extension) in [('u', "zext"), ('s', "sext")] {
        for operation in ["div", "rem"] {
            write!(
                text,
                "define i{width} @{sign}{operation}_{bits}_{width}(i{bits} %a, i{bits} %b, i1 %below) {{
                   %rest = call i{bits} @{sign}rem_{bits}_{width}.slow(i{bits} %a, i{bits} %b)
                   %multiple = sub i{bits} %a, %rest
                   %step = zext i1 %below to i{bits}
                   %near = sub i{bits} %multiple, %step
                   %x = {extension} i{bits} %near to i{width}
                   %y = {extension} i{bits} %b to i{width}
                   %r = {sign}{operation} i{width} %x, %y
                   ret i{width} %r
                 }}\n"
            )
            .unwrap();
        }
        write!(
            text,
            "define i{bits} @{sign}rem_{bits}_{width}.slow(i{bits} %a, i{bits} %b) noinline optnone {{
               %x = {extension} i{bits} %a to i128
               %y = {extension} i{bits} %b to i128
               %wide = {sign}rem i128 %x, %y
               %r = trunc i128 %wide to i{bits}
               ret i{bits} %r
             }}\n"
        )
        .unwrap();
    }
    text
}

#[test]
fn integer_division_is_exact_at_the_limit_of_each_method() {
    let limits = [(8, 16), (21, 32), (22, 32), (24, 32), (25, 32), (26, 64), (31, 32), (32, 64)];
    let module: String = limits.into_iter().map(|(bits, width)| divisions(bits, width)).collect();
    let lowered = lower_and_check(&format!("{TRIPLE}{module}"), "");
    assert_eq!(lowered.matches("call float @llvm.amdgcn.rcp").count(), 4 * limits.len());
}

#[test]
fn the_file_tests_compute_what_they_did() {
    let floats = include_str!("opt/amdgpu/codegenprepare-float.ll");
    for mode in ["ieee", "preserve-sign", "dynamic"] {
        lower_and_check(floats, &format!("-denormal-fp-math-f32={mode}"));
    }
    lower_and_check(include_str!("opt/amdgpu/codegenprepare-integer.ll"), "");
}

/// So the test above judges each of them, and with it the claim that no value changes.
#[test]
fn the_file_tests_use_every_lowering() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt/amdgpu");
    let mut applied = Vec::new();
    for (file, mode) in [("float", "ieee"), ("float", "preserve-sign"), ("integer", "ieee")] {
        let arguments = format!(
            "opt codegenprepare-{file}.ll -mcpu=gfx90a -denormal-fp-math-f32={mode} \
             -passes=amdgpu-codegenprepare --disable-output --remarks -"
        );
        let saved: Value = serde_json::from_slice(&binade(&folder, &arguments).stdout).unwrap();
        let remarks = saved["remarks"].as_array().unwrap().iter();
        applied.extend(remarks.filter(|it| it["kind"] == "applied").map(|it| it["rule"].clone()));
    }
    let rules: Vec<Value> =
        serde_json::from_slice(&binade(&folder, "rules --format json").stdout).unwrap();
    for rule in rules.iter().filter(|rule| rule["topic"] == "amdgpu") {
        assert!(applied.contains(&rule["name"]), "{}", rule["name"]);
    }
}

#[test]
fn a_reciprocal_is_pushed_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let write = |name: &str, body: &str| {
        fs::write(folder.join(name), format!("{TRIPLE}define i1 @f() {{\n{body}\n}}\n")).unwrap();
    };
    write("true.ll", "ret i1 true");
    for (test, holds) in [
        ("oge float %r, 0.5", false),
        ("ole float %r, 0.5", false),
        ("olt float %r, 0x3FE0000040000000", true),
    ] {
        let estimate = "%r = call float @llvm.amdgcn.rcp.f32(float 2.0)";
        write("test.ll", &format!("{estimate}\n%c = fcmp {test}\nret i1 %c"));
        assert_eq!(binade(folder, "check true.ll test.ll").status.success(), holds, "{test}");
    }
}
