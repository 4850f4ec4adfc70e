//! Messages and waiting times under light and saturated load.

use crate::{Claims, ProcessReport, Report, Workload};
use anyhow::Result;
use serde::Serialize;

use super::bench::{Bench, EDGE_ROUNDS, HOLD, T};
use super::visits::Visits;

/// Message delays between requests under light load: time for a lap of the largest ring.
pub const SPACING: u32 = 100;

/// Means per entry. Times are in message delays.
#[derive(Serialize)]
pub struct Cost {
    pub messages: f64,
    /// What the algorithm's formula gives for `messages`, if it has one for this load.
    pub theory: Option<f64>,
    /// The messages, if a broadcast or multicast counts as one.
    pub sends_with_multicast: f64,
    /// The messages that the busiest process sends and receives.
    pub busiest: f64,
    /// From request to entry.
    pub response: f64,
    /// From one exit to the next entry. It has a meaning only if somebody is always waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand_over: Option<f64>,
    /// The standard errors of two of these, where the seed has a say in them.
    #[serde(skip)]
    #[cfg_attr(not(feature = "plots"), expect(dead_code, reason = "only the plots' page asks"))]
    pub noise_of_messages: f64,
    #[serde(skip)]
    #[cfg_attr(not(feature = "plots"), expect(dead_code, reason = "only the plots' page asks"))]
    pub noise_of_response: f64,
}

/// One random process asks at a time.
pub fn light(bench: &Bench, claims: Option<&Claims>) -> Result<Cost> {
    let (cost, visits) = measure(bench, Workload::new().hold(HOLD).one_at_a_time(T * SPACING))?;
    Ok(Cost {
        theory: claims.and_then(|claims| claims.messages_under_light_load(bench.processes)),
        noise_of_messages: visits.noise(|visit| visit.messages as f64),
        noise_of_response: visits
            .noise(|it| (it.entered - it.requested) as f64 / T.as_nanos() as f64),
        ..cost
    })
}

/// Every process asks again as soon as it leaves.
pub fn saturated(bench: &Bench, claims: Option<&Claims>) -> Result<Cost> {
    let (cost, visits) = measure(bench, Workload::new().hold(HOLD))?;
    Ok(Cost {
        theory: claims.and_then(|claims| claims.messages_when_saturated(bench.processes)),
        hand_over: Some(visits.mean_time_since(|visit| visit.lock_freed)),
        ..cost
    })
}

fn measure(bench: &Bench, workload: Workload) -> Result<(Cost, Visits)> {
    // A report counts a whole run. Take away a run that is all edges, and the middle remains.
    let edges = bench.simulate(&bench.setup(), &workload.clone().entries(2 * EDGE_ROUNDS))?;
    let (visits, whole) =
        Visits::record(bench, bench.setup(), &workload.entries(bench.rounds()), bench.processes)?;
    let per_entry = |count: &dyn Fn(&Report) -> u64| {
        count(&whole).saturating_sub(count(&edges)) as f64 / visits.steady.len() as f64
    };
    let traffic = |process: &ProcessReport| process.sent + process.received;
    let cost = Cost {
        messages: per_entry(&Report::total_messages),
        theory: None,
        sends_with_multicast: per_entry(&|report| report.sends_with_multicast),
        busiest: (0..bench.processes)
            .map(|id| per_entry(&|report| traffic(&report.per_process[id])))
            .fold(0.0, f64::max),
        response: visits.mean_time_since(|visit| visit.requested),
        hand_over: None,
        noise_of_messages: 0.0,
        noise_of_response: 0.0,
    };
    Ok((cost, visits))
}
