//! Runs every `.ll` file under `tests/opt/` through `binade opt`.
//!
//! A file holds one or more of these lines:
//!
//! - `; RUN: ARGUMENTS` must succeed. LLVM must accept the output, and that must match the file's
//!   `CHECK` lines. `; RUN(NAME): ARGUMENTS` matches its `NAME` lines instead.
//! - `; ERROR: TEXT` makes the run fail with exit code 1 and a message that holds `TEXT`.
//! - `; LLVM: 15` has that release judge the output, in place of 22; `none` skips the judging.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/opt");
    let mut files = Vec::new();
    collect(&root, &mut files);
    files.sort();
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).expect("a file under the root").display().to_string();
        Trial::test(name, move || run_file(&path))
    };
    libtest_mimic::run(&Arguments::from_args(), files.into_iter().map(trial).collect()).exit();
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().expect("a readable folder") {
        let path = entry.expect("a readable entry").path();
        if path.is_dir() {
            collect(&path, files);
        } else if path.extension().is_some_and(|extension| extension == "ll") {
            files.push(path);
        }
    }
}

fn run_file(path: &Path) -> Result<(), Failed> {
    let source = std::fs::read_to_string(path)?;
    let directive =
        |name: &'static str| source.lines().filter_map(move |line| line.strip_prefix(name));
    let runs: Vec<_> = directive("; RUN").filter_map(|run| run.split_once(':')).collect();
    if runs.is_empty() {
        return Err("the file has no RUN line".into());
    }
    for (prefix, arguments) in runs {
        let result = tempfile::NamedTempFile::new()?;
        let mut binade = Command::new(env!("CARGO_BIN_EXE_binade"));
        let output = binade
            .arg("opt")
            .args(arguments.split_whitespace())
            .arg(path)
            .arg("-o")
            .arg(result.path())
            .output()?;
        if directive("; ERROR: ").next().is_some() {
            let message = String::from_utf8_lossy(&output.stderr);
            if output.status.code() != Some(1)
                || !directive("; ERROR: ").all(|text| message.contains(text))
            {
                return Err(
                    format!("expected another error than ({}) {message}", output.status).into()
                );
            }
            continue;
        }
        succeeded("binade", output)?;
        let release = directive("; LLVM: ").next().unwrap_or("22");
        if release != "none" {
            let mut judge = Command::new(format!("opt-{release}"));
            succeeded(
                "LLVM",
                judge.args(["-passes=verify", "-disable-output"]).arg(result.path()).output()?,
            )?;
        }
        // Untouched text is copied, and a CHECK line must not match itself.
        let text = std::fs::read_to_string(result.path())?;
        let code: Vec<_> =
            text.lines().filter(|line| !line.trim_start().starts_with(';')).collect();
        std::fs::write(result.path(), code.join("\n") + "\n")?;
        let prefix = if prefix.is_empty() { "CHECK" } else { prefix.trim_matches(['(', ')']) };
        let mut check = Command::new("FileCheck-22");
        succeeded(
            "FileCheck",
            check
                .arg(path)
                .args(["--check-prefixes", prefix, "--input-file"])
                .arg(result.path())
                .output()?,
        )?;
    }
    Ok(())
}

fn succeeded(program: &str, output: Output) -> Result<(), Failed> {
    let fine = output.status.success();
    fine.then_some(()).ok_or_else(|| {
        format!("{program} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
    })
}
