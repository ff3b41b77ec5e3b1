//! `binade bisect`, on small projects that fast-math breaks.

mod sandbox;

use sandbox::Sandbox;

const MAKEFILE: &str = "CC = binade cc --no-guard clang-22\nCFLAGS = -O2 -ffast-math\n\
    program: main.o ratio.o order.o idle.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n\
    %.o: %.c\n\techo $< >> compiled; $(CC) $(CFLAGS) -c $<\n";

/// 49 times its rounded reciprocal is below 1.
const RATIO: &str = "double twice(double x) { return x + x; }
double ratio(double x) {
    double scaled = x * 1.0;
    return scaled / 49;
}";

/// Only LLVM folds this.
const ORDER: &str = "int is_invalid(double x, double low) {
    return !(x >= low) && !(x < low);
}";

const IDLE: &str = "double idle(double x, double y) { return x * y + x / 3; }";

fn project(condition: &str) -> Sandbox {
    let main = format!(
        "double ratio(double); int is_invalid(double, double);
        volatile union {{ long bits; double value; }} gap = {{-1}}, tiny = {{1}};
        int main(void) {{ return !({condition}); }}"
    );
    let sources = [("main.c", &*main), ("ratio.c", RATIO), ("order.c", ORDER), ("idle.c", IDLE)];
    Sandbox::new(&[&sources[..], &[("Makefile", MAKEFILE)]].concat())
}

const BISECT: &str = "binade bisect --build make --test ./program";

/// The lines of a verdict that name a place.
fn places(verdict: &str) -> Vec<&str> {
    verdict.lines().filter(|line| line.contains(", in `") || line.starts_with("the link")).collect()
}

#[test]
fn under_the_guard_it_finds_each_liberty_that_fails_a_test() {
    let to_the_bit = "#include <math.h>
        void grow(double *x, int n) { for (int i = 0; i < n; i++) x[i] = exp(x[i]); }
        __attribute__((constructor)) static void check(void) {
            double x[999], (*volatile library)(double) = exp;
            for (int i = 0; i < 999; i++) x[i] = i / 64.0;
            void (*volatile opaque)(double *, int) = grow;
            opaque(x, 999);
            for (int i = 0; i < 999; i++) if (x[i] != library(i / 64.0)) __builtin_trap();
        }";
    let sandbox = Sandbox::new(&[
        ("main.c", include_str!("../examples/bisect/main.c")),
        ("stats.c", include_str!("../examples/bisect/stats.c")),
        ("Makefile", include_str!("../examples/bisect/Makefile")),
        ("grow.c", to_the_bit),
    ]);
    let verdict = sandbox.succeeds(
        "sed -i 's/clang/clang-22/; s/stats\\.o/& grow.o/' Makefile
        binade bisect --build make --test ./stats --repeat 1 --write",
    );
    assert_eq!(places(&verdict), ["grow.c:2: afn, in `grow`", "stats.c:6: reassoc, in `total`"]);
}

#[test]
fn it_names_the_line_and_the_flag_and_compiles_little() {
    let sandbox = project("ratio(49) == 1");
    let verdict = sandbox.succeeds(BISECT);
    assert_eq!(places(&verdict), ["ratio.c:4: arcp, in `ratio`"]);
    assert!(
        verdict.contains("    return scaled / 49;") && verdict.contains("line = 4"),
        "{verdict}"
    );
    // Once strict and once relaxed, and at most once more each way while files are tried.
    let idle = sandbox.succeeds("grep -c idle.c compiled");
    assert!(["2\n", "4\n"].contains(&&*idle), "{idle}");
    // The tree is left as an ordinary build makes it.
    sandbox.succeeds(
        "make -q; cp ratio.o left.o; rm ratio.o; make; cmp ratio.o left.o; test ! -e binade.toml",
    );
}

#[test]
fn sites_that_act_together_are_all_found_and_written() {
    let sandbox = project("ratio(49) == 1 && is_invalid(gap.value, 0)");
    let verdict = sandbox.succeeds(&format!(
        "printf '# Mine.\\r\\nmax-ulp = 4 # too\\r\\n' > binade.toml; {BISECT} --write"
    ));
    assert_eq!(
        places(&verdict),
        ["order.c:2: nnan, in `is_invalid`", "ratio.c:4: arcp, in `ratio`"]
    );
    let settings = sandbox.succeeds("rm *.o; make -s; ./program; cat binade.toml");
    assert!(
        settings
            .starts_with("# Mine.\r\nmax-ulp = 4 # too\r\n\r\n[[strict]]\r\nfile = \"order.c\""),
        "{settings}"
    );
}

#[test]
fn ccache_and_debug_options_change_nothing() {
    let verdict = project("ratio(49) == 1").succeeds(
        r#"echo 'exec binade cc --no-guard clang-22 "$@"' | sed '1i#!/bin/sh' > binade-clang-22; chmod +x binade-clang-22
        export CCACHE_DIR=$PWD/cache CCACHE_TEMPDIR=$PWD/cache
        export build='make -s CC="ccache binade-clang-22" CFLAGS="-O2 -g -ffast-math -ffile-prefix-map=\"$PWD\"=/src"'
        eval "$build"; rm *.o; binade bisect --build "$build" --test ./program"#,
    );
    assert_eq!(places(&verdict), ["ratio.c:4: arcp, in `ratio`"]);
}

#[test]
fn a_build_of_one_command_or_with_stamps_will_do() {
    let sandbox = project("ratio(49) == 1");
    let stamps = "printf 'program: main.lo ratio.lo\\n\\tclang-22 main.o ratio.o -o $@\\n\
        %%.lo: %%.c\\n\\tbinade cc --no-guard clang-22 -O2 -ffast-math -c $< && touch $@' > Stamps";
    for build in [
        "binade cc --no-guard clang-22 -O2 -ffast-math main.c ratio.c -o program",
        "make -f Stamps",
    ] {
        let verdict = sandbox
            .succeeds(&format!("{stamps}; binade bisect --build '{build}' --test ./program"));
        assert_eq!(places(&verdict), ["ratio.c:4: arcp, in `ratio`"], "{build}");
    }
}

#[test]
fn a_library_wrapper_is_blamed_on_the_line_that_calls_it() {
    let header = "template <class T> T sign(T x) {\n  return std::isnan(x) ? 7 : x;\n}";
    let main = "#include <cmath>\n#include \"sign.h\"\nvolatile union { long bits; double nan; } it = {-1};
        int main() { double nan = it.nan; return (int)sign(nan) != 7; }";
    let verdict = Sandbox::new(&[("sign.h", header), ("main.cpp", main)]).succeeds(
        "binade bisect --build 'binade cc --no-guard clang++-22 -w -O2 -ffast-math main.cpp' --test ./a.out",
    );
    assert!(verdict.contains("sign.h:2: nnan, in `double sign<double>(double)`"), "{verdict}");
    assert!(!verdict.contains("cmath"), "{verdict}");
}

#[test]
fn flushing_is_blamed_on_the_link() {
    let verdict = project("tiny.value * tiny.bits > 0")
        .succeeds("binade bisect --build 'make LDFLAGS=-ffast-math' --test ./program");
    assert!(matches!(places(&verdict)[..], [only] if only.starts_with("the link")), "{verdict}");
}

#[test]
fn a_test_that_hangs_has_failed() {
    let verdict = project("ratio(49) == 1").succeeds(
        "binade bisect --build make --test './program || sleep 600' --timeout 1.5 --repeat 1",
    );
    assert_eq!(places(&verdict), ["ratio.c:4: arcp, in `ratio`"]);
}

#[test]
fn it_says_why_there_is_nothing_to_find() {
    let sandbox = project("ratio(49) == 1");
    for (options, cause) in [
        ("--build true --test true", "compiled nothing"),
        ("--build 'echo oops; false' --test true", "| oops\nerror: bisect: the build failed"),
        ("--build 'sleep 600' --test true --build-timeout 0.1", "longer than --build-timeout"),
        ("--build 'make CFLAGS=\"-O2 -ffp-contract=off\"' --test true", "no fast-math flag"),
        ("--build make --test false", "fails even with every flag removed"),
        ("--build make --test true", "nothing to find"),
        ("--build make --test 'rmdir coin || ! mkdir coin'", "flaky"),
        ("--build 'test -e once || { make && touch once; }' --test ./program", "does not make"),
    ] {
        let message = sandbox.fails(&format!("rm -f *.o; binade bisect {options}"), 1);
        assert!(message.contains(cause), "{options}\n{message}");
    }
}

#[test]
fn an_interrupt_leaves_no_process_and_no_strict_object() {
    let status = project("ratio(49) == 1").succeeds(
        "mkfifo started; exec 3<> started; set -m
        binade bisect --build make --test 'echo $$ > started; exec sleep 600' & read -t 300 -r test <&3
        trap : INT; kill -INT $!; wait $! || echo $?; test ! -d /proc/$test; test ! -e ratio.o",
    );
    assert_eq!(status, "130\n");
}
