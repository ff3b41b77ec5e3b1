//! A job that only preprocesses, whose output must stand for the settings too.

use std::path::Path;
use std::process::ExitStatus;

use super::compile::replay;
use super::{Job, split};
use crate::Error;
use crate::cli::files;
use crate::cli::settings::{self, Carried, Settings};

const LANGUAGES: [&str; 8] =
    ["c", "c++", "objective-c", "objective-c++", "cl", "clcpp", "cuda", "hip"];

/// Whether the job writes source that may be compiled later, with its line markers.
pub fn writes_source(job: &Job) -> bool {
    job.has("-E")
        && job.values("-x").any(|language| LANGUAGES.iter().any(|known| language == *known))
        && !["-P", "-dM"].iter().any(|option| job.has(option))
}

/// ccache sets this for the compiler that it runs.
pub fn is_under_ccache() -> bool {
    std::env::var_os("CCACHE_DISABLE").is_some()
}

pub fn run(
    job: &Job,
    settings: Option<&Settings>,
    scratch: &Path,
    input: Option<&Path>,
) -> Result<ExitStatus, Error> {
    let mut output = job.capture(scratch, input)?;
    if !output.status.success() {
        return Ok(replay(&output));
    }
    let file = job.output().map(Path::new).filter(|file| file.is_file());
    let mut text = file.map_or_else(|| Ok(std::mem::take(&mut output.stdout)), files::read)?;
    if let Some(settings) = settings {
        let comment = Carried::new(settings, &text, &split::sources_of(job)).comment();
        text.extend(settings::marker(settings.path()).into_iter().chain(comment.bytes()));
    }
    if is_under_ccache() {
        // A header that is missing makes it preprocess each time. Only so can it notice a new or
        // nearer file of settings, or another BINADE_CONFIG.
        text.extend(settings::marker(Path::new("binade.toml-is-searched-each-time")));
    }
    match file {
        Some(file) => files::replace(file, |out| out.write_all(&text))?,
        None if job.output().is_none() => output.stdout = text,
        None => {}
    }
    Ok(replay(&output))
}
