//! When a suspicion is right, and when a repetition is due, from the tables alone.

use super::tables::{MessageId, Miss, State, Tables, TransitionId};
use crate::actor::Phase;
use crate::drivers::choices::can_heal_wait;
use crate::trace::Role;

impl Tables {
    /// For a step that needs no message. See [`Budgets::need`](crate::drivers::choices::Budgets::need).
    #[inline]
    pub(super) fn is_timely(&self, state: &State, process: u16, own: TransitionId) -> bool {
        let step = &self.details(own).step;
        if step.has_role(Role::Suspicion) {
            let is_down = |id: usize| self.facts(state[id]).phase == Phase::Down;
            let barriers = self.barriers(state);
            return step.number() == barriers.out_of_reach(process.into(), self.processes, is_down);
        }
        if step.has_role(Role::Repetition) {
            !self.has_control(state)
        } else {
            self.is_quiet(state)
        }
    }

    /// Whether it is a repetition that would not arrive, or that its receiver would not react to.
    pub(super) fn repeats_in_vain(&self, state: &State, own: TransitionId) -> Result<bool, Miss> {
        let Some(message) = self.repeated(own) else { return Ok(false) };
        let receiver = state[usize::from(self.link(message).to)];
        if self.facts(receiver).phase == Phase::Down || self.is_barred(state, message) {
            return Ok(true);
        }
        let delivery = self.transition(self.delivery(receiver, message)?);
        Ok(delivery.next == receiver
            && self.sends(delivery).iter().all(|&answer| self.is_obsolete(state, answer)))
    }

    pub(super) fn can_heal_wait(&self, state: &State) -> bool {
        let phase = |process: usize| self.facts(state[process]).phase;
        self.has_oracle && can_heal_wait(self.barriers(state), self.processes, phase)
    }

    /// Whether some control message is on its way.
    #[inline]
    pub(super) fn has_control(&self, state: &State) -> bool {
        self.messages(state).iter().any(|&message| self.is_control[message as usize])
    }

    #[inline]
    fn repeated(&self, own: TransitionId) -> Option<MessageId> {
        let is_repetition = self.details(own).step.has_role(Role::Repetition);
        self.sends(self.transition(own)).first().copied().filter(|_| is_repetition)
    }
}
