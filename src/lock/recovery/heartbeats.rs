//! Drives the membership in a run: each beat tells the peers where it stands, and it whom to trust.

use super::detector::{BEATS_PER_TIMEOUT, Detector};
use super::envelope::Envelope;
use super::instance::Constructor;
use super::membership::{Membership, Stage};
use super::reliable::{Packet, Reliable};
use crate::actor::{BoxedMessage, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::spec::Timeouts;
use crate::trace::Output;

pub(super) const HEARTBEAT: Timer = Timer::named("recovery: heartbeat");

type Out = Outbox<Envelope<Packet<BoxedMessage>>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Heartbeats {
    pub(super) membership: Membership<Reliable<Boxed>>,
    detector: Detector,
    timeouts: Timeouts,
}

impl Heartbeats {
    pub(super) fn new(
        algorithm: Constructor,
        me: ProcessId,
        processes: usize,
        timeouts: Timeouts,
    ) -> Self {
        let membership = Membership::new(algorithm, me, processes, timeouts.resend);
        Self { membership, detector: Detector::new(processes), timeouts }
    }

    fn beat(&mut self, out: &mut Out) {
        out.set_timer(HEARTBEAT, self.timeouts.suspect / BEATS_PER_TIMEOUT);
        for peer in out.peers() {
            self.membership.repeats(peer).for_each(|envelope| out.send(peer, envelope));
        }
        self.detector.beat(out.me());
        self.membership.trust(self.detector.trusted(), out);
    }
}

impl StateMachine for Heartbeats {
    type Message = Envelope<Packet<BoxedMessage>>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out, outputs: &mut Vec<Output>) {
        let is_start = matches!(input, Input::Start);
        match input {
            Input::Timeout(HEARTBEAT) => return self.beat(out),
            Input::Message(from, _) => self.detector.heard(from),
            Input::Crash => self.detector = Detector::new(out.processes()),
            _ => {}
        }
        self.membership.step(input, out, outputs);
        if is_start {
            self.beat(out);
        }
    }

    fn awaited(&self) -> ProcessSet {
        match self.membership.stage {
            Stage::Outside => self.suspected(),
            _ => self.membership.awaited(),
        }
    }

    fn suspected(&self) -> ProcessSet {
        self.detector.suspected()
    }

    fn epoch(&self) -> u64 {
        self.membership.epoch()
    }
}
