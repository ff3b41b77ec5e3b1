//! Modules are assembled by LLVM, read here, and compared with what LLVM reads back.

use std::fmt::Write as _;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use super::{disassemble, is_bitcode};

const MODULES: [&str; 5] = ["globals", "instructions", "debug_info", "llvm19", "llvm22"];

fn data(name: &str) -> Vec<u8> {
    std::fs::read(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/bitcode").join(name))
        .unwrap()
}

fn run(command: &str, input: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let mut words = command.split(' ');
    let output = Command::new(words.next().unwrap()).args(words).stdin(file).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {command}: {error}"));
    assert!(output.stderr.is_empty(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn assemble(name: &str, version: &str) -> Vec<u8> {
    run(&format!("llvm-as-{version}"), &data(&format!("{name}.ll")))
}

/// The lines that LLVM prints for a module, less comments, which show the order of uses.
fn as_llvm_prints(text: &[u8], version: &str) -> Vec<String> {
    let printed = String::from_utf8(run(&format!("opt-{version} -S"), text)).unwrap();
    printed.lines().map(|line| line.split("; ").next().unwrap().trim_end().to_owned()).collect()
}

#[test]
fn reads_the_module_that_llvm_reads() {
    for name in MODULES {
        let source = String::from_utf8(data(&format!("{name}.ll"))).unwrap();
        let versions = source.lines().next().unwrap().strip_prefix("; Assembled by LLVM ").unwrap();
        for version in versions.split(' ') {
            let bitcode = assemble(name, version);
            let ours = as_llvm_prints(disassemble(&bitcode).unwrap().as_bytes(), version);
            let theirs = as_llvm_prints(&run(&format!("llvm-dis-{version}"), &bitcode), version);
            assert_eq!(ours, theirs, "{name}.ll under LLVM {version}");
        }
    }
}

#[test]
fn reads_what_llvm_23_added() {
    let source = String::from_utf8(data("llvm23.ll")).unwrap();
    let text = disassemble(&data("llvm23.bc")).unwrap();
    assert!(text.ends_with(source.split_once('\n').unwrap().1), "{text}");
}

#[test]
fn typed_pointers_become_opaque() {
    let text = disassemble(&assemble("typed_pointers", "15")).unwrap();
    assert!(text.contains("%node = type { ptr, float }"), "{text}");
    assert!(text.contains("%next = load ptr, ptr %link, align 8"), "{text}");
    run("llvm-as-15", text.as_bytes());
}

#[test]
fn looks_inside_the_wrapper_header() {
    let bitcode = run("llvm-as-22", b"target triple = \"arm64-apple-macosx\"\n@g = global i8 1");
    assert!(is_bitcode(&bitcode) && !bitcode.starts_with(b"BC"));
    assert!(disassemble(&bitcode).unwrap().contains("@g = global i8 1"));
    assert!(!is_bitcode(b"BC: ; text"));
}

#[test]
fn any_number_of_threads_gives_the_same_text() {
    let bitcode = assemble("debug_info", "22");
    let with_threads = |count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap();
        pool.install(|| disassemble(&bitcode).unwrap())
    };
    assert_eq!(with_threads(1), with_threads(5));
}

#[test]
fn an_unknown_record_names_the_producer() {
    let bitcode = assemble("instructions", "22");
    let errors = (0..bitcode.len()).rev().filter_map(|byte| {
        let mut damaged = bitcode.clone();
        damaged[byte] ^= 0x20;
        disassemble(&damaged).err().map(|error| error.to_string())
    });
    let message = errors.into_iter().find(|it| it.contains("unknown instruction record")).unwrap();
    assert!(message.starts_with("cannot read bitcode at byte "), "{message}");
    assert!(message.contains(" in @") && message.contains("written by LLVM22."), "{message}");
}

#[test]
fn damage_never_panics() {
    let mut random = fastrand::Rng::with_seed(6);
    for name in MODULES {
        let bitcode = assemble(name, "22");
        for _ in 0..300 {
            let mut damaged = bitcode.clone();
            for _ in 0..random.usize(1..4) {
                damaged[random.usize(..bitcode.len())] ^= 1 << random.u8(..8);
            }
            let _ = disassemble(&damaged);
        }
        assert!(disassemble(&bitcode[..random.usize(..bitcode.len() / 2)]).is_err());
    }
}

#[test]
fn two_modules_in_one_file_are_refused() {
    let bitcode = assemble("globals", "22");
    let error = disassemble(&[&bitcode[..], &bitcode[4..]].concat()).unwrap_err();
    assert!(error.to_string().contains("more than one module"), "{error}");
}

#[test]
fn text_of_exponential_size_is_refused() {
    // Text may give a name to a type that is no struct. Bitcode and printed text do not keep it.
    let mut source = String::from("%t0 = type [1 x i8]\n");
    for level in 1..=40 {
        writeln!(source, "%t{level} = type [1 x {{ %t{0}, %t{0} }}]", level - 1).unwrap();
    }
    source.push_str("declare void @f(%t40)");
    let error = disassemble(&run("llvm-as-22 -disable-verify", source.as_bytes())).unwrap_err();
    assert!(error.to_string().contains("its text would be over 64 MiB"), "{error}");
}
