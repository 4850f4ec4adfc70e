//! Starts the threads of each trial together. A barrier that sleeps would wake them too far apart.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{hint, thread};

use crossbeam_utils::CachePadded;

/// Spinning keeps the start tight; yielding lets a thread on the same core catch up.
const SPINS_BEFORE_YIELD: u32 = 500;

pub(super) struct StartLine {
    /// For each thread, how many trials it has come to.
    arrivals: Vec<CachePadded<AtomicUsize>>,
    trials: AtomicUsize,
}

impl StartLine {
    pub(super) fn new(threads: usize, trials: usize) -> Self {
        let arrivals = (0..threads).map(|_| CachePadded::default()).collect();
        Self { arrivals, trials: trials.into() }
    }

    /// Call this before arriving for `trial`, so that nobody can start it without seeing this.
    pub(super) fn close_before(&self, trial: usize) {
        self.trials.fetch_min(trial, SeqCst);
    }

    pub(super) fn trials(&self) -> usize {
        self.trials.load(SeqCst)
    }

    /// Waits for the other threads, and gives all the same answer: whether to run the trial.
    pub(super) fn wait(&self, me: usize, trial: usize) -> bool {
        self.arrivals[me].store(trial + 1, SeqCst);
        let mut spins = 0;
        while trial < self.trials() && self.arrivals.iter().any(|other| other.load(SeqCst) <= trial)
        {
            if spins < SPINS_BEFORE_YIELD {
                spins += 1;
                hint::spin_loop();
            } else {
                thread::yield_now();
            }
        }
        trial < self.trials()
    }
}
