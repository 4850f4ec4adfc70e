//! What a holder has: the guard, and short borrows of the value.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::thread;

use parking_lot::MutexGuard;

use crate::error::Result;
use crate::guard::{Endpoint, EntryResult, FencingToken, Holder, Purpose, Site, Usage, Value};

/// The lock, held. Dropping it releases the lock; dropping it in a panic also poisons it.
#[must_use = "the lock is released as soon as the guard is dropped"]
pub struct Guard<T> {
    endpoint: Arc<dyn Endpoint<T>>,
    holder: Holder,
    pub(super) outcome: EntryResult,
    /// Not a reader's, and not one that is taken during a panic.
    pub(super) can_poison: bool,
}

/// One borrow of the shared value.
///
/// Keep it short. While it lives, every other access waits for it, and so does a shutdown.
#[must_use]
pub struct Access<'a, T> {
    // Fields drop in this order, so the value is free before the next borrower hears of it.
    value: MutexGuard<'a, Option<T>>,
    loan: Loan<'a, T>,
}

/// Dropping it gives the value back.
pub(super) struct Loan<'a, T> {
    endpoint: &'a dyn Endpoint<T>,
    holder: Holder,
    usage: Usage,
    was_panicking: bool,
}

impl<T> Guard<T> {
    pub(super) fn new(endpoint: Arc<dyn Endpoint<T>>, holder: Holder) -> Self {
        Self { endpoint, holder, outcome: EntryResult::Completed, can_poison: !thread::panicking() }
    }

    /// Borrows the value. Between two borrows only the algorithm keeps others out.
    ///
    /// # Errors
    ///
    /// [`Fenced`](crate::Error::Fenced) if recovery has given the lock to another,
    /// [`Crashed`](crate::Error::Crashed) if the process crashed after the grant, and
    /// [`ShutDown`](crate::Error::ShutDown). Where two guards exist at once, also
    /// [`Poisoned`](crate::Error::Poisoned) if the other's holder has panicked, and
    /// [`Deadlock`](crate::Error::Deadlock) if this thread has an access through it.
    #[track_caller]
    pub fn access(&mut self) -> Result<Access<'_, T>> {
        self.borrow(Purpose::Own).map(Access::new)
    }

    /// The token to show to a resource of your own.
    pub fn token(&self) -> FencingToken {
        self.endpoint.adopt(self.holder);
        self.holder.token
    }

    /// Puts a note, such as a balance, into the trace of a [recorded](crate::Setup::record) cluster
    /// or a loom model. It is cut to 200 characters.
    #[track_caller]
    pub fn note(&self, text: impl fmt::Display) {
        self.endpoint.note(self.holder, &text, Site::of_caller());
    }

    #[track_caller]
    pub(super) fn repair(mut self, mend: impl FnOnce(&mut T)) -> Result<()> {
        let mut value = Access::new(self.borrow(Purpose::Repair)?);
        mend(&mut value);
        value.loan.usage = Usage::Repair;
        Ok(())
    }

    #[track_caller]
    pub(super) fn borrow(&mut self, purpose: Purpose) -> Result<Loan<'_, T>> {
        let (endpoint, holder) = (&*self.endpoint, self.holder);
        let borrowed = endpoint.borrow(holder, purpose, Site::of_caller());
        borrowed.inspect_err(|_| self.outcome = EntryResult::Refused)?;
        Ok(Loan { endpoint, holder, usage: Usage::Read, was_panicking: thread::panicking() })
    }
}

impl<T> Drop for Guard<T> {
    fn drop(&mut self) {
        let poisons = thread::panicking() && self.can_poison;
        self.endpoint.release(self.holder, self.outcome, poisons);
    }
}

impl<T> fmt::Debug for Guard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Holder { process, token, .. } = &self.holder;
        f.debug_struct("Guard")
            .field("process", process)
            .field("token", token)
            .finish_non_exhaustive()
    }
}

const LENT: &str = "the value is there, and lent to one holder at a time";

impl<'a, T> Access<'a, T> {
    fn new(loan: Loan<'a, T>) -> Self {
        Self { value: loan.value().own.try_lock().expect(LENT), loan }
    }
}

impl<T> Deref for Access<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect(LENT)
    }
}

impl<T> DerefMut for Access<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.loan.usage = Usage::Write;
        self.value.as_mut().expect(LENT)
    }
}

impl<T: fmt::Debug> fmt::Debug for Access<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<'a, T> Loan<'a, T> {
    pub(super) fn value(&self) -> &'a Value<T> {
        self.endpoint.value()
    }
}

impl<T> Drop for Loan<'_, T> {
    fn drop(&mut self) {
        let is_torn = self.usage == Usage::Write && thread::panicking() && !self.was_panicking;
        self.endpoint.give_back(self.holder, if is_torn { Usage::TornWrite } else { self.usage });
    }
}
