//! How users' threads ask for the lock.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::{Guard, ReadGuard};
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::guard::{Endpoint, EntryResult, Mode, Site, Wait};

/// Takes the lock through one process. Threads that share a handle, or clones of it, take turns.
///
/// The lock is not reentrant: a thread that locks while it has a guard waits for itself.
pub struct Handle<T>(pub(crate) Arc<dyn Endpoint<T>>);

impl<T> Handle<T> {
    /// The process that this handle asks.
    pub fn process(&self) -> ProcessId {
        self.0.process()
    }

    /// Waits until the algorithm grants the lock.
    ///
    /// # Errors
    ///
    /// [`Error::Poisoned`] after a holder has panicked, [`Error::Crashed`] if the process is down,
    /// [`Error::Stuck`] if no process makes progress, [`Error::Hung`] if a handler does not return,
    /// [`Error::Deadlock`] or [`Error::NotReleased`]
    /// if threads wait for each other's guards, and [`Error::ShutDown`].
    #[track_caller]
    pub fn lock(&self) -> Result<Guard<T>> {
        self.acquire(Mode::Write, Wait::UntilGranted)
    }

    /// Like [`lock`](Self::lock), but gives up with [`Error::Timeout`]. The other errors may come
    /// sooner.
    ///
    /// The request itself runs on. Its grant goes to the next caller, or is released at once.
    ///
    /// Even a free lock takes messages, so a timeout of zero succeeds only by chance. For that, use
    /// [`try_lock`](Self::try_lock).
    #[track_caller]
    pub fn lock_timeout(&self, timeout: Duration) -> Result<Guard<T>> {
        self.acquire(Mode::Write, Wait::For(timeout))
    }

    /// Like [`lock`](Self::lock), but waits only for the algorithm's messages, never for a holder.
    ///
    /// It fails with [`Error::WouldBlock`] if another caller has the lock, or gets it first. So it
    /// always takes a lock that nobody else wants.
    #[track_caller]
    pub fn try_lock(&self) -> Result<Guard<T>> {
        self.acquire(Mode::Write, Wait::WhileFree)
    }

    /// Locks, lets `change` work on the value in one access, and releases.
    ///
    /// # Errors
    ///
    /// Those of [`lock`](Self::lock) and [`Guard::access`]. `change` has then not run.
    #[track_caller]
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        Ok(change(&mut *self.lock()?.access()?))
    }

    /// Takes the lock even if it is poisoned, lets `mend` put the value right, and lifts the poison.
    #[track_caller]
    pub fn repair(&self, mend: impl FnOnce(&mut T)) -> Result<()> {
        let pass = self.0.acquire(Mode::Write, Wait::UntilGranted, Site::of_caller())?;
        Guard::new(Arc::clone(&self.0), pass.holder).repair(mend)
    }

    #[track_caller]
    fn acquire(&self, mode: Mode, wait: Wait) -> Result<Guard<T>> {
        let pass = self.0.acquire(mode, wait, Site::of_caller())?;
        let mut guard = Guard::new(Arc::clone(&self.0), pass.holder);
        let Some(culprit) = pass.poisoned_by else { return Ok(guard) };
        guard.outcome = EntryResult::Poisoned;
        Err(Error::Poisoned(culprit))
    }
}

impl<T: Send + Sync + 'static> Handle<T> {
    /// Like [`lock`](Self::lock), but only to read.
    ///
    /// Readers at different processes are inside together if the algorithm
    /// [lets them](crate::Algorithm::READERS_SHARE). Under any other, each takes the whole lock.
    #[track_caller]
    pub fn read(&self) -> Result<ReadGuard<T>> {
        self.acquire(Mode::Read, Wait::UntilGranted).map(ReadGuard::new)
    }

    /// Like [`lock_timeout`](Self::lock_timeout), but only to [read](Self::read).
    #[track_caller]
    pub fn read_timeout(&self, timeout: Duration) -> Result<ReadGuard<T>> {
        self.acquire(Mode::Read, Wait::For(timeout)).map(ReadGuard::new)
    }

    /// Like [`try_lock`](Self::try_lock), but only to [read](Self::read). It joins other readers only
    /// while no writer waits for them.
    #[track_caller]
    pub fn try_read(&self) -> Result<ReadGuard<T>> {
        self.acquire(Mode::Read, Wait::WhileFree).map(ReadGuard::new)
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("process", &self.process()).finish_non_exhaustive()
    }
}
