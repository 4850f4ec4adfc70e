//! The messages and timers that wait at a process for their time.

use std::collections::BTreeMap;

use super::Envelope;
use crate::actor::Timer;
use crate::drivers::network::Time;

/// What is due, in the order that breaks ties. The client comes last, or a process that can enter
/// again without a message would starve the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Due {
    Fault,
    Message,
    Timer(Timer),
    Client,
}

pub(super) struct EventQueue<M> {
    /// By due time, and then by order of arrival.
    messages: BTreeMap<(Time, u64), Envelope<M>>,
    arrivals: u64,
    timers: Vec<(Time, Timer)>,
}

impl<M> EventQueue<M> {
    pub(super) fn new() -> Self {
        Self { messages: BTreeMap::new(), arrivals: 0, timers: Vec::new() }
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.messages.len()
    }

    pub(super) fn hold(&mut self, envelope: Envelope<M>) {
        self.arrivals += 1;
        self.messages.insert((envelope.due, self.arrivals), envelope);
    }

    pub(super) fn take_message(&mut self) -> Envelope<M> {
        self.messages.pop_first().expect("a message is due").1
    }

    /// `None` cancels the timer.
    pub(super) fn set_timer(&mut self, timer: Timer, due: Option<Time>) {
        self.timers.retain(|(_, running)| *running != timer);
        self.timers.extend(due.map(|due| (due, timer)));
    }

    pub(super) fn next(&self) -> Option<(Time, Due)> {
        let message = self.messages.first_key_value().map(|((due, _), _)| (*due, Due::Message));
        self.timers.iter().map(|&(due, timer)| (due, Due::Timer(timer))).chain(message).min()
    }
}
