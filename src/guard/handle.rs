//! How users' threads ask for the lock.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::grant::{self, Call, EntryResult, Line};
use super::{Guard, Pass, Resource};
use crate::actor::ProcessId;
use crate::error::{Error, Result};

/// Takes the lock through one process. Threads that share a handle, or clones of it, take turns.
///
/// The lock is not reentrant: a thread that locks while it has a guard waits for itself.
pub struct Handle<T> {
    pub(super) process: ProcessId,
    pub(super) resource: Arc<Resource<T>>,
    pub(super) line: Arc<dyn Line>,
}

impl<T> Handle<T> {
    pub(crate) fn new(process: ProcessId, resource: Arc<Resource<T>>, line: Arc<dyn Line>) -> Self {
        Self { process, resource, line }
    }

    /// The process that this handle asks.
    pub fn process(&self) -> ProcessId {
        self.process
    }

    /// Waits until the algorithm grants the lock.
    ///
    /// # Errors
    ///
    /// [`Error::Poisoned`] after a holder has panicked, [`Error::Crashed`] if the process is down,
    /// [`Error::Stuck`] if no process makes progress, and [`Error::ShutDown`].
    pub fn lock(&self) -> Result<Guard<T>> {
        self.guard_unless_poisoned(self.acquire(None)?)
    }

    /// Like [`lock`](Self::lock), but gives up with [`Error::Timeout`]. The other errors may come
    /// sooner.
    ///
    /// The request itself runs on. Its grant goes to the next caller, or is released at once.
    pub fn lock_timeout(&self, timeout: Duration) -> Result<Guard<T>> {
        self.guard_unless_poisoned(self.acquire(Instant::now().checked_add(timeout))?)
    }

    /// Takes the lock even if it is poisoned, lets `mend` put the value right, and lifts the poison.
    pub fn repair(&self, mend: impl FnOnce(&mut T)) -> Result<()> {
        let mut guard = Guard::new(self.clone(), self.acquire(None)?.holder);
        let mut value = guard.access()?;
        mend(&mut value);
        value.clear_poison();
        Ok(())
    }

    fn acquire(&self, deadline: Option<Instant>) -> Result<Pass> {
        let (offer, claim) = grant::hand_off();
        self.line.call(Call::Acquire(offer));
        let answer = claim.wait(deadline);
        if matches!(answer, Err(Error::Timeout)) {
            self.line.call(Call::GiveUp);
        }
        answer
    }

    fn guard_unless_poisoned(&self, pass: Pass) -> Result<Guard<T>> {
        let mut guard = Guard::new(self.clone(), pass.holder);
        let Some(culprit) = pass.poisoned_by else { return Ok(guard) };
        guard.outcome = EntryResult::Poisoned;
        Err(Error::Poisoned(culprit))
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self::new(self.process, Arc::clone(&self.resource), Arc::clone(&self.line))
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("process", &self.process).finish_non_exhaustive()
    }
}
