//! One life of the algorithm: among the members of one view, who know each other by rank.

use std::collections::BTreeSet;
use std::time::Duration;

use super::reliable::{Packet, Reliable};
use crate::actor::{BoxedMessage, Constant, Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::node::MAX_SELF_DELIVERIES;

/// Makes the first state of an algorithm's process, of so many.
pub(crate) type Constructor = Constant<fn(ProcessId, usize) -> Boxed>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    /// The algorithm's process `i` is `members[i]`.
    pub(super) members: Vec<ProcessId>,
    pub(super) rank: ProcessId,
    pub(super) algorithm: Reliable<Boxed>,
    /// Any other timer that fires was left by an earlier instance.
    timers: BTreeSet<Timer>,
}

impl Instance {
    pub(super) fn new(
        algorithm: Constructor,
        me: ProcessId,
        members: &ProcessSet,
        resend: Duration,
    ) -> Self {
        let members: Vec<ProcessId> = members.iter().collect();
        let rank = members.partition_point(|&member| member < me);
        let algorithm = Reliable::new(algorithm.0(rank, members.len()), resend);
        Self { members, rank, algorithm, timers: BTreeSet::new() }
    }

    /// Steps the algorithm, translating ids to ranks and back. `wrap` wraps what it sends.
    pub(super) fn step<M: Message>(
        &mut self,
        mut input: Input<Packet<BoxedMessage>>,
        out: &mut Outbox<M>,
        wrap: impl Fn(Packet<BoxedMessage>) -> M,
    ) {
        match &mut input {
            Input::Timeout(timer) if !self.timers.remove(timer) => return,
            Input::Message(from, _) => *from = self.members.partition_point(|member| member < from),
            _ => {}
        }
        let mut ranked = Outbox::new(self.rank, self.members.len());
        self.algorithm.step(input, &mut ranked, &mut Vec::new());
        self.timers.extend(ranked.timers.iter().map(|(timer, _)| timer));
        out.absorb(ranked, |rank, packet| (self.members[rank], wrap(packet)));
    }

    /// As it is after its start, and after the messages that it then sends to itself.
    pub(super) fn started(mut self) -> Self {
        let mut out = Outbox::new(self.rank, self.members.len());
        self.algorithm.step(Input::Start, &mut out, &mut Vec::new());
        for _ in 0..MAX_SELF_DELIVERIES {
            let Some(packet) = out.to_self.pop_front() else { break };
            self.algorithm.step(Input::Message(self.rank, packet), &mut out, &mut Vec::new());
        }
        self
    }

    pub(super) fn awaited(&self) -> ProcessSet {
        self.algorithm.awaited().iter().filter_map(|rank| self.members.get(rank).copied()).collect()
    }
}
