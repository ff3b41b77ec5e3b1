//! `binade.toml`, as `cc`, `opt` and `explain` read it.

mod sandbox;

use sandbox::Sandbox;

const SOURCE: &str = "#include <cmath>
#include \"inline.h\"
namespace ns { template <class T> T third(T x) { return x / 3; } }
double fifth(double x) { return x / 5; }
double seventh_and_ninth(double x, double *ninth) {
    *ninth = x / 9;
    return x / 7;
}
double others(double x, double *y) { *y = eleventh(*y); return ns::third(x); }
void grow(double *__restrict out, const double *in, int n) {
    for (int i = 0; i < n; i++) out[i] = std::exp(in[i]);
}";

const COMPILE: &str = "clang++-22 -O2 -ffast-math -S -emit-llvm";

fn project(settings: &str) -> Sandbox {
    let header = "inline double eleventh(double x) { return x / 11; }";
    let sandbox =
        Sandbox::new(&[("a.cpp", SOURCE), ("inline.h", header), ("binade.toml", settings)]);
    sandbox.succeeds("mkdir src build; mv a.cpp inline.h src");
    sandbox
}

/// The constants that are still divided by.
fn divisors(ir: &str) -> Vec<u32> {
    let is_kept = |divisor: &u32| {
        let constant = format!("{:.6e}", f64::from(*divisor)).replace('e', "e+0");
        ir.lines().any(|line| line.contains("fdiv") && line.contains(&constant))
    };
    [3, 5, 7, 9, 11].into_iter().filter(is_kept).collect()
}

#[rustfmt::skip]
const ENTRIES: &[(&str, &[u32])] = &[
    ("file = 'src/a.cpp'", &[3, 5, 7, 9]),
    ("file = 'src'", &[3, 5, 7, 9, 11]),
    ("file = 'src/inline.h'", &[11]),
    ("function = 'fifth'", &[5]),
    ("function = '_Z5fifthd'", &[5]),
    ("function = 'ns::third'", &[3]),
    ("function = 'fifth'\nfile = 'src/inline.h'", &[]),
    ("file = 'src/a.cpp'\nline = 7", &[7]),
    ("file = './src/../src/a.cpp'\nline = 6\nsource = '*ninth=x/9;'\nflags = ['arcp']", &[9]),
    ("file = 'src/a.cpp'\nflags = ['nnan', 'reassoc']", &[]),
];

#[test]
fn an_entry_keeps_just_its_code_strict() {
    for (entry, strict) in ENTRIES {
        let sandbox = project(&format!("[[strict]]\n{entry}"));
        for script in [
            format!("cd build; binade cc --no-guard {COMPILE} ../src/a.cpp -o - 2>&1"),
            format!(
                "{COMPILE} -g -Xclang -disable-llvm-passes src/a.cpp -o build/a.ll; binade opt --no-guard build/a.ll 2>&1"
            ),
        ] {
            let ir = sandbox.succeeds(&script);
            assert_eq!(divisors(&ir), *strict, "{entry}\n{script}");
            assert!(!ir.contains("warning"), "{entry}\n{script}\n{ir:.300}");
        }
    }
}

#[test]
fn a_stale_entry_gets_a_warning_and_errs_on_the_strict_side() {
    for (entry, warning, strict) in [
        ("line = 4\nsource = 'return x / 7;'", "line 4 of src/a.cpp is now line 7", &[7][..]),
        ("line = 4\nsource = 'gone();'", "src/a.cpp no longer has its line 4", &[3, 5, 7, 9]),
        ("line = 400", "src/a.cpp no longer has its line 400", &[3, 5, 7, 9]),
        ("line = 2", "it names no floating-point code", &[]),
        ("function = 'sixth'", "it names no floating-point code", &[]),
        ("[[strict]]\nfile = 'b.cpp'", "b.cpp: No such file", &[3, 5, 7, 9]),
    ] {
        let sandbox = project(&format!("# Mine.\n[[strict]]\nfile = 'src/a.cpp'\n{entry}"));
        let ir = sandbox.succeeds(&format!("binade cc --no-guard {COMPILE} src/a.cpp -o - 2>&1"));
        let line = if entry.contains("b.cpp") { 4 } else { 2 };
        let expected = format!("warning: binade.toml:{line}: this entry is stale: {warning}");
        assert!(ir.starts_with(&expected), "{entry}\n{ir:.300}");
        assert_eq!(divisors(&ir), strict, "{entry}");
    }
}

#[test]
fn without_lines_in_the_ir_a_line_stands_for_its_file() {
    let ir = project("[[strict]]\nfile = 'src/a.cpp'\nline = 7").succeeds(&format!(
        "{COMPILE} -Xclang -disable-llvm-passes src/a.cpp -o - | binade opt --no-guard 2>&1"
    ));
    assert!(ir.contains("the IR has no source lines"), "{ir}");
    assert_eq!(divisors(&ir), [3, 5, 7, 9, 11]);
}

#[test]
fn a_fault_is_shown_in_place_by_every_command() {
    for (settings, place, cause) in [
        ("max-ulps = 2", "1:1", "unknown field `max-ulps`"),
        ("[[strict]]\nfile = 'a'\nlines = 3", "3:1", "unknown field `lines`"),
        ("max-ulp = -1", "1:11", "a number above 0"),
        ("disabled-rules = ['reciprocals']", "1:19", "the nearest is `reciprocal`"),
        ("[[strict]]\nfunction = 'f'\nflags = ['nan']", "3:9", "there is no flag `nan`"),
        ("\n[[strict]]\nfunction = 'f'\nline = 3", "2:1", "needs a `file`"),
        ("new-key = 1\nversion = 2", "2:11", "reads version 1"),
        ("max-ulp = ", "1:11", "string values must be quoted"),
    ] {
        let sandbox = project(settings);
        for command in [
            "opt /dev/null",
            "cc clang++-22 -O2 -c src/a.cpp",
            "explain -- clang++-22 -O2 -c src/a.cpp",
        ] {
            let message = sandbox.fails(&format!("binade {command}"), 1);
            assert!(
                message.contains(&format!("binade.toml:{place}")) && message.contains(cause),
                "{message}"
            );
        }
        sandbox.succeeds("binade opt --no-config /dev/null");
    }
}

#[test]
fn the_bound_and_disabled_rules_reach_the_passes() {
    let build = |settings: &str, options: &str| {
        project(settings).succeeds(&format!("binade cc {options} -S -emit-llvm src/a.cpp -o -"))
    };
    let strict = "clang++-22 -O2 -fno-math-errno";
    assert!(!build("max-ulp = 4", strict).contains("@llvm.exp"));
    for (settings, options) in [
        ("", strict),
        ("max-ulp = 4", &format!("--max-ulp 0.6 {strict}")),
        ("max-ulp = 4\ndisabled-rules = ['expand-call']", strict),
        ("max-ulp = 4\n[[strict]]\nfile = 'src/a.cpp'\nline = 11", strict),
    ] {
        assert!(build(settings, options).contains("@llvm.exp"), "{settings} {options}");
    }
}

#[test]
fn a_disabled_rule_is_neither_applied_nor_reported() {
    let ir = "declare double @llvm.sqrt.f64(double)
        define double @f(double %x) {
          %root = call double @llvm.sqrt.f64(double 4.0)
          %y = fdiv arcp double %x, 3.0
          %z = fmul double %y, %root
          ret double %z
        }";
    for (rule, kept, gone) in
        [("reciprocal", "fdiv", "call double"), ("fold-call", "call double", "fdiv")]
    {
        let settings = format!("disabled-rules = ['{rule}']");
        let output = Sandbox::new(&[("f.ll", ir), ("other.toml", &settings)])
            .succeeds("BINADE_CONFIG=other.toml binade opt --no-guard f.ll --remarks -");
        assert!(
            output.contains(kept) && !output.contains(gone) && !output.contains(rule),
            "{output}"
        );
    }
}

#[test]
fn explain_shows_strict_code_and_gives_no_advice_against_it() {
    let sandbox = project("[[strict]]\nfile = 'src/a.cpp'\nline = 11");
    let text = sandbox.succeeds("binade explain src/a.cpp -- clang++-22 -O2 -ffast-math");
    assert!(text.contains("protected[strict-entry]") && text.contains("src/a.cpp:11:"), "{text}");
    assert!(text.contains("binade.toml:1 keeps") && !text.contains("help:"), "{text}");
}

#[test]
fn objects_depend_on_the_settings_and_gain_no_debug_information() {
    let dependencies = project("[[strict]]\nfile = 'src/a.cpp'\nline = 7\nflags = ['ninf']")
        .succeeds(
            "build='clang++-22 -O2 -c src/a.cpp'; binade cc --no-config $build -o plain.o
        binade cc $build -MD; cmp a.o plain.o; cat a.d",
        );
    assert!(dependencies.contains("binade.toml"), "{dependencies}");
}

/// Every later release must read this as it stands.
#[test]
fn version_1_opens_whole() {
    let sandbox = project(
        "version = 1\nmax-ulp = 2.5\ndisabled-rules = ['expand-call']
        [[strict]]\nfunction = 'fifth'
        [[strict]]\nfile = 'src/a.cpp'\nline = 7\nsource = 'return x / 7;'
        flags = ['reassoc', 'nnan', 'ninf', 'nsz', 'arcp', 'contract', 'afn']",
    );
    let ir = sandbox.succeeds(&format!("binade cc --no-guard {COMPILE} src/a.cpp -o - 2>&1"));
    assert!(divisors(&ir) == [5, 7] && ir.contains("@llvm.exp") && !ir.contains("warning"), "{ir}");
}

#[test]
fn the_way_it_is_saved_changes_nothing() {
    let sandbox = project("# é\r\n[[strict]]\r\nfunction = 'fifth'\r\n");
    for convert in ["cat", "(printf '\\357\\273\\277'; cat)", "iconv -f utf-8 -t utf-16"] {
        let script = format!(
            "{convert} < binade.toml > saved; binade cc --no-guard --config saved {COMPILE} src/a.cpp -o -"
        );
        assert_eq!(divisors(&sandbox.succeeds(&script)), [5], "{convert}");
    }
}
