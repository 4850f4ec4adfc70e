//! One life of the algorithm: among the members of one view, who know each other by rank.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::time::Duration;

use super::envelope::Epoch;
use crate::actor::{Constant, Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::node::MAX_SELF_DELIVERIES;

/// Makes the first state of an algorithm's process, of so many.
pub(in crate::lock) type Constructor = Constant<fn(ProcessId, usize) -> Boxed>;

/// An algorithm with the layers between it and the network, which are new in each view.
pub(super) trait Links: StateMachine + Clone + Eq + Hash {
    fn new(algorithm: Boxed, view: Epoch, resend: Duration) -> Self;

    /// The first that it sends again if `peer` stays silent.
    fn next_resend(&self, _peer: ProcessId) -> Option<Self::Message> {
        None
    }

    fn is_resent(_message: &Self::Message) -> bool {
        false
    }
}

impl Links for Boxed {
    fn new(algorithm: Boxed, _: Epoch, _: Duration) -> Self {
        algorithm
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Instance<L> {
    /// The algorithm's process `i` is `members[i]`.
    pub(super) members: Vec<ProcessId>,
    pub(super) rank: ProcessId,
    pub(super) algorithm: L,
    /// Those that are running, and must end with it.
    pub(super) timers: BTreeSet<Timer>,
}

impl<L: Links> Instance<L> {
    pub(super) fn new(
        algorithm: Constructor,
        me: ProcessId,
        (view, members): (Epoch, &ProcessSet),
        resend: Duration,
    ) -> Self {
        let members: Vec<ProcessId> = members.iter().collect();
        let rank = members.partition_point(|&member| member < me);
        let algorithm = L::new(algorithm.0(rank, members.len()), view, resend);
        Self { members, rank, algorithm, timers: BTreeSet::new() }
    }

    pub(super) fn rank_of(&self, process: ProcessId) -> Option<ProcessId> {
        self.members.binary_search(&process).ok()
    }

    /// Steps the algorithm, translating ids to ranks and back. `wrap` wraps what it sends.
    pub(super) fn step<M: Message>(
        &mut self,
        mut input: Input<L::Message>,
        out: &mut Outbox<M>,
        wrap: impl Fn(L::Message) -> M,
    ) {
        match &mut input {
            Input::Timeout(timer) => _ = self.timers.remove(timer),
            Input::Message(from, _) => *from = self.members.partition_point(|member| member < from),
            _ => {}
        }
        let mut ranked = Outbox::new(self.rank, self.members.len());
        self.algorithm.step(input, &mut ranked, &mut Vec::new());
        for &(timer, length) in &ranked.timers {
            _ = if length.is_some() {
                self.timers.insert(timer)
            } else {
                self.timers.remove(&timer)
            };
        }
        out.absorb(ranked, |rank, message| (self.members[rank], wrap(message)));
    }

    /// As it is after its start, and after the messages that it then sends to itself.
    pub(super) fn started(mut self) -> Self {
        let mut out = Outbox::new(self.rank, self.members.len());
        self.algorithm.step(Input::Start, &mut out, &mut Vec::new());
        for _ in 0..MAX_SELF_DELIVERIES {
            let Some(message) = out.to_self.pop_front() else { break };
            self.algorithm.step(Input::Message(self.rank, message), &mut out, &mut Vec::new());
        }
        self
    }

    pub(super) fn awaited(&self) -> ProcessSet {
        self.algorithm.awaited().iter().filter_map(|rank| self.members.get(rank).copied()).collect()
    }
}
