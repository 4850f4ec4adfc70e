//! Confirms that the loop at the end of a trace is a real one, is fair, and shows its failure.
//!
//! Where counters grow, no state comes round again. A trace may then show starvation with no loop:
//! all through its second half, which is fair, one process waits and others are served.

use std::hash::RandomState;
use std::mem;

use super::{Execution, Shape};
use crate::actor::{LossCause, Phase, ProcessId, ProcessSet, Verdict};
use crate::drivers::choices::Obligation;
use crate::drivers::properties::PropertySet;
use crate::drivers::spec::Addressed;
use crate::error::Result;
use crate::trace::{Fate, Role, Step, Trace};

/// How often others must be served in that second half.
pub(crate) const PASSES_TO_SHOW: usize = 100;

/// Follows the steps of the loop.
pub(super) struct Lasso {
    start: Shape,
    /// The order in which messages that may overtake each other are compared.
    order: RandomState,
    /// Due at every point so far, and not done.
    neglected: Vec<Obligation<Addressed>>,
    /// Who has waited at every point so far.
    pub(super) waiters: ProcessSet,
    pending: PropertySet,
    /// Whether it claims to be a loop.
    is_loop: bool,
    served: usize,
    was_served: bool,
    has_fault: bool,
    has_early_timeout: bool,
    /// The processes whose timers have just fired together. No message was due at the first.
    in_step: ProcessSet,
    /// Where messages never stop, a timer cannot wait for them.
    gets_quiet: bool,
    first_step: usize,
}

impl Lasso {
    /// After how many steps the part begins that it is about, if the trace has one.
    pub(super) fn start_of(trace: &Trace) -> Option<usize> {
        trace.loop_after().or((trace.verdict() == Verdict::Starvation).then(|| trace.steps() / 2))
    }

    pub(super) fn begin(execution: &Execution, is_loop: bool) -> Result<Self> {
        let order = RandomState::new();
        let start = Shape::canonical(execution, &order)?;
        Ok(Self {
            neglected: obligations(execution, &start),
            start,
            order,
            waiters: execution.waiters().into_iter().collect(),
            pending: execution.judge.pending(),
            is_loop,
            served: 0,
            was_served: false,
            has_fault: false,
            has_early_timeout: false,
            in_step: ProcessSet::new(),
            gets_quiet: false,
            first_step: execution.steps,
        })
    }

    pub(super) fn before(&mut self, execution: &Execution, process: ProcessId, step: &Step) {
        self.was_served = execution.nodes[process].phase() == Phase::Served;
        let mut in_step = mem::take(&mut self.in_step);
        let done = match *step {
            Step::Message(id, Fate::Deliver | Fate::Lose(LossCause::ReceiverCrashed)) => {
                let Some(flight) = execution.in_flight.get(id) else { return };
                arrival(execution, (flight.from, flight.to, flight.message.clone()))
            }
            Step::Elapse(_) => {
                self.has_early_timeout |= !execution.is_quiet();
                Obligation::Time
            }
            Step::Timeout(timer) if execution.header.timed => Obligation::Timer(process, timer),
            Step::Timeout(timer) => {
                if execution.is_quiet() {
                    self.in_step.insert(process);
                } else if !in_step.is_empty() && in_step.insert(process) {
                    self.in_step = in_step;
                } else {
                    self.has_early_timeout = true;
                }

                Obligation::Timer(process, timer)
            }
            Step::Invoke(operation) if operation.role() != Role::Withdrawal => {
                let Some(done) = Obligation::of(step, process) else { return };
                done
            }
            _ => return self.has_fault = true,
        };
        self.neglected.retain(|obligation| *obligation != done);
    }

    pub(super) fn after(&mut self, execution: &Execution, process: ProcessId) -> Result<()> {
        let due = obligations(execution, &Shape::canonical(execution, &self.order)?);
        let is_touched = |obligation: &Obligation<Addressed>| {
            execution
                .touched_timers
                .iter()
                .any(|&timer| *obligation == Obligation::Timer(process, timer))
        };
        self.neglected.retain(|obligation| due.contains(obligation) && !is_touched(obligation));
        self.gets_quiet |= execution.is_quiet();
        let waiting = execution.waiters();
        self.waiters = self.waiters.iter().filter(|&waiter| waiting.contains(&waiter)).collect();
        self.pending &= execution.judge.pending();
        let is_served = execution.nodes[process].phase() == Phase::Served;
        self.served += usize::from(is_served && !self.was_served);
        Ok(())
    }

    /// Why the loop does not show `claimed`, or `None` if it does.
    pub(super) fn objection(
        &self,
        execution: &Execution,
        claimed: Verdict,
    ) -> Result<Option<&'static str>> {
        let fewest_served = if self.is_loop { 1 } else { PASSES_TO_SHOW };
        let shows_it = match claimed {
            Verdict::Livelock => !self.waiters.is_empty() && self.served == 0,
            Verdict::Starvation => !self.waiters.is_empty() && self.served >= fewest_served,
            Verdict::Violated => self.pending != 0,
            _ => false,
        };
        let is_closed = Shape::canonical(execution, &self.order)? == self.start;
        let objections = [
            (execution.steps == self.first_step, "the loop has no step"),
            (
                self.is_loop && !is_closed,
                "the loop does not lead back to the state in which it began",
            ),
            (
                self.has_fault || (self.is_loop && self.has_early_timeout && self.gets_quiet),
                "the loop needs a fault or an early timeout in every round",
            ),
            (
                !self.neglected.is_empty(),
                "the loop puts off a message, a timer or an exit for ever",
            ),
            (!shows_it, "the loop does not show the failure that the trace claims"),
        ];
        Ok(objections.into_iter().find_map(|(holds, objection)| holds.then_some(objection)))
    }
}

/// What is due. The messages are those of `shape`, since `rebase` may drop some.
fn obligations(execution: &Execution, shape: &Shape) -> Vec<Obligation<Addressed>> {
    let own = execution.due().into_iter().filter_map(|one| Obligation::of(&one.step, one.process));
    shape.messages.iter().map(|message| arrival(execution, message.clone())).chain(own).collect()
}

fn arrival(execution: &Execution, message: Addressed) -> Obligation<Addressed> {
    Obligation::arrival(message.0, message.1, message, execution.header.reorder)
}
