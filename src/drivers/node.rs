//! One process as every driver steps it: a protocol, whether it is up, and its running timers.

use super::protocol::{Input, Protocol};
use crate::actor::{Outbox, ProcessId, Standing, Timer, Waiter};
use crate::trace::{Command, Notice, Role};

/// More messages to itself than this in one step mean that a protocol is looping.
pub(crate) const MAX_SELF_DELIVERIES: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node<P> {
    pub(crate) protocol: P,
    is_down: bool,
    /// Sorted, so that equal states compare alike.
    timers: Vec<Timer>,
}

impl<P: Protocol> Node<P> {
    pub(crate) fn new(protocol: P) -> Self {
        Self { protocol, is_down: false, timers: Vec::new() }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.is_down
    }

    pub(crate) fn standing(&self) -> Standing {
        if self.is_down { Standing::Down } else { self.protocol.standing() }
    }

    pub(crate) fn is_waiting(&self) -> bool {
        self.standing() == Standing::Waiting
    }

    pub(crate) fn timers(&self) -> &[Timer] {
        &self.timers
    }

    /// Whom process `me` needs to hear from, as far as its protocol can tell.
    pub(crate) fn waiter(&self, me: ProcessId) -> Waiter {
        Waiter::new(me, &self.protocol.awaited())
    }

    /// The commands that its application may give now.
    pub(crate) fn commands(&self) -> Vec<Command> {
        if self.is_down { Vec::new() } else { self.protocol.commands() }
    }

    pub(crate) fn command_in(&self, role: Role) -> Option<Command> {
        self.commands().into_iter().find(|command| command.role() == role)
    }

    /// Takes one step, messages to itself included. `out` must be empty.
    #[inline]
    pub(crate) fn step(
        &mut self,
        input: Input<P::Message>,
        out: &mut Outbox<P::Message>,
        notices: &mut Vec<Notice>,
    ) {
        match &input {
            Input::Message(..) | Input::Command(_) => {}
            Input::Timeout(fired) => self.timers.retain(|timer| timer != fired),
            Input::Start => self.is_down = false,
            Input::Crash => {
                self.is_down = true;
                out.timers.extend(self.timers.iter().map(|&timer| (timer, None)));
            }
        }
        self.protocol.step(input, out, notices);
        if !(out.to_self.is_empty() && out.timers.is_empty()) {
            self.finish_step(out, notices);
        }
    }

    fn finish_step(&mut self, out: &mut Outbox<P::Message>, notices: &mut Vec<Notice>) {
        for deliveries in 0.. {
            assert!(deliveries < MAX_SELF_DELIVERIES, "it keeps sending messages to itself");
            let Some(message) = out.to_self.pop_front() else { break };
            self.protocol.step(Input::Message(out.me(), message), out, notices);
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
