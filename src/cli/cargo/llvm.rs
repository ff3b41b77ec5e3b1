//! The tools of the LLVM release that rustc is built on.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::cli::cc::Job;

const TOOLS: [&str; 3] = ["opt", "llc", "llvm-ar"];

/// That of Rust 1.82. An older cargo would not keep binade's artifacts apart from its own.
const OLDEST: u32 = 19;

#[derive(Serialize, Deserialize)]
pub struct Llvm {
    folder: PathBuf,
    /// The major one.
    pub version: u32,
    /// rustc's default target.
    pub host: String,
    /// Where the standard library is.
    pub sysroot: PathBuf,
}

impl Llvm {
    pub fn find() -> Result<Llvm, Error> {
        let rustc = env::var_os("RUSTC").or_else(|| env::var_os("CARGO_BUILD_RUSTC"));
        let rustc = rustc.unwrap_or("rustc".into());
        let banner = ask(&rustc, "-vV")?;
        let version = version_after("LLVM version: ", &banner).filter(|&it| it >= OLDEST);
        let host = banner.lines().find_map(|line| line.strip_prefix("host: "));
        let (Some(version), Some(host)) = (version, host) else {
            return Err(Error::new("cargo binade", "it needs Rust 1.82 or later, built on LLVM"));
        };
        let sysroot = PathBuf::from(ask(&rustc, "--print=sysroot")?.trim_end_matches('\n'));

        let of_rustup = sysroot.join("lib/rustlib").join(host).join("bin");
        let on_path = [format!("opt-{version}"), "opt".to_owned()].into_iter();
        let on_path = on_path.flat_map(|name| which::which_all(name).into_iter().flatten());
        let beside = on_path.filter_map(|opt| Some(opt.canonicalize().ok()?.parent()?.to_owned()));
        let folder = [of_rustup].into_iter().chain(beside).find(|it| has_tools(it, version));
        let folder = folder.ok_or_else(|| {
            let cause = format!(
                "rustc uses LLVM {version}, whose opt and llc are missing; \
                 run `rustup component add llvm-tools`, or install the package llvm-{version}"
            );
            Error::new("cargo binade", cause)
        })?;
        Ok(Llvm { folder, version, host: host.to_owned(), sysroot })
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}

fn has_tools(folder: &Path, version: u32) -> bool {
    TOOLS.iter().all(|tool| folder.join(tool).is_file())
        && ask(folder.join("opt").as_os_str(), "--version")
            .is_ok_and(|banner| version_after("LLVM version ", &banner) == Some(version))
}

fn version_after(label: &str, banner: &str) -> Option<u32> {
    banner.split_once(label)?.1.split('.').next()?.parse().ok()
}

fn ask(program: &OsStr, question: &str) -> Result<String, Error> {
    let job = Job::new(vec![program.into(), question.into()]);
    let answer = job.command().stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    Ok(String::from_utf8_lossy(&answer.map_err(|error| job.cannot_run(&error))?.stdout).into())
}
