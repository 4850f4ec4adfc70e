//! The hand-off of a grant, or of any answer, from a process to the thread that asked for it.
//!
//! One mutex decides the race between a grant and a timeout: either the caller gets the pass, or
//! the process learns that it still has it. Never neither, and never both.

use std::mem;
use std::sync::{Arc, Weak};
use std::time::Instant;

use super::{EntryResult, FencingToken, Mode, Pass};
use crate::blocking::{self, Condvar, Mutex};
use crate::error::{Error, Result};

/// What users' threads tell a process.
pub(crate) enum Call {
    Acquire(Mode, Offer),
    /// Some caller has stopped waiting.
    GiveUp,
    Release {
        token: FencingToken,
        outcome: EntryResult,
    },
}

/// The way to one process. A call that cannot be delivered is dropped.
pub(crate) trait Line: Send + Sync {
    fn call(&self, call: Call);

    /// Fails if an answer may never come, since a handler does not return.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// The process's end. Dropping it tells the caller that the cluster has shut down.
pub(crate) struct Offer<T = Pass>(Option<Arc<Slot<T>>>);

/// The caller's end.
pub(crate) struct Claim<T = Pass>(Arc<Slot<T>>);

/// Lets a third thread end the wait.
pub(super) struct Veto(Weak<Slot<Pass>>);

struct Slot<T> {
    state: Mutex<State<T>>,
    answered: Condvar,
}

enum State<T> {
    Open,
    Answered(Result<T>),
    /// The caller has taken the answer.
    Closed,
}

pub(crate) fn hand_off<T>() -> (Offer<T>, Claim<T>) {
    let slot = Arc::new(Slot { state: Mutex::new(State::Open), answered: Condvar::default() });
    (Offer(Some(Arc::clone(&slot))), Claim(slot))
}

impl<T> Offer<T> {
    /// Returns whether the caller was still there to take the answer.
    pub(crate) fn answer(mut self, answer: Result<T>) -> bool {
        self.0.take().is_some_and(|slot| slot.answer(answer))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.as_ref().is_some_and(|slot| slot.is_open())
    }
}

impl<T> Drop for Offer<T> {
    fn drop(&mut self) {
        if let Some(slot) = self.0.take() {
            slot.answer(Err(Error::ShutDown));
        }
    }
}

impl<T> Slot<T> {
    fn is_open(&self) -> bool {
        matches!(*self.state.lock(), State::Open)
    }

    fn answer(&self, answer: Result<T>) -> bool {
        let mut state = self.state.lock();
        if !matches!(*state, State::Open) {
            return false;
        }
        *state = State::Answered(answer);
        drop(state);
        self.answered.notify_one();
        true
    }
}

impl<T> Claim<T> {
    /// `None` if the deadline passes first. The offer is then still open.
    pub(crate) fn wait(&self, deadline: Option<Instant>) -> Option<Result<T>> {
        let slot = &self.0;
        blocking::spin_wait(deadline, || !slot.is_open());
        let (mut state, mut timed_out) = (slot.state.lock(), false);
        while matches!(*state, State::Open) && !timed_out {
            (state, timed_out) = slot.answered.wait(state, deadline);
        }
        (!matches!(*state, State::Open)).then(|| state.close(Error::ShutDown))
    }

    /// Closes the offer. Returns `why`, unless an answer has come after all.
    pub(crate) fn withdraw(&self, why: Error) -> Result<T> {
        self.0.state.lock().close(why)
    }
}

impl Claim {
    pub(super) fn veto(&self) -> Veto {
        Veto(Arc::downgrade(&self.0))
    }
}

impl<T> State<T> {
    fn close(&mut self, otherwise: Error) -> Result<T> {
        match mem::replace(self, Self::Closed) {
            Self::Answered(answer) => answer,
            Self::Open | Self::Closed => Err(otherwise),
        }
    }
}

impl Veto {
    pub(super) fn has_caller(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub(super) fn answer(self, why: Error) {
        if let Some(slot) = self.0.upgrade() {
            slot.answer(Err(why));
        }
    }
}
