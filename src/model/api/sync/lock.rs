//! What all locks have in common: a hold on a word, and poisoning.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{self, Relaxed, Release};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use crate::model::graph::{Otherwise, Request, Section, Site, Word, Words};
use crate::model::runtime::{is_running, panicking};

/// Takes `amount` from the lock's word when it is dropped.
pub(super) struct Hold {
    word: Word,
    amount: u64,
    order: Ordering,
    site: Site,
    words: &'static Words,
    pub(super) has_written: bool,
}

/// std's own flag would take another coroutine's panic for the holder's.
pub(super) struct Poison(AtomicBool);

impl Hold {
    /// Runs `enter`, which adds `amount` to its word unless it fails.
    pub(super) fn take(enter: Request, amount: u64, site: Site) -> Option<Self> {
        enter
            .at(site)
            .section(Section::Enters)
            .run()
            .has_written
            .then(|| Self::of(enter, amount, site))
    }

    /// For a thread that has entered. A lock that orders nothing is ours, and its end is not told.
    pub(super) fn of(enter: Request, amount: u64, site: Site) -> Self {
        let (order, words) = match enter.order {
            Relaxed => (Relaxed, &Words::NONE),
            _ => (Release, &const { Words::done("unlocks {}") }),
        };
        Self { word: enter.word, amount, order, site, words, has_written: false }
    }

    #[cfg(feature = "loom")]
    pub(super) fn untold(mut self) -> Self {
        self.words = &Words::NONE;
        self
    }
}

/// Takes a word from 0 to 1.
pub(super) fn exclusive(word: Word, order: Ordering, otherwise: Otherwise) -> Request {
    word.update(order, [0; 2], |old, _| (old == 0).then_some(1)).otherwise(otherwise)
}

impl Drop for Hold {
    fn drop(&mut self) {
        if is_running() {
            let leave = self
                .word
                .update(self.order, [self.amount, 0], |old, [it, _]| Some(old.wrapping_sub(it)));
            let section = Section::Leaves { has_written: self.has_written };
            leave.at(self.site).told(self.words).section(section).run();
        }
    }
}

impl Poison {
    pub(super) const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    pub(super) fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub(super) fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    /// A holder leaves, which `was_panicking` or not when it came.
    pub(super) fn leave(&self, was_panicking: bool) {
        if !was_panicking && panicking() {
            self.0.store(true, Relaxed);
        }
    }

    pub(super) fn check<T>(&self, value: T) -> LockResult<T> {
        if self.get() { Err(PoisonError::new(value)) } else { Ok(value) }
    }

    pub(super) fn check_attempt<T>(&self, value: Option<T>) -> TryLockResult<T> {
        Ok(self.check(value.ok_or(TryLockError::WouldBlock)?)?)
    }
}

pub(super) fn unpoisoned<T>(result: LockResult<T>) -> T {
    result.unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn if_free<T>(result: TryLockResult<T>) -> Option<T> {
    match result {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(error)) => Some(error.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

/// A guard prints as its value.
macro_rules! prints_as_value {
    ($($guard:ident),*) => {$(
        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                (**self).fmt(f)
            }
        }
    )*};
}

pub(super) use prints_as_value;
