//! Bitcode into and out of `binade opt`.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

const MODULE: &str = "define float @f(float %x) {\n  %y = fneg nsz float %x\n  ret float %y\n}\n";

/// Runs `binade opt in.ll` in a folder that holds the module.
fn opt(folder: &Path, path_variable: Option<&Path>, arguments: &[&str]) -> Output {
    fs::write(folder.join("in.ll"), MODULE).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_binade"));
    command.current_dir(folder).args(["opt", "-passes=verify"]).args(arguments);
    command.envs(path_variable.map(|path| ("PATH", path))).output().unwrap()
}

fn complaint(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8_lossy(&output.stderr).into_owned()
}

#[test]
fn written_bitcode_reads_back_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    assert!(opt(folder, None, &["in.ll", "-o", "out.bc"]).status.success());
    assert!(fs::read(folder.join("out.bc")).unwrap().starts_with(b"BC\xC0\xDE"));
    fs::rename(folder.join("out.bc"), folder.join("misnamed.ll")).unwrap();
    assert!(opt(folder, None, &["misnamed.ll", "-S", "-o", "text.bc"]).status.success());
    assert!(fs::read_to_string(folder.join("text.bc")).unwrap().ends_with(MODULE));
}

#[cfg(unix)]
#[test]
fn the_assembler_is_found_beside_clang() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::os::unix::fs::symlink(which::which("clang-19").unwrap(), folder.join("clang")).unwrap();
    assert!(opt(folder, Some(folder), &["in.ll", "-o", "out.bc"]).status.success());
    let read = Command::new("llvm-dis-19").arg(folder.join("out.bc")).status().unwrap();
    assert!(read.success());
}

#[test]
fn a_missing_or_failing_assembler_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("out.bc"), "old").unwrap();
    let missing = complaint(&opt(folder, Some(folder), &["in.ll", "-o", "out.bc"]));
    assert!(missing.contains("out.bc") && missing.contains("--llvm-as"), "{missing}");
    let absent = complaint(&opt(folder, None, &["in.ll", "-o", "out.bc", "--llvm-as=./absent"]));
    assert!(absent.contains("cannot run ./absent"), "{absent}");
    let failing = complaint(&opt(folder, None, &["in.ll", "-o", "out.bc", "--llvm-as=false"]));
    assert!(failing.contains("false refused the module"), "{failing}");
    assert_eq!(fs::read(folder.join("out.bc")).unwrap(), b"old");
}
