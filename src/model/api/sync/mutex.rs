//! A mutex.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{LockResult, TryLockResult};

use super::lock::{Hold, Poison, exclusive, if_free, prints_as_value, unpoisoned};
use crate::model::graph::{Otherwise, Word, Words};
use crate::model::runtime::{Kind, Object, panicking, statics};

const LOCKS: Words =
    Words { done: "locks {}", failed: "finds {} locked", waiting: "waits to lock {}" };

/// Like std's.
pub struct Mutex<T: ?Sized> {
    object: Object,
    poison: Poison,
    /// In a model, it is locked only by the thread that holds the word.
    real: std::sync::Mutex<T>,
}

/// Holds a [`Mutex`] until it is dropped.
#[must_use = "dropping the guard unlocks at once"]
pub struct MutexGuard<'a, T: ?Sized> {
    /// `None` while a real `Condvar` has it.
    pub(super) real: Option<std::sync::MutexGuard<'a, T>>,
    hold: Option<Hold>,
    pub(super) mutex: &'a Mutex<T>,
    was_panicking: bool,
}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self { object: Object::new(), poison: Poison::new(), real: std::sync::Mutex::new(value) }
    }

    /// The value.
    ///
    /// # Errors
    ///
    /// If a holder has panicked.
    pub fn into_inner(self) -> LockResult<T> {
        self.poison.check(unpoisoned(self.real.into_inner()))
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock.
    ///
    /// # Errors
    ///
    /// If a holder has panicked.
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let guard = match self.word() {
            Some(word) => self.lock_in_model(word, Otherwise::Blocks).expect("it has waited"),
            None => self.guard(unpoisoned(self.real.lock()), None),
        };
        self.poison.check(guard)
    }

    /// Takes the lock if it is free.
    ///
    /// # Errors
    ///
    /// If it is not, or a holder has panicked.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        self.poison.check_attempt(match self.word() {
            Some(word) => self.lock_in_model(word, Otherwise::Fails),
            None => if_free(self.real.try_lock()).map(|real| self.guard(real, None)),
        })
    }

    /// The value, for its only owner.
    ///
    /// # Errors
    ///
    /// If a holder has panicked.
    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.poison.check(unpoisoned(self.real.get_mut()))
    }

    /// Whether a holder has panicked.
    pub fn is_poisoned(&self) -> bool {
        self.poison.get()
    }

    /// Forgets that a holder has panicked.
    pub fn clear_poison(&self) {
        self.poison.clear();
    }

    pub(crate) fn word(&self) -> Option<Word> {
        self.object.word_or_reset(&const { Kind::new("mutex") }, &|| {
            self.poison.clear();
            if_free(self.real.try_lock()).is_some_and(|mut value| statics::restore(&mut *value))
        })
    }

    #[track_caller]
    fn lock_in_model(&self, word: Word, otherwise: Otherwise) -> Option<MutexGuard<'_, T>> {
        let hold =
            Hold::take(exclusive(word, Acquire, otherwise).told(&LOCKS), 1, Location::caller())?;
        Some(self.guard(if_free(self.real.try_lock()).expect("only the model uses it"), Some(hold)))
    }

    fn guard<'a>(
        &'a self,
        real: std::sync::MutexGuard<'a, T>,
        hold: Option<Hold>,
    ) -> MutexGuard<'a, T> {
        MutexGuard { real: Some(real), hold, mutex: self, was_panicking: panicking() }
    }
}

impl<T: ?Sized> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.real.as_ref().expect("it is not asleep")
    }
}

impl<T: ?Sized> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.hold.iter_mut().for_each(|hold| hold.has_written = true);
        self.real.as_mut().expect("it is not asleep")
    }
}

impl<T: ?Sized> Drop for MutexGuard<'_, T> {
    fn drop(&mut self) {
        self.mutex.poison.leave(self.was_panicking);
    }
}

super::wraps_a_value!(Mutex);
prints_as_value!(MutexGuard);

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
