//! A whole schedule of faults from one seed.

use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::{Fault, Stream, When};
use crate::actor::ProcessId;

/// Draws spells of loss and duplication, and two to five crashes, pauses and partitions. All end.
///
/// They begin within `horizon`, or at `trigger`. Their lengths lie around the failure detector's
/// `timeout`, so that it notices some and misses others.
pub(crate) fn draw_faults(
    seed: u64,
    processes: usize,
    horizon: Duration,
    timeout: Duration,
    trigger: Option<When>,
) -> Vec<(When, Fault)> {
    let mut rng = Stream::Chaos.rng(seed);
    let spell = horizon + timeout * 4;
    let mut faults = vec![
        (When::At(Duration::ZERO), Fault::loss(rng.random_range(0.0..0.2)).lasting(spell)),
        (When::At(Duration::ZERO), Fault::duplication(rng.random_range(0.0..0.2)).lasting(spell)),
    ];
    let mut outages = Duration::ZERO;
    for _ in 0..rng.random_range(2..=5) {
        // The run stands still during an outage, so later faults may come that much later.
        let moment = (horizon + outages).mul_f64(rng.random());
        let when = rng.random_ratio(1, 3).then_some(trigger).flatten().unwrap_or(When::At(moment));
        let length = timeout.mul_f64(rng.random_range(0.1..3.0));
        outages += length / 2;
        let mut victims: Vec<ProcessId> = (0..processes).collect();
        victims.shuffle(&mut rng);
        let fault = match rng.random_range(0..3) {
            0 if processes > 1 => {
                let (one, other) = victims.split_at(rng.random_range(1..processes));
                Fault::partition([one.to_vec(), other.to_vec()])
            }
            1 => Fault::pause(victims[0], length),
            _ => Fault::crash(victims[0]),
        };
        faults.push((when, fault.lasting(length)));
    }
    faults
}
