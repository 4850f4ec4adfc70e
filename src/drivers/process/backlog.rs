//! Bounds the messages that are on their way, in mailboxes or waiting out their delay.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering};
use std::thread;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use crate::error::{Error, Result};

/// A process adds up so many messages by itself, to keep off the shared counter.
const BATCH: isize = 64;
const LOOK_FOR_ROOM_EVERY: Duration = Duration::from_millis(1);

/// The count for a whole run. Once it has passed its limit, no process acts again.
#[derive(Debug)]
pub(crate) struct Backlog {
    messages: CachePadded<AtomicIsize>,
    limit: usize,
    is_storm: AtomicBool,
}

/// One process's part in the count.
pub(super) struct Account {
    pub(super) backlog: Arc<Backlog>,
    /// What it has sent, less what it has taken, since it last told the backlog.
    balance: isize,
    pub(super) peers_resend: bool,
}

impl Backlog {
    pub(crate) fn new(messages: usize, limit: usize) -> Self {
        let messages = CachePadded::new(AtomicIsize::new(messages as isize));
        Self { messages, limit, is_storm: AtomicBool::new(false) }
    }

    /// What stopped the run, if the limit did.
    pub(crate) fn storm(&self) -> Option<Error> {
        self.is_storm.load(Ordering::Relaxed).then(|| Error::Storm(self.limit))
    }

    /// Counts a message from outside. It waits for room, so that a quick sender makes no storm.
    pub(crate) fn admit(&self, patience: impl Fn() -> Duration) -> Result<()> {
        let mut waited = Duration::ZERO;
        loop {
            self.storm().map_or(Ok(()), Err)?;
            let messages = self.messages.load(Ordering::Relaxed).max(0) as usize;
            if messages < self.limit / 10 {
                self.messages.fetch_add(1, Ordering::Relaxed);
                return Ok(());
            } else if waited >= patience() {
                return Err(Error::Backlog(messages));
            }
            thread::sleep(LOOK_FOR_ROOM_EVERY);
            waited += LOOK_FOR_ROOM_EVERY;
        }
    }

    #[cold]
    fn add(&self, change: isize) {
        let messages = self.messages.fetch_add(change, Ordering::Relaxed) + change;
        if messages.max(0) as usize > self.limit {
            self.is_storm.store(true, Ordering::Relaxed);
        }
    }
}

impl Account {
    pub(super) fn new(backlog: Arc<Backlog>, peers_resend: bool) -> Self {
        Self { backlog, balance: 0, peers_resend }
    }

    #[inline]
    pub(super) fn add(&mut self, messages: isize) {
        self.balance += messages;
        if self.balance.abs() >= BATCH {
            self.backlog.add(std::mem::take(&mut self.balance));
        }
    }

    #[inline]
    pub(super) fn is_storm(&self) -> bool {
        self.backlog.is_storm.load(Ordering::Relaxed)
    }
}
