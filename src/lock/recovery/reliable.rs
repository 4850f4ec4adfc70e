//! Links that deliver every message once and in order, over links that do not.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::envelope::Epoch;
use super::instance::Links;
use crate::actor::{Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::Output;

pub(super) const RESEND: Timer = Timer::named("recovery: resend");
/// The back-off stops doubling at this many ticks of the resend timer.
const LONGEST_BACK_OFF: u32 = 8;
/// The most messages that one link sends again at once.
const RESEND_WINDOW: usize = 32;
/// More than this on one link mean that the algorithm never stops writing to a silent peer.
const MAX_UNACKNOWLEDGED: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reliable<P: StateMachine> {
    inner: P,
    links: BTreeMap<ProcessId, Link<P::Message>>,
    tick: Duration,
    is_ticking: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Packet<M> {
    Data(u64, M),
    Resent(u64, M),
    /// Acknowledges every message with a smaller number.
    Receipt(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Link<M> {
    /// The number of the first message in `unacknowledged`.
    acknowledged: u64,
    unacknowledged: VecDeque<M>,
    ticks_waited: u32,
    back_off: u32,
    /// The number of the next message to deliver.
    expected: u64,
    early: BTreeMap<u64, M>,
}

/// How many messages an algorithm has sent to one peer, and been given from it.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct LinkCount {
    pub(super) sent: u64,
    pub(super) received: u64,
}

impl<M> Default for Link<M> {
    fn default() -> Self {
        Self {
            acknowledged: 0,
            unacknowledged: VecDeque::new(),
            ticks_waited: 0,
            back_off: 1,
            expected: 0,
            early: BTreeMap::new(),
        }
    }
}

impl<M: Message> Link<M> {
    fn send(&mut self, message: M) -> Packet<M> {
        assert!(
            self.unacknowledged.len() < MAX_UNACKNOWLEDGED,
            "it sends without end to a silent peer"
        );
        let number = self.acknowledged + self.unacknowledged.len() as u64;
        self.unacknowledged.push_back(message.clone());
        Packet::Data(number, message)
    }

    fn acknowledge(&mut self, below: u64) {
        while self.acknowledged < below && self.unacknowledged.pop_front().is_some() {
            self.acknowledged += 1;
            self.ticks_waited = 0;
            self.back_off = 1;
        }
    }

    /// Returns the messages that can now be delivered in order.
    fn receive(&mut self, number: u64, message: M) -> Vec<M> {
        if number >= self.expected {
            self.early.insert(number, message);
        }
        let mut in_order = Vec::new();
        while let Some(next) = self.early.remove(&self.expected) {
            self.expected += 1;
            in_order.push(next);
        }
        in_order
    }

    fn resend_if_overdue(&mut self, peer: ProcessId, out: &mut Outbox<Packet<M>>) {
        self.ticks_waited += 1;
        // Strictly more, because the first tick can come right after the send.
        if self.ticks_waited > self.back_off {
            self.ticks_waited = 0;
            self.back_off = (self.back_off * 2).min(LONGEST_BACK_OFF);
            self.resends().take(RESEND_WINDOW).for_each(|packet| out.send(peer, packet));
        }
    }

    fn resends(&self) -> impl Iterator<Item = Packet<M>> {
        let numbered = (self.acknowledged..).zip(&self.unacknowledged);
        numbered.map(|(number, message)| Packet::Resent(number, message.clone()))
    }
}

impl<P: Links> Links for Reliable<P> {
    fn new(algorithm: Boxed, view: Epoch, tick: Duration) -> Self {
        let inner = P::new(algorithm, view, tick);
        Self { inner, links: BTreeMap::new(), tick, is_ticking: false }
    }

    fn next_resend(&self, peer: ProcessId) -> Option<Self::Message> {
        self.links.get(&peer)?.resends().next()
    }

    fn is_resent(packet: &Self::Message) -> bool {
        matches!(packet, Packet::Resent(..))
    }
}

impl<P: StateMachine> Reliable<P> {
    pub(super) fn inner(&self) -> &P {
        &self.inner
    }

    pub(super) fn counts(&self) -> impl Iterator<Item = (ProcessId, LinkCount)> {
        self.links.iter().map(|(&peer, link)| {
            let sent = link.acknowledged + link.unacknowledged.len() as u64;
            (peer, LinkCount { sent, received: link.expected })
        })
    }

    pub(super) fn unacknowledged(&self, peer: ProcessId, number: u64) -> &P::Message {
        let link = &self.links[&peer];
        &link.unacknowledged[(number - link.acknowledged) as usize]
    }

    fn step_inner(&mut self, input: Input<P::Message>, out: &mut Outbox<Packet<P::Message>>) {
        let mut inner = out.nested();
        self.inner.step(input, &mut inner, &mut Vec::new());
        if !inner.sends.is_empty() {
            self.keep_ticking(out);
        }
        out.absorb(inner, |to, message| (to, self.links.entry(to).or_default().send(message)));
    }

    fn receive(
        &mut self,
        from: ProcessId,
        packet: Packet<P::Message>,
        out: &mut Outbox<Packet<P::Message>>,
    ) {
        let link = self.links.entry(from).or_default();
        match packet {
            Packet::Receipt(below) => link.acknowledge(below),
            Packet::Data(number, message) | Packet::Resent(number, message) => {
                let in_order = link.receive(number, message);
                out.send(from, Packet::Receipt(link.expected));
                for message in in_order {
                    self.step_inner(Input::Message(from, message), out);
                }
            }
        }
    }

    fn resend(&mut self, out: &mut Outbox<Packet<P::Message>>) {
        self.is_ticking = false;
        let mut is_any_open = false;
        for (&peer, link) in &mut self.links {
            if !link.unacknowledged.is_empty() {
                is_any_open = true;
                link.resend_if_overdue(peer, out);
            }
        }
        if is_any_open {
            self.keep_ticking(out);
        }
    }

    fn keep_ticking(&mut self, out: &mut Outbox<Packet<P::Message>>) {
        if !self.is_ticking {
            self.is_ticking = true;
            out.set_timer(RESEND, self.tick);
        }
    }
}

impl<P: Links> StateMachine for Reliable<P> {
    type Message = Packet<P::Message>;

    fn step(
        &mut self,
        input: Input<Self::Message>,
        out: &mut Outbox<Self::Message>,
        _: &mut Vec<Output>,
    ) {
        match input {
            Input::Message(from, packet) => self.receive(from, packet, out),
            Input::Timeout(RESEND) => self.resend(out),
            other => {
                self.step_inner(other.map(|_| unreachable!("messages are handled above")), out)
            }
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.inner.awaited()
    }
}

impl<M: Message> Message for Packet<M> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Data(_, message) => message.kind(),
            Self::Resent(..) => "RESEND",
            Self::Receipt(_) => "RECEIPT",
        }
    }

    /// Counts from 1. A resend reads like its original, which is how a diagram pairs the two.
    fn label(&self) -> String {
        match self {
            Self::Data(number, message) | Self::Resent(number, message) => {
                format!("{} #{}", message.label(), number + 1)
            }
            Self::Receipt(below) => format!("a receipt up to #{below}"),
        }
    }

    fn is_control(&self) -> bool {
        !matches!(self, Self::Data(_, message) if !message.is_control())
    }
}
