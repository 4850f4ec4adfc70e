//! The endpoint of a real cluster: calls go to the process, and accesses to the resource.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::deadlock::{Holders, Waiting};
use super::grant::{self, Call, Claim, Line};
use super::guards::LiveGuard;
use super::resource::Phase;
use super::{
    Endpoint, EntryResult, Holder, Mode, Pass, Purpose, Resource, Site, Usage, Value, Wait,
};
use crate::actor::ProcessId;
use crate::blocking::thread;
use crate::error::{Error, Result};
use crate::trace::{EventKind, abridge_note};

pub(crate) struct Connection<T> {
    pub(crate) process: ProcessId,
    pub(crate) resource: Arc<Resource<T>>,
    pub(crate) line: Arc<dyn Line>,
    /// How long a caller waits before it looks for a deadlock, and between two looks.
    pub(crate) patience: Duration,
}

impl<T: Send + 'static> Connection<T> {
    /// Most waits end within the patience, and those touch nothing that clusters share.
    fn wait_unless_deadlocked(&self, claim: &Claim, site: Site) -> Result<Pass> {
        let mut waiting = None;
        loop {
            if let Some(answer) = claim.wait(Instant::now().checked_add(self.patience)) {
                return answer;
            }
            if let Err(hung) = self.line.check() {
                return claim.withdraw(hung);
            }
            let join = || Waiting::join(self.resource.clone(), self.process, site);
            if let Some(error) = waiting.get_or_insert_with(join).look() {
                return claim.withdraw(error);
            }
        }
    }
}

impl<T: Send + 'static> Endpoint<T> for Connection<T> {
    fn process(&self) -> ProcessId {
        self.process
    }

    fn acquire(&self, mode: Mode, wait: Wait, site: Site) -> Result<Pass> {
        let mode = if self.resource.readers_share { mode } else { Mode::Write };
        let (offer, claim) = grant::hand_off();
        if wait == Wait::WhileFree {
            let state = &mut *self.resource.state();
            if state.phase == Phase::Open && state.guards.keep_out(self.process, mode, &state.seen)
            {
                return Err(Error::WouldBlock);
            }
            state.guards.watch(self.process, mode, claim.veto());
        }
        self.line.call(Call::Acquire(mode, offer));
        let answer = match wait {
            Wait::For(timeout) if let Some(deadline) = Instant::now().checked_add(timeout) => {
                claim.wait(Some(deadline)).unwrap_or_else(|| claim.withdraw(Error::Timeout))
            }
            _ => self.wait_unless_deadlocked(&claim, site),
        };
        match answer {
            Ok(Pass { holder, .. }) => {
                let state = &mut *self.resource.state();
                let guard =
                    LiveGuard { holder, thread: thread::current(), site, has_written: false };
                state.guards.add(guard, &state.seen);
            }
            Err(
                Error::Timeout
                | Error::WouldBlock
                | Error::Deadlock(_)
                | Error::NotReleased(_)
                | Error::Hung(_),
            ) => {
                self.line.call(Call::GiveUp);
                self.resource.state().guards.abandoned += 1;
            }
            Err(Error::Stuck(_)) => self.resource.state().guards.abandoned += 1,
            Err(_) => {}
        }
        answer
    }

    fn borrow(&self, holder: Holder, purpose: Purpose, site: Site) -> Result<()> {
        self.resource.borrow(holder, purpose, site)
    }

    fn value(&self) -> &Value<T> {
        &self.resource.value
    }

    fn give_back(&self, holder: Holder, usage: Usage) {
        self.resource.give_back(holder, usage);
    }

    fn adopt(&self, holder: Holder) {
        self.resource.state().guards.adopt(holder, &thread::current());
    }

    fn note(&self, holder: Holder, text: &dyn fmt::Display, _site: Site) {
        self.adopt(holder);
        if self.resource.state().remarks.room > 0 {
            let note = EventKind::Note { text: abridge_note(text) };
            let state = &mut *self.resource.state();
            state.remarks.add(&state.seen, holder, note);
        }
    }

    fn release(&self, holder: Holder, outcome: EntryResult, poisons: bool) {
        // Poison first, so that the next holder is sure to be told.
        if poisons {
            self.resource.poison(holder);
        }
        // The call is posted before the guard counts as gone. So the process has it before any
        // message from a holder who enters after that, and a trace can have the exit first.
        self.line.call(Call::Release { token: holder.token, outcome });
        self.resource.release(holder, outcome);
    }
}

impl<T: Send> Holders for Resource<T> {
    fn holders(&self) -> Vec<(LiveGuard, bool)> {
        let state = self.state();
        let guards = state.guards.current(&state.seen);
        guards.map(|guard| (guard.clone(), state.is_in_use(guard))).collect()
    }
}
