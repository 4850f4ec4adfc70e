//! The links that lead out of one process. The sender decides each message's fate and stamps it
//! with its time of arrival, so nobody sleeps to make a delay.

use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use rustc_hash::FxHashMap;

use super::{Stream, Time};
use crate::actor::{LossCause, ProcessId};
use crate::trace::Groups;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinkPolicy {
    pub(crate) shortest: Time,
    pub(crate) longest: Time,
    pub(crate) reorder: bool,
    pub(crate) loss: f64,
    pub(crate) duplication: f64,
    pub(crate) seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fate {
    Lost(LossCause),
    Arrives(Time),
    ArrivesTwice(Time, Time),
}

pub(crate) struct Links {
    me: ProcessId,
    usual: LinkPolicy,
    policy: LinkPolicy,
    pub(crate) partitions: Vec<Groups>,
    links: FxHashMap<ProcessId, Link>,
}

/// Each link has its own random numbers, so its delays do not depend on other links' traffic.
struct Link {
    rng: Pcg64Mcg,
    latest_arrival: Time,
}

impl Links {
    pub(crate) fn new(me: ProcessId, policy: LinkPolicy) -> Self {
        Self { me, usual: policy, policy, partitions: Vec::new(), links: FxHashMap::default() }
    }

    pub(crate) fn set_loss(&mut self, probability: Option<f64>) {
        self.policy.loss = probability.unwrap_or(self.usual.loss);
    }

    pub(crate) fn set_duplication(&mut self, probability: Option<f64>) {
        self.policy.duplication = probability.unwrap_or(self.usual.duplication);
    }

    /// Whether every message arrives once and at once, so that there is no fate to ask for.
    pub(crate) fn are_perfect(&self) -> bool {
        let LinkPolicy { longest, loss, duplication, .. } = self.policy;
        longest == 0 && loss == 0.0 && duplication == 0.0 && self.partitions.is_empty()
    }

    pub(crate) fn fate(&mut self, to: ProcessId, now: Time) -> Fate {
        let (me, policy) = (self.me, &self.policy);
        let separates = |group: &Vec<ProcessId>| group.contains(&me) != group.contains(&to);
        if self.partitions.iter().flatten().any(separates) {
            return Fate::Lost(LossCause::Partition);
        }
        let new_link = || Link { rng: Stream::Link(me, to).rng(policy.seed), latest_arrival: 0 };
        let link = self.links.entry(to).or_insert_with(new_link);
        if link.rng.random_bool(policy.loss) {
            Fate::Lost(LossCause::Link)
        } else if link.rng.random_bool(policy.duplication) {
            Fate::ArrivesTwice(link.arrival(policy, now), link.arrival(policy, now))
        } else {
            Fate::Arrives(link.arrival(policy, now))
        }
    }
}

impl Link {
    fn arrival(&mut self, policy: &LinkPolicy, now: Time) -> Time {
        if policy.longest == 0 {
            return 0;
        }
        let drawn = now.saturating_add(self.rng.random_range(policy.shortest..=policy.longest));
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
            let Fate::Arrives(at) = links.fate(1, now) else { panic!("nothing is lost") };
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
