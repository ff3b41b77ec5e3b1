//! `binade opt` as a program: errors, files, threads and remarks.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const EXAMPLE: &str = include_str!("../examples/kernel.ll");

fn opt(folder: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_binade"))
        .current_dir(folder)
        .arg("opt")
        .args(arguments)
        .output()
        .unwrap()
}

fn optimized(input: &[u8], arguments: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("naïve name.ll"), input).unwrap();
    let output = opt(folder.path(), &[&["naïve name.ll"], arguments].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Each case is a body for `@f`, the place of its fault and a part of the message.
#[rustfmt::skip]
const FAULTS: &[(&str, &str, &str)] = &[
    ("%y = fadd float %x\nret float %y", "3:1", "expected `,`, found `ret`"),
    ("%y = fadf float %x, %x\nret float %y", "2:6", "did you mean `fadd`"),
    ("%y = fadd double %x, 1.0\nret float %x", "2:18", "`%x` has type float, but is used as double"),
    ("%y = add float %x, %x\nret float %y", "2:1", "`add` needs integer operands"),
    ("%y = fadd float %x, 1\nret float %y", "2:21", "not a constant of type float"),
    ("%y = fpext float %x to half\nret float %x", "2:1", "cannot turn float into half"),
    ("ret float %z", "2:11", "`%z` is never defined"),
    ("ret i32 0", "2:1", "the function's result type"),
    ("%x = fneg float 1.0\nret float %x", "2:1", "defined twice"),
    ("%y = call float @g()\nret float %y", "2:17", "`@g` is never defined"),
    ("ret float %x, !dbg !7", "2:20", "`!7` is never defined"),
    ("%y = fneg float %x", "3:1", "does not end in a terminator"),
    ("%y = fneg float %z\n%z = fneg float %x\nret float %y", "2:1", "not defined on every path"),
    ("br i1 true, label %a, label %b\na: %y = fneg float %x\nbr label %b\nb: ret float %y", "5:4", "not defined on every path"),
    ("br label %a\na: %y = phi float [ %x, %0 ], [ %x, %a ]\nret float %y", "3:4", "one entry for each edge"),
    ("define void @g() {\nret void\n}", "2:1", "lacks its `}`"),
    ("novel {\nret float %x\n}", "2:1", "never closes its `{`"),
    ("%y = load float, float* null\nret float %y", "2:23", "upgrade the file"),
];

#[test]
fn a_fault_is_shown_in_place_and_the_old_output_stays() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("out.ll"), "old").unwrap();
    for (body, place, cause) in FAULTS {
        let text = format!("define float @f(float %x) {{\n{body}\n}}\n");
        fs::write(folder.path().join("bad.ll"), &text).unwrap();
        let output = opt(folder.path(), &["bad.ll", "-o", "out.ll"]);
        let message = String::from_utf8_lossy(&output.stderr);
        let line = text.lines().nth(place[..1].parse::<usize>().unwrap() - 1).unwrap();
        assert_eq!(output.status.code(), Some(1), "{body}");
        assert!(
            message.contains(&format!("bad.ll:{place}"))
                && message.contains(cause)
                && message.contains(line),
            "{body}\n{message}"
        );
        assert_eq!(fs::read(folder.path().join("out.ll")).unwrap(), b"old");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn unusable_files_get_a_message() {
    let folder = tempfile::tempdir().unwrap();
    let nested =
        format!("@g = external global {}i8{}", "[1 x ".repeat(1_000_000), "]".repeat(1_000_000));
    for (name, bytes) in [
        ("good.ll", EXAMPLE.as_bytes()),
        ("cut.ll", EXAMPLE.split_once("ret void").unwrap().0.as_bytes()),
        ("junk.ll", &[0x7F, 0xC3, 0x28, 0]),
        ("deep.ll", nested.as_bytes()),
    ] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    for (arguments, cause) in [
        (&["absent.ll"][..], "absent.ll: cannot read it"),
        (&["cut.ll"], "is never closed"),
        (&["junk.ll"], "neither UTF-8 text nor bitcode"),
        (&["deep.ll"], "nested more than 256 levels deep"),
        (&["good.ll", "-o", "absent/out.ll"], "absent/out.ll: cannot write it"),
        (&["good.ll", "-o", "/dev/full"], "/dev/full: cannot write it"),
    ] {
        let output = opt(folder.path(), arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(cause) && message.len() < 1000,
            "{message:.1000}"
        );
    }
    assert_eq!(opt(folder.path(), &["good.ll", "-passes=gvn"]).status.code(), Some(2));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let windows = format!("\u{FEFF}{}", EXAMPLE.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let clean = optimized(EXAMPLE.as_bytes(), &[]);
    assert_eq!(optimized(windows.as_bytes(), &[]), clean);
    assert_eq!(optimized(&utf16, &[]), clean);
    assert_eq!(optimized(EXAMPLE.replace('\n', "\r").as_bytes(), &[]).replace('\r', "\n"), clean);
}

#[test]
fn verifying_copies_the_text() {
    assert_eq!(optimized(EXAMPLE.as_bytes(), &["-passes=verify"]), EXAMPLE);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let function = |index: usize| {
        let ty = format!("<{} x float>", 1 + index * 7 % 23);
        format!(
            "define {ty} @f{index}({ty} %x) {{\n  %y = fdiv nnan {ty} %x, zeroinitializer\n  ret {ty} %y\n}}\n"
        )
    };
    let module: String = (0..300).map(function).collect();
    let alone = optimized(module.as_bytes(), &["--no-guard", "--jobs", "1"]);
    assert_eq!(alone.matches("declare").count(), 23);
    assert_eq!(optimized(module.as_bytes(), &["--no-guard", "--jobs", "7"]), alone);
}

#[test]
fn remarks_say_what_was_applied_and_missed() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.ll"), EXAMPLE).unwrap();
    assert!(
        opt(
            folder.path(),
            &["-amdgpu-prelink", "kernel.ll", "-o", "kernel.ll", "--remarks", "remarks.json"]
        )
        .status
        .success()
    );
    let saved: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("remarks.json")).unwrap()).unwrap();
    let of_rule = |rule: &str| {
        saved["remarks"].as_array().unwrap().iter().find(|remark| remark["rule"] == rule).unwrap()
    };
    assert_eq!(saved["version"], 1);
    assert_eq!(of_rule("power-half")["kind"], "applied");
    assert_eq!(of_rule("power-half")["location"]["line"], 6);
    assert_eq!(of_rule("merge-sincos")["function"], "__clang_ocl_kern_imp_swirl");
    assert_eq!(of_rule("power-chain")["kind"], "missed");
    assert_eq!(of_rule("power-chain")["flags"][0], "afn");
}

#[test]
fn every_command_has_examples_and_completes() {
    let binade = |arguments: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_binade")).args(arguments).output().unwrap();
        assert!(output.status.success(), "{arguments:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let script = binade(&["completions", "bash"]);
    for command in ["opt", "cc", "explain", "check", "bisect", "rules", "completions"] {
        let help = binade(&[command, "--help"]);
        assert!(help.contains(&format!("Examples:\n  binade {command}")), "{help}");
        assert!(script.contains(&format!("binade,{command})")), "{command}");
    }
}

#[test]
fn no_color_wins() {
    let has_colour = |no_color: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_binade"));
        command.args(["opt", "absent.ll"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        command.output().unwrap().stderr.contains(&0x1B)
    };
    assert!(has_colour("") && !has_colour("1"));
}

#[test]
fn unchecked_text_cannot_spoil_the_output() {
    let copy = "@word = constant [4 x i8] c\"abcd\"
        declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
        define void @f(ptr %a) {
        call void @llvm.memcpy.p0.p0.i64(ptr align 12 %a, ptr @word, i64 4, i1 false)
        ret void }";
    assert!(optimized(copy.as_bytes(), &[]).contains(", ptr %a, align 4"));
    let folder = tempfile::tempdir().unwrap();
    for junk in ["]", "section", "to"] {
        fs::write(folder.path().join("a.ll"), format!("attributes #0 = {{ cold {junk} }}"))
            .unwrap();
        let message = String::from_utf8(opt(folder.path(), &["a.ll"]).stderr).unwrap();
        assert!(
            message.contains("expected an attribute") && message.contains("a.ll:1:24"),
            "{message}"
        );
    }
}

#[test]
fn print_after_shows_the_module_as_each_named_pass_leaves_it() {
    let folder = tempfile::tempdir().unwrap();
    let text = "define float @f(float %x) {
      %slot = alloca float
      store float %x, ptr %slot
      %y = load float, ptr %slot
      %z = fmul float %y, 1.0
      ret float %z
    }";
    fs::write(folder.path().join("in.ll"), text).unwrap();
    let output = opt(folder.path(), &["in.ll", "-print-after=mem2reg,instcombine"]);
    let shown = String::from_utf8(output.stderr).unwrap();
    let (promoted, combined) = shown.split_once("; IR after instcombine\n").unwrap();
    assert!(promoted.starts_with("; IR after mem2reg\n"), "{shown}");
    assert!(promoted.contains("fmul float %x, 1.0") && !promoted.contains("alloca"), "{shown}");
    assert!(combined.contains("ret float %x"), "{shown}");
    assert_eq!(output.stdout, opt(folder.path(), &["in.ll"]).stdout);
    assert_eq!(opt(folder.path(), &["in.ll", "--print-after", "gvn"]).status.code(), Some(2));
}
