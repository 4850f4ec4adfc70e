//! Entries per second on real threads.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::{Error, Handle, Setup, Verdict};
use anyhow::{Context, Result, anyhow};

use super::bench::Bench;

/// A fixed time, and not a fixed number of entries, so that a slow machine takes no longer.
const WINDOW: Duration = Duration::from_millis(120);

/// One thread for each process takes the lock as often as it can, with no delay on the links.
pub fn entries_per_second(bench: &Bench) -> Result<f64> {
    let setup = Setup::new().processes(bench.processes).judge_properties(false);
    let cluster = bench.algorithm.start(&setup, 0_u64)?;
    let deadline = OnceLock::new();
    thread::scope(|scope| {
        let deadline = &deadline;
        let spawn = |handle| {
            thread::Builder::new().spawn_scoped(scope, move || hammer(&handle, *deadline.wait()))
        };
        let callers: Result<Vec<_>, _> = cluster.handles().into_iter().map(spawn).collect();
        // This starts them together. It must precede any return, or the scope would wait for ever.
        deadline.get_or_init(|| Instant::now() + WINDOW);
        callers
            .context("cannot start a thread")?
            .into_iter()
            .try_for_each(|caller| caller.join().map_err(|_| anyhow!("a thread panicked"))?)
    })?;
    let (entries, report) = cluster.shutdown()?;
    bench.accept(report, &[Verdict::Ok])?;
    Ok(entries as f64 / WINDOW.as_secs_f64())
}

fn hammer(handle: &Handle<u64>, deadline: Instant) -> Result<()> {
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match handle.lock_timeout(left) {
            Ok(mut guard) => *guard.access()? += 1,
            Err(Error::Timeout) => break,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
