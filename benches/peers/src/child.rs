//! Every measurement is a process of its own, so that none inherits another's heap or threads.

use std::io::read_to_string;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use wait4::Wait4;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub struct Measurement {
    pub json: Value,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_mib: f64,
}

impl Measurement {
    pub fn number(&self, pointer: &str) -> f64 {
        self.json.pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
    }
}

pub fn build_dimex() -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--target-dir", "target"]).current_dir(ROOT);
    ensure!(cargo.status()?.success(), "dimex does not build");
    Ok(())
}

/// The `dimex` binary, as users run it.
pub fn dimex(arguments: &str) -> Command {
    let mut command = Command::new(format!("{ROOT}/target/release/dimex"));
    command.args(arguments.split_whitespace()).arg("--json");
    command
}

/// This program again, to run one [`peer`](crate::peer) job.
pub fn peer(arguments: &str) -> Command {
    let mut command = Command::new(env::args().next().expect("a program has a name"));
    command.arg("peer").args(arguments.split_whitespace());
    command
}

pub fn measure(command: &mut Command) -> Result<Measurement> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let output = read_to_string(child.stdout.take().context("stdout is piped")?)?;
    let ended = child.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(ended.status.success(), "{command:?} failed: {output}");
    Ok(Measurement {
        json: serde_json::from_str(&output)?,
        seconds,
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20),
    })
}

/// The command's JSON and its seconds, unless it fails or takes longer than `limit`.
pub fn within(limit: Duration, command: &mut Command) -> Result<Option<(Value, f64)>> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    while child.try_wait()?.is_none() && start.elapsed() < limit {
        thread::sleep(Duration::from_millis(10));
    }
    let seconds = start.elapsed().as_secs_f64();
    child.kill()?;
    let output = child.wait_with_output()?;
    let json = output.status.success().then(|| serde_json::from_slice(&output.stdout));
    Ok(json.transpose()?.map(|json| (json, seconds)))
}
