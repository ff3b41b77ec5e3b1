//! What one of cargo's calls of rustc asks for.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::setup::UNITS_OF_BUILD_TOOLS;

/// The options that binade reads, all of which have a value.
#[rustfmt::skip]
const OPTIONS: [&str; 8] = [
    "-C", "-Z", "--crate-name", "--crate-type", "--emit", "--out-dir", "--remap-path-prefix",
    "--target",
];

/// Those whose conventions `llc` knows from the module alone, and whose default linker is `cc`.
const PROCESSORS: [&str; 3] = ["x86_64-", "aarch64-", "i686-"];
const SYSTEMS: [&str; 4] = ["-linux-gnu", "-linux-musl", "-apple-darwin", "-freebsd"];

/// Unstable options that act inside rustc's own use of LLVM.
const INSIDE_LLVM: [&str; 5] =
    ["sanitizer", "codegen-backend", "llvm-plugins", "profile-sample-use", "tls-model"];

#[derive(Serialize, Deserialize)]
pub struct Rustc {
    /// Each with its value, in order.
    options: Vec<(String, String)>,
    /// The crate's root.
    pub source: PathBuf,
}

impl Rustc {
    pub fn parse(arguments: &[OsString]) -> Rustc {
        let words = arguments.iter().flat_map(|word| expanded(&word.to_string_lossy()));
        let mut words = words.map(|word| match word.strip_prefix("--codegen") {
            Some(rest) => format!("-C{}", rest.trim_start_matches('=')),
            None if word == "-O" => "-Copt-level=3".to_owned(),
            None if word == "-g" => "-Cdebuginfo=2".to_owned(),
            None => word,
        });
        let mut rustc = Rustc { options: Vec::new(), source: PathBuf::new() };
        while let Some(word) = words.next() {
            let known = OPTIONS.iter().find_map(|name| Some((name, word.strip_prefix(name)?)));
            match known {
                Some((&name, "")) => rustc.options.extend(words.next().map(|it| (name.into(), it))),
                Some((&name, value)) => {
                    rustc.options.push((name.into(), value.trim_start_matches('=').into()));
                }
                None if rustc.source.as_os_str().is_empty() && !word.starts_with('-') => {
                    rustc.source = word.into();
                }
                None => {}
            }
        }
        rustc
    }

    fn values(&self, option: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |(name, _)| name == option).map(|(_, value)| &**value)
    }

    /// Those of a list such as `--emit=dep-info,link`.
    fn items(&self, option: &str) -> impl Iterator<Item = &str> {
        self.values(option).flat_map(|list| list.split(','))
    }

    /// Each value of `-C name`; `yes` if it is given none.
    pub fn settings(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.values("-C").filter_map(move |setting| value_if_named(setting, name))
    }

    /// The one that counts.
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings(name).next_back()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.setting(name).is_some_and(is_yes)
    }

    pub fn name(&self) -> &str {
        self.values("--crate-name").next_back().unwrap_or_default()
    }

    pub fn level(&self) -> &str {
        self.setting("opt-level").unwrap_or("0")
    }

    pub fn target(&self) -> Option<&str> {
        self.values("--target").next_back()
    }

    /// Whether it makes optimized code that can end up in the user's program.
    pub fn is_for_binade(&self) -> bool {
        let is_build_tool = self.name().starts_with("build_script_")
            || self.items("--crate-type").any(|kind| kind == "proc-macro")
            || self.settings("codegen-units").any(|units| units == UNITS_OF_BUILD_TOOLS);
        self.level() != "0"
            && !is_build_tool
            && self.items("--emit").any(|kind| kind == "link")
            && self.items("--emit").any(|kind| kind == "dep-info")
            && self.values("--out-dir").next().is_some()
    }

    /// What keeps binade from making the code that rustc would.
    pub fn obstacle(&self, host: &str) -> Option<String> {
        let target = self.target().unwrap_or(host);
        let is_known = PROCESSORS.iter().any(|start| target.starts_with(start))
            && SYSTEMS.iter().any(|end| target.ends_with(end));
        let is_plain = |kind: &&str| ["dep-info", "metadata", "link"].contains(kind);
        let is_inside =
            |setting: &&str| INSIDE_LLVM.iter().any(|name| value_if_named(setting, name).is_some());
        (!is_known)
            .then(|| format!("--target {target}"))
            .or(self.items("--emit").find(|kind| !is_plain(kind)).map(|it| format!("--emit {it}")))
            .or(self.values("-Z").find(is_inside).map(|setting| format!("-Z {setting}")))
            .or(self.is_on("no-prepopulate-passes").then(|| "-C no-prepopulate-passes".into()))
    }

    /// Whether cargo wants only bitcode, for a later crate's LTO. It says so ahead of the folder for
    /// the output, and puts the user's flags after that.
    pub fn waits_for_lto(&self) -> bool {
        let mut of_cargo = self.options.iter().take_while(|(name, _)| name != "--out-dir");
        of_cargo.any(|(name, value)| name == "-C" && value == "linker-plugin-lto")
    }

    pub fn has_debug_information(&self) -> bool {
        self.setting("debuginfo").is_some_and(|level| level != "0" && level != "none")
    }

    pub fn strips(&self) -> bool {
        self.setting("strip").is_some_and(|what| what != "none")
    }

    pub fn has_profile(&self) -> bool {
        self.is_on("profile-generate") || self.setting("profile-use").is_some()
    }

    pub fn makes_rlib(&self) -> bool {
        self.items("--crate-type").any(|kind| kind == "lib" || kind == "rlib")
    }

    /// How the names of its objects start.
    pub fn stem(&self) -> String {
        format!("{}{}", self.name(), self.setting("extra-filename").unwrap_or_default())
    }

    fn output(&self, name: String) -> PathBuf {
        PathBuf::from(self.values("--out-dir").next_back().unwrap_or_default()).join(name)
    }

    /// The libraries that it makes without a linker.
    pub fn archives(&self) -> Vec<PathBuf> {
        let is_static = self.items("--crate-type").any(|kind| kind == "staticlib");
        let extensions = self.makes_rlib().then_some("rlib").into_iter();
        let extensions = extensions.chain(is_static.then_some("a"));
        extensions.map(|extension| self.output(format!("lib{}.{extension}", self.stem()))).collect()
    }

    /// The file from which cargo learns what the crate depends on.
    pub fn dependency_file(&self) -> PathBuf {
        self.output(format!("{}.d", self.stem()))
    }

    /// Each `--remap-path-prefix`, as what is replaced and with what.
    pub fn prefix_maps(&self) -> Vec<(PathBuf, PathBuf)> {
        let maps = self.values("--remap-path-prefix").rev().filter_map(|map| map.rsplit_once('='));
        maps.map(|(old, new)| (old.into(), new.into())).collect()
    }
}

/// cargo moves a long command line into a file, one word to a line.
fn expanded(word: &str) -> Vec<String> {
    let text = word.strip_prefix('@').and_then(|file| fs::read_to_string(file).ok());
    text.map_or_else(|| vec![word.to_owned()], |text| text.lines().map(str::to_owned).collect())
}

fn value_if_named<'s>(setting: &'s str, name: &str) -> Option<&'s str> {
    let (given, value) = setting.split_once('=').unwrap_or((setting, "yes"));
    (given.replace('_', "-") == name).then_some(value)
}

fn is_yes(value: &str) -> bool {
    !["n", "no", "off", "false"].contains(&value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(more: &str) -> Rustc {
        let cargo = "--crate-name a --edition=2024 src/lib.rs --crate-type lib \
                     --emit=dep-info,metadata,link -C opt-level=3 -C extra-filename=-1 --out-dir o";
        Rustc::parse(&Vec::from_iter(format!("{cargo} {more}").split(' ').map(OsString::from)))
    }

    #[test]
    fn the_last_setting_counts_however_it_is_spelled() {
        assert_eq!(parsed("-Copt_level=1").level(), "1");
        assert_eq!(parsed("--codegen opt-level=s").level(), "s");
        assert_eq!(parsed("--codegen=opt-level=0 -O").level(), "3");
        assert!(parsed("-Clto").is_on("lto") && !parsed("-Clto -C lto=off").is_on("lto"));
        assert!(!parsed("-C linker-plugin-lto").waits_for_lto());
        assert_eq!(parsed("").source, PathBuf::from("src/lib.rs"));
        assert_eq!(parsed("").archives(), [PathBuf::from("o/liba-1.rlib")]);
    }

    #[test]
    fn names_what_only_rustc_can_do() {
        let obstacle = |more| parsed(more).obstacle("x86_64-unknown-linux-gnu");
        assert_eq!(obstacle("--target aarch64-apple-darwin -Zthreads=2"), None);
        assert_eq!(obstacle("--target=wasm32-wasip1").unwrap(), "--target wasm32-wasip1");
        assert_eq!(obstacle("--emit asm").unwrap(), "--emit asm");
        assert_eq!(obstacle("-Zsanitizer=address").unwrap(), "-Z sanitizer=address");
    }
}
