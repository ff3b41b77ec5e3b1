//! Runs what `inline-math` makes. The full measurements are `bench/math_functions.py`'s.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const BINADE: &str = env!("CARGO_BIN_EXE_binade");

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// All that `command` prints.
fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().expect("a program that starts");
    let [stdout, stderr] =
        [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout + &stderr
}

#[cfg(target_arch = "x86_64")]
fn sample(arguments: &str) {
    let mut script = Command::new(repository().join("bench/math_functions.py"));
    succeed(script.args(["sample", "--binade", BINADE]).args(arguments.split(' ')));
}

/// The build with the most instructions that this machine runs.
#[cfg(target_arch = "x86_64")]
fn widest() -> &'static str {
    if is_x86_feature_detected!("avx512dq") { "avx512" } else { "fma" }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn every_expansion_keeps_its_promises() {
    sample(&format!("--count 6144 --builds {},fma,flushing,aarch64", widest()));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_faithful_tier_stays_below_one_ulp() {
    sample(&format!("--count 6144 --max-ulp 1 --builds {},plain", widest()));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn shorter_polynomials_keep_their_bounds() {
    sample("--count 4096 --max-ulp 500 --builds serial");
}

#[test]
fn loops_of_every_shape_survive_huge_angles() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) =
        (repository().join("tests/inline_math/loops.c"), folder.path().join("loops"));
    for flags in
        ["--max-ulp 4 clang-22 -O3 -march=native -fno-math-errno", "clang-15 -O2 -ffast-math"]
    {
        succeed(
            Command::new(BINADE)
                .arg("cc")
                .args(flags.split(' '))
                .arg(&source)
                .arg("-lm")
                .arg("-o")
                .arg(&program),
        );
        succeed(&mut Command::new(&program));
        let needed = succeed(Command::new("llvm-nm-22").arg("--undefined-only").arg(&program));
        assert!(
            !["sinf", "cosf", "tanf", "fma"].iter().any(|name| needed.contains(name)),
            "{needed}"
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn complex_functions_keep_their_bounds_and_the_librarys_special_values() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("complex");
    for flags in ["-march=native -DBITS=64", "-march=native -DBITS=32", "-DBITS=64", "-DBITS=32"] {
        let mut cc = Command::new(BINADE);
        cc.args(["cc", "clang-22", "-O2", "-ffast-math", "-lm", "-o"])
            .arg(&program)
            .args(flags.split(' '));
        succeed(cc.arg(repository().join("tests/inline_math/complex.c")));
        println!("{}", succeed(&mut Command::new(&program)));
    }
}

#[test]
fn exact_functions_give_the_librarys_bits() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("exact");
    for flags in ["-march=native -ffast-math", "-fno-math-errno"] {
        let mut cc = Command::new(BINADE);
        cc.args(["cc", "clang-22", "-O2", "-lm", "-o"]).arg(&program).args(flags.split(' '));
        succeed(cc.arg(repository().join("tests/inline_math/exact.c")));
        succeed(&mut Command::new(&program));
    }
}

#[test]
fn vectors_of_every_width_give_the_scalars_bits() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("widths");
    let mut cc = Command::new(BINADE);
    cc.args(["cc", "clang-22", "-O1", "-march=native", "-ffast-math", "-lm", "-o"]).arg(&program);
    succeed(cc.arg(repository().join("tests/inline_math/widths.c")));
    succeed(&mut Command::new(&program));
}

#[test]
fn every_call_in_a_loop_is_explained() {
    let remarks = tempfile::NamedTempFile::new().unwrap();
    let mut opt = Command::new(BINADE);
    opt.args(["opt", "-passes=inline-math", "--disable-output", "--remarks"]).arg(remarks.path());
    succeed(opt.arg(repository().join("tests/opt/inline_math/policy.ll")));
    let saved: Value = serde_json::from_slice(&std::fs::read(remarks.path()).unwrap()).unwrap();
    let about = |function: &str| {
        saved["remarks"].as_array().unwrap().iter().find(|remark| remark["function"] == function)
    };

    for (function, kind, words) in [
        ("approximate", "applied", "within 2.91 ULP"),
        ("strict", "missed", "`afn` or --max-ulp"),
        ("sets_errno", "missed", "-fno-math-errno"),
        ("not_builtin", "missed", "`nobuiltin`"),
        ("small", "missed", "for size"),
        ("rare", "missed", "rarely run"),
        ("half", "missed", "no expansion"),
        ("x87", "missed", "the target"),
        ("scalar_pow", "missed", "not vectorized"),
        ("recurrence", "missed", "waits for the last"),
    ] {
        let remark = about(function).unwrap_or_else(|| panic!("nothing about @{function}"));
        assert_eq!(remark["kind"], kind, "{remark}");
        assert!(remark["message"].as_str().unwrap().contains(words), "{remark}");
    }
    assert_eq!(about("approximate").unwrap()["effect"]["ulp"], 2.91);
    assert_eq!(about("strict").unwrap()["flags"][0], "afn");
    assert_eq!(about("sets_errno").unwrap()["lacks"][0], "no-errno");
    assert_eq!(about("outside_loops"), None);
}
