//! The steps of an execution: which event stands for each, and whether it can be taken.

use super::execution::{Execution, label};
use crate::actor::{BoxedMessage, LossCause, Message, ProcessId, Standing};
use crate::trace::{Event, EventKind, MessageIds, Step};

impl Execution {
    /// The step that `event` begins, if it begins one.
    pub(crate) fn step_of(&self, event: &Event) -> Option<Step> {
        let EventKind::Tell { input, message, .. } = &event.kind else { return event.kind.step() };
        let is_named = |one: &BoxedMessage| label(one) == *message;
        let is_in_place = self.inputs.get(event.process, *input).is_some_and(|one| is_named(&one));
        // The list of inputs may have changed since, or else the wording.
        let moved = if is_in_place { None } else { self.inputs.position(event.process, is_named) };
        Some(Step::Tell(moved.unwrap_or(*input)))
    }

    /// Why `process` cannot take `step` now, or `None` if it can.
    pub(crate) fn obstacle(&self, process: ProcessId, step: &Step) -> Option<&'static str> {
        let node = &self.nodes[process];
        let is_down = node.is_down();
        let unless = |is_possible: bool, obstacle| (!is_possible).then_some(obstacle);
        match *step {
            Step::Command(_) | Step::Tell(_) | Step::Deliver(_) | Step::Crash if is_down => {
                Some("the process is down")
            }
            Step::Tell(number) => unless(
                self.inputs.get(process, number).is_some(),
                "the actor's `inputs` do not list that message",
            ),
            Step::Command(command) => {
                unless(node.commands().contains(&command), "the process is in no phase for that")
            }
            Step::Deliver(id) => match self.in_flight.get(id).filter(|flight| flight.to == process)
            {
                None => Some("no such message is on its way to the process"),
                Some(flight) => {
                    let oldest = self.in_flight.on_link(flight.from, process).next();
                    let is_next =
                        self.header.reorder || oldest.is_some_and(|(oldest, _)| oldest == id);
                    unless(is_next, "the link is FIFO, and an earlier message has not arrived")
                }
            },
            Step::Lose(_, LossCause::ReceiverCrashed | LossCause::SenderCrashed) if !is_down => {
                Some("the process is not down")
            }
            Step::Lose(id, LossCause::ReceiverCrashed | LossCause::Overflow) => unless(
                self.in_flight.get(id).is_some_and(|flight| flight.to == process),
                "no such message is on its way to the process",
            ),
            Step::Lose(id, _) | Step::Duplicate(id) => unless(
                self.in_flight.get(id).is_some_and(|flight| flight.from == process),
                "no such message is on its way from the process",
            ),
            Step::Timeout(ref name) => unless(
                node.timers().iter().any(|timer| timer.name == name),
                "no such timer is running",
            ),
            Step::Restart => unless(is_down, "the process is not down"),
            Step::Refused | Step::Access { .. } | Step::Note(_) => {
                unless(node.standing() == Standing::Inside, "the process is not inside")
            }
            Step::Cut(_) => None,
            Step::Mend(cut) => unless(self.cuts.contains(&cut), "the link is not cut"),
            Step::Crash | Step::Pause | Step::Resume | Step::Partition(_) | Step::Heal(_) => None,
        }
    }

    /// The event with which a step that has no obstacle begins.
    pub(crate) fn event_of(&self, process: ProcessId, step: &Step) -> EventKind {
        match step.clone() {
            Step::Command(command) => command.event(),
            Step::Tell(input) => {
                let told = self.inputs.get(process, input).expect("the step has no obstacle");
                EventKind::Tell { input, kind: told.kind().to_owned(), message: label(&told) }
            }
            Step::Deliver(id) => {
                EventKind::Receive { from: MessageIds::sender(id, self.nodes.len()), id }
            }
            Step::Timeout(name) => EventKind::Timer { name: name.into_owned() },
            Step::Lose(id, cause) => EventKind::Lose { id, cause },
            Step::Duplicate(id) => EventKind::Duplicate { id },
            Step::Crash => EventKind::Crash,
            Step::Restart => EventKind::Restart,
            Step::Pause => EventKind::Pause,
            Step::Resume => EventKind::Resume,
            Step::Partition(groups) => EventKind::Partition { groups },
            Step::Heal(groups) => EventKind::Heal { groups },
            Step::Cut(cut) => EventKind::Cut(cut),
            Step::Mend(cut) => EventKind::Mend(cut),
            remark @ (Step::Refused | Step::Access { .. } | Step::Note(_)) => {
                remark.into_remark().expect("it is one")
            }
        }
    }

    /// The partition or the cut to which a message would be lost if it were sent now.
    pub(crate) fn barrier(&self, from: ProcessId, to: ProcessId) -> Option<LossCause> {
        let mut sides = self.partitions.iter().flatten();
        if sides.any(|side| side.contains(&from) != side.contains(&to)) {
            return Some(LossCause::Partition);
        }
        self.cuts.iter().any(|cut| cut.blocks(from, to)).then_some(LossCause::Cut)
    }
}
