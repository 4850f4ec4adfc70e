//! A lock for readers and writers.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{LockResult, TryLockResult};

use super::lock::{Hold, Poison, if_free, prints_as_value, unpoisoned};
use crate::model::graph::{Otherwise, QUEUED, Request, Section, Word, Words};
use crate::model::runtime::{Kind, Object, panicking, statics};

/// Below this bit, the word counts the readers.
const WRITER: u64 = 1 << 32;

const READS: Words = Words {
    done: "read-locks {}",
    failed: "cannot read-lock {}",
    waiting: "waits to read-lock {}",
};
const WRITES: Words = Words {
    done: "write-locks {}",
    failed: "cannot write-lock {}",
    waiting: "waits to write-lock {}",
};
const QUEUES: Words =
    Words { failed: "queues to write-lock {}, which keeps new readers out", ..WRITES };

/// Like std's on Linux: a writer that waits keeps new readers out. So a thread that takes a second
/// read lock can deadlock.
pub struct RwLock<T: ?Sized> {
    object: Object,
    poison: Poison,
    /// In a model, it is locked only by the threads that hold the word.
    real: std::sync::RwLock<T>,
}

/// Shares an [`RwLock`] with other readers until it is dropped.
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockReadGuard<'a, T: ?Sized> {
    real: std::sync::RwLockReadGuard<'a, T>,
    _hold: Option<Hold>,
}

/// Holds an [`RwLock`] alone until it is dropped.
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockWriteGuard<'a, T: ?Sized> {
    real: std::sync::RwLockWriteGuard<'a, T>,
    hold: Option<Hold>,
    poison: &'a Poison,
    was_panicking: bool,
}

impl<T> RwLock<T> {
    /// An unlocked lock.
    #[track_caller]
    pub const fn new(value: T) -> Self {
        Self { object: Object::new(), poison: Poison::new(), real: std::sync::RwLock::new(value) }
    }

    /// The value.
    ///
    /// # Errors
    ///
    /// If a writer has panicked.
    pub fn into_inner(self) -> LockResult<T> {
        self.poison.check(unpoisoned(self.real.into_inner()))
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no writer holds the lock or waits for it.
    ///
    /// # Errors
    ///
    /// If a writer has panicked.
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        self.poison.check(match self.word() {
            Some(word) => self.read_in_model(word, Otherwise::Blocks).expect("it has waited"),
            None => RwLockReadGuard { real: unpoisoned(self.real.read()), _hold: None },
        })
    }

    /// Like [`read`](Self::read), but it does not wait.
    ///
    /// # Errors
    ///
    /// If it would have to, or a writer has panicked.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.poison.check_attempt(match self.word() {
            Some(word) => self.read_in_model(word, Otherwise::Fails),
            None => if_free(self.real.try_read()).map(|real| RwLockReadGuard { real, _hold: None }),
        })
    }

    /// Waits until nobody holds the lock.
    ///
    /// # Errors
    ///
    /// If a writer has panicked.
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        let Some(word) = self.word() else {
            return self.poison.check(self.write_guard(unpoisoned(self.real.write()), None));
        };
        // To queue behind a writer would change nothing, and only add executions.
        let arrive = word.update(Acquire, [0; 2], |old, _| match old {
            0 => Some(WRITER),
            1..WRITER => Some(old | QUEUED),
            _ => None,
        });
        let site = Location::caller();
        let run =
            |it: Request| it.otherwise(Otherwise::Blocks).section(Section::Enters).at(site).run();
        if run(arrive.told(&QUEUES)).value != 0 {
            run(word
                .update(Acquire, [0; 2], |old, _| (old == QUEUED).then_some(WRITER))
                .told(&WRITES));
        }
        self.poison.check(self.write_in_model(Hold::of(arrive, WRITER, site)))
    }

    /// Like [`write`](Self::write), but it does not wait.
    ///
    /// # Errors
    ///
    /// If it would have to, or a writer has panicked.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        self.poison.check_attempt(match self.word() {
            Some(word) => {
                let enter = word.update(Acquire, [0; 2], |old, _| (old == 0).then_some(WRITER));
                Hold::take(enter.told(&WRITES), WRITER, Location::caller())
                    .map(|it| self.write_in_model(it))
            }
            None => if_free(self.real.try_write()).map(|real| self.write_guard(real, None)),
        })
    }

    /// The value, for its only owner.
    ///
    /// # Errors
    ///
    /// If a writer has panicked.
    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        self.poison.check(unpoisoned(self.real.get_mut()))
    }

    /// Whether a writer has panicked.
    pub fn is_poisoned(&self) -> bool {
        self.poison.get()
    }

    /// Forgets that a writer has panicked.
    pub fn clear_poison(&self) {
        self.poison.clear();
    }

    pub(crate) fn word(&self) -> Option<Word> {
        self.object.word_or_reset(&const { Kind::new("lock") }, &|| {
            self.poison.clear();
            if_free(self.real.try_write()).is_some_and(|mut value| statics::restore(&mut *value))
        })
    }

    #[track_caller]
    fn read_in_model(&self, word: Word, otherwise: Otherwise) -> Option<RwLockReadGuard<'_, T>> {
        let enter = word.update(Acquire, [0; 2], |old, _| (old < WRITER).then_some(old + 1));
        let hold = Hold::take(enter.otherwise(otherwise).told(&READS), 1, Location::caller())?;
        let real = if_free(self.real.try_read()).expect("only the model uses it");
        Some(RwLockReadGuard { real, _hold: Some(hold) })
    }

    fn write_in_model(&self, hold: Hold) -> RwLockWriteGuard<'_, T> {
        self.write_guard(
            if_free(self.real.try_write()).expect("only the model uses it"),
            Some(hold),
        )
    }

    fn write_guard<'a>(
        &'a self,
        real: std::sync::RwLockWriteGuard<'a, T>,
        hold: Option<Hold>,
    ) -> RwLockWriteGuard<'a, T> {
        RwLockWriteGuard { real, hold, poison: &self.poison, was_panicking: panicking() }
    }
}

impl<T: ?Sized> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.real
    }
}

impl<T: ?Sized> Deref for RwLockWriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.real
    }
}

impl<T: ?Sized> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.hold.iter_mut().for_each(|hold| hold.has_written = true);
        &mut self.real
    }
}

impl<T: ?Sized> Drop for RwLockWriteGuard<'_, T> {
    fn drop(&mut self) {
        self.poison.leave(self.was_panicking);
    }
}

super::wraps_a_value!(RwLock);
prints_as_value!(RwLockReadGuard, RwLockWriteGuard);

impl<T: ?Sized + fmt::Debug> fmt::Debug for RwLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
