//! A barrier.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering::AcqRel;

use crate::model::graph::Words;
use crate::model::runtime::{Kind, Object};

/// Like std's.
pub struct Barrier {
    /// Its word counts all arrivals, and it has one more for the end of each round.
    object: Object,
    threads: u64,
    real: std::sync::Barrier,
}

/// Tells one thread of each round that it is the leader.
#[derive(Debug)]
pub struct BarrierWaitResult(bool);

impl Barrier {
    /// For so many threads.
    #[track_caller]
    pub const fn new(threads: usize) -> Self {
        Self {
            object: Object::new(),
            threads: threads as u64,
            real: std::sync::Barrier::new(threads),
        }
    }

    /// Waits until all have come.
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        let Some(word) = self.object.word(&const { Kind::new("barrier") }) else {
            return BarrierWaitResult(self.real.wait().is_leader());
        };
        let (site, threads) = (Location::caller(), self.threads.max(1));
        let arrive = word.update(AcqRel, [0; 2], |arrived, _| Some(arrived + 1));
        let earlier = arrive.at(site).told(&const { Words::done("arrives at {}") }).run().value;
        let (end, is_last) = (word.part(earlier / threads), (earlier + 1) % threads == 0);
        let words = &const { Words { done: "passes {}", failed: "", waiting: "waits at {}" } };
        if is_last { end.publish(1) } else { end.published() }.at(site).told(words).run();
        BarrierWaitResult(is_last)
    }
}

impl BarrierWaitResult {
    /// Whether this thread is.
    pub fn is_leader(&self) -> bool {
        self.0
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").finish_non_exhaustive()
    }
}
