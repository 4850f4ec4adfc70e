//! All the figures of one algorithm at one size.

use crate::Claims;
use anyhow::Result;
use serde::Serialize;

use super::bench::Bench;
use super::crash::{self, Crash};
use super::fairness::{self, Fairness};
use super::load::{self, Cost};
use super::{pairs, throughput};

#[derive(Serialize)]
pub struct Row {
    pub algorithm: &'static str,
    /// A user's own algorithm has none.
    pub family: Option<&'static str>,
    pub processes: usize,
    pub light: Cost,
    pub saturated: Cost,
    /// In message delays.
    pub pair_hand_over: f64,
    pub fairness: Fairness,
    pub crash: Crash,
    /// The only figure that is not simulated.
    pub entries_per_second: Option<f64>,
}

impl Row {
    pub fn measure(bench: &Bench, claims: Option<&Claims>, with_threads: bool) -> Result<Self> {
        Ok(Self {
            algorithm: bench.algorithm.name(),
            family: claims.map(|claims| claims.family),
            processes: bench.processes,
            light: load::light(bench, claims)?,
            saturated: load::saturated(bench, claims)?,
            pair_hand_over: pairs::hand_over(bench)?,
            fairness: fairness::measure(bench)?,
            crash: crash::measure(bench)?,
            entries_per_second: with_threads
                .then(|| throughput::entries_per_second(bench))
                .transpose()?,
        })
    }
}

/// Everything that was measured. This is also the form of the JSON.
#[derive(Serialize)]
pub struct Comparison {
    pub seed: u64,
    pub samples: u64,
    /// In ascending order.
    pub processes: Vec<usize>,
    /// By number of processes, and then in the catalogue's order.
    pub rows: Vec<Row>,
    /// Whether Ctrl-C has left rows out.
    pub interrupted: bool,
}
