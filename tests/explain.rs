//! `binade explain`, from each kind of input and in each format.

mod sandbox;

use sandbox::Sandbox;
use serde_json::{Value, json};

const SOURCE: &str = "#include <cmath>
template <class T> T square(T x) { return std::pow(x, T(2)); }
double both(float a, double b) { return square(a) + square(b); }
double lost(double a, double b) { // </code><script>alert(1)</script>
    double sum = a + b;
    return /* é */ b - (sum - a);
}
void grow(double *x, int n) { while (n--) x[n] = std::exp(x[n]); }
";
const COMMAND: &str = "clang++-22 -O2 -fno-math-errno -ffp-contract=fast";

fn sandbox() -> Sandbox {
    Sandbox::new(&[("my code.cpp", SOURCE), ("broken.c", "int f( {")])
}

fn explain(sandbox: &Sandbox, options: &str) -> String {
    sandbox.succeeds(&format!("binade explain {options} 'my code.cpp' -- {COMMAND}"))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn text_shows_each_decision_on_its_line() {
    let text = explain(&sandbox(), "");
    let expected = [
        "scalar[scalar-loop]: `exp` stays a call",
        "applied[",
        "--> my code.cpp:2:43",
        "^^^^^^^^\n",
        "in `both(float, double)` and 2 other functions",
        "protected[cancellation]",
        "5 |     double sum = a + b;",
        "removed `contract`",
        "missed[",
        "help: compile with `-fapprox-func`",
        "summary: 0 of 1 loop on vectors; 1 applied",
        "rewrites are not shown",
    ];
    let find = |from: usize, part: &&str| Some(from + text[from..].find(part)?);
    assert!(expected.iter().try_fold(0, find).is_some() && !text.contains("/cmath"), "{text}");
}

#[test]
fn no_advice_would_break_an_idiom() {
    let text = sandbox().succeeds("binade explain 'my code.cpp' -- clang++-22 -O2");
    assert!(!text.contains("protected[") && !text.contains("-fassociative-math"), "{text}");
}

#[test]
fn system_headers_are_shown_on_request() {
    assert!(explain(&sandbox(), "--system-headers").contains("/cmath:"));
}

#[test]
fn ir_a_source_and_a_database_agree() {
    let sandbox = sandbox();
    let direct = parse(&explain(&sandbox, "--format json"));
    assert_eq!(direct["findings"][0]["advice"]["options"], json!(["-fapprox-func"]));
    let from_ir = sandbox.succeeds(&format!(
        "{COMMAND} -g -c -emit-llvm -Xclang -disable-llvm-passes 'my code.cpp' -o code.bc
        binade explain --format json code.bc"
    ));
    assert_eq!(parse(&from_ir), direct);

    let entry = json!({"directory": ".", "file": "my code.cpp", "command": format!("{COMMAND} -MD -c 'my code.cpp'")});
    let broken = json!({"directory": ".", "file": "broken.c", "arguments": ["clang-22", "-O2", "-c", "broken.c"]});
    let database = json!([entry, broken, entry]).to_string();
    let write = format!("cat > compile_commands.json <<'END'\n{database}\nEND\n");
    let errors = sandbox.fails(&(write + "binade explain -p . --format json -o all.json"), 1);
    assert!(errors.contains("broken.c: it does not compile"), "{errors}");
    assert_eq!(parse(&sandbox.succeeds("cat all.json")), direct);
    assert_eq!(parse(&sandbox.succeeds("binade explain -p . --format json 'my code.cpp'")), direct);
    assert_eq!(sandbox.succeeds("find . -name '*.[od]'"), "");
}

#[test]
fn sarif_counts_characters_and_encodes_paths() {
    let log = parse(&explain(&sandbox(), "--format sarif"));
    let result = &log["runs"][0]["results"][2];
    assert_eq!(result["ruleId"], "cancellation");
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "my%20code.cpp"},
            "region": {"startLine": 6, "startColumn": 29, "endColumn": 30},
        })
    );
}

#[test]
fn html_is_one_file_in_which_source_stays_text() {
    let page = explain(&sandbox(), "--format html");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("template &lt;class T&gt;"));
    assert_eq!(page.matches("<script").count(), 1);
    assert_eq!(page.matches("<article").count(), 4);
    assert!(!page.contains("src=") && !page.contains("href="));
}

#[test]
fn mistakes_are_named() {
    let sandbox = sandbox();
    for (arguments, message) in [
        ("broken.c", "a source needs its compiler command"),
        ("broken.c -- gcc", "this compiler is not clang"),
        ("broken.c -- clang-22 -E", "compiles nothing"),
        ("absent.ll", "absent.ll: cannot read it"),
        ("-p broken.c", "broken.c: this is no compilation database"),
    ] {
        let errors = sandbox.fails(&format!("binade explain {arguments}"), 1);
        assert!(errors.contains(message), "{errors}");
    }
    sandbox.fails("binade explain", 2);
}
