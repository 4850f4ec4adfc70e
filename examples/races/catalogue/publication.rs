//! One thread writes data and raises a flag; the other reads the data if the flag is up.
//! A relaxed flag says nothing about any other location, so the data can still be the old.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};

use super::sync::{AtomicBool, AtomicUsize};
use crate::race::{Form, Race};

const ANSWER: usize = 42;

pub struct Publication {
    store_order: Ordering,
    load_order: Ordering,
    data: AtomicUsize,
    ready: AtomicBool,
    /// B's note for the check. It takes no part in the race.
    received: OnceLock<usize>,
}

impl Race for Publication {
    const TITLE: &str = "Publication through a relaxed flag";
    const REPAIR: &str = "store the flag with Release and load it with Acquire";

    fn new(form: Form) -> Self {
        let (store_order, load_order) = match form {
            Form::Broken => (Relaxed, Relaxed),
            Form::Mended => (Release, Acquire),
        };
        Self {
            store_order,
            load_order,
            data: AtomicUsize::new("data", 0),
            ready: AtomicBool::new("ready", false),
            received: OnceLock::new(),
        }
    }

    fn thread_a(&self) {
        self.data.store(ANSWER, Relaxed);
        self.ready.store(true, self.store_order);
    }

    fn thread_b(&self) {
        if self.ready.load(self.load_order) {
            let data = self.data.load(Relaxed);
            self.received.get_or_init(|| data);
        }
    }

    fn check(&self) -> Result<(), String> {
        match self.received.get() {
            None | Some(&ANSWER) => Ok(()),
            Some(stale) => Err(format!("B saw the flag, yet read {stale}, not {ANSWER}")),
        }
    }
}
