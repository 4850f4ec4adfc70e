//! The steps of an execution: which are enabled, and which event stands for each.

use std::convert::Infallible;
use std::mem::discriminant;

use super::Execution;
use super::in_flight::Flight;
use crate::actor::{BoxedMessage, LossCause, Phase, ProcessId};
use crate::drivers::choices::{Allowance, Budgets, Move, Need, can_heal_wait};
use crate::drivers::machine::StateMachine;
use crate::drivers::network::Time;
use crate::drivers::node::Node;
use crate::trace::{Event, EventKind, Fate, Operation, Step};

/// Why a step cannot be taken.
type Obstacle = &'static str;

const IS_DOWN: Obstacle = "the process is down";
const IS_UP: Obstacle = "the process is not down";
const NO_TIMER: Obstacle = "no such timer is running";
const NOT_OFFERED: Obstacle = "the process is in no phase for that";
const NOT_LISTED: Obstacle = "the actor's `inputs` and `operations` do not list that message";

impl Execution {
    /// What can become of each message, link by link, and then what each process can do. With
    /// `any_order`, a message counts as next although an earlier one on its link has yet to arrive.
    pub(crate) fn moves(
        &self,
        budgets: &Budgets,
        allowances: &[Allowance],
        any_order: bool,
    ) -> Vec<Move> {
        let (mut moves, mut previous_link) = (Vec::new(), None);
        for (id, flight) in self.in_flight.all() {
            let link @ (from, process) = (flight.from, flight.to);
            let is_next = previous_link.replace(link) != Some(link);
            let add = |fate, need| {
                moves.push(Move { process, from, step: Step::Message(id, fate), need });
                Ok::<_, Infallible>(())
            };
            let is_down = |id: ProcessId| self.nodes[id].is_down();
            let Ok(()) =
                budgets.for_each_fate(link, is_down, &self.barriers, is_next || any_order, add);
        }
        for (process, (node, allowance)) in
            self.nodes.iter().zip(allowances.iter().cycle()).enumerate()
        {
            for step in allowance.steps_of(node) {
                let need = budgets.need(&step, || self.is_timely(process, &step));
                let need = need.filter(|_| !self.repeats_in_vain(process, &step));
                moves.extend(need.map(|need| Move { process, from: process, step, need }));
            }
        }
        for (step, need) in budgets.barrier_steps(&self.barriers, self.nodes.len()) {
            let can_wait = self.header.oracle
                && need == Need::Inevitable
                && can_heal_wait(&self.barriers, self.nodes.len(), |it| self.nodes[it].phase());
            let need = if can_wait { Need::Optional } else { need };
            moves.push(Move { process: 0, from: 0, step, need });
        }
        // The checker takes one unit at a time. A run gets on sooner if it can also skip to the next deadline.
        if let Some(slack @ 1..) = self.slack() {
            let lengths = (self.unit < slack).then_some(self.unit).into_iter().chain([slack]);
            let need = Need::Inevitable;
            moves.extend(lengths.map(|it| Move {
                process: 0,
                from: 0,
                step: Step::Elapse(it),
                need,
            }));
        }
        moves
    }

    /// How much time can pass before some step has to be taken. `None` if nothing waits for time.
    pub(crate) fn slack(&self) -> Option<Time> {
        let header = Some(&self.header).filter(|header| header.timed)?;
        let messages = header
            .max_delay_ns
            .and_then(|_| self.in_flight.copies().map(|it| self.time_left(it)).min());
        self.nodes.iter().filter_map(Node::slack).chain(messages).min()
    }

    /// Until the message must have arrived, or 0 if it need not.
    pub(crate) fn time_left(&self, flight: &Flight) -> Time {
        self.header.max_delay_ns.map_or(0, |most| most.saturating_sub(self.elapsed - flight.sent))
    }

    /// The steps that are bound to come, short of a restart. Some have to wait for earlier ones.
    pub(crate) fn due(&self) -> Vec<Move> {
        let mut moves = self.moves(&Budgets::default(), &[Allowance::default()], true);
        let slack = self.slack();
        let is_short = |step: &Step| matches!(*step, Step::Elapse(time) if Some(time) < slack);
        moves.retain(|one| one.need == Need::Inevitable && !is_short(&one.step));
        moves
    }

    /// The step that `event` begins, if it begins one.
    pub(crate) fn step_of(&self, event: &Event) -> Result<Option<Step>, Obstacle> {
        let (node, kind) = (&self.nodes[event.process], &event.kind);
        Ok(Some(match (Step::of(kind), kind) {
            (Some(step), _) => step,
            _ if kind.is_effect() => return Ok(None),
            (_, EventKind::Timer { name }) => {
                Step::Timeout(*node.timers().iter().find(|it| it.name == name).ok_or(NO_TIMER)?)
            }
            _ if node.is_down() => return Err(IS_DOWN),
            _ => Step::Invoke(self.operation_of(event)?),
        }))
    }

    fn operation_of(
        &self,
        &Event { process, ref kind, .. }: &Event,
    ) -> Result<Operation, Obstacle> {
        let machine = &self.nodes[process].machine;
        let Some((number, label)) = kind.input() else {
            let mut offered = machine.operations().into_iter();
            return offered
                .find(|&one| machine.event_of(one, None).agrees_with(kind))
                .ok_or(NOT_OFFERED);
        };
        let is_named = |(operation, message): &(Operation, BoxedMessage)| {
            let own = machine.event_of(*operation, Some(message));
            discriminant(&own) == discriminant(kind) && own.input().is_some_and(|it| it.1 == label)
        };
        let input = |number| self.inputs.get(process, number);
        // The list of inputs may have changed since, or else the wording.
        let named = input(number).into_iter().chain((0..).map_while(input)).find(is_named);
        named.or(input(number)).map(|(operation, _)| operation).ok_or(NOT_LISTED)
    }

    /// Why `process` cannot take `step` now, or `None` if it can.
    pub(crate) fn obstacle(&self, process: ProcessId, step: &Step) -> Option<Obstacle> {
        use LossCause::{ReceiverCrashed, SenderCrashed};
        let node = &self.nodes[process];
        let unless = |is_possible: bool, obstacle| (!is_possible).then_some(obstacle);
        match *step {
            Step::Invoke(_) | Step::Message(_, Fate::Deliver) | Step::Crash if node.is_down() => {
                Some(IS_DOWN)
            }
            Step::Restart | Step::Message(_, Fate::Lose(ReceiverCrashed | SenderCrashed))
                if !node.is_down() =>
            {
                Some(IS_UP)
            }
            Step::Invoke(operation) if node.machine.puts_off(operation) => {
                Some("the actor has as many calls open as it takes at once")
            }
            Step::Invoke(operation) if operation.input().is_some() => {
                unless(self.inputs.message(process, operation).is_some(), NOT_LISTED)
            }
            Step::Invoke(operation) => unless(node.operations().contains(&operation), NOT_OFFERED),
            Step::Message(id, fate) if fate.is_arrival() => {
                let Some(flight) = self.in_flight.get(id).filter(|it| it.to == process) else {
                    return Some("no such message is on its way to the process");
                };
                let is_oldest =
                    || self.in_flight.on_link(flight.from, process).next().unzip().0 == Some(id);
                let is_next = fate != Fate::Deliver || self.header.reorder || is_oldest();
                unless(is_next, "the link is FIFO, and an earlier message has not arrived")
            }
            Step::Message(id, _) => unless(
                self.in_flight.get(id).is_some_and(|flight| flight.from == process),
                "no such message is on its way from the process",
            ),
            Step::Timeout(timer) if !node.is_due(timer) => Some("the timer has not yet run out"),
            Step::Elapse(time) => unless(
                self.header.timed && self.slack().is_none_or(|slack| time <= slack),
                "the trace is not timed, or a timer, a choice or a message is due sooner",
            ),
            Step::Timeout(timer) => unless(node.timers().contains(&timer), NO_TIMER),
            Step::Remark(_) => unless(node.phase() == Phase::Served, NOT_OFFERED),
            Step::Mend(cut) => unless(self.barriers.cuts.contains(&cut), "the link is not cut"),
            _ => None,
        }
    }

    /// The event with which a step that has no obstacle begins.
    pub(crate) fn event_of(&self, process: ProcessId, step: &Step) -> EventKind {
        step.event(self.nodes.len()).unwrap_or_else(|operation| {
            let message = self.inputs.message(process, operation);
            self.nodes[process].machine.event_of(operation, message.as_ref())
        })
    }
}
