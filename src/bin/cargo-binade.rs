//! The name under which cargo finds `cargo binade`. The work is that of the `binade` beside it.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let own = env::current_exe().and_then(|path| path.canonicalize()).unwrap_or_default();
    let binade = own.with_file_name("binade");
    let error = Command::new(&binade).arg0(&own).args(env::args_os().skip(1)).exec();
    eprintln!("error: {}: cannot run it: {error}", binade.display());
    ExitCode::FAILURE
}
