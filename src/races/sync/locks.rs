//! A mutex and a read-write lock. The transcript shows their value at each lock and unlock.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use crossbeam_utils::CachePadded;

use crate::model::{is_running, labels};
use crate::races::threads::{count_operation, wait_for};
use crate::sync;

/// Like parking_lot's `Mutex`, with a name for the transcript.
#[derive(Debug)]
pub struct Mutex<T>(CachePadded<sync::Mutex<T>>);

/// Like parking_lot's `RwLock`, with a name for the transcript.
#[derive(Debug)]
pub struct RwLock<T>(CachePadded<sync::RwLock<T>>);

/// Holds a [`Mutex`] until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct MutexGuard<'a, T: Debug> {
    pub(super) held: Held<sync::MutexGuard<'a, T>>,
    pub(super) mutex: &'a Mutex<T>,
}

/// Shares an [`RwLock`] with other readers until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockReadGuard<'a, T: Debug>(Held<sync::RwLockReadGuard<'a, T>>);

/// Holds an [`RwLock`] alone until it is dropped.
#[derive(Debug)]
#[must_use = "dropping the guard unlocks at once"]
pub struct RwLockWriteGuard<'a, T: Debug>(Held<sync::RwLockWriteGuard<'a, T>>);

/// A guard that prints as its value. `None` once it is given up.
pub(super) struct Held<G: Debug>(pub(super) Option<G>);

impl<T: Debug> Mutex<T> {
    /// Call this in the race's setup.
    #[track_caller]
    pub fn new(name: &str, value: T) -> Self {
        let mutex = sync::Mutex::new(value);
        labels::name(mutex.word(), name);
        Self(CachePadded::new(mutex))
    }

    /// Waits for the lock. If it can never come, the race fails as stuck.
    #[track_caller]
    pub fn lock(&self) -> MutexGuard<'_, T> {
        let held =
            if is_running() { Held::new(self.0.lock()) } else { Held::poll(|| self.0.try_lock()) };
        MutexGuard { held, mutex: self }
    }
}

impl<T: Debug> RwLock<T> {
    /// Call this in the race's setup.
    #[track_caller]
    pub fn new(name: &str, value: T) -> Self {
        let lock = sync::RwLock::new(value);
        labels::name(lock.word(), name);
        Self(CachePadded::new(lock))
    }

    /// Waits until no writer holds the lock. In a search, a writer that waits keeps it out too.
    #[track_caller]
    pub fn read(&self) -> RwLockReadGuard<'_, T> {
        RwLockReadGuard(if is_running() {
            Held::new(self.0.read())
        } else {
            Held::poll(|| self.0.try_read())
        })
    }

    /// Waits until nobody holds the lock.
    #[track_caller]
    pub fn write(&self) -> RwLockWriteGuard<'_, T> {
        RwLockWriteGuard(if is_running() {
            Held::new(self.0.write())
        } else {
            Held::poll(|| self.0.try_write())
        })
    }
}

impl<G: Debug> Held<G> {
    pub(super) fn new(guard: LockResult<G>) -> Self {
        let guard = guard.unwrap_or_else(PoisonError::into_inner);
        labels::detail(|| format!(" = {guard:?}"));
        Self(Some(guard))
    }

    /// A real thread keeps looking, so that it can notice when it is stuck.
    fn poll(attempt: impl Fn() -> TryLockResult<G>) -> Self {
        count_operation();
        Self::new(wait_for(|| match attempt() {
            Ok(guard) => Some(Ok(guard)),
            Err(TryLockError::Poisoned(error)) => Some(Err(error)),
            Err(TryLockError::WouldBlock) => None,
        }))
    }

    fn get(&self) -> &G {
        self.0.as_ref().expect("it is held")
    }

    fn get_mut(&mut self) -> &mut G {
        self.0.as_mut().expect("it is held")
    }
}

impl<G: Debug> Drop for Held<G> {
    fn drop(&mut self) {
        if let Some(guard) = self.0.take().filter(|_| is_running()) {
            let value = format!(" = {guard:?}");
            drop(guard);
            labels::detail(|| value);
        }
    }
}

impl<G: Debug> Debug for Held<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl<T: Debug> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.held.get()
    }
}

impl<T: Debug> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.held.get_mut()
    }
}

impl<T: Debug> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get()
    }
}

impl<T: Debug> Deref for RwLockWriteGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.get()
    }
}

impl<T: Debug> DerefMut for RwLockWriteGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}
