//! A condition variable.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LockResult, PoisonError};
use std::time::{Duration, Instant};

use super::lock::{Hold, exclusive, unpoisoned};
use super::mutex::MutexGuard;
use super::token;
use crate::model::graph::{Otherwise, Request, Site, ThreadId, Word, Words};
use crate::model::runtime::{Kind, Object, Remark, choose, context, remark};

/// Like std's. It may wake for no reason, and `notify_one` may wake any sleeper.
pub struct Condvar {
    /// Its word locks `sleepers`, and orders nothing else.
    object: Object,
    sleepers: std::sync::Mutex<Vec<Sleeper>>,
    real: std::sync::Condvar,
}

struct Sleeper {
    thread: ThreadId,
    /// One with a timeout does not block. It looks whether it is still among the sleepers.
    blocks: bool,
}

/// Tells whether a wait has timed out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

impl WaitTimeoutResult {
    /// Whether it has.
    pub fn timed_out(&self) -> bool {
        self.0
    }
}

impl Condvar {
    /// With no sleeper.
    #[track_caller]
    pub const fn new() -> Self {
        let sleepers = std::sync::Mutex::new(Vec::new());
        Self { object: Object::new(), sleepers, real: std::sync::Condvar::new() }
    }

    /// Unlocks and falls asleep in one step, and locks again once it wakes.
    ///
    /// # Errors
    ///
    /// If a holder of the mutex has panicked.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        checked(self.sleep(guard, None).0, |guard| guard)
    }

    /// Waits for as long as `condition` holds.
    ///
    /// # Errors
    ///
    /// If a holder of the mutex has panicked.
    #[track_caller]
    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Like [`wait`](Self::wait), but for no longer than `timeout`.
    ///
    /// # Errors
    ///
    /// If a holder of the mutex has panicked.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (guard, timed_out) = self.sleep(guard, Some(timeout));
        checked(guard, |guard| (guard, WaitTimeoutResult(timed_out)))
    }

    /// Like [`wait_while`](Self::wait_while), but for no longer than `timeout`.
    ///
    /// # Errors
    ///
    /// If a holder of the mutex has panicked.
    #[track_caller]
    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        timeout: Duration,
        mut condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (start, mut last) = (Instant::now(), WaitTimeoutResult(false));
        while condition(&mut guard) {
            if last.timed_out() {
                return Ok((guard, last));
            }
            (guard, last) = self.wait_timeout(guard, timeout.saturating_sub(start.elapsed()))?;
        }
        Ok((guard, WaitTimeoutResult(false)))
    }

    /// Wakes one of the threads that sleep now.
    #[track_caller]
    pub fn notify_one(&self) {
        match self.word() {
            Some(word) => self.notify(word, 1, Location::caller()),
            None => self.real.notify_one(),
        }
    }

    /// Wakes all threads that sleep now.
    #[track_caller]
    pub fn notify_all(&self) {
        match self.word() {
            Some(word) => self.notify(word, usize::MAX, Location::caller()),
            None => self.real.notify_all(),
        }
    }

    pub(crate) fn word(&self) -> Option<Word> {
        self.object.word_or_reset(&const { Kind::new("condvar") }, &|| {
            self.sleepers().clear();
            true
        })
    }

    /// Also returns whether it has timed out.
    #[track_caller]
    fn sleep<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        timeout: Option<Duration>,
    ) -> (MutexGuard<'a, T>, bool) {
        let Some(word) = self.word() else {
            let real = guard.real.take().expect("it is not asleep");
            let (real, timed_out) = match timeout {
                Some(timeout) => {
                    let (real, result) = unpoisoned(self.real.wait_timeout(real, timeout));
                    (real, result.timed_out())
                }
                None => (unpoisoned(self.real.wait(real)), false),
            };
            guard.real = Some(real);
            return (guard, timed_out);
        };
        let (mutex, site) = (guard.mutex, Location::caller());
        if word.wakes_spuriously(
            site,
            &const { Words::done("sleeps on {}, and will wake for no reason") },
        ) {
            drop(guard);
            return (unpoisoned(mutex.lock()), false);
        }

        let thread = context::with(|context| context.current);
        let hold = lock_sleepers(word, site, &const { Words::done("sleeps on {}") });
        self.sleepers().push(Sleeper { thread, blocks: timeout.is_none() });
        drop((hold, guard));
        let mut timed_out = false;
        if timeout.is_some() {
            let wakes = exclusive(word, Relaxed, Otherwise::Blocks);
            let _hold = Hold::take(wakes.told(&const { Words::done("wakes on {}") }), 1, site);
            timed_out =
                self.sleepers().extract_if(.., |sleeper| sleeper.thread == thread).count() > 0;
            if timed_out {
                remark(|| Remark::Detail(" by its timeout".to_owned()));
            }
        } else {
            let words = &const {
                Words { done: "wakes on {}", failed: "", waiting: "waits for a wake-up on {}" }
            };
            let wake = token::take(word.part(thread as u64), true);
            Request { order: Relaxed, ..wake }.at(site).told(words).run();
        }
        (unpoisoned(mutex.lock()), timed_out)
    }

    fn notify(&self, word: Word, at_most: usize, site: Site) {
        let mut hold = lock_sleepers(word, site, &const { Words::done("notifies {}") });
        let asleep = self.sleepers().len();
        if asleep == 0 {
            remark(|| Remark::Detail(", and nobody sleeps".to_owned()));
        }
        for _ in 0..asleep.min(at_most) {
            let index = if at_most < asleep { choose(asleep) } else { 0 };
            let sleeper = self.sleepers().remove(index);
            hold.has_written = true;
            if sleeper.blocks {
                token::give(word.part(sleeper.thread as u64)).at(site).run();
            }
        }
    }

    fn sleepers(&self) -> std::sync::MutexGuard<'_, Vec<Sleeper>> {
        unpoisoned(self.sleepers.lock())
    }
}

fn lock_sleepers(word: Word, site: Site, words: &'static Words) -> Hold {
    Hold::take(exclusive(word, Relaxed, Otherwise::Blocks).told(words), 1, site)
        .expect("it has waited")
}

fn checked<'a, T, R>(
    guard: MutexGuard<'a, T>,
    wrap: impl FnOnce(MutexGuard<'a, T>) -> R,
) -> LockResult<R> {
    if guard.mutex.is_poisoned() { Err(PoisonError::new(wrap(guard))) } else { Ok(wrap(guard)) }
}

super::has_a_default!(Condvar);

impl fmt::Debug for Condvar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
