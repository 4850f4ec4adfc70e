//! Finds threads that wait for each other's guards, across all the clusters of a program.
//!
//! No algorithm can see such a cycle: to it, a holder is merely slow.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Site;
use super::guards::LiveGuard;
use super::sync::thread::{self, Thread, ThreadId};
use crate::actor::ProcessId;

/// The threads that have waited for longer than their cluster's patience.
static WAITERS: Mutex<Vec<Waiter>> = Mutex::new(Vec::new());

pub(super) trait Holders: Send + Sync {
    fn holders(&self) -> Vec<LiveGuard>;
}

struct Waiter {
    thread: Thread,
    lock: Arc<dyn Holders>,
    process: ProcessId,
    site: Site,
}

/// This thread's place among the waiters.
pub(super) struct Waiting(ThreadId);

impl Waiting {
    pub(super) fn join(lock: Arc<dyn Holders>, process: ProcessId, site: Site) -> Self {
        WAITERS.lock().push(Waiter { thread: thread::current(), lock, process, site });
        Self(thread::current().id())
    }

    /// Who holds and who waits, if this thread is on a cycle. It then no longer counts as waiting,
    /// so that one thread of a cycle gives way and not all.
    pub(super) fn deadlock(&self) -> Option<String> {
        let mut waiters = WAITERS.lock();
        let (mut reached, mut sentences, mut is_on_cycle) = (vec![self.0], Vec::new(), false);
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            // Where several share a lock, one that can go on may be enough to let a waiter in.
            let waiter = waiters.iter().find(|waiter| waiter.thread.id() == id)?;
            for guard in Some(waiter.lock.holders()).filter(|guards| !guards.is_empty())? {
                sentences.push(waiter.waits_for(&guard));
                is_on_cycle |= guard.thread.id() == self.0;
                if !reached.contains(&guard.thread.id()) {
                    reached.push(guard.thread.id());
                }
            }
            next += 1;
        }
        waiters.retain(|waiter| !is_on_cycle || waiter.thread.id() != self.0);
        is_on_cycle.then(|| sentences.join("; "))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITERS.lock().retain(|waiter| waiter.thread.id() != self.0);
    }
}

impl Waiter {
    fn waits_for(&self, guard: &LiveGuard) -> String {
        let is_own = guard.thread.id() == self.thread.id();
        format!(
            "{} waits at {} (process {}) for the guard that {} has from {} (process {})",
            name(&self.thread),
            self.site,
            self.process,
            if is_own { "it".to_owned() } else { name(&guard.thread) },
            guard.site,
            guard.holder.process,
        )
    }
}

fn name(thread: &Thread) -> String {
    thread.name().map_or_else(|| format!("{:?}", thread.id()), |name| format!("thread `{name}`"))
}
