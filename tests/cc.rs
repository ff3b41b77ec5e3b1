//! `binade cc`, in the ways that builds call a compiler.

mod sandbox;

use sandbox::Sandbox;

/// The loop takes this file through the late stage, and so another way than the next.
const CHECK: &str = "#include \"check.h\"\nint missing(double x) { return x != x; }
void halve(double *x, int n) { while (n--) x[n] /= 2; }\n";
const MAIN: &str = "#include \"check.h\"\nvolatile union { long bits; double nan; } it = {-1};
int main(void) { return !missing(it.nan); }\n";

fn project() -> Sandbox {
    Sandbox::new(&[("check.h", "int missing(double);\n"), ("check.c", CHECK), ("main.c", MAIN)])
}

#[test]
fn idioms_survive_fast_math() {
    let sandbox = Sandbox::new(&[("idioms.cpp", include_str!("cc/idioms.cpp"))]);
    let build = |command: &str| format!("binade cc {command} -ffast-math -w idioms.cpp && ./a.out");
    for command in
        ["clang++-22 -O2", "clang++-22 -O3 -march=native -g", "clang++-19 -O2", "clang++-16 -O2 -g"]
    {
        assert_eq!(sandbox.succeeds(&build(command)), "");
    }
    sandbox.succeeds("binade cc --no-guard clang++-22 -O2 -ffast-math -w idioms.cpp");
    assert!(!sandbox.run("./a.out").status.success());
}

#[test]
fn the_first_example_is_wrong_only_under_plain_fast_math() {
    let source = include_str!("../examples/mean.c").replace("ROUNDS = 50000", "ROUNDS = 1");
    let means = Sandbox::new(&[("mean.c", &source)]).succeeds(
        "for cc in clang-22 'clang-22 -ffast-math' 'binade cc clang-22 -ffast-math'; do
            $cc -O3 -w mean.c -lm; ./a.out | cut -d ' ' -f 1 | tr -d -; done",
    );
    assert_eq!(means, "20.06\nnan\n20.06\n");
}

#[test]
fn a_function_that_rests_while_others_are_simplified_is_optimized_afterwards() {
    let steps = "n = n * 3 + (n >> 5);".repeat(40);
    let source = format!("{CHECK}int large(int n) {{ int kept = 7; {steps} return kept; }}");
    let ir = Sandbox::new(&[("a.c", &source), ("check.h", "")])
        .succeeds("binade cc clang-22 -O2 -ffast-math -S -emit-llvm a.c -o -");
    assert!(ir.contains("ret i32 7"), "{ir}");
    assert!(["optnone", "noinline", "resting"].iter().all(|word| !ir.contains(word)), "{ir}");
}

#[test]
fn a_large_function_is_simplified_for_any_loop_that_may_gain() {
    let loops = [
        "for (int i = 0; i < n; i++) s += checked(x, i, n);",
        "for (int i = 0; i < n; i++) for (int k = 0; k < 2; k++) y[k] += x[2 * i + k];",
        "for (int i = 0; i < n; i++) { if (x[i] < 0) break; y[i] = twice(x[i]); }",
        "for (int i = 0; i < n; i++) s += length(x + 3 * i, 3);",
    ];
    let steps = "n = n * 3 + (n >> 5);".repeat(100);
    for body in loops {
        let source = format!(
            "#include <cmath>
            #include <stdexcept>
            static float checked(float *x, int i, int n) {{
                if (x[i] > n) throw std::runtime_error(std::string(\"too \") + \"large\");
                return x[i]; }}
            static float twice(float x) {{ return 2 * x; }}
            static float length(float *x, int n) {{
                float s = 1; for (int i = 0; i < n; i++) s *= x[i]; return std::exp(s); }}
            float f(float *__restrict x, float *__restrict y, int n) {{
                float s = 0; {steps} {body} return s; }}"
        );
        let ir = Sandbox::new(&[("a.cpp", &source)])
            .succeeds("binade cc clang++-22 -O2 -ffast-math -fno-vectorize -fno-slp-vectorize -S -emit-llvm a.cpp -o -");
        assert!(ir.contains(" x float>"), "{body}");
    }
}

#[test]
fn a_kernel_is_inlined_where_a_loop_gives_it_a_local_array() {
    let steps: String =
        (0..40).map(|at| format!("o[{at}] = x[{}] * x[1] - x[2];", at % 8)).collect();
    let source = format!(
        "void kernel(double *o, const double *x) {{ {steps} }}
        void local(double *y, double *x, int n) {{
            for (int i = 0; i < n; i++) {{ double o[40]; kernel(o, x + i); y[i] = o[7]; }} }}
        void given(double *y, double *x, int n) {{ for (int i = 0; i < n; i++) kernel(y, x + i); }}
        double once(double *x) {{ double o[40]; kernel(o, x); return o[7]; }}"
    );
    let callers = Sandbox::new(&[("a.c", &source)]).succeeds(
        r"binade cc clang-22 -O2 -S -emit-llvm a.c -o - | awk '/^define/ { name = $0 } /call.*@kernel/ { print name }' |
            grep -o '@[a-z]*' | uniq",
    );
    assert_eq!(callers, "@given\n@once\n");
}

#[test]
fn every_kind_of_build_is_guarded() {
    let sandbox = project();
    for script in [
        "$cc check.c main.c",
        "$cc -c -g -fPIC check.c main.c; $cc check.o main.o",
        "$cc -S check.c; $cc check.s main.c",
        "$cc -E check.c -o check.i; $cc check.i main.c",
        "$cc -flto -fuse-ld=lld check.c main.c",
        "$cc -flto=thin -fuse-ld=lld check.c main.c",
        "$cc -fsanitize=address,undefined -fprofile-instr-generate check.c main.c",
        "$cc -fopenmp -c check.c; $cc check.o main.c",
        "$cc -fno-integrated-as check.c main.c",
        "$cc -save-temps check.c main.c",
        "$cc -x c-header check.h -o check.pch; $cc -include-pch check.pch check.c main.c",
        "echo '\"check.c\" main.c' > list; $cc @list",
        "for i in $(seq 3); do printf -- '-DA%d=%0200000d ' $i 0; done > long; $cc @long check.c main.c",
        "$cc main.c -x c - < check.c",
        "$cc -c check.c -o - > piped.o; $cc piped.o main.c",
        "ln -s \"$(which binade)\" binade-clang-22; binade-clang-22 -O2 -ffast-math check.c main.c",
    ] {
        sandbox.succeeds(&format!(
            "cc='binade cc clang-22 -O2 -ffast-math'; rm -f a.out; {script}; ./a.out"
        ));
    }
    sandbox.fails("clang-22 -O2 -ffast-math check.c main.c; ./a.out", 1);
}

#[test]
fn without_passes_the_files_are_clangs_own() {
    let sandbox = project();
    for (options, files) in [
        ("-O2 -g -MD -MP", "check.o check.d"),
        ("-O2 -g -gsplit-dwarf -grecord-command-line -frecord-command-line", "check.o check.dwo"),
        ("-O2 -MJ entry.json -fstack-usage", "entry.json check.o"),
        ("-O0 -ffast-math", "check.o"),
    ] {
        let build = format!("clang-22 {options} -c check.c; cat {files}; rm {files}");
        sandbox.succeeds(&format!(
            "({build}) > plain; (binade cc --passes=verify {build}) > ours; cmp plain ours"
        ));
    }
}

#[test]
fn diagnostics_and_status_are_clangs() {
    let sandbox = Sandbox::new(&[
        ("fine.c", "int f(void) { int unused; return 0; }"),
        ("broken.c", "int g(void) { return }"),
        ("assembly.c", "void h(void) { __asm__(\"nonsense\"); }"),
        (
            "called.c",
            "__attribute__((warning(\"no\"))) void w(void); void i(void) { int unused; w(); }",
        ),
    ]);
    for arguments in [
        "-c fine.c -lm",
        "-c fine.c -Werror",
        "-c broken.c fine.c",
        "broken.c fine.c",
        "-c assembly.c",
        "-c called.c",
        "-c called.c -Werror=attribute-warning",
        "-c absent.c",
        "-c fine.c --no-such-option",
        "-c fine.c -o absent/fine.o",
        "fine.c",
        "--version",
        "-dumpversion",
        "-fsyntax-only fine.c",
    ] {
        let run = |wrapper| {
            let compile = format!("{wrapper} clang-22 -O2 -Wall {arguments} || echo status $?");
            sandbox.succeeds(&format!("rm -f *.o; touch broken.o; ({compile}) 2>&1; ls"))
        };
        assert_eq!(run("binade cc"), run(""), "{arguments}");
    }
}

#[test]
fn other_compilers_are_refused() {
    let sandbox = project();
    assert!(
        sandbox
            .fails("binade cc gcc -O2 -c check.c", 1)
            .contains("gcc: this compiler is not clang")
    );
    assert!(
        sandbox
            .fails("binade cc no-such-clang -c check.c", 1)
            .contains("no-such-clang: cannot run it")
    );
    sandbox.fails("binade cc", 2);
}

#[test]
fn builds_are_reproducible() {
    let sandbox = project();
    for options in ["-g", "-flto=thin", "-fsanitize=address", "-S -emit-llvm"] {
        let build = format!("binade cc clang-22 -O2 -ffast-math {options} -c main.c -o");
        sandbox.succeeds(&format!("{build} first; {build} second; cmp first second"));
    }
}

#[test]
fn ccache_gives_the_same_object() {
    let statistics = project().succeeds(
        "ln -s \"$(which binade)\" binade-clang-22; export CCACHE_DIR=$PWD/cache CCACHE_TEMPDIR=$PWD/cache
        build='binade-clang-22 -O2 -g -ffast-math -c check.c'; $build; mv check.o direct.o
        for round in miss hit; do ccache $build; cmp check.o direct.o; rm check.o; done
        ccache --print-stats",
    );
    assert!(
        statistics.contains("cache_miss\t1") && statistics.contains("_cache_hit\t1"),
        "{statistics}"
    );
}

const GROW: &str = "#include <math.h>
void grow(float *x, int n) {
    for (int i = 0; i < n; i++) x[i] = expf(x[i]);
}";
/// `liberty` tells whether `grow.o` has its own `expf`, and `keep_strict` forbids that.
const ON_GROW: &str = r#"ln -s "$(which binade)" binade-clang-22
    liberty() { [[ $(llvm-nm-22 -u grow.o) == *expf* ]] && echo strict || echo taken; }
    keep_strict() { printf '[[strict]]\nfile = "grow.c"\nline = 3\n' > binade.toml; }"#;

#[test]
fn ccache_notices_the_settings() {
    let seen = Sandbox::new(&[("grow.c", GROW)]).succeeds(&format!(
        "{ON_GROW}; export CCACHE_DIR=$PWD/cache CCACHE_TEMPDIR=$PWD/cache
        build() {{ touch -cd yesterday grow.c binade.toml; ccache binade-clang-22 -O2 -ffast-math -c grow.c; liberty; }}
        build; build; keep_strict; build; build; echo > binade.toml; build; keep_strict; build
        BINADE_CONFIG=/dev/null build; rm binade.toml; build; ccache --print-stats | grep ^cache_miss"
    ));
    let expected = "taken taken strict strict taken strict taken taken cache_miss 4";
    assert_eq!(seen.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

/// As distcc does it: the server gets only the preprocessed source, under another name.
#[test]
fn preprocessed_source_carries_its_settings() {
    let seen = Sandbox::new(&[("grow.c", GROW)]).succeeds(&format!(
        "{ON_GROW}; cc='binade-clang-22 -O2 -ffast-math'
        $cc -E grow.c > free.i; keep_strict; $cc -E grow.c > kept.i; rm binade.toml grow.c; mkdir server
        cd server; for file in free kept; do $cc -c ../$file.i -o grow.o; liberty; done
        clang-22 -Werror -c ../kept.i"
    ));
    assert_eq!(seen, "taken\nstrict\n");
}

#[test]
fn the_preprocessor_sees_a_strict_build() {
    let source = "#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__\n#error relaxed\n#endif\n";
    Sandbox::new(&[("a.c", source)]).succeeds(
        "for mode in '-O0 -c' '-O2 -c' -E -fsyntax-only '-O2 -x c-header'; do
            binade cc clang-22 -ffast-math $mode a.c; done",
    );
}

#[test]
fn only_an_explicit_option_flushes_subnormals_or_fuses_statements() {
    let tiny = "volatile float tiny = 1e-40f; int main(void) { return tiny * 2 == 0; }";
    let apart = "float f(float a, float b, float c) { float product = a * b; return product + c; }";
    let seen = Sandbox::new(&[("tiny.c", tiny), ("apart.c", apart)]).succeeds(
        "cc='binade cc clang-22 -O2 -ffast-math'
        for option in '' -mdaz-ftz; do $cc $option tiny.c; ./a.out && echo kept || echo flushed; done
        for option in '' -ffp-contract=fast; do $cc $option -mfma -S apart.c; grep -c vfmadd apart.s || :; done",
    );
    assert_eq!(seen, "kept\nflushed\n0\n1\n");
}

#[test]
fn a_script_in_clangs_place_gives_the_same_object() {
    Sandbox::new(&[("grow.c", GROW)]).succeeds(
        "printf '#!/bin/bash\\nclang-22 \"$@\" 2> log; cat log >&2' > clang-held; chmod +x clang-held
        for clang in clang-22 clang-held; do
            binade cc $clang -O2 -g -ffast-math -MD -c grow.c; cat grow.o grow.d > $clang.out; done
        cmp clang-22.out clang-held.out",
    );
}

#[test]
fn an_interrupt_leaves_no_temporary_files() {
    // The compiler blocks on a header that is a pipe, which opens once it has got there.
    let status = Sandbox::new(&[("slow.c", "#include \"pipe.h\"")]).succeeds(
        "mkfifo pipe.h; set -m; env --default-signal binade cc clang-22 -O2 -c slow.c & exec 3> pipe.h
        test -n \"$(ls tmp)\"; trap : INT; kill -INT -- -$!; wait $! || echo $?",
    );
    assert_eq!(status, "130\n");
}

#[test]
fn clang_ends_with_the_wrapper() {
    // `alive` closes when the last process has gone. The header stays open, so none can finish.
    for (signal, options) in
        [("TERM", "-O0 -ffast-math"), ("KILL", "-O0 -ffast-math"), ("KILL", "-O2")]
    {
        Sandbox::new(&[("slow.c", "#include \"pipe.h\"")]).succeeds(&format!(
            "mkfifo pipe.h alive; binade cc clang-22 {options} -c slow.c 4> alive & exec 5< alive 3> pipe.h
            kill -{signal} $!; timeout 60 cat <&5; rm -rf tmp/*; test ! -e slow.o"
        ));
    }
}

#[test]
fn the_device_library_is_linked_after_rewriting() {
    let library = "float __ocml_pow_f32(float x, float y) { return x - y; }
        float __ocml_pown_f32(float x, int n) { return x * n + 12345; }";
    let kernel = "extern \"C\" __attribute__((device, const)) float __ocml_pow_f32(float, float);
        extern \"C\" int hipLaunchKernel(const void *, int, int, void **, unsigned long, void *);
        __attribute__((global)) void kernel(float *p, short n) { *p = __ocml_pow_f32(*p, n); }
        double host(double x) { return x; }";
    let sandbox = Sandbox::new(&[("library.c", library), ("kernel.hip", kernel)]);
    let ir = sandbox.succeeds(
        "clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -c -emit-llvm library.c
        hip='binade cc clang-22 -O2 -ffast-math --offload-arch=gfx90a -nogpuinc --hip-device-lib=library.bc
            --hip-device-lib-path=. kernel.hip'
        $hip -c; grep -q __hip_fatbin kernel.o
        $hip --cuda-device-only -S -emit-llvm -o -",
    );
    assert!(ir.contains("1.234500e+04") && !ir.contains("@__ocml"), "{ir}");
}

#[test]
fn opencl_is_optimized_by_default() {
    let kernel = "kernel void k(global float *p) { if (p[0] != p[0]) p[1] = 1; }";
    let ir = Sandbox::new(&[("kernel.cl", kernel)]).succeeds(
        "binade cc clang-22 --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -cl-fast-relaxed-math \
         -S -emit-llvm kernel.cl -o -",
    );
    assert!(ir.contains("store float 1.0"), "{ir}");
}
