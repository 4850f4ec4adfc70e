//! Confirms that the loop at the end of a trace is a real one, is fair, and shows its failure.

use std::hash::{BuildHasher, RandomState};

use super::Execution;
use crate::actor::{LossCause, ProcessId, ProcessSet, Standing, Verdict};
use crate::drivers::boxed::Boxed;
use crate::drivers::choices::Duty;
use crate::drivers::node::Node;
use crate::drivers::properties::PropertySet;
use crate::drivers::spec::Addressed;
use crate::error::Result;
use crate::trace::{Role, Step};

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
    has_entry: bool,
    has_fault: bool,
    has_early_timeout: bool,
    /// Where messages never stop, a timer cannot wait for them.
    gets_quiet: bool,
    first_step: usize,
}

/// The state of the whole system, with clocks and counters shifted down.
#[derive(PartialEq)]
pub(super) struct Shape {
    nodes: Vec<Node<Boxed>>,
    messages: Vec<Addressed>,
}

impl Lasso {
    pub(super) fn begin(execution: &Execution) -> Result<Self> {
        let order = RandomState::new();
        let start = Shape::of(execution, &order)?;
        Ok(Self {
            neglected: start.duties(execution.header.reorder),
            start,
            order,
            waiters: waiters(execution),
            pending: execution.judge.pending(),
            has_entry: false,
            has_fault: false,
            has_early_timeout: false,
            gets_quiet: false,
            first_step: execution.steps,
        })
    }

    pub(super) fn before(&mut self, execution: &Execution, process: ProcessId, step: &Step) {
        let done = match *step {
            Step::Deliver(id) | Step::Lose(id, LossCause::ReceiverCrashed) => {
                let Some(flight) = execution.in_flight.get(id) else { return };
                message_duty(
                    (flight.from, flight.to, flight.message.clone()),
                    execution.header.reorder,
                )
            }
            Step::Timeout(ref name) => {
                self.has_early_timeout |= !execution.is_quiet();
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
        let due = Shape::of(execution, &self.order)?.duties(execution.header.reorder);
        let is_touched = |duty: &Duty<Addressed>| {
            execution.touched_timers.iter().any(|&timer| *duty == Duty::Timer(process, timer))
        };
        self.neglected.retain(|duty| due.contains(duty) && !is_touched(duty));
        self.gets_quiet |= execution.is_quiet();
        let waiting = waiters(execution);
        self.waiters = self.waiters.iter().filter(|&waiter| waiting.contains(waiter)).collect();
        self.pending &= execution.judge.pending();
        // Whoever leaves within a loop also enters within it.
        let is_inside = |nodes: &[Node<Boxed>]| nodes[process].standing() == Standing::Inside;
        self.has_entry |= is_inside(&execution.nodes) != is_inside(&self.start.nodes);
        Ok(())
    }

    /// Why the loop does not show `claimed`, or `None` if it does.
    pub(super) fn objection(
        &self,
        execution: &Execution,
        claimed: Verdict,
    ) -> Result<Option<&'static str>> {
        let shows_it = match claimed {
            Verdict::Livelock => !self.waiters.is_empty() && !self.has_entry,
            Verdict::Starvation => !self.waiters.is_empty() && self.has_entry,
            Verdict::Violated => self.pending != 0,
            _ => false,
        };
        let is_closed = Shape::of(execution, &self.order)? == self.start;
        let objections = [
            (execution.steps == self.first_step, "the loop has no step"),
            (!is_closed, "the loop does not lead back to the state in which it began"),
            (
                self.has_fault || (self.has_early_timeout && self.gets_quiet),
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
    pub(super) fn of(execution: &Execution, order: &RandomState) -> Result<Self> {
        let mut nodes = execution.nodes.clone();
        let copies = execution.in_flight.copies();
        let mut messages: Vec<_> =
            copies.map(|one| (one.from, one.to, one.message.clone())).collect();
        execution.spec.rebase_all(nodes.iter_mut(), &mut messages)?;
        if execution.header.reorder {
            messages.sort_by_cached_key(|message| order.hash_one(message));
        }
        Ok(Self { nodes, messages })
    }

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
