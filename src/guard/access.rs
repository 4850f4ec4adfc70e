//! What a holder has: the guard, and short borrows of the value.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::thread;

use super::resource::Contents;
use super::sync::MutexGuard;
use super::{Call, EntryResult, FencingToken, Handle, Holder};
use crate::error::Result;

/// The lock, held. Dropping it releases the lock; dropping it in a panic also poisons it.
#[must_use = "the lock is released as soon as the guard is dropped"]
pub struct Guard<T> {
    handle: Handle<T>,
    holder: Holder,
    pub(super) outcome: EntryResult,
    /// A guard that is taken during a panic is not to blame for it.
    was_panicking: bool,
}

/// One borrow of the shared value.
///
/// Keep it short. While it lives no process can enter, leave or crash as a holder, and the cluster
/// cannot shut down. So drop it before you [`inject`](crate::Cluster::inject) a fault.
#[must_use]
pub struct Access<'a, T>(MutexGuard<'a, Contents<T>>);

impl<T> Guard<T> {
    pub(super) fn new(handle: Handle<T>, holder: Holder) -> Self {
        Self { handle, holder, outcome: EntryResult::Completed, was_panicking: thread::panicking() }
    }

    /// Borrows the value. Between two borrows only the algorithm keeps others out.
    ///
    /// # Errors
    ///
    /// [`Fenced`](crate::Error::Fenced) if recovery has given the lock to another,
    /// [`Crashed`](crate::Error::Crashed) if the process crashed after the grant, and
    /// [`ShutDown`](crate::Error::ShutDown).
    pub fn access(&mut self) -> Result<Access<'_, T>> {
        let contents = self.handle.resource.access(self.holder);
        if contents.is_err() {
            self.outcome = EntryResult::Refused;
        }
        contents.map(Access)
    }

    /// The token to show to a resource of your own.
    pub fn token(&self) -> FencingToken {
        self.holder.token
    }
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        // Poison first, so that the next holder is sure to be told.
        if thread::panicking() && !self.was_panicking {
            self.handle.resource.poison(self.holder);
        }
        self.handle.line.call(Call::Release { token: self.token(), outcome: self.outcome });
    }
}

impl<T> fmt::Debug for Guard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Holder { process, token } = &self.holder;
        f.debug_struct("Guard")
            .field("process", process)
            .field("token", token)
            .finish_non_exhaustive()
    }
}

const CHECKED: &str = "`Resource::access` has found the value there";

impl<T> Access<'_, T> {
    pub(super) fn clear_poison(&mut self) {
        self.0.clear_poison();
    }
}

impl<T> Deref for Access<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.value.as_ref().expect(CHECKED)
    }
}

impl<T> DerefMut for Access<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.value.as_mut().expect(CHECKED)
    }
}

impl<T: fmt::Debug> fmt::Debug for Access<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}
