//! A mutex and a read-write lock. The transcript shows their value at each lock and unlock.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};
use std::panic::Location;

use crossbeam_utils::CachePadded;

use crate::races::model::{self, Handle, Hold};
use crate::races::threads::{count_operation, wait_for};

/// Like parking_lot's `Mutex`, with a name for the transcript.
#[derive(Debug)]
pub struct Mutex<T>(Lock<T>);

/// Like parking_lot's `RwLock`, with a name for the transcript. A writer that waits keeps no
/// reader out.
#[derive(Debug)]
pub struct RwLock<T>(Lock<T>);

/// Holds a [`Mutex`] until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct MutexGuard<'a, T: Debug> {
    held: Held<'a, parking_lot::RwLockWriteGuard<'a, T>>,
    pub(super) mutex: &'a Mutex<T>,
}

/// Shares an [`RwLock`] with other readers until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockReadGuard<'a, T: Debug> {
    held: Held<'a, parking_lot::RwLockReadGuard<'a, T>>,
}

/// Holds an [`RwLock`] alone until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockWriteGuard<'a, T: Debug> {
    held: Held<'a, parking_lot::RwLockWriteGuard<'a, T>>,
}

impl<T: Debug> Mutex<T> {
    /// Call this in the race's setup.
    pub fn new(name: &str, value: T) -> Self {
        Self(Lock::new(name, value))
    }

    /// Waits for the lock. If it can never come, the race fails as stuck.
    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard { held: self.0.acquire(Hold::Mutex, || self.0.real.try_write()), mutex: self }
    }
}

impl<T: Debug> RwLock<T> {
    /// Call this in the race's setup.
    pub fn new(name: &str, value: T) -> Self {
        Self(Lock::new(name, value))
    }

    /// Waits until no writer holds the lock.
    #[track_caller]
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        RwLockReadGuard { held: self.0.acquire(Hold::Read, || self.0.real.try_read()) }
    }

    /// Waits until nobody holds the lock.
    #[track_caller]
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        RwLockWriteGuard { held: self.0.acquire(Hold::Write, || self.0.real.try_write()) }
    }
}

struct Lock<T> {
    real: CachePadded<parking_lot::RwLock<T>>,
    model: Handle<model::Lock>,
}

impl<T: Debug> Lock<T> {
    fn new(name: &str, value: T) -> Self {
        let model = Handle::new(|| model::Lock::new(name, format!("{value:?}")));
        Self { real: CachePadded::new(parking_lot::RwLock::new(value)), model }
    }

    #[track_caller]
    fn acquire<G: Debug>(&self, hold: Hold, attempt: impl Fn() -> Option<G>) -> Held<'_, G> {
        count_operation();
        let model = self.model.get();
        if let Some(model) = &model {
            model.acquire(hold, Location::caller());
        }
        let guard = match model::is_running() {
            true => attempt().expect("a destructor cannot wait for a lock once loom has left off"),
            false => wait_for(attempt),
        };
        if let Some(model) = model {
            model.acquired(hold, format!("{guard:?}"), Location::caller());
        }
        Held { guard, hold, model: &self.model }
    }
}

/// One of parking_lot's guards, which print as their value.
struct Held<'a, G: Debug> {
    guard: G,
    hold: Hold,
    model: &'a Handle<model::Lock>,
}

impl<G: Debug> Drop for Held<'_, G> {
    fn drop(&mut self) {
        if let Some(model) = self.model.get() {
            model.release(self.hold, format!("{:?}", self.guard));
        }
    }
}

impl<T: Debug> Debug for Lock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.try_read().fmt(f)
    }
}

impl<G: Debug> Debug for Held<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.guard.fmt(f)
    }
}

impl<T: Debug> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.held.guard
    }
}

impl<T: Debug> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.held.guard
    }
}

impl<T: Debug> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.held.guard
    }
}

impl<T: Debug> Deref for RwLockWriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.held.guard
    }
}

impl<T: Debug> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.held.guard
    }
}
