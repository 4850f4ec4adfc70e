//! Hand-over when only two processes contend.
//!
//! A saturated run falls into one order of entry, often that of the ids, and then shows only
//! hand-overs between neighbours. That flatters the ring and Maekawa's quorums.

use crate::Workload;
use anyhow::Result;

use super::bench::{Bench, EDGE_ROUNDS, T};
use super::load::SPACING;
use super::visits::Visits;

/// The mean in message delays, as the last process takes turns with each of the others.
pub fn hand_over(bench: &Bench) -> Result<f64> {
    let last = bench.processes - 1;
    // Delays are fixed, so one round tells all. The long hold lets a request go any distance.
    let turns = Workload::new().entries(2 * EDGE_ROUNDS + 1).hold(T * SPACING);
    let mut total = 0.0;
    for other in 0..last {
        let (visits, _) =
            Visits::record(bench, bench.setup(), &turns.clone().active([other, last]), 2)?;
        total += visits.mean_time_since(|visit| visit.lock_freed);
    }
    Ok(total / last as f64)
}
