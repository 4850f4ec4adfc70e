//! What every client of a lock does: it tells the resource of entries and exits, and counts them.

use std::sync::Arc;

use log::info;

use super::operations::{ABANDON, LEFT, READ, REQUEST};
use crate::actor::{ProcessId, ProcessSet};
use crate::drivers::network::{Time, When};
use crate::drivers::process::Context;
use crate::guard::{FencingToken, Gate, Holder, Mode, Pass};
use crate::trace::{EventKind, Operation, Output, Step};

pub(crate) struct Admission {
    pub(super) me: ProcessId,
    pub(super) gate: Arc<dyn Gate>,
    requested_at: Time,
    is_inside: bool,
}

impl Admission {
    pub(crate) fn new(me: ProcessId, gate: Arc<dyn Gate>) -> Self {
        Self { me, gate, requested_at: 0, is_inside: false }
    }

    /// `was_refused` says that the resource refused the entry that a release ends.
    pub(super) fn invoked(
        &mut self,
        operation: Operation,
        was_refused: bool,
        context: &mut Context<'_>,
    ) {
        match operation {
            REQUEST | READ => {
                self.requested_at = context.now;
                context.stats.all_waits.lock().begin(self.me, context.now);
            }
            ABANDON => {
                info!("{}: process {} gives up waiting", context.stats.name, self.me);
                context.stats.abandoned += 1;
                context.stats.all_waits.lock().end(self.me, context.now);
            }
            _ => {
                info!("{}: process {} leaves", context.stats.name, self.me);
                context.stats.latest_work = context.now;
                context.note = was_refused.then(|| Step::remark(EventKind::Refused));
            }
        }
    }

    /// Returns the pass for an entry.
    pub(super) fn take(&mut self, output: &Output, context: &mut Context<'_>) -> Option<Pass> {
        match *output {
            Output::Event(EventKind::Enter { epoch, reads, .. }) => {
                return Some(self.enter(
                    epoch,
                    if reads { Mode::Read } else { Mode::Write },
                    context,
                ));
            }
            Output::Signal(LEFT) => context.serial = self.leave(),
            Output::Event(EventKind::View { epoch, ref members }) => {
                let members = ProcessSet::from_iter(members.iter().copied());
                info!(
                    "{}: process {} starts view {epoch} of {members:?}",
                    context.stats.name, self.me
                );
                context.stats.views.push((epoch, context.now, members));
            }
            _ => {}
        }
        None
    }

    /// Returns the resource's number for the exit, if the process was inside.
    pub(super) fn leave(&mut self) -> Option<u64> {
        std::mem::take(&mut self.is_inside).then(|| self.gate.exit(self.me))
    }

    fn enter(&mut self, epoch: u64, mode: Mode, context: &mut Context<'_>) -> Pass {
        // Messages carry the count of entries, so each token is above all that could have caused it.
        *context.clock += 1;
        let token = FencingToken { epoch, sequence: *context.clock };
        let purpose = if mode == Mode::Read { " to read" } else { "" };
        info!("{}: process {} enters{purpose} with token {token}", context.stats.name, self.me);
        let holder = Holder { process: self.me, token, mode };
        let pass = self.gate.enter(holder, self.requested_at, context.now);
        self.is_inside = true;
        context.stats.served(self.me, self.requested_at, context.now);
        (context.serial, context.milestone) = (Some(pass.serial), Some(When::Holding));
        pass
    }
}
