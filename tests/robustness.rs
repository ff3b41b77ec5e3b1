//! Unusual files, full disks and hostile text, each with 4 GB of address space.

mod sandbox;

use sandbox::Sandbox;

const EXAMPLE: &str = include_str!("../examples/kernel.ll");
const LIMITED: &str = "ulimit -v 4000000;";

#[test]
fn a_failed_write_keeps_the_old_output() {
    let sandbox = Sandbox::new(&[("in.ll", EXAMPLE), ("out.ll", "old")]);
    for (script, cause) in [
        ("ulimit -f 1; binade opt in.ll -o out.ll", "out.ll: cannot write it"),
        ("binade opt in.ll -o out.ll --remarks /dev/full", "/dev/full: cannot write it"),
        ("binade opt in.ll -o tmp", "tmp: cannot write it"),
        ("binade opt tmp -o out.ll", "tmp: cannot read it"),
        ("binade opt in.ll > /dev/full", "<stdout>: cannot write it"),
        ("binade rules > /dev/full", "<stdout>: cannot write it"),
        ("exec 3> >(true); wait $!; binade opt in.ll >&3", "<stdout>: cannot write it"),
        ("exec 3> >(true); wait $!; binade explain in.ll >&3", "<stdout>: cannot write it"),
        ("truncate -s 5G tmp/huge; binade opt tmp/huge -o out.ll", "larger than the limit"),
    ] {
        let message = sandbox.fails(&format!("{LIMITED} {script}"), 1);
        assert!(message.contains(cause), "{script}\n{message}");
        assert_eq!(
            sandbox.succeeds("rm -f tmp/huge; cat out.ll; ls -A"),
            "oldin.ll\nout.ll\ntmp\n"
        );
    }
}

#[test]
fn the_output_may_be_the_input_a_link_or_a_stream() {
    // Large enough to be mapped, and cut by several threads.
    let large = EXAMPLE.to_owned() + &format!("; {}\n", "padding ".repeat(20)).repeat(20_000);
    Sandbox::new(&[("in.ll", &large)]).succeeds(
        "binade opt in.ll > expected
        cp in.ll same.ll; binade opt same.ll -o same.ll; cmp same.ll expected
        cp in.ll real.ll; ln -s real.ll link.ll; binade opt link.ll -o link.ll; test -L link.ll; cmp real.ll expected
        echo first > log; binade opt in.ll -o /dev/stdout >> log; (echo first; cat expected) | cmp - log
        binade opt <(cat in.ll) -o /dev/null; test -c /dev/null",
    );
}

#[test]
fn deep_nesting_is_refused_or_kept_as_text() {
    let nest = |open: &str, inner: &str, close: &str| {
        open.repeat(1_000_000) + inner + &close.repeat(1_000_000)
    };
    let chain: String =
        (0..100_000).map(|index| format!("%t{index} = type {{ %t{} }}\n", index + 1)).collect();
    let access = "define void @f(ptr %p, double %x) {
        %q = getelementptr %t0, ptr %p, i64 1
        %y = fadd fast double %x, %x
        store double %y, ptr %q
        ret void }";
    for (text, is_refused) in [
        (format!("%t = type {}", nest("{ ", "i8", " }")), true),
        (format!("declare void @f({})", nest("void (", "", ")")), true),
        (format!("@g = global i64 {}", nest("add (i64 1, i64 ", "1", ")")), true),
        (format!("@g = global i8 {}", "(".repeat(1_000_000)), true),
        (format!("!0 = {}", nest("!{", "", "}")), false),
        (format!("{chain}%t100000 = type {{ %t0 }}\n{access}"), false),
    ] {
        let sandbox = Sandbox::new(&[("deep.ll", &text)]);
        let script = format!("{LIMITED} binade opt deep.ll -o /dev/null");
        let message = sandbox.fails(&script, is_refused.into());
        assert!(
            message.len() < 1000 && message.contains("deep.ll:1:") == is_refused,
            "{message:.1000}"
        );
    }
}

#[test]
fn a_short_line_may_name_billions_of_lanes() {
    let text = "target triple = \"x86_64-linux-gnu\"
        define V @f(V %x, ptr %p) {
          %s = shufflevector V %x, V poison, <4000000000 x i32> zeroinitializer
          %f = freeze V %s
          %y = call fast V @llvm.sin.v4000000000f32(V %f)
          %c = fadd V zeroinitializer, splat (float 1.0)
          %z = fmul fast V %y, %c
          %r = call reassoc float @llvm.vector.reduce.fadd.v4000000000f32(float 0.0, V %z)
          store float %r, ptr %p
          ret V %z
        }";
    let sandbox = Sandbox::new(&[("wide.ll", &text.replace('V', "<4000000000 x float>"))]);
    for passes in ["", "-passes='expand-reductions,slp-vectorizer,print<cost-model>'"] {
        let output = sandbox.succeeds(&format!("{LIMITED} binade opt wide.ll {passes}"));
        assert!(output.contains("@llvm.sin") && output.len() < 2000, "{output:.2000}");
    }
}

#[test]
fn names_and_source_stay_text_on_a_terminal() {
    let ir = "define float @\"a\\1B[2Jb\"(float %x) {\n  %y = fmul float %x, 1.0\n  %z = novel \"\u{1b}[2J\"\n  ret float %y\n}";
    let source = "double f(double x) { return x / 3; /* \u{1b}[2J \u{9b}2J */ }";
    let settings = "[[strict]]\nfile = \"\\u001b[2J\"";
    let files = [
        ("a.ll", ir),
        ("\u{1b}[2J.c", source),
        ("bad\u{1b}[2J.ll", "\u{1b}[2J \u{9b}2J"),
        ("binade.toml", settings),
    ];
    let sandbox = Sandbox::new(&files);
    for command in [
        "opt a.ll -o /dev/null",
        "opt bad*.ll",
        "opt $'absent\\e[2J.ll'",
        "explain a.ll",
        "explain *.c -- clang-22 -O2 -ffast-math",
        "check a.ll a.ll",
        "rules $'\\e[2J'",
    ] {
        let shown = sandbox.succeeds(&format!("CLICOLOR_FORCE=1 binade {command} 2>&1 || true"));
        let is_obeyed = shown.contains("\u{1b}[2J") || shown.contains('\u{9b}');
        assert!(shown.contains("[2J") && !is_obeyed, "{command}\n{shown:?}");
    }
}
