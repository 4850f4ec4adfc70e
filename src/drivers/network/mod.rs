//! Seeded policy: what happens to each message, and which faults strike when.

mod barriers;
mod chaos;
mod fault;
mod links;

use std::time::Duration;

pub(crate) use barriers::Barriers;
pub(crate) use chaos::Chaos;
pub(crate) use fault::Change;
pub use fault::{Fault, When};
pub(crate) use links::{LinkPolicy, Links, Outcome};
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;

use crate::actor::ProcessId;
use crate::error::{Result, require};

/// Nanoseconds since the start of a run, real or virtual.
pub(crate) type Time = u64;

/// The longest delay, hold, pause or timeout. It keeps sums of times far from overflow.
pub(crate) const MAX_DURATION: Duration = Duration::from_secs(24 * 60 * 60);

/// [`Time`] ends after 584 years.
const MAX_YEARS: u64 = 500;

/// Chaos cannot know how long users will keep threads running, so it strikes within about this time.
pub(crate) const CHAOS_HORIZON: Duration = Duration::from_secs(1);

pub(crate) fn nanos(duration: Duration) -> Time {
    duration.as_nanos().try_into().unwrap_or(Time::MAX)
}

pub(crate) fn gcd(one: Time, other: Time) -> Time {
    if other == 0 { one } else { gcd(other, one % other) }
}

/// The independent streams of random numbers that one seed gives.
pub(crate) enum Stream {
    Link(ProcessId, ProcessId),
    /// Its choices and actions.
    Actor(ProcessId),
    Chaos,
    Turns,
    WideChaos,
}

impl Stream {
    pub(crate) fn rng(self, seed: u64) -> Pcg64Mcg {
        let number = match self {
            Self::Chaos => 0,
            Self::Turns => 1,
            Self::WideChaos => 2,
            Self::Actor(process) => 3 + process as u64,
            Self::Link(from, to) => (from as u64 + 1) << 32 | to as u64,
        };
        // An odd multiplier spreads the streams, so that neighbouring seeds share none.
        Pcg64Mcg::seed_from_u64(seed ^ number.wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }
}

pub(crate) fn check_duration(what: &str, duration: Duration) -> Result<()> {
    require!(
        duration <= MAX_DURATION,
        "the {what} of {duration:?} is too long; the limit is 24 hours"
    );
    Ok(())
}

pub(crate) fn check_run_length(length: Duration) -> Result<()> {
    require!(
        length.as_secs() <= MAX_YEARS * 365 * MAX_DURATION.as_secs(),
        "the run would last over {MAX_YEARS} years, where its clock ends; \
         give it less to do, or shorter times"
    );
    Ok(())
}

pub(crate) fn check_probability(what: &str, probability: f64) -> Result<()> {
    require!(
        (0.0..=1.0).contains(&probability),
        "the probability of {what} is {probability}; give one from 0 to 1, such as 0.2"
    );
    Ok(())
}

pub(crate) fn check_process(process: ProcessId, processes: usize) -> Result<()> {
    require!(
        process < processes,
        "there is no process {process}; with {processes} processes the ids are 0 to {}",
        processes - 1
    );
    Ok(())
}

pub(crate) fn check_active(active: &[ProcessId], processes: usize) -> Result<()> {
    require!(!active.is_empty(), "no process is active; name at least one");
    active.iter().try_for_each(|&process| check_process(process, processes))
}
