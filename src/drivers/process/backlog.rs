//! Bounds the messages that are on their way, in mailboxes or waiting out their delay.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use crate::error::{Error, Result};

/// A process adds up so many messages by itself, to keep off the shared counter.
const BATCH: isize = 64;
const LOOK_FOR_ROOM_EVERY: Duration = Duration::from_millis(1);

/// The bit of `accepted` that says that no more are.
const CLOSED: u64 = 1 << 63;

/// The count for a whole run. Once it has passed its limit, no process acts again.
#[derive(Debug)]
pub(crate) struct Backlog {
    /// All that have come from outside. One word, so that each is either counted or refused.
    accepted: CachePadded<AtomicU64>,
    /// What the processes have sent, less what they have taken.
    balance: CachePadded<AtomicIsize>,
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
        let accepted = CachePadded::new(AtomicU64::new(messages as u64));
        Self { accepted, balance: CachePadded::default(), limit, is_storm: AtomicBool::new(false) }
    }

    /// What stopped the run, if the limit did.
    pub(crate) fn storm(&self) -> Option<Error> {
        self.is_storm.load(Ordering::Relaxed).then(|| Error::Storm(self.limit))
    }

    /// Counts a message from outside. It waits for room, so that a quick sender makes no storm.
    #[inline]
    pub(crate) fn admit(&self, patience: Duration, check: impl Fn() -> Result<()>) -> Result<()> {
        let mut since = None;
        loop {
            check()?;
            let accepted = self.accepted.load(Ordering::Relaxed);
            let messages = self.on_their_way(accepted, self.balance.load(Ordering::Relaxed));
            if accepted & CLOSED != 0 {
                return Err(Error::ShutDown);
            } else if messages < self.limit / 10 {
                let is_open = self.accepted.fetch_add(1, Ordering::Relaxed) & CLOSED == 0;
                return if is_open { Ok(()) } else { Err(Error::ShutDown) };
            } else if since.get_or_insert_with(Instant::now).elapsed() >= patience {
                return Err(Error::Backlog(messages));
            }
            thread::sleep(LOOK_FOR_ROOM_EVERY);
        }
    }

    /// Refuses all further messages from outside. Returns how many were accepted, the first time.
    pub(crate) fn close(&self) -> u64 {
        self.accepted.fetch_or(CLOSED, Ordering::Relaxed) & !CLOSED
    }

    fn on_their_way(&self, accepted: u64, balance: isize) -> usize {
        ((accepted & !CLOSED) as isize).wrapping_add(balance).max(0) as usize
    }

    #[cold]
    fn add(&self, change: isize) {
        let balance = self.balance.fetch_add(change, Ordering::Relaxed).wrapping_add(change);
        if self.on_their_way(self.accepted.load(Ordering::Relaxed), balance) > self.limit {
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
