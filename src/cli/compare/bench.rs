//! The conditions that every experiment shares.

use std::time::Duration;

use crate::cli::interrupt;
use crate::{AnyAlgorithm, Report, Setup, Verdict, Workload};
use anyhow::{Result, ensure};

/// One message delay. Virtual time is free, and beside this the idle ring's 4 ms rest vanishes.
pub const T: Duration = Duration::from_secs(1);
/// Longer than a round trip, so that a holder has heard every request before it can ask again.
/// It is no multiple of T, so that an exit does not tie with a delivery.
pub const HOLD: Duration = Duration::from_millis(2500);
/// The rounds at either end of a run that are not measured: the queue fills, and drains.
pub const EDGE_ROUNDS: u64 = 2;

const BATCHES: usize = 20;

/// One algorithm at one size.
pub struct Bench {
    pub algorithm: AnyAlgorithm,
    pub processes: usize,
    /// The least number of entries that a run measures.
    pub samples: u64,
    pub seed: u64,
}

/// A run broke a property that it should have kept, so its figures mean nothing.
#[derive(Debug, thiserror::Error)]
#[error("no comparison: a run of {algorithm} with {processes} processes ended as `{verdict}`")]
pub struct Violation {
    algorithm: &'static str,
    processes: usize,
    pub verdict: Verdict,
}

impl Bench {
    /// FIFO links on which every message takes exactly T.
    pub fn setup(&self) -> Setup {
        let setup = Setup::new().processes(self.processes).seed(self.seed);
        setup.delay(T..T).interrupt_on(interrupt::flag())
    }

    /// How long a run is, edges included. A round is one entry for each process.
    pub fn rounds(&self) -> u64 {
        self.samples.div_ceil(self.processes as u64) + 2 * EDGE_ROUNDS
    }

    /// Simulates a run that must finish.
    pub fn simulate(&self, setup: &Setup, workload: &Workload) -> Result<Report> {
        self.accept(self.algorithm.simulate(setup, workload)?.report, &[Verdict::Ok])
    }

    /// Passes on a report whose verdict is one of those `allowed`.
    pub fn accept(&self, report: Report, allowed: &[Verdict]) -> Result<Report> {
        let (algorithm, verdict) = (self.algorithm.name(), report.verdict);
        ensure!(
            allowed.contains(&verdict),
            Violation { algorithm, processes: self.processes, verdict }
        );
        Ok(report)
    }
}

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}

/// The standard error of the mean. It goes by batches, since neighbouring entries depend on each other.
pub fn standard_error(values: &[f64]) -> f64 {
    let batches = values.chunks_exact(values.len().div_ceil(BATCHES));
    let means = Vec::from_iter(batches.map(|batch| mean(batch.iter().copied())));
    let middle = mean(means.iter().copied());
    (mean(means.iter().map(|one| (one - middle).powi(2))) / (means.len() - 1).max(1) as f64).sqrt()
}
