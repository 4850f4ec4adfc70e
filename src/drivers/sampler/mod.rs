//! The driver that takes some orders of events, where the checker cannot take all: random runs, long
//! runs, and runs that try to starve a process or to keep a wait from ending.

mod counters;
mod long_run;
mod speeds;
mod staller;
mod starver;
mod walk;

use std::collections::VecDeque;

pub use long_run::LongRun;
pub(crate) use long_run::long_run;
use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use speeds::Speeds;
pub(crate) use staller::try_to_stall;
pub(crate) use starver::{PASSES_THAT_STARVE, Passed, WAITS_PER_RUN, try_to_starve};
use walk::Walk;
pub(crate) use walk::{Stop, Waits};

use super::bounds::Bounds;
use super::properties::PropertySet;
use super::quota::Quota;
use super::spec::Spec;

use crate::trace::Event;

/// A random run in which nothing failed.
pub(crate) struct Sample {
    pub(crate) waits: Waits,
    /// Without the labels of messages.
    pub(crate) events: VecDeque<Event>,
    /// The *sometimes* properties that it bore out.
    pub(crate) witnessed: PropertySet,
}

pub(crate) fn random_run(
    spec: &Spec,
    bounds: &Bounds,
    rng: &mut Pcg64Mcg,
    quota: &Quota,
) -> Result<Sample, Stop> {
    let mut walk = Walk::start(spec, bounds, quota)?;
    let speeds = Speeds::draw(bounds.processes, rng);
    // Chance soon pulls timers apart, so it also sees what would come of them in step, once.
    let mut look_from = Some(rng.random_range(0..=bounds.processes.pow(2)));
    let mut waits = Waits::Unknown;
    while waits != Waits::Unserved && !walk.is_idle() && walk.take_random(&speeds, rng)? {
        let nodes = &walk.position.execution.nodes;
        let has_two_timers = || nodes.iter().filter(|node| !node.timers().is_empty()).count() > 1;
        if look_from.take_if(|&mut from| walk.steps() >= from && has_two_timers()).is_some() {
            waits = walk.look_ahead()?;
        }
    }
    if waits != Waits::Unserved {
        waits = walk.look_ahead()?;
    }
    let execution = walk.position.execution;
    Ok(Sample { waits, events: execution.events, witnessed: execution.judge.witnessed })
}
