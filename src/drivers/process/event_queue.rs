//! The messages and timers that wait at a process for their time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::Envelope;
use crate::actor::Timer;
use crate::drivers::network::Time;

/// What is due, in the order that breaks ties. The client comes last, or a process that can return
/// again without a message would starve the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Due {
    Fault,
    Invocation,
    Message,
    Timer(Timer),
    Client,
}

/// The earlier of two, or else the one that is given first.
#[inline]
pub(super) fn earlier(one: Option<(Time, Due)>, other: Option<(Time, Due)>) -> Option<(Time, Due)> {
    match (one, other) {
        (Some((first, _)), Some((second, _))) if second < first => other,
        (Some(_), _) => one,
        (None, _) => other,
    }
}

/// The greatest is the one that is due first, and then the one that arrived first.
struct Held<M> {
    arrival: u64,
    envelope: Envelope<M>,
}

pub(super) struct EventQueue<M> {
    messages: BinaryHeap<Held<M>>,
    arrivals: u64,
    timers: Vec<(Time, Timer)>,
}

impl<M> EventQueue<M> {
    pub(super) fn new() -> Self {
        Self { messages: BinaryHeap::new(), arrivals: 0, timers: Vec::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.messages.is_empty() && self.timers.is_empty()
    }

    pub(super) fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(super) fn has_undelayed(&self) -> bool {
        self.messages.peek().is_some_and(|held| !held.envelope.is_delayed())
    }

    pub(super) fn len(&self) -> usize {
        self.messages.len()
    }

    pub(super) fn hold(&mut self, envelope: Envelope<M>) {
        self.arrivals += 1;
        self.messages.push(Held { arrival: self.arrivals, envelope });
    }

    pub(super) fn take_message(&mut self) -> Envelope<M> {
        self.messages.pop().expect("a message is due").envelope
    }

    /// `None` cancels the timer.
    pub(super) fn set_timer(&mut self, timer: Timer, due: Option<Time>) {
        self.timers.retain(|(_, running)| *running != timer);
        self.timers.extend(due.map(|due| (due, timer)));
    }

    pub(super) fn next(&self) -> Option<(Time, Due)> {
        let message = self.messages.peek().map(|held| (held.envelope.due, Due::Message));
        earlier(message, self.timers.iter().min().map(|&(due, timer)| (due, Due::Timer(timer))))
    }
}

impl<M> Ord for Held<M> {
    fn cmp(&self, other: &Self) -> Ordering {
        (other.envelope.due, other.arrival).cmp(&(self.envelope.due, self.arrival))
    }
}

impl<M> PartialOrd for Held<M> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<M> PartialEq for Held<M> {
    fn eq(&self, other: &Self) -> bool {
        self.arrival == other.arrival
    }
}

impl<M> Eq for Held<M> {}
