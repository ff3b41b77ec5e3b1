//! What `print<cost-model>`, `print<reductions>` and `reductions` say.

use std::process::Command;

use binade::{Module, Options, RemarkKind};

const LOOPS: &str = include_str!("printed/loops.ll");

fn printed(file: &str, arguments: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_binade"))
        .args(["opt", &format!("{}/tests/printed/{file}", env!("CARGO_MANIFEST_DIR"))])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn costs_follow_types_flags_and_targets() {
    let (sse2, avx2) = ("-mtriple=x86_64", "-mtriple=x86_64 -mcpu=haswell");
    let (gfx900, gfx90a) = ("-mtriple=amdgcn -mcpu=gfx900", "-mtriple=amdgcn -mcpu=gfx90a");
    let cost = |(target, name): (&str, &str)| -> u32 {
        let text = printed("costs.ll", &format!("-passes=print<cost-model> {target}"));
        let line = text.lines().find(|line| line.contains(&format!("%{name} = "))).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    for (cheaper, dearer) in [
        ((avx2, "tree"), (avx2, "ordered")),
        (("-mtriple=aarch64", "tree"), ("-mtriple=aarch64", "ordered")),
        ((gfx900, "reciprocal"), (gfx900, "exact")),
        ((avx2, "floor"), (sse2, "floor")),
        ((avx2, "floor"), (avx2, "sine")),
        ((avx2, "add"), (sse2, "add")),
        ((sse2, "add"), ("-mtriple=riscv64", "add")),
        ((gfx90a, "add"), (gfx900, "add")),
        ((gfx900, "halves"), (gfx900, "add")),
    ] {
        assert!(cost(cheaper) < cost(dearer), "{cheaper:?} against {dearer:?}");
    }
}

#[test]
fn reductions_are_recognized() {
    let expected: Vec<_> =
        LOOPS.lines().filter_map(|line| line.strip_prefix("; FINDS: ")).collect();
    let text = printed("loops.ll", "-passes=print<reductions>");
    let found: Vec<_> =
        text.lines().filter_map(|line| line.strip_prefix("reduction in @f, ")).collect();
    assert_eq!(found, expected);
}

#[test]
fn an_ordered_reduction_names_its_line() {
    let options = Options::default().with_passes("reductions").unwrap().with_remarks();
    let remarks = Module::read("loops.ll", LOOPS.into()).unwrap().optimize(&options).unwrap();
    let missed = remarks.iter().filter(|remark| remark.kind == RemarkKind::Missed);
    assert_eq!(
        missed.map(|remark| remark.message.as_str()).collect::<Vec<_>>(),
        [
            "this sum cannot be vectorized: line 7 needs reassoc (`#pragma clang fp reassociate(on)`)",
            "this maximum cannot be vectorized: line 9 needs nsz",
        ]
    );
}
