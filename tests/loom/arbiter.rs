//! An ideal lock in place of the processes and their algorithm.
//!
//! It runs on its callers' threads, which leaves all of loom's five threads to the model.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::actor::ProcessId;
use crate::blocking::{self, Mutex};
use crate::guard::{Call, EntryResult, FencingToken, Gate, Holder, Line, Mode, Offer, Pass};

/// Grants the lock in order of arrival.
pub(super) struct Arbiter {
    gate: Arc<dyn Gate>,
    /// Without it, only callers at the same process take turns.
    is_exclusive: bool,
    is_open: bool,
    waiting: VecDeque<(ProcessId, Offer)>,
    holders: Vec<Holder>,
    latest_token: FencingToken,
    completed: u64,
}

/// One process's way to the arbiter.
pub(super) struct Extension {
    pub(super) process: ProcessId,
    pub(super) arbiter: Arc<Mutex<Arbiter>>,
}

impl Line for Extension {
    fn call(&self, call: Call) {
        // A failed schedule may have stopped a thread for good inside the arbiter.
        if !blocking::has_failed() {
            self.arbiter.lock().serve(self.process, call);
        }
    }
}

impl Arbiter {
    pub(super) fn new(gate: Arc<dyn Gate>, is_exclusive: bool) -> Self {
        Self {
            gate,
            is_exclusive,
            is_open: true,
            waiting: VecDeque::new(),
            holders: Vec::new(),
            latest_token: FencingToken::default(),
            completed: 0,
        }
    }

    /// Holders from earlier epochs no longer keep other processes out.
    pub(super) fn begin_epoch(&mut self) {
        self.latest_token.epoch += 1;
        self.admit();
    }

    /// Drops every offer, now and from now on, which tells its caller of the shutdown.
    /// Returns how many entries were completed.
    pub(super) fn close(&mut self) -> u64 {
        self.is_open = false;
        self.waiting.clear();
        self.completed
    }

    fn serve(&mut self, process: ProcessId, call: Call) {
        match call {
            _ if !self.is_open => return,
            Call::Acquire(_, offer) => self.waiting.push_back((process, offer)),
            Call::GiveUp => self.waiting.retain(|(_, offer)| offer.is_open()),
            Call::Release { token, outcome } => {
                self.holders.retain(|holder| holder.token != token);
                self.completed += u64::from(outcome == EntryResult::Completed);
                self.gate.exit(process);
            }
        }
        self.admit();
    }

    fn admit(&mut self) {
        while let Some((process, offer)) = self.take_next_caller() {
            let pass = self.enter(process);
            if offer.answer(Ok(pass)) {
                self.holders.push(pass.holder);
            } else {
                self.gate.exit(process);
            }
        }
    }

    fn take_next_caller(&mut self) -> Option<(ProcessId, Offer)> {
        let place = self.waiting.iter().position(|(process, _)| self.may_enter(*process))?;
        self.waiting.remove(place)
    }

    fn may_enter(&self, process: ProcessId) -> bool {
        let is_in_the_way = |holder: &Holder| {
            holder.process == process
                || (self.is_exclusive && holder.token.epoch == self.latest_token.epoch)
        };
        !self.holders.iter().any(is_in_the_way)
    }

    fn enter(&mut self, process: ProcessId) -> Pass {
        self.latest_token.sequence += 1;
        let token = self.latest_token;
        self.gate.enter(Holder { process, token, mode: Mode::Write }, 0, 0)
    }
}
