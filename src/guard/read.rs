//! What a reader has: a guard that lends the value to several threads at once, and for reading only.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use parking_lot::MutexGuard;

use super::access::{Guard, Loan};
use crate::error::Result;
use crate::guard::{FencingToken, Purpose};

/// The lock, held for reading. Dropping it releases the lock, and never poisons it.
#[must_use = "the lock is released as soon as the guard is dropped"]
pub struct ReadGuard<T>(Guard<T>);

/// One borrow of the shared value, beside those of other readers.
///
/// While it lives, every writer's access waits for it, and so does a shutdown.
#[must_use]
pub struct ReadAccess<'a, T> {
    /// `None` only while it is dropped.
    value: Option<Arc<T>>,
    loan: Loan<'a, T>,
    /// A loan is to one thread.
    not_send: PhantomData<MutexGuard<'a, ()>>,
}

impl<T: Send + Sync + 'static> ReadGuard<T> {
    pub(super) fn new(mut guard: Guard<T>) -> Self {
        guard.can_poison = false;
        Self(guard)
    }

    /// Borrows the value. Between two borrows only the algorithm keeps writers out.
    ///
    /// # Errors
    ///
    /// Those of [`Guard::access`].
    #[track_caller]
    pub fn access(&mut self) -> Result<ReadAccess<'_, T>> {
        let loan = self.0.borrow(Purpose::Share)?;
        Ok(ReadAccess { value: Some(loan.value().share()), loan, not_send: PhantomData })
    }

    /// It is above the tokens of earlier writers and below those of later ones. Readers that are
    /// inside together have theirs in no order.
    pub fn token(&self) -> FencingToken {
        self.0.token()
    }

    /// See [`Guard::note`].
    #[track_caller]
    pub fn note(&self, text: impl fmt::Display) {
        self.0.note(text);
    }
}

impl<T> fmt::Debug for ReadGuard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ReadGuard").field(&self.0).finish()
    }
}

impl<T> Deref for ReadAccess<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("it is not dropped")
    }
}

impl<T: fmt::Debug> fmt::Debug for ReadAccess<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T> Drop for ReadAccess<'_, T> {
    fn drop(&mut self) {
        self.value.take().into_iter().for_each(|value| self.loan.value().unshare(value));
    }
}
