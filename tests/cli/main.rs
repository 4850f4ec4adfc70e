//! The `dimex` binary, as users run it.

mod bad_input;
mod commands;
mod compare;
mod explore;
#[cfg(unix)]
mod files;
#[cfg(target_os = "linux")]
mod interrupts;
mod manual;
mod own;
mod races;

use std::path::Path;
use std::time::Duration;

use assert_cmd::Command;

/// What a command printed, and its exit status.
struct Ended {
    status: i32,
    stdout: String,
    stderr: String,
}

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dimex"));
    command.args(arguments.split_whitespace()).env_remove("RUST_LOG");
    command.timeout(Duration::from_secs(120));
    command
}

fn run(command: &mut Command) -> Ended {
    let output = command.output().unwrap();
    Ended {
        status: output.status.code().expect("it was killed, or hung"),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn dimex_in(folder: &Path, arguments: &str) -> Ended {
    run(command(arguments).current_dir(folder))
}

fn dimex(arguments: &str) -> Ended {
    dimex_in(tempfile::tempdir().unwrap().path(), arguments)
}

impl Ended {
    #[track_caller]
    fn json(&self, status: i32) -> serde_json::Value {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}
