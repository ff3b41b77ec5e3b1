//! Makes the jobs of a fast-math command into those of the strict one.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Job;
use crate::float::FastMath;
use crate::guard::permission::LIBERTIES;

/// `-cc1` options that fast math sets, and the liberties that each asks for.
const RELAXING: [(&str, FastMath); 12] = [
    ("-ffast-math", LIBERTIES),
    ("-funsafe-math-optimizations", LIBERTIES),
    ("-menable-unsafe-fp-math", LIBERTIES),
    ("-cl-fast-relaxed-math", LIBERTIES),
    ("-cl-unsafe-math-optimizations", LIBERTIES),
    ("-mreassociate", FastMath::REASSOC),
    ("-fapprox-func", FastMath::AFN),
    ("-freciprocal-math", FastMath::empty()),
    ("-fno-signed-zeros", FastMath::empty()),
    ("-cl-no-signed-zeros", FastMath::empty()),
    ("-menable-no-infs", FastMath::empty()),
    ("-menable-no-nans", FastMath::empty()),
];
const FINITE: [&str; 2] = ["-ffinite-math-only", "-cl-finite-math-only"];

/// With these the front end puts a flag wherever no pragma forbids it, and changes nothing else. Its
/// calls ignore pragmas, so the last is there to show which functions have one.
const MARKING: [(&str, FastMath); 3] = [
    ("-mreassociate", FastMath::REASSOC),
    ("-fapprox-func", FastMath::AFN),
    ("-fno-signed-zeros", FastMath::AFN),
];

/// Whether a word of a link is the start-up code that `-ffast-math` adds.
pub fn flushes_subnormals(word: &OsString) -> bool {
    Path::new(word).ends_with("crtfastmath.o")
}

/// The liberties that the options of a `-cc1` job ask for.
pub fn liberties(job: &Job) -> FastMath {
    RELAXING.iter().filter(|(option, _)| job.has(option)).map(|&(_, asked)| asked).collect()
}

/// Whether the job would differ under the guard, whatever binade's options.
pub fn is_relaxed(job: &Job, driver: &Job) -> bool {
    strict(job, driver, FastMath::empty()) != *job
}

/// `job` as `driver` would have it without fast math, but marking where `marked` applies.
pub fn strict(job: &Job, driver: &Job, marked: FastMath) -> Job {
    if job.source().is_none() {
        let is_chosen = driver.last_of(&["-mdaz-ftz", "-mno-daz-ftz"]) == Some("-mdaz-ftz");
        let kept = job.words.iter().filter(|word| is_chosen || !flushes_subnormals(word));
        return job.with_words(kept.cloned().collect());
    }
    if job.is_for_gpu() {
        return for_gpu(job);
    }
    let is_unsafe = RELAXING.iter().any(|&(option, asked)| asked == LIBERTIES && job.has(option));
    let strict_word = |word: &OsString| match word.to_str().unwrap_or_default() {
        "-Ofast" => Some("-O3".into()),
        option if FINITE.contains(&option) || RELAXING.iter().any(|it| it.0 == option) => None,
        option if is_unsafe => unless_implied(option, job, driver).unwrap_or(Some(word.clone())),
        _ => Some(word.clone()),
    };
    let job = job.with_words(job.words.iter().filter_map(strict_word).collect());
    job.with_options(MARKING.iter().filter(|it| marked.contains(it.1)).map(|it| it.0))
}

/// A strict job that marks wherever either liberty could apply.
pub fn fully_marked(mut job: Job) -> Job {
    job.words.extend(MARKING.map(|(option, _)| option.into()));
    job
}

/// A strict job that marks nothing, and so may run LLVM's passes itself.
pub fn unmarked(job: &Job) -> Job {
    job.without(&[&MARKING.map(|(option, _)| option)])
}

/// For an option whose value fast math may have changed, what the user chose in its place.
fn unless_implied(option: &str, job: &Job, driver: &Job) -> Option<Option<OsString>> {
    let (name, _) = option.split_once('=')?;
    let value = match name {
        "-ffp-contract" => {
            // CUDA and HIP have a default of their own.
            let default =
                Some("on").filter(|_| !job.values("-x").any(|x| x == "cuda" || x == "hip"));
            let chosen = driver.last_of(&["-ffp-contract="]).and_then(|it| it.split_once('='));
            let forced = option.strip_prefix("-ffp-contract=").filter(|it| !it.starts_with("fast"));
            forced.or(chosen.map(|it| it.1)).or(default)
        }
        "-complex-range" => match driver.last_of(&["-fcx-", "-fno-cx-", "-fcomplex-arithmetic="]) {
            // Only clang 18 has other names for these, and it does not know the last option.
            Some("-fcx-limited-range") => return None,
            Some("-fcx-fortran-rules") if option.ends_with("=limited") => Some("fortran"),
            Some("-fcx-fortran-rules") if option.ends_with("=fortran") => return None,
            Some("-fcx-fortran-rules") => Some("improved"),
            chosen => chosen.and_then(|it| it.strip_prefix("-fcomplex-arithmetic=")),
        },
        "-fdenormal-fp-math" if driver.last_of(&["-fdenormal-fp-math=", "-mdaz-ftz"]).is_none() => {
            None
        }
        _ => return None,
    };
    Some(value.map(|value| format!("{name}={value}").into()))
}

/// The flags stay, for the folds of the device library. Only what no pass can take back goes: the
/// macros, and the library's own switch that deletes its tests for NaN.
fn for_gpu(job: &Job) -> Job {
    let honouring = |word: &OsString| match word.as_bytes().strip_suffix(b"oclc_finite_only_on.bc")
    {
        Some(_) => Path::new(word).with_file_name("oclc_finite_only_off.bc").into(),
        None => word.clone(),
    };
    let macros = ["-U__FAST_MATH__", "-U__FINITE_MATH_ONLY__", "-D__FINITE_MATH_ONLY__=0"];
    let is_finite =
        ["-menable-no-nans", "-cl-fast-relaxed-math"].iter().chain(&FINITE).any(|it| job.has(it));
    let job = job.with_words(job.words.iter().map(honouring).collect());
    job.with_options(macros.into_iter().filter(|_| is_finite))
}
