//! One life of the algorithm: among the members of one view, who know each other by rank.

use std::collections::BTreeSet;
use std::time::Duration;

use super::reliable::{Packet, Reliable};
use crate::actor::{Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::protocol::Input;
use crate::lock::Algorithm;
use crate::lock::protocol::Lock;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instance<A: Algorithm> {
    /// The algorithm's process `i` is `members[i]`.
    members: Vec<ProcessId>,
    rank: ProcessId,
    algorithm: Reliable<A>,
    /// Any other timer that fires was left by an earlier instance.
    timers: BTreeSet<Timer>,
}

impl<A: Algorithm> Instance<A> {
    pub(super) fn new(me: ProcessId, members: &ProcessSet, resend: Duration) -> Self {
        let members: Vec<ProcessId> = members.iter().collect();
        let rank = members.partition_point(|&member| member < me);
        let algorithm = Reliable::new(A::new(rank, members.len()), resend);
        Self { members, rank, algorithm, timers: BTreeSet::new() }
    }

    /// Steps the algorithm, translating ids to ranks and back. `wrap` wraps what it sends.
    pub(super) fn step<M: Message>(
        &mut self,
        mut input: Input<Packet<A::Message>>,
        out: &mut Outbox<M>,
        wrap: impl Fn(Packet<A::Message>) -> M,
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

    pub(super) fn awaited(&self) -> ProcessSet {
        self.algorithm.awaited().iter().filter_map(|rank| self.members.get(rank).copied()).collect()
    }
}
