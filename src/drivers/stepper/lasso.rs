//! Confirms that the loop at the end of a trace is a real one, is fair, and shows its failure.
//!
//! Where counters grow, no state comes round again. A trace may then show starvation with no loop:
//! all through its second half, which is fair, one process waits and others enter.

use std::hash::RandomState;
use std::mem;

use super::{Execution, Shape};
use crate::actor::{LossCause, ProcessId, ProcessSet, Standing, Verdict};
use crate::drivers::choices::Duty;
use crate::drivers::properties::PropertySet;
use crate::drivers::spec::Addressed;
use crate::error::Result;
use crate::trace::{Role, Step, Trace};

/// How often others must enter in that second half.
pub(crate) const PASSES_TO_SHOW: usize = 100;

/// Follows the steps of the loop.
pub(super) struct Lasso {
    start: Shape,
    /// The order in which messages that may overtake each other are compared.
    order: RandomState,
    /// Due at every point so far, and not done.
    neglected: Vec<Duty<Addressed>>,
    /// Who has waited at every point so far.
    pub(super) waiters: ProcessSet,
    pending: PropertySet,
    /// Whether it claims to be a loop.
    is_loop: bool,
    entries: usize,
    was_inside: bool,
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
            neglected: start.duties(execution.header.reorder),
            start,
            order,
            waiters: waiters(execution),
            pending: execution.judge.pending(),
            is_loop,
            entries: 0,
            was_inside: false,
            has_fault: false,
            has_early_timeout: false,
            in_step: ProcessSet::new(),
            gets_quiet: false,
            first_step: execution.steps,
        })
    }

    pub(super) fn before(&mut self, execution: &Execution, process: ProcessId, step: &Step) {
        self.was_inside = execution.nodes[process].standing() == Standing::Inside;
        let mut in_step = mem::take(&mut self.in_step);
        let done = match *step {
            Step::Deliver(id) | Step::Lose(id, LossCause::ReceiverCrashed) => {
                let Some(flight) = execution.in_flight.get(id) else { return };
                message_duty(
                    (flight.from, flight.to, flight.message.clone()),
                    execution.header.reorder,
                )
            }
            Step::Timeout(ref name) => {
                if execution.is_quiet() {
                    self.in_step.insert(process);
                } else if !in_step.is_empty() && in_step.insert(process) {
                    self.in_step = in_step;
                } else {
                    self.has_early_timeout = true;
                }
                let mut timers = execution.nodes[process].timers().iter();
                let Some(&timer) = timers.find(|timer| timer.name == name) else { return };
                Duty::Timer(process, timer)
            }
            Step::Command(command) if command.role() != Role::Withdrawal => Duty::Process(process),
            Step::Tell(_) => return,
            _ => return self.has_fault = true,
        };
        self.neglected.retain(|duty| *duty != done);
    }

    pub(super) fn after(&mut self, execution: &Execution, process: ProcessId) -> Result<()> {
        let due = Shape::canonical(execution, &self.order)?.duties(execution.header.reorder);
        let is_touched = |duty: &Duty<Addressed>| {
            execution.touched_timers.iter().any(|&timer| *duty == Duty::Timer(process, timer))
        };
        self.neglected.retain(|duty| due.contains(duty) && !is_touched(duty));
        self.gets_quiet |= execution.is_quiet();
        let waiting = waiters(execution);
        self.waiters = self.waiters.iter().filter(|&waiter| waiting.contains(waiter)).collect();
        self.pending &= execution.judge.pending();
        let is_inside = execution.nodes[process].standing() == Standing::Inside;
        self.entries += usize::from(is_inside && !self.was_inside);
        Ok(())
    }

    /// Why the loop does not show `claimed`, or `None` if it does.
    pub(super) fn objection(
        &self,
        execution: &Execution,
        claimed: Verdict,
    ) -> Result<Option<&'static str>> {
        let fewest_entries = if self.is_loop { 1 } else { PASSES_TO_SHOW };
        let shows_it = match claimed {
            Verdict::Livelock => !self.waiters.is_empty() && self.entries == 0,
            Verdict::Starvation => !self.waiters.is_empty() && self.entries >= fewest_entries,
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

impl Shape {
    fn duties(&self, reorder: bool) -> Vec<Duty<Addressed>> {
        let arrivals = self.messages.iter().map(|message| message_duty(message.clone(), reorder));
        let mut duties: Vec<_> = arrivals.collect();
        for (process, node) in self.nodes.iter().enumerate() {
            duties.extend(node.timers().iter().map(|&timer| Duty::Timer(process, timer)));
            let owed = node.command_in(Role::Reply).or(node.command_in(Role::Closing));
            duties.extend(owed.map(|_| Duty::Process(process)));
        }
        duties
    }
}

fn message_duty(message: Addressed, reorder: bool) -> Duty<Addressed> {
    if reorder { Duty::Message(message) } else { Duty::Link(message.0, message.1) }
}

fn waiters(execution: &Execution) -> ProcessSet {
    (0..execution.nodes.len()).filter(|&process| execution.nodes[process].is_waiting()).collect()
}
