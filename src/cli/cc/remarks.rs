//! LLVM's optimization remarks, as a job that reads IR prints them.

use std::fmt::Write;
use std::path::Path;

use crate::cli::sources;
use crate::remark::{LlvmRemark, LlvmRemarkKind};

/// `remark: FILE:LINE:COLUMN: TEXT`, taken apart.
fn located(line: &str) -> Option<(&str, u32, u32, &str)> {
    let rest = line.strip_prefix("remark: ")?;
    rest.match_indices(": ").find_map(|(end, _)| {
        let mut parts = rest[..end].rsplitn(3, ':');
        let [column, line] = [parts.next()?.parse().ok()?, parts.next()?.parse().ok()?];
        Some((parts.next()?, line, column, &rest[end + 2..]))
    })
}

pub fn parse(stderr: &[u8]) -> Vec<LlvmRemark> {
    let remark = |line: &str| {
        let (file, line, column, text) = located(line)?;
        let (message, option) = text.rsplit_once(" [-Rpass")?;
        let kind = match option.split(['=', ']']).next()? {
            "-missed" => LlvmRemarkKind::Missed,
            "-analysis" => LlvmRemarkKind::Analysis,
            _ => LlvmRemarkKind::Passed,
        };
        Some(LlvmRemark { kind, file: file.to_owned(), line, column, message: message.to_owned() })
    };
    String::from_utf8_lossy(stderr).lines().filter_map(remark).collect()
}

/// Just the remarks in `stderr`, each with its place first and its source line, as clang shows them
/// when it has the source.
pub fn with_source(stderr: &[u8], shows_lines: bool) -> String {
    let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(stderr)).to_string();
    let (mut shown, mut texts) = (String::new(), rustc_hash::FxHashMap::default());
    for remark in plain.lines().filter(|line| line.starts_with("remark: ")) {
        let Some((file, line @ 1.., column, text)) = located(remark) else {
            shown.extend([remark, "\n"]);
            continue;
        };
        writeln!(shown, "{file}:{line}:{column}: remark: {text}").expect("a string takes any text");
        let lines = texts.entry(file).or_insert_with(|| sources::lines(Path::new(file)));
        if let Some(source) = lines.as_ref().and_then(|lines| lines.get(line as usize - 1))
            && shows_lines
        {
            let before = source.get(..column.saturating_sub(1) as usize).unwrap_or_default();
            let indent = " ".repeat(expand_tabs(before).chars().count());
            writeln!(shown, "{line:5} | {}\n      | {indent}^", expand_tabs(source))
                .expect("a string takes any text");
        }
    }
    shown
}

fn expand_tabs(text: &str) -> String {
    let mut pieces = text.split('\t');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |line, piece| {
        let gap = " ".repeat(8 - line.chars().count() % 8);
        line + &gap + piece
    })
}
