//! Ctrl-C ends every long command with what it has so far.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Ended, dimex_in};

/// A command that is under way. It does not outlive its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it hangs");
        thread::sleep(Duration::from_millis(1));
    }
}

impl Running {
    /// Returns once the command catches Ctrl-C.
    fn start(folder: &Path, arguments: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dimex"));
        command.args(arguments.split(' ')).current_dir(folder).env_remove("RUST_LOG");
        let child = Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());
        wait_until(|| {
            let status = fs::read_to_string(format!("/proc/{}/status", child.0.id())).unwrap();
            let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
            u64::from_str_radix(caught.trim(), 16).unwrap() & 0b10 != 0
        });
        child
    }

    fn interrupt(self) -> Ended {
        self.end_by("INT")
    }

    fn end_by(mut self, signal: &str) -> Ended {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        wait_until(|| self.0.try_wait().unwrap().is_some());
        Ended {
            status: self.0.wait().unwrap().code().expect("it was killed"),
            stdout: std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap(),
            stderr: std::io::read_to_string(self.0.stderr.take().unwrap()).unwrap(),
        }
    }
}

/// A long overlap under recovery, which takes all the work that a shrink may do.
const HARD_TO_SHRINK: &str = "run --recover --hold 1ms -n 12 --entries 5 --pause 1@holding+500ms \
                              --no-fencing --simulate --seed 1";

#[test]
fn a_run_keeps_its_report_and_its_trace_and_neither_says_ok() {
    let folder = tempfile::tempdir().unwrap();
    for command in ["run --entries 1000000000", "commit --transactions 1000000000"] {
        for driver in ["", " --simulate"] {
            let running =
                Running::start(folder.path(), &format!("{command}{driver} --trace t --json"));
            let report = running.interrupt().json(130);
            for json in [report, dimex_in(folder.path(), "replay t --json").json(3)] {
                assert!(json["verdict"] == "inconclusive" && json["interrupted"] == true, "{json}");
            }
            assert!(dimex_in(folder.path(), "show t").stdout.contains("interrupted"));
        }
    }
}

#[test]
fn each_long_command_says_that_it_was_interrupted() {
    let folder = tempfile::tempdir().unwrap();
    dimex_in(folder.path(), &format!("{HARD_TO_SHRINK} --trace long --json"));
    for (command, news) in [
        ("run --hold 1h", "inconclusive (interrupted)"),
        ("check maekawa -n 7 --entries 2", "then the check was interrupted"),
        ("verify maekawa --time 1h", "inconclusive, since it was interrupted"),
        ("races lost-update --time 1h", "Mended"),
        ("compare -n 64 --samples 5000 -o page.html", "The comparison was interrupted"),
        ("replay long --shrink short", "until it was interrupted"),
    ] {
        let Ended { status, stdout, stderr } = Running::start(folder.path(), command).interrupt();
        assert!(status == 130 && stdout.contains(news), "{command}: {stdout}{stderr}");
    }
    assert!(!folder.path().join("page.html").exists());
    assert_eq!(dimex_in(folder.path(), "replay short --json").json(1)["verdict"], "overlap");
}

#[test]
fn the_report_comes_before_the_shrinking() {
    let mut running = Running::start(Path::new("."), HARD_TO_SHRINK);
    let mut lines = BufReader::new(running.0.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("verdict   overlap")));
    assert_eq!(running.interrupt().status, 130, "it had not ended");
}

#[test]
fn an_interrupted_write_leaves_the_old_file_and_the_report() {
    ["INT", "TERM"].into_iter().for_each(interrupt_a_write);
}

fn interrupt_a_write(signal: &str) {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    fs::write(&old, "precious").unwrap();
    let running = Running::start(folder.path(), "run --entries 1000 --simulate --trace old");
    let files = || fs::read_dir(folder.path()).unwrap().flatten();
    wait_until(|| files().any(|file| file.metadata().is_ok_and(|file| file.len() > 1000)));
    let Ended { status, stdout, stderr } = running.end_by(signal);
    assert!(status == 130 && stdout.contains("verdict   ok"), "{stdout}");
    assert!(stderr.contains("old is as it was"), "{stderr}");
    assert_eq!((files().count(), &*fs::read_to_string(old).unwrap()), (1, "precious"));
}
