//! What one crash does when nothing recovers from it.

use std::time::Duration;

use crate::{Fault, ProcessId, Verdict, When, Workload};
use anyhow::Result;
use serde::Serialize;

use super::bench::{Bench, HOLD, T, mean};

/// One before the crash and two after it, since a ring serves some on the token's last lap.
const ENTRIES: u64 = 3;

/// Counts of other processes, so each is at most N-1.
#[derive(Serialize)]
pub struct Crash {
    /// For each process, how many are blocked after it crashes while idle.
    pub blocked_by_idle: Vec<usize>,
    /// How many are blocked after the holder crashes.
    pub blocked_by_holder: usize,
    /// How many there are whose crash blocks the last process even if it alone asks.
    pub needed_alone: usize,
}

impl Crash {
    pub fn mean_blocked_by_idle(&self) -> f64 {
        mean(self.blocked_by_idle.iter().map(|&blocked| blocked as f64))
    }
}

pub fn measure(bench: &Bench) -> Result<Crash> {
    let last = bench.processes - 1;
    let everyone = Workload::new().entries(ENTRIES).hold(HOLD);

    // All enter once and then think, so the crash finds queues empty and the token moved on.
    let first_round = (HOLD + T * 4) * (bench.processes as u32 + 1);
    let with_a_lull = everyone.clone().think(first_round * 2);
    let blocked_by_idle = (0..=last)
        .map(|victim| blocked(bench, victim, When::At(first_round), &with_a_lull))
        .collect::<Result<_>>()?;

    // Alone, a process cannot be blocked by another that is blocked and keeps its votes.
    let alone = everyone.clone().active([last]);
    let needed_alone = (0..last)
        .map(|victim| blocked(bench, victim, When::At(Duration::ZERO), &alone))
        .sum::<Result<_>>()?;

    let blocked_by_holder = blocked(bench, last, When::Holding, &everyone)?;
    Ok(Crash { blocked_by_idle, blocked_by_holder, needed_alone })
}

/// How many survivors wait for ever.
fn blocked(bench: &Bench, victim: ProcessId, when: When, workload: &Workload) -> Result<usize> {
    let setup = bench.setup().fault(when, Fault::crash(victim));
    let report = bench.algorithm.simulate(&setup, workload)?.report;
    let report = bench.accept(report, &[Verdict::Ok, Verdict::Stuck])?;
    Ok(report.stuck.map_or(0, |stuck| stuck.waiters.len()))
}
