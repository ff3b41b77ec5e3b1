//! On code with no floating point, `binade cc` gives clang's files, messages and exit status.

#[expect(dead_code, reason = "a failure here is compared, not expected")]
mod sandbox;

use sandbox::Sandbox;

/// Each has options of its own for the back end, or for the driver.
const TARGETS: &[&str] = &[
    "--target=i686-linux-gnu -fPIC",
    "--target=aarch64-linux-gnu -mbranch-protection=standard",
    "--target=arm64-apple-macos13 -g",
    "--target=thumbv6m-none-eabi -mthread-model single",
    "--target=riscv64-linux-gnu",
    "--target=powerpc64-ibm-aix -mcpu=pwr8 -mabi=vec-extabi",
    "--target=x86_64-pc-windows-msvc -g -gno-codeview-command-line -mno-incremental-linker-compatible",
    "--target=x86_64-w64-mingw32",
    "--target=wasm32-unknown-unknown -fwasm-exceptions",
    "--target=avr -mmcu=atmega328 -fno-exceptions",
];

const OPTIONS: &[&str] = &[
    "-O3 -march=x86-64-v3 -Wall -MMD -MP",
    "-Os -g -MD -MT other -MF deps -o named.o",
    "-g -gsplit-dwarf -grecord-command-line -fstack-usage",
    "-Wall -Werror",
    "-Werror=attribute-warning",
    "-w -Rpass=loop-vectorize -Rpass-missed=inline",
    "-w -fsjlj-exceptions -fno-ident",
    "-w -fsanitize=address,undefined",
    "-w -fsanitize=dataflow",
    "-w -fprofile-generate",
    "-w -fno-integrated-cc1 -ffunction-sections -fstack-protector-strong",
    "-w -fno-integrated-as",
];

/// Runs `script` with `$cc` as plain `clang`, and then wrapped, each time in a new folder `out`.
/// Gives both outcomes, if they differ.
fn difference(sandbox: &Sandbox, clang: &str, script: &str) -> Option<String> {
    let outcome = |wrapper: &str| {
        sandbox.succeeds(&format!(
            "rm -rf out; mkdir out; cd out; cc='{wrapper} {clang} -O2'
            ({script}) 2>&1 || echo status $?
            find . -type f -print0 | sort -z | xargs -0r md5sum"
        ))
    };
    let plain = outcome("");
    assert!(plain.contains(".o\n") || plain.contains("error: "), "{script}\n{plain}");
    let wrapped = outcome("binade cc");
    (wrapped != plain).then(|| format!("{script}\nplain:\n{plain}wrapped:\n{wrapped}\n"))
}

fn assert_same(clang: &str, scripts: impl IntoIterator<Item = impl AsRef<str>>) {
    let sandbox = Sandbox::new(&[("integers.cpp", include_str!("cc/integers.cpp"))]);
    let differ = |script: &str| difference(&sandbox, clang, script);
    let found: String = scripts.into_iter().filter_map(|script| differ(script.as_ref())).collect();
    assert!(found.is_empty(), "{found}");
}

fn matrix(clang: &str) {
    let quiet_targets = TARGETS.iter().map(|target| format!("-w {target}"));
    let all = quiet_targets.chain(OPTIONS.iter().map(ToString::to_string));
    assert_same(clang, all.map(|options| format!("$cc {options} -c ../integers.cpp")));
}

#[test]
fn clang_19_on_each_target_and_with_each_option() {
    matrix("clang++-19");
}

#[test]
fn clang_22_on_each_target_and_with_each_option() {
    matrix("clang++-22");
}

#[test]
fn what_the_driver_does_itself_is_done() {
    let scripts = [
        "name=$'caf\\xe9.cpp'; cp ../integers.cpp $name; $cc -w -c $name",
        "$cc @<(echo -w -c ../integers.cpp)",
        "TMPDIR=/absent $cc -w -c ../integers.cpp",
        "echo -MJ entry.json > list; $cc -w @list -c ../integers.cpp",
        "$cc -w -fproc-stat-report -c ../integers.cpp | sed -E 's/=[0-9.]+/=N/g'",
        "$cc -w -fproc-stat-report=used -c ../integers.cpp; sed -Ei 's/,[0-9]+/,N/g' used",
        "echo 'kernel void k(global int *p) { for (int i = 0; i < 4; i++) p[0] += i; }' > k.cl
        ${cc% -O2} --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -c k.cl",
    ];
    assert_same("clang++-22", scripts);
}

/// LLVM reads text only if it may name values, and numbers its own symbols by what it has met.
#[test]
fn only_local_names_differ_in_bitcode_and_counters() {
    let scripts = [
        "$cc -w -flto=thin -c ../integers.cpp -o bitcode; llc-22 -filetype=obj < bitcode > code.o; rm bitcode",
        "$cc -w --coverage -c ../integers.cpp; llvm-objcopy-22 --dump-section .text=text integers.o; mv text integers.o",
    ];
    assert_same("clang++-22", scripts);
}

#[test]
fn a_profile_from_plain_clang_matches() {
    let source = "static double pick(double x) { return x > 3 ? x * x : -x; }
        double total(int n) { double s = 0; for (int i = 0; i < n; i++) s += pick(i); return s; }
        int main(int count, char **words) { return total(count * 99) < 0; }";
    let ir = Sandbox::new(&[("a.c", source)]).succeeds(
        "clang-22 -O2 -fprofile-generate=. a.c; ./a.out; llvm-profdata-22 merge *.profraw -o used
        binade cc --split-sums clang-22 -O2 -Werror -fprofile-use=used -S -emit-llvm a.c -o -",
    );
    assert!(ir.contains("branch_weights") && !ir.contains("hash_mismatch"), "{ir}");
}
