//! What all executions of one search have in common.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};

use crate::model::graph::{Limits, Request, Site};

/// The user's closure.
pub(crate) type Model = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Rules {
    pub(crate) model: Model,
    /// Where the user asked for the search.
    pub(crate) site: Site,
    pub(crate) limits: Limits,
    pub(crate) max_steps: usize,
    pub(crate) max_threads: usize,
    pub(crate) explores_from_start: bool,
    /// Orderings to try in place of the source's.
    pub(crate) upgrades: Vec<Upgrade>,
    /// See [`Lesson::CountIsContended`].
    pub(crate) contended_counts: Vec<Site>,
    /// A loop that repeats itself so often is taken for endless.
    pub(crate) most_rounds: usize,
    /// Whether samples are drawn for the sake of long waits.
    pub(crate) prolongs_waits: bool,
    /// By a signature of the loop's round.
    pub(crate) long_loops: BTreeMap<u32, LoopLimit>,
}

/// Why a loop gives up after many rounds. To run it a second time tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopLimit {
    /// It has once taken so many steps, when the threads had this history.
    Unknown {
        digest: u64,
        steps: usize,
    },
    Count,
    /// No search can control that, so the loop is taken for a wait.
    Clock(Site),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Upgrade {
    pub(crate) site: Site,
    /// Whether it is the ordering of an exchange that fails.
    pub(crate) on_failure: bool,
    pub(crate) order: Ordering,
}

/// An assumption of the search has proved wrong, so it must start again.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lesson {
    /// It mattered in which order the reference count made at this site changed. Until then the
    /// changes are no events, since most counts would multiply the executions for nothing.
    CountIsContended(Site),
    /// A loop that was taken for endless has given up.
    LoopIsLonger,
    LoopHasLimit(u32, LoopLimit),
}

impl Rules {
    pub(crate) const FIRST_MOST_ROUNDS: usize = 1024;

    pub(crate) fn is_new(&self, lesson: Lesson) -> bool {
        match lesson {
            Lesson::CountIsContended(site) => !self.contended_counts.contains(&site),
            Lesson::LoopIsLonger => self.most_rounds <= self.max_steps,
            Lesson::LoopHasLimit(signature, limit) => {
                self.long_loops.get(&signature) != Some(&limit)
            }
        }
    }

    pub(crate) fn learn(&mut self, lesson: Lesson) {
        match lesson {
            Lesson::CountIsContended(site) => self.contended_counts.push(site),
            Lesson::LoopIsLonger => self.most_rounds *= 4,
            Lesson::LoopHasLimit(signature, limit) => _ = self.long_loops.insert(signature, limit),
        }
    }

    pub(crate) fn loop_on_a_clock(&self) -> Option<Site> {
        self.long_loops.values().find_map(|limit| match *limit {
            LoopLimit::Clock(site) => Some(site),
            _ => None,
        })
    }

    pub(super) fn upgrade(&self, request: &mut Request) {
        for upgrade in self.upgrades.iter().filter(|it| request.site == Some(it.site)) {
            let order =
                if upgrade.on_failure { &mut request.failure_order } else { &mut request.order };
            *order = match (*order, upgrade.order) {
                (SeqCst, _) | (_, SeqCst) => SeqCst,
                (old, new) if old == Relaxed || old == new => new,
                _ => AcqRel,
            };
        }
    }
}
