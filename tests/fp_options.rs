//! `binade opt --fp-options` against clang itself, over single options and seeded lists of them.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

const SOURCE: &str = "double sin(double), other(float);
double f(float a, float b, float c) { float p = a * b; return sin(p + c) / other(-a) + (a < b); }";

const OPTIONS: &str = "-ffast-math -fno-fast-math -Ofast -O2 -funsafe-math-optimizations
    -fno-unsafe-math-optimizations -ffinite-math-only -fno-finite-math-only -fhonor-nans
    -fno-honor-nans -fhonor-infinities -fno-honor-infinities -fassociative-math
    -fno-associative-math -freciprocal-math -fno-reciprocal-math -fsigned-zeros -fno-signed-zeros
    -fapprox-func -fno-approx-func -fmath-errno -fno-math-errno -ffp-contract=off -ffp-contract=on
    -ffp-contract=fast -ffp-contract=fast-honor-pragmas -ffp-model=precise -ffp-model=strict
    -ffp-model=fast -ffp-model=aggressive -ftrapping-math -fno-trapping-math -frounding-math
    -fno-rounding-math -ffp-exception-behavior=ignore -ffp-exception-behavior=maytrap
    -ffp-exception-behavior=strict -fdenormal-fp-math=preserve-sign -fdenormal-fp-math=ieee
    -fdenormal-fp-math=positive-zero,dynamic -cl-fast-relaxed-math -cl-unsafe-math-optimizations
    -cl-finite-math-only -cl-no-signed-zeros -cl-mad-enable -cl-denorms-are-zero";

fn filter(program: &str, arguments: &[&str], input: &str) -> String {
    let mut command = Command::new(program);
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{program} {arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn clang(options: &[&str]) -> String {
    let fixed =
        "--target=x86_64-linux-gnu -O2 -w -S -emit-llvm -Xclang -disable-llvm-passes -x c - -o -";
    let fixed: Vec<_> = fixed.split(' ').collect();
    filter("clang-22", &[&fixed, options].concat(), SOURCE)
}

/// All that the options decide, without the numbering of values and attribute groups.
fn essence(ir: &str) -> (Vec<String>, BTreeSet<String>, bool) {
    let plain = |line: &str| {
        let code = line.split(", !").next().unwrap().split(" #").next().unwrap();
        let code = code.rsplit_once(')').map_or(code, |(head, _)| head);
        let words = code.split_whitespace().filter(|word| !word.starts_with('%'));
        words.collect::<Vec<_>>().join(" ")
    };
    let is_sine = |line: &str| line.contains("call") && line.contains("sin");
    let is_compared = |line: &&str| {
        ["define", "= f", "= call", "tofp", "declare"].iter().any(|word| line.contains(word))
            && !line.contains("sin")
            && !(line.starts_with("declare") && line.contains("@llvm."))
    };
    let with_group = |line: &str| {
        let group = line.split_whitespace().find(|word| word.starts_with('#'));
        let group = group.map(|id| format!("attributes {} ", id.trim_end_matches(',')));
        let defined = group.and_then(|group| ir.lines().find(|line| line.starts_with(&group)));
        format!("{line} {}", defined.unwrap_or_default())
    };
    let header = with_group(ir.lines().find(|line| line.starts_with("define")).unwrap());
    let attributes =
        header.split_whitespace().filter(|word| word.starts_with('"') || *word == "strictfp");
    let sine = with_group(ir.lines().find(|line| is_sine(line)).unwrap());
    let is_pure = sine.contains("@llvm.sin") || sine.contains("memory(none)");
    (
        ir.lines().filter(is_compared).map(plain).collect(),
        attributes.map(str::to_owned).collect(),
        is_pure,
    )
}

#[test]
fn agrees_with_clang() {
    let options: Vec<_> = OPTIONS.split_whitespace().collect();
    let count = std::env::var("BINADE_FP_LISTS").map_or(150, |count| count.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    let mut list =
        || (0..random.usize(2..7)).map(|_| options[random.usize(..options.len())]).collect();
    let lists = options.iter().map(|&option| vec![option]).chain((0..count).map(|_| list()));
    let strict = clang(&[]);
    let differs = |list: &Vec<&str>| {
        let option = format!("--fp-options={}", list.join(" "));
        let ours =
            filter(env!("CARGO_BIN_EXE_binade"), &["opt", "-passes=verify", &option], &strict);
        let ours = essence(&ours);
        let theirs = essence(&clang(list));
        (ours != theirs).then(|| format!("{option}\n  binade {ours:?}\n  clang  {theirs:?}"))
    };
    let differences: Vec<_> = lists.filter_map(|list| differs(&list)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
