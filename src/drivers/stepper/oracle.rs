//! When a suspicion is right, and when a repetition is due, in an execution.

use super::Execution;
use super::in_flight::Flight;
use crate::actor::{BoxedMessage, Message, ProcessId};
use crate::drivers::handler;
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{Role, Step};

impl Execution {
    /// See [`Budgets::need`](crate::drivers::choices::Budgets::need).
    pub(super) fn is_timely(&self, process: ProcessId, step: &Step) -> bool {
        if step.has_role(Role::Suspicion) {
            let is_down = |id: ProcessId| self.nodes[id].is_down();
            return step.number() == self.barriers.out_of_reach(process, self.nodes.len(), is_down);
        }
        let is_control =
            |it: &Flight| it.message.is_control() && !self.is_obsolete(it.to, &it.message);
        if step.has_role(Role::Repetition) {
            !self.in_flight.copies().any(is_control)
        } else {
            self.is_quiet()
        }
    }

    /// Whether it is a repetition that would not arrive, or that its receiver would not react to.
    pub(super) fn repeats_in_vain(&self, process: ProcessId, step: &Step) -> bool {
        let Some((to, message)) = self.repeated(process, step) else { return false };
        let mut receiver = self.nodes[to].clone();
        if receiver.is_down() || self.barriers.between(process, to).is_some() {
            return true;
        }
        let input = Input::Message(process, message);
        handler::step(&mut receiver, to, self.nodes.len(), input).is_ok_and(|effects| {
            receiver == self.nodes[to]
                && effects.out.sends.iter().all(|(to, answer)| self.is_obsolete(*to, answer))
        })
    }

    fn repeated(&self, process: ProcessId, step: &Step) -> Option<(ProcessId, BoxedMessage)> {
        let &Step::Invoke(operation) = step else { return None };
        let mut sender =
            (operation.role() == Role::Repetition).then(|| self.nodes[process].clone())?;
        let input = Input::Invoke(operation, None);
        handler::step(&mut sender, process, self.nodes.len(), input).ok()?.out.sends.pop()
    }

    fn is_obsolete(&self, to: ProcessId, message: &BoxedMessage) -> bool {
        self.nodes[to].machine.is_obsolete(message.as_any())
    }
}
