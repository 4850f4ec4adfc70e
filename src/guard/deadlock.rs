//! Finds threads that wait for each other's guards, across all the clusters of a program.
//!
//! No algorithm can see such a cycle: to it, a holder is merely slow.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Site;
use super::guards::LiveGuard;
use crate::actor::ProcessId;
use crate::blocking::thread::{self, Thread, ThreadId};
use crate::error::Error;

/// A guard may have moved to a thread that has yet to use it. So unless all guards of a cycle are
/// in use, it must be seen so many times in a row.
const LOOKS_IN_DOUBT: u32 = 5;

/// The threads that have waited for longer than their cluster's patience.
static WAITERS: Mutex<Vec<Waiter>> = Mutex::new(Vec::new());

pub(super) trait Holders: Send + Sync {
    /// With each guard, whether its thread is sure to have it still.
    fn holders(&self) -> Vec<(LiveGuard, bool)>;
}

struct Waiter {
    thread: Thread,
    lock: Arc<dyn Holders>,
    process: ProcessId,
    site: Site,
}

/// This thread's place among the waiters.
pub(super) struct Waiting {
    me: ThreadId,
    looks_at_a_cycle: u32,
}

impl Waiting {
    pub(super) fn join(lock: Arc<dyn Holders>, process: ProcessId, site: Site) -> Self {
        WAITERS.lock().push(Waiter { thread: thread::current(), lock, process, site });
        Self { me: thread::current().id(), looks_at_a_cycle: 0 }
    }

    /// The error, if this thread is to give up. It then no longer counts as waiting, so that one
    /// thread of a cycle gives way and not all.
    pub(super) fn look(&mut self) -> Option<Error> {
        let mut waiters = WAITERS.lock();
        let cycle = self.cycle(&waiters);
        self.looks_at_a_cycle = if cycle.is_some() { self.looks_at_a_cycle + 1 } else { 0 };
        let error = match cycle? {
            (cycle, true) => Error::Deadlock(cycle),
            (cycle, false) if self.looks_at_a_cycle >= LOOKS_IN_DOUBT => Error::NotReleased(cycle),
            _ => return None,
        };
        waiters.retain(|waiter| waiter.thread.id() != self.me);
        Some(error)
    }

    /// Who holds and who waits, and whether that is sure, if this thread is on a cycle.
    fn cycle(&self, waiters: &[Waiter]) -> Option<(String, bool)> {
        let (mut reached, mut sentences) = (vec![self.me], Vec::new());
        let (mut is_on_cycle, mut is_sure, mut next) = (false, true, 0);
        while let Some(&id) = reached.get(next) {
            // Where several share a lock, one that can go on may be enough to let a waiter in.
            let waiter = waiters.iter().find(|waiter| waiter.thread.id() == id)?;
            for (guard, is_in_use) in Some(waiter.lock.holders()).filter(|all| !all.is_empty())? {
                sentences.push(waiter.waits_for(&guard));
                is_on_cycle |= guard.thread.id() == self.me;
                is_sure &= is_in_use;
                if !reached.contains(&guard.thread.id()) {
                    reached.push(guard.thread.id());
                }
            }
            next += 1;
        }
        is_on_cycle.then(|| (sentences.join("; "), is_sure))
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        WAITERS.lock().retain(|waiter| waiter.thread.id() != self.me);
    }
}

impl Waiter {
    fn waits_for(&self, guard: &LiveGuard) -> String {
        let is_own = guard.thread.id() == self.thread.id();
        format!(
            "{} waits at {} (process {}) for the guard from {} (process {}), which {} used last",
            name(&self.thread),
            self.site,
            self.process,
            guard.site,
            guard.holder.process,
            if is_own { "it".to_owned() } else { name(&guard.thread) },
        )
    }
}

fn name(thread: &Thread) -> String {
    thread.name().map_or_else(|| format!("{:?}", thread.id()), |name| format!("thread `{name}`"))
}
