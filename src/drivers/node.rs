//! One process as every driver steps it: a protocol, whether it is up, and its running timers.

use super::machine::{Input, StateMachine};
use crate::actor::{Outbox, Phase, ProcessId, Timer, Waiter};
use crate::trace::{Operation, Output, Role};

/// More messages to itself than this in one step mean that a protocol is looping.
pub(crate) const MAX_SELF_DELIVERIES: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node<P> {
    pub(crate) machine: P,
    is_down: bool,
    /// Sorted, so that equal states compare alike.
    timers: Vec<Timer>,
}

impl<P: StateMachine> Node<P> {
    pub(crate) fn new(machine: P) -> Self {
        Self { machine, is_down: false, timers: Vec::new() }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.is_down
    }

    pub(crate) fn phase(&self) -> Phase {
        if self.is_down { Phase::Down } else { self.machine.phase() }
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.phase() == Phase::Waiting
    }

    pub(crate) fn timers(&self) -> &[Timer] {
        &self.timers
    }

    /// Whom process `me` needs to hear from, as far as its protocol can tell.
    pub(crate) fn waiter(&self, me: ProcessId) -> Waiter {
        Waiter::new(me, &self.machine.awaited())
    }

    /// The operations without a message that its client may invoke now.
    pub(crate) fn operations(&self) -> Vec<Operation> {
        if self.is_down { Vec::new() } else { self.machine.operations() }
    }

    pub(crate) fn operation_in(&self, role: Role) -> Option<Operation> {
        self.operations().into_iter().find(|operation| operation.role() == role)
    }

    /// Takes one step, messages to itself included. `out` must be empty.
    #[inline]
    pub(crate) fn step(
        &mut self,
        input: Input<P::Message>,
        out: &mut Outbox<P::Message>,
        outputs: &mut Vec<Output>,
    ) {
        match &input {
            Input::Message(..) | Input::Invoke(..) => {}
            Input::Timeout(fired) => self.timers.retain(|timer| timer != fired),
            Input::Start => self.is_down = false,
            Input::Crash => {
                self.is_down = true;
                out.timers.extend(self.timers.iter().map(|&timer| (timer, None)));
            }
        }
        self.machine.step(input, out, outputs);
        if !(out.to_self.is_empty() && out.timers.is_empty()) {
            self.finish_step(out, outputs);
        }
    }

    fn finish_step(&mut self, out: &mut Outbox<P::Message>, outputs: &mut Vec<Output>) {
        for deliveries in 0.. {
            assert!(deliveries < MAX_SELF_DELIVERIES, "it keeps sending messages to itself");
            let Some(message) = out.to_self.pop_front() else { break };
            self.machine.step(Input::Message(out.me(), message), out, outputs);
        }
        for &(timer, after) in &out.timers {
            match (self.timers.binary_search(&timer), after) {
                (Err(place), Some(_)) => self.timers.insert(place, timer),
                (Ok(place), None) => _ = self.timers.remove(place),
                _ => {}
            }
        }
    }
}
