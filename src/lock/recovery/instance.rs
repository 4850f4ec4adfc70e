//! One life of the algorithm: among the members of one view, who know each other by rank.

use std::collections::BTreeSet;
use std::time::Duration;

use super::any_lock::{BoxedLock, Constructor};
use super::reliable::{Packet, Reliable};
use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::node::MAX_SELF_DELIVERIES;
use crate::drivers::protocol::{Input, LinkCount, Member, Replica};
use crate::lock::protocol::Lock;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instance {
    /// The algorithm's process `i` is `members[i]`.
    members: Vec<ProcessId>,
    rank: ProcessId,
    algorithm: Reliable<BoxedLock>,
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
        let algorithm = Reliable::new(algorithm.build(rank, members.len()), resend);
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
        self.algorithm.step(input, &mut ranked);
        self.timers.extend(ranked.timers.iter().map(|(timer, _)| timer));
        out.absorb(ranked, |rank, packet| (self.members[rank], wrap(packet)));
    }

    /// As it is after its start, and after the messages that it then sends to itself.
    pub(super) fn started(mut self) -> Self {
        let mut out = Outbox::new(self.rank, self.members.len());
        self.algorithm.step(Input::Start, &mut out);
        for _ in 0..MAX_SELF_DELIVERIES {
            let Some(packet) = out.to_self.pop_front() else { break };
            self.algorithm.step(Input::Message(self.rank, packet), &mut out);
        }
        self
    }

    pub(super) fn awaited(&self) -> ProcessSet {
        self.algorithm.awaited().iter().filter_map(|rank| self.members.get(rank).copied()).collect()
    }
}

impl Member for Instance {
    fn members(&self) -> &[ProcessId] {
        &self.members
    }

    fn rank(&self) -> ProcessId {
        self.rank
    }

    fn algorithm(&self) -> &dyn Replica {
        self.algorithm.inner()
    }

    fn for_each_link(&self, visit: &mut dyn FnMut(ProcessId, LinkCount)) {
        self.algorithm.counts().for_each(|(peer, count)| visit(peer, count));
    }

    fn unacknowledged(&self, peer: ProcessId, number: u64) -> BoxedMessage {
        self.algorithm.unacknowledged(peer, number).clone()
    }
}
