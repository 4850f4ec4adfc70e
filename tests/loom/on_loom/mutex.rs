//! A mutex that loom sees and that, like parking_lot's, is never poisoned.

use std::ops::{Deref, DerefMut};

use super::schedule::{extend_step, step};
use super::sleepers::Sleepers;

pub(crate) struct Mutex<T> {
    /// Only ever tried, since all of loom's threads share one real thread.
    value: parking_lot::Mutex<T>,
    /// Passed on locking and on unlocking, which orders the holders and their writes for loom.
    turnstile: loom::sync::Mutex<()>,
    sleepers: Sleepers,
}

pub(crate) struct MutexGuard<'a, T> {
    pub(crate) mutex: &'a Mutex<T>,
    value: parking_lot::MutexGuard<'a, T>,
}

impl<T> Mutex<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: value.into(), turnstile: ().into(), sleepers: Sleepers::default() }
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        loop {
            step(|| self.pass_turnstile());
            match self.value.try_lock() {
                Some(value) => return MutexGuard { mutex: self, value },
                None => self.sleepers.sleep(),
            }
        }
    }

    fn pass_turnstile(&self) {
        drop(self.turnstile.lock());
    }
}

impl<T> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        // A switch just before an unlock shows nothing that a switch just after it does not.
        extend_step(|| self.mutex.pass_turnstile());
        self.mutex.sleepers.wake_all();
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
