//! loom's primitives, each with a name and each writing what it does to the transcript.

use std::fmt::Debug;
use std::mem;
use std::ops::{Deref, DerefMut};

pub use loom::thread::yield_now;

pub use super::atomic::{AtomicBool, AtomicUsize, fence};
use super::transcript::{record, waiting_for};

const NEVER_POISONED: &str = "a panic ends the execution, so nobody meets the poison";

pub struct Mutex<T> {
    name: &'static str,
    inner: loom::sync::Mutex<T>,
}

impl<T: Debug> Mutex<T> {
    pub fn new(name: &'static str, value: T) -> Self {
        let inner = loom::sync::Mutex::new(value);
        Self { name, inner }
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        let inner = waiting_for(format!("the lock on {}", self.name), || {
            self.inner.lock().expect(NEVER_POISONED)
        });
        record(format!("locks {} = {:?}", self.name, *inner));
        MutexGuard { mutex: self, inner: Some(inner) }
    }
}

pub struct MutexGuard<'a, T: Debug> {
    mutex: &'a Mutex<T>,
    /// `None` only during `drop`.
    inner: Option<loom::sync::MutexGuard<'a, T>>,
}

impl<T: Debug> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.inner.as_ref().expect("held until dropped")
    }
}

impl<T: Debug> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.inner.as_mut().expect("held until dropped")
    }
}

impl<T: Debug> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            // After a deadlock, loom unwinds the blocked threads from outside the model.
            // Unlocking there would be a second panic, and that aborts the process.
            mem::forget(self.inner.take());
        } else {
            record(format!("unlocks {} = {:?}", self.mutex.name, **self));
        }
    }
}

/// Built on `park`, because loom's own `Condvar::wait` keeps a bare loom guard while it
/// sleeps, and so runs into the abort that [`MutexGuard`] avoids.
pub struct Condvar {
    name: &'static str,
    sleepers: loom::sync::Mutex<Vec<loom::thread::Thread>>,
}

impl Condvar {
    pub fn new(name: &'static str) -> Self {
        let sleepers = loom::sync::Mutex::new(Vec::new());
        Self { name, sleepers }
    }

    pub fn wait<'a, T: Debug>(&self, guard: MutexGuard<'a, T>) -> MutexGuard<'a, T> {
        let mutex = guard.mutex;
        // Queue up before unlocking, so that no notification can fall in between.
        let me = loom::thread::current();
        self.sleepers.lock().expect(NEVER_POISONED).push(me);
        drop(guard);
        record(format!("sleeps on {}", self.name));
        waiting_for(format!("a wake-up on {}", self.name), loom::thread::park);
        mutex.lock()
    }

    pub fn notify_one(&self) {
        let sleeper = self.sleepers.lock().expect(NEVER_POISONED).pop();
        match sleeper {
            Some(sleeper) => {
                sleeper.unpark();
                record(format!("notifies {}, waking the sleeper", self.name));
            }
            None => record(format!("notifies {}, waking nobody", self.name)),
        }
    }
}
