//! The hand-off of a grant from a process to the thread that asked for it.
//!
//! One mutex decides the race between a grant and a timeout: either the caller gets the pass, or
//! the process learns that it still has it. Never neither, and never both.

use std::mem;
use std::sync::Arc;
use std::time::Instant;

use super::sync::{self, Condvar, Mutex};
use super::{FencingToken, Pass};
use crate::error::{Error, Result};

/// What users' threads tell a process.
pub(crate) enum Call {
    Acquire(Offer),
    /// Some caller has timed out.
    GiveUp,
    Release {
        token: FencingToken,
        outcome: EntryResult,
    },
}

/// What became of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryResult {
    Completed,
    /// The resource has refused an access.
    Refused,
    /// The caller got an error instead of the guard.
    Poisoned,
}

/// The way to one process. A call that cannot be delivered is dropped.
pub(crate) trait Line: Send + Sync {
    fn call(&self, call: Call);
}

/// The process's end. Dropping it tells the caller that the cluster has shut down.
pub(crate) struct Offer(Option<Arc<Slot>>);

/// The caller's end.
pub(crate) struct Claim(Arc<Slot>);

struct Slot {
    state: Mutex<State>,
    answered: Condvar,
}

enum State {
    Open,
    Answered(Result<Pass>),
    /// The caller has left, with or without an answer.
    Closed,
}

pub(crate) fn hand_off() -> (Offer, Claim) {
    let slot = Arc::new(Slot { state: Mutex::new(State::Open), answered: Condvar::default() });
    (Offer(Some(Arc::clone(&slot))), Claim(slot))
}

impl Offer {
    /// Returns whether the caller was still there to take the answer.
    pub(crate) fn answer(mut self, answer: Result<Pass>) -> bool {
        self.0.take().is_some_and(|slot| slot.answer(answer))
    }

    pub(crate) fn is_open(&self) -> bool {
        self.0.as_ref().is_some_and(|slot| slot.is_open())
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        if let Some(slot) = self.0.take() {
            slot.answer(Err(Error::ShutDown));
        }
    }
}

impl Slot {
    fn is_open(&self) -> bool {
        matches!(*self.state.lock(), State::Open)
    }

    fn answer(&self, answer: Result<Pass>) -> bool {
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

impl Claim {
    pub(crate) fn wait(self, deadline: Option<Instant>) -> Result<Pass> {
        let slot = self.0;
        sync::spin_wait(deadline, || !slot.is_open());
        let (mut state, mut timed_out) = (slot.state.lock(), false);
        while matches!(*state, State::Open) && !timed_out {
            (state, timed_out) = slot.answered.wait(state, deadline);
        }
        match mem::replace(&mut *state, State::Closed) {
            State::Answered(answer) => answer,
            State::Open | State::Closed => Err(Error::Timeout),
        }
    }
}
