//! The links that lead out of one process. The sender decides each message's fate and stamps it
//! with its time of arrival, so nobody sleeps to make a delay.

use std::collections::BTreeMap;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashMap;

use super::{Barriers, Stream, Time};
use crate::actor::{LossCause, ProcessId};

/// The share of a set's messages that come again, and how late, in longest delays.
const LATE_COPIES: f64 = 0.25;
const DELAYS_PER_LATE_COPY: Time = 32;
const SHORTEST_TO_SCALE: Time = 100_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct LinkPolicy {
    pub(crate) shortest: Time,
    pub(crate) longest: Time,
    /// The extra delay to and from each slow process.
    pub(crate) slow: BTreeMap<ProcessId, Time>,
    pub(crate) reorder: bool,
    pub(crate) message_set: bool,
    pub(crate) loss: f64,
    pub(crate) duplication: f64,
    pub(crate) seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Lost(LossCause),
    Arrives(Time),
    ArrivesTwice(Time, Time),
}

pub(crate) struct Links {
    me: ProcessId,
    policy: LinkPolicy,
    /// The probabilities in force, which a spell takes away from the policy's.
    loss: f64,
    duplication: f64,
    pub(crate) barriers: Barriers,
    links: FxHashMap<ProcessId, Link>,
}

/// Each link has its own random numbers, so its delays do not depend on other links' traffic.
struct Link {
    rng: Pcg64Mcg,
    extra_delay: Time,
    latest_arrival: Time,
}

impl Links {
    pub(crate) fn new(me: ProcessId, policy: LinkPolicy) -> Self {
        let LinkPolicy { loss, duplication, .. } = policy;
        Self {
            me,
            policy,
            loss,
            duplication,
            barriers: Barriers::default(),
            links: FxHashMap::default(),
        }
    }

    pub(crate) fn set_loss(&mut self, probability: Option<f64>) {
        self.loss = probability.unwrap_or(self.policy.loss);
    }

    pub(crate) fn set_duplication(&mut self, probability: Option<f64>) {
        self.duplication = probability.unwrap_or(self.policy.duplication);
    }

    /// Whether every message arrives once and at once, so that there is no fate to ask for.
    pub(crate) fn are_perfect(&self) -> bool {
        let is_instant =
            self.policy.longest == 0 && self.policy.slow.is_empty() && !self.policy.message_set;
        is_instant && self.barriers.is_empty() && self.loss == 0.0 && self.duplication == 0.0
    }

    pub(crate) fn fate(&mut self, to: ProcessId, now: Time) -> Outcome {
        let (me, policy) = (self.me, &self.policy);
        if let Some(cause) = self.barriers.between(me, to) {
            return Outcome::Lost(cause);
        }
        let new_link = || Link {
            rng: Stream::Link(me, to).rng(policy.seed),
            extra_delay: [me, to].iter().filter_map(|end| policy.slow.get(end)).sum(),
            latest_arrival: 0,
        };
        let link = self.links.entry(to).or_insert_with(new_link);
        if link.rng.random_bool(self.loss) {
            Outcome::Lost(LossCause::Link)
        } else if link.rng.random_bool(self.duplication) {
            Outcome::ArrivesTwice(link.arrival(policy, now), link.arrival(policy, now))
        } else if policy.message_set && link.rng.random_bool(LATE_COPIES) {
            let first = link.arrival(policy, now);
            let longest =
                policy.longest.max(SHORTEST_TO_SCALE).saturating_mul(DELAYS_PER_LATE_COPY);
            Outcome::ArrivesTwice(
                first,
                first.max(now).saturating_add(link.rng.random_range(1..=longest)),
            )
        } else {
            Outcome::Arrives(link.arrival(policy, now))
        }
    }
}

impl Link {
    fn arrival(&mut self, policy: &LinkPolicy, now: Time) -> Time {
        if policy.longest + self.extra_delay == 0 {
            return 0;
        }
        let delay = self.rng.random_range(policy.shortest..=policy.longest) + self.extra_delay;
        let drawn = now.saturating_add(delay);
        self.latest_arrival = self.latest_arrival.max(drawn);
        if policy.reorder { drawn } else { self.latest_arrival }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arrivals(reorder: bool, with_other_traffic: bool) -> Vec<Time> {
        let policy = LinkPolicy { shortest: 10, longest: 1000, reorder, ..LinkPolicy::default() };
        let mut links = Links::new(0, policy);
        let send = |now| {
            if with_other_traffic {
                links.fate(2, now);
            }
            let Outcome::Arrives(at) = links.fate(1, now) else { panic!("nothing is lost") };
            assert!(at >= now + 10);
            at
        };
        (0..100).map(send).collect()
    }

    #[test]
    fn links_are_fifo_unless_reordering_is_asked_for() {
        assert!(arrivals(false, false).is_sorted());
        assert!(!arrivals(true, false).is_sorted());
    }

    #[test]
    fn a_links_delays_do_not_depend_on_other_links() {
        assert_eq!(arrivals(true, true), arrivals(true, false));
    }
}
