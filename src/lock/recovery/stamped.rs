//! Watches, for a check, what recovery hands to the algorithm. Each message gets a stamp that
//! recovery never reads, and the receiver holds it against what it expects.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::envelope::Epoch;
use super::instance::Links;
use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::Output;

/// Without numbers a token that circles has an end of states. Perfect links need none.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Stamped<const HAS_NUMBERS: bool> {
    pub(super) algorithm: Boxed,
    view: Epoch,
    /// How many messages it has sent to each peer, and received from each.
    pub(super) sent: BTreeMap<ProcessId, u64>,
    received: BTreeMap<ProcessId, u64>,
    pub(super) is_view_wrong: bool,
    pub(super) is_number_wrong: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stamp {
    view: Epoch,
    number: u64,
    pub(super) message: BoxedMessage,
}

impl<const HAS_NUMBERS: bool> Stamped<HAS_NUMBERS> {
    fn next_number(counts: &mut BTreeMap<ProcessId, u64>, peer: ProcessId) -> u64 {
        if HAS_NUMBERS { *counts.entry(peer).and_modify(|it| *it += 1).or_insert(1) } else { 0 }
    }
}

impl<const HAS_NUMBERS: bool> Links for Stamped<HAS_NUMBERS> {
    fn new(algorithm: Boxed, view: Epoch, _: Duration) -> Self {
        let (sent, received) = Default::default();
        Self { algorithm, view, sent, received, is_view_wrong: false, is_number_wrong: false }
    }
}

impl<const HAS_NUMBERS: bool> StateMachine for Stamped<HAS_NUMBERS> {
    type Message = Stamp;

    fn step(&mut self, input: Input<Stamp>, out: &mut Outbox<Stamp>, outputs: &mut Vec<Output>) {
        if let Input::Message(from, stamp) = &input {
            self.is_view_wrong |= stamp.view != self.view;
            self.is_number_wrong |= stamp.number != Self::next_number(&mut self.received, *from);
        }
        // What the algorithm would make of such a message is beside the point.
        if self.is_view_wrong || self.is_number_wrong {
            return;
        }
        let mut inner = out.nested();
        self.algorithm.step(input.map(|stamp| stamp.message), &mut inner, outputs);
        out.absorb(inner, |to, message| {
            (to, Stamp { view: self.view, number: Self::next_number(&mut self.sent, to), message })
        });
    }

    fn awaited(&self) -> ProcessSet {
        self.algorithm.awaited()
    }
}

impl<const HAS_NUMBERS: bool> fmt::Debug for Stamped<HAS_NUMBERS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.algorithm.fmt(f)
    }
}

/// It is never a control message, so that in a check those are recovery's alone.
impl Message for Stamp {
    fn kind(&self) -> &'static str {
        self.message.kind()
    }

    fn label(&self) -> String {
        self.message.label()
    }
}
