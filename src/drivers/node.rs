//! One process as every driver steps it: a protocol, whether it is up, and its running timers.

use std::collections::BTreeMap;

use super::machine::{Input, StateMachine};
use super::network::{Time, nanos};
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
    /// Where time passes in steps: what is left of each timer that is not yet due.
    time_left: Option<BTreeMap<Timer, Time>>,
}

impl<P: StateMachine> Node<P> {
    pub(crate) fn new(machine: P) -> Self {
        Self { machine, is_down: false, timers: Vec::new(), time_left: None }
    }

    /// Its timers are due only once their time has [passed](Self::elapse).
    pub(crate) fn timed(machine: P) -> Self {
        Self { time_left: Some(BTreeMap::new()), ..Self::new(machine) }
    }

    pub(crate) fn is_due(&self, timer: Timer) -> bool {
        self.time_left(timer).is_none()
    }

    pub(crate) fn time_left(&self, timer: Timer) -> Option<Time> {
        self.time_left.as_ref()?.get(&timer).copied()
    }

    /// How much time can pass before it has to take a step. `None` is any.
    pub(crate) fn slack(&self) -> Option<Time> {
        let left = self.time_left.as_ref()?;
        let is_busy = left.len() < self.timers.len() || self.operation_in(Role::Reply).is_some();
        if is_busy { Some(0) } else { left.values().min().copied() }
    }

    pub(crate) fn elapse(&mut self, time: Time) {
        if let Some(left) = &mut self.time_left {
            left.retain(|_, left| *left > time);
            left.values_mut().for_each(|left| *left -= time);
        }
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
        out.refuse_choices();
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
            if let Some(left) = &mut self.time_left {
                left.remove(&timer);
                left.extend(after.map(|after| (timer, nanos(after))).filter(|(_, time)| *time > 0));
            }
        }
    }
}
