//! A folder in which tests run shell commands as a user would, with `binade` on the path.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    /// With these files, and an empty `tmp` as the folder for temporary ones.
    pub fn new(files: &[(&str, &str)]) -> Sandbox {
        let folder = tempfile::TempDir::with_prefix("binade é ").unwrap();
        fs::create_dir(folder.path().join("tmp")).unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Sandbox(folder)
    }

    pub fn run(&self, script: &str) -> Output {
        let here = self.0.path();
        let binade = Path::new(env!("CARGO_BIN_EXE_binade"));
        let path = [here, binade.parent().unwrap()].map(|folder| folder.display().to_string());
        let mut shell = Command::new("bash");
        shell
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(here)
            .env("TMPDIR", here.join("tmp"));
        shell
            .env("PATH", format!("{}:{}", path.join(":"), env::var("PATH").unwrap()))
            .output()
            .unwrap()
    }

    /// The standard output of a script that must succeed and leave no temporary file.
    pub fn succeeds(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script);
        let [stdout, stderr] =
            [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        assert!(status.success(), "{script}\n{stdout}{stderr}");
        let left: Vec<_> = fs::read_dir(self.0.path().join("tmp")).unwrap().collect();
        assert!(left.is_empty(), "{script} left {left:?}");
        stdout
    }

    /// The standard error of a script that must exit with `code`.
    pub fn fails(&self, script: &str, code: i32) -> String {
        let output = self.run(script);
        assert_eq!(output.status.code(), Some(code), "{script}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }
}
