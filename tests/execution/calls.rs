//! Functions with random branches, loops, early exits and a stack slot, for partial inlining.

use fastrand::Rng;

use super::{pick, program};

const FUNCTIONS: usize = 120;

pub fn generate(random: &mut Rng) -> String {
    let mut definitions = String::new();
    let mut calls = Vec::new();
    for function in 0..FUNCTIONS {
        definitions += &format!("define i64 @f{function}(i64 %x, ptr %p) {{\n{}}}\n", body(random));
        definitions += &format!(
            "define i64 @g{function}(i64 %x) {{\n  %y = call i64 @f{function}(i64 %x, ptr @memory)\n  \
             %z = call i64 @f{function}(i64 %y, ptr @memory)\n  ret i64 %z\n}}\n"
        );
        calls.extend((0..6).map(|_| format!("@g{function}(i64 {})", random.u16(..))));
    }
    program(&definitions, &calls)
}

/// Functions that print their variable arguments, behind a test whose operand they may use.
pub fn generate_variadic(random: &mut Rng) -> String {
    let mut definitions = "declare i32 @vsnprintf(ptr, i64, ptr, ptr)\n".to_owned();
    let mut calls = Vec::new();
    for function in 0..FUNCTIONS / 4 {
        let kinds: Vec<_> = (0..random.usize(..9)).map(|_| random.bool()).collect();
        let format: String =
            kinds.iter().map(|&is_float| if is_float { "%g," } else { "%d," }).collect();
        let argument = |&is_float: &bool| {
            if is_float {
                format!(", double {}.5", random.u8(..))
            } else {
                format!(", i32 {}", random.u8(..))
            }
        };
        let rest: String = kinds.iter().map(argument).collect();
        let room = pick(random, &["%x", "%level"]);
        definitions += &format!(
            "@format{function} = constant [{} x i8] c\"{format}\\00\"
            define i64 @f{function}(i64 %x, ...) {{
              %list = alloca [3 x i64], align 16
              %level = and i64 %x, 63
              %is_quiet = icmp ult i64 %level, 20
              br i1 %is_quiet, label %quiet, label %loud
            quiet:
              ret i64 -1
            loud:
              call void @llvm.va_start.p0(ptr %list)
              %n = call i32 @vsnprintf(ptr @memory, i64 {room}, ptr @format{function}, ptr %list)
              call void @llvm.va_end.p0(ptr %list)
              %r = sext i32 %n to i64
              ret i64 %r
            }}
            define i64 @g{function}(i64 %x) {{
              %r = call i64 (i64, ...) @f{function}(i64 %x{rest})
              ret i64 %r
            }}\n",
            format.len() + 1
        );
        calls.extend((0..4).map(|_| format!("@g{function}(i64 {})", random.u8(..))));
    }
    program(&definitions, &calls)
}

/// Each block gets a value and a count of steps by phis. Only a low count may branch backward.
fn body(random: &mut Rng) -> String {
    let count = random.usize(3..9);
    let targets = |block: usize| match random.u32(..6) {
        _ if block + 1 == count => vec![],
        0 if block > 0 => vec![],
        1 => vec![block + 1],
        2 if block > 0 => vec![random.usize(1..=block), block + 1],
        _ if block + 2 == count => vec![block + 1],
        _ => vec![random.usize(block + 2..count), block + 1],
    };
    let edges: Vec<_> = (0..count).map(targets).collect();
    let mut text = String::new();
    for (b, successors) in edges.iter().enumerate() {
        let incoming = |name: &str| {
            let sources = (0..count).filter(|&from| edges[from].contains(&b));
            let pairs: Vec<_> =
                sources.map(|from| format!("[ %{name}{from}, %b{from} ]")).collect();
            if pairs.is_empty() {
                "add i64 %x, 0".into()
            } else {
                format!("phi i64 {}", pairs.join(", "))
            }
        };
        let steps = if b == 0 { "add i64 0, 0".into() } else { incoming("steps") };
        text += &format!("b{b}:\n  %in{b} = {}\n  %before{b} = {steps}\n", incoming("out"));
        if b == 0 {
            text += "  %slot = alloca i64\n  %scratch = alloca i64\n  store i64 %x, ptr %slot\n";
        }
        let earlier = if b == 0 { "%x" } else { pick(random, &["%x", "%out0", "77"]) };
        let place = pick(random, &["%p", "%slot", "%scratch"]);
        let store = format!("  store i64 %in{b}, ptr {place}\n");
        let load = format!("  %old{b} = load i64, ptr {place}\n");
        text += &if place == "%scratch" { store + &load } else { load + &store };
        text += &format!(
            "  %sum{b} = add i64 %old{b}, {earlier}\n  %out{b} = xor i64 %sum{b}, {}\n",
            random.u16(..)
        );
        text += &format!("  %steps{b} = add i64 %before{b}, 1\n");
        if b > 0 && random.u32(..3) == 0 {
            text += &format!("  call void @show(i32 -1, i64 %out{b})\n").repeat(2);
        }
        text += &match successors[..] {
            [] => format!("  ret i64 %out{b}\n"),
            [only] => format!("  br label %b{only}\n"),
            [taken, other, ..] => {
                let test = if taken <= b {
                    format!("icmp ult i64 %steps{b}, 9")
                } else {
                    format!("trunc i64 %out{b} to i1")
                };
                let [first, second] = pick(random, &[[1, 1], [1, 1], [99, 1], [1, 99]]);
                format!(
                    "  %test{b} = {test}\n  br i1 %test{b}, label %b{taken}, label %b{other}, \
                     !prof !{{!\"branch_weights\", i32 {first}, i32 {second}}}\n"
                )
            }
        };
    }
    text
}
