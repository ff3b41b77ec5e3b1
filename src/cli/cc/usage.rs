//! `-fproc-stat-report`, which is the driver's own work.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::{env, io};

use super::Job;
use crate::Error;

/// Of binade and all the processes that it has waited for.
#[derive(Clone, Copy, Default)]
struct Usage {
    user_micros: i64,
    system_micros: i64,
    peak_kilobytes: i64,
}

impl Usage {
    fn so_far() -> Usage {
        let micros = |time: libc::timeval| time.tv_sec * 1_000_000 + time.tv_usec;
        [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].iter().fold(Usage::default(), |sum, &who| {
            // SAFETY: `rusage` is plain numbers, which the call fills in.
            let usage = unsafe {
                let mut usage = std::mem::zeroed();
                libc::getrusage(who, &raw mut usage);
                usage
            };
            Usage {
                user_micros: sum.user_micros + micros(usage.ru_utime),
                system_micros: sum.system_micros + micros(usage.ru_stime),
                peak_kilobytes: sum.peak_kilobytes.max(usage.ru_maxrss),
            }
        })
    }
}

pub struct UsageReport {
    /// `None` for standard output.
    file: Option<PathBuf>,
    reported: Usage,
}

impl UsageReport {
    /// If the command or the environment asks for one.
    pub fn wanted_by(driver: &Job) -> Option<UsageReport> {
        let file = match driver.last_of(&["-fproc-stat-report"]) {
            Some(option) => option.split_once('=').map(|(_, file)| file.into()),
            None => env::var_os("CC_PRINT_PROC_STAT")
                .map(|_| env::var_os("CC_PRINT_PROC_STAT_FILE").map(PathBuf::from))?,
        };
        Some(UsageReport { file, reported: Usage::default() })
    }

    /// All that has been used since the last job counts as this one's.
    pub fn add(&mut self, job: &Job) -> Result<(), Error> {
        let now = Usage::so_far();
        let before = std::mem::replace(&mut self.reported, now);
        let user = now.user_micros - before.user_micros;
        let total = user + now.system_micros - before.system_micros;
        let program = job.program().file_name().unwrap_or_default().display();
        let (output, memory) = (job.output().unwrap_or_default().display(), now.peak_kilobytes);
        let Some(file) = &self.file else {
            let [total, user] = [total, user].map(|micros| micros as f64 / 1000.0);
            return crate::cli::files::print(format!(
                "{program}: output={output}, total={total:.3} ms, user={user:.3} ms, mem={memory} Kb\n"
            ));
        };
        // One write, as the compilations of a build share the file.
        let line = format!("\"{program}\",\"{output}\",{total},{user},{memory}\n");
        let append = || -> io::Result<()> {
            File::options().create(true).append(true).open(file)?.write_all(line.as_bytes())
        };
        append().map_err(|error| {
            Error::new(&file.display().to_string(), format!("cannot write it: {error}"))
        })
    }
}
