//! Global states, and the steps that lead from one to the next.
//!
//! A state is a row of words: each process's [`LocalId`], then the faults that are left, then a
//! [`MessageId`] for each message on its way. On FIFO links those are grouped by link, oldest first.

use super::Bounds;
use super::locals::{
    Cause, Local, LocalId, Locals, MessageId, Route, TransitionId, budget_key, local_key,
    message_key,
};
use crate::actor::{Command, LossCause, Verdict};
use crate::commit::COORDINATOR;
use crate::drivers::node::Node;
use crate::drivers::spec::{Options, Spec};
use crate::error::{Result, catch_panic};
use crate::lock::recovery::Timeouts;

pub(super) type State = [u32];

/// One byte of the budget word each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Budget {
    Losses,
    Crashes,
    EarlyTimeouts,
}

impl Budget {
    fn unit(self) -> u32 {
        1 << (8 * self as u32)
    }

    fn is_left(self, word: u32) -> bool {
        word.to_le_bytes()[self as usize] > 0
    }
}

/// Whether a step is bound to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    /// A delivery, an exit, a vote or a timer. A waiter can count on these alone.
    Inevitable,
    /// A new request, or a crash that takes a message with it.
    Optional,
    Spends(Budget),
}

/// `place` is a message's index in the state.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Own(TransitionId),
    Deliver { place: u32, transition: TransitionId },
    Lose { place: u32, cause: LossCause },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// Who takes the step, or would have received the message.
    pub(super) process: u16,
    pub(super) action: Action,
    pub(super) need: Need,
}

/// After a step of process p, leaves out those of lower ids, unless they take a message from p.
///
/// Such a step could have come before p's, with the same result. So of all the last steps that lead
/// to a state, the one of the highest id is never left out, and no state is missed.
#[derive(Clone, Copy, Debug)]
pub(super) struct SleepSet(u16);

impl SleepSet {
    pub(super) const NONE: Self = Self(0);

    pub(super) fn after(edge: Edge) -> Self {
        Self(edge.process)
    }

    fn leaves_out(self, from: u16, to: u16) -> bool {
        to < self.0 && from != self.0
    }
}

pub(super) struct Model<'a> {
    pub(super) bounds: &'a Bounds,
    pub(super) locals: Locals,
    pub(super) first: Vec<u32>,
    limits_timeouts: bool,
}

impl<'a> Model<'a> {
    pub(super) fn new(spec: &Spec, bounds: &'a Bounds) -> Result<Self> {
        let processes = bounds.processes;
        let early_timeouts = bounds.early_timeouts_for(spec);
        let locals = Locals::new(processes, spec.is_lock, bounds.crashes > 0);
        let mut model =
            Self { bounds, locals, first: Vec::new(), limits_timeouts: early_timeouts.is_some() };
        let mut first = vec![0; processes];
        first.push(u32::from_le_bytes([
            bounds.losses,
            bounds.crashes,
            early_timeouts.unwrap_or(0),
            0,
        ]));
        let options = Options { processes, recover: false, timeouts: Timeouts::default() };
        for process in 0..processes {
            let is_active = match &bounds.active {
                Some(active) => active.contains(&process),
                None => spec.is_lock || process == COORDINATOR,
            };
            let node = Node::new(catch_panic(process, || spec.build(process, &options))?);
            let remaining = if is_active { bounds.entries } else { 0 };
            let start = model.locals.start(Local {
                process,
                node,
                remaining,
                owes_vote: None,
                decisions: [0; 2],
            })?;
            model.transit(&mut first, 0, process, start);
        }
        Ok(Self { first, ..model })
    }

    pub(super) fn processes<'s>(&self, state: &'s State) -> &'s [LocalId] {
        &state[..self.bounds.processes]
    }

    pub(super) fn messages<'s>(&self, state: &'s State) -> &'s [MessageId] {
        &state[self.bounds.processes + 1..]
    }

    #[inline]
    pub(super) fn violation(&self, state: &State) -> Option<Verdict> {
        let (mut holders, mut aborted, mut committed) = (0, 0, 0);
        for facts in self.processes(state).iter().map(|&local| self.locals.facts(local)) {
            holders += usize::from(facts.is_holding);
            aborted |= facts.decisions[0];
            committed |= facts.decisions[1];
        }
        (holders > 1)
            .then_some(Verdict::Overlap)
            .or((aborted & committed != 0).then_some(Verdict::Inconsistent))
    }

    pub(super) fn has_waiter(&self, state: &State) -> bool {
        self.processes(state).iter().any(|&local| self.locals.facts(local).is_waiting)
    }

    /// Whether no step depends on more than its own process and message, as a [`SleepSet`] needs.
    pub(super) fn steps_commute(&self) -> bool {
        self.bounds.losses == 0 && self.bounds.crashes == 0 && !self.limits_timeouts
    }

    /// Replaces `edges` with the steps that `state` allows, deliveries first. Returns whether some
    /// step is bound to come, be it one that `shortcut` leaves out.
    #[inline]
    pub(super) fn edges(
        &mut self,
        state: &State,
        shortcut: SleepSet,
        edges: &mut Vec<Edge>,
    ) -> Result<bool> {
        edges.clear();
        let first_place = self.bounds.processes + 1;
        for place in first_place..state.len() {
            let Route { from, to } = self.locals.route(state[place]);
            if !shortcut.leaves_out(from, to) {
                let can_arrive = self.bounds.reorder
                    || place == first_place
                    || self.link(state[place - 1]) != (from, to);
                self.message_edges(state, place as u32, can_arrive, edges)?;
            }
        }
        let mut must_go_on = state.len() > first_place;
        for (process, &local) in (0..).zip(self.processes(state)) {
            let is_left_out = shortcut.leaves_out(process, process);
            if is_left_out && must_go_on {
                continue;
            }
            for transition in self.locals.own_transitions(local)? {
                let Some(need) = self.need(state, self.locals.transition(transition).cause) else {
                    continue;
                };
                must_go_on |= need == Need::Inevitable;
                if !is_left_out {
                    edges.push(Edge { process, action: Action::Own(transition), need });
                }
            }
        }
        Ok(must_go_on)
    }

    /// Adds what can become of one message.
    #[inline]
    fn message_edges(
        &mut self,
        state: &State,
        place: u32,
        can_arrive: bool,
        edges: &mut Vec<Edge>,
    ) -> Result<()> {
        let message = state[place as usize];
        let Route { from, to } = self.locals.route(message);
        let is_down = |process: u16| {
            self.bounds.crashes > 0 && self.locals.facts(state[usize::from(process)]).is_down
        };
        let mut add = |action, need| edges.push(Edge { process: to, action, need });
        let lose = |cause| Action::Lose { place, cause };
        if is_down(from) {
            add(lose(LossCause::SenderCrashed), Need::Optional);
        } else if Budget::Losses.is_left(state[self.bounds.processes]) {
            add(lose(LossCause::Link), Need::Spends(Budget::Losses));
        }
        if can_arrive && is_down(to) {
            add(lose(LossCause::ReceiverCrashed), Need::Inevitable);
        } else if can_arrive {
            let transition = self.locals.delivery(state[usize::from(to)], message)?;
            add(Action::Deliver { place, transition }, Need::Inevitable);
        }
        Ok(())
    }

    pub(super) fn state_after(&self, state: &State, edge: Edge) -> Vec<u32> {
        let mut words = Vec::new();
        self.follow(state, edge, &mut words);
        words
    }

    /// Appends the state after `edge` to `words`.
    #[inline]
    pub(super) fn follow(&self, state: &State, edge: Edge, words: &mut Vec<u32>) {
        let start = words.len();
        words.extend_from_slice(state);
        if let Need::Spends(kind) = edge.need {
            words[start + self.bounds.processes] -= kind.unit();
        }
        match edge.action {
            Action::Own(transition) => self.transit(words, start, edge.process.into(), transition),
            Action::Deliver { place, transition } => {
                self.take(words, start + place as usize);
                self.transit(words, start, edge.process.into(), transition);
            }
            Action::Lose { place, .. } => self.take(words, start + place as usize),
        }
    }

    /// The fingerprint after `edge`. Where it can, it spares building the state in `scratch`.
    #[inline]
    pub(super) fn fingerprint_after(
        &self,
        state: &State,
        before: u64,
        edge: Edge,
        scratch: &mut Vec<u32>,
    ) -> u64 {
        if let Action::Own(transition) | Action::Deliver { transition, .. } = edge.action
            && self.bounds.reorder
            && !matches!(edge.need, Need::Spends(_))
        {
            return before.wrapping_add(self.locals.transition(transition).difference);
        }
        scratch.clear();
        self.follow(state, edge, scratch);
        self.fingerprint(scratch)
    }

    pub(super) fn fingerprint(&self, state: &State) -> u64 {
        let locals = self.processes(state).iter().map(|&local| local_key(local));
        let mut sum = locals.fold(budget_key(state[self.bounds.processes]), u64::wrapping_add);
        let (mut previous_link, mut place) = (None, 0);
        for &message in self.messages(state) {
            let link = (!self.bounds.reorder).then(|| self.link(message));
            place = if link.is_some() && link == previous_link { place + 1 } else { 0 };
            previous_link = link;
            sum = sum.wrapping_add(message_key(message, place));
        }
        sum
    }

    pub(super) fn link(&self, message: MessageId) -> (u16, u16) {
        let route = self.locals.route(message);
        (route.from, route.to)
    }

    /// `None` if the step cannot be taken.
    #[inline]
    fn need(&self, state: &State, cause: Cause) -> Option<Need> {
        let is_quiet = || {
            let owes_vote = |&local: &LocalId| self.locals.facts(local).owes_vote;
            self.messages(state).is_empty() && !self.processes(state).iter().any(owes_vote)
        };
        let spend =
            |kind: Budget| kind.is_left(state[self.bounds.processes]).then_some(Need::Spends(kind));
        match cause {
            Cause::Command(Command::Request | Command::Begin) => Some(Need::Optional),
            Cause::Crash => spend(Budget::Crashes),
            Cause::Timeout(_) if self.limits_timeouts && !is_quiet() => {
                spend(Budget::EarlyTimeouts)
            }
            Cause::Start if !self.bounds.restarts => None,
            _ => Some(Need::Inevitable),
        }
    }

    #[inline]
    fn take(&self, words: &mut Vec<u32>, place: usize) {
        _ = if self.bounds.reorder { words.swap_remove(place) } else { words.remove(place) };
    }

    /// Applies a transition to the state that begins at `start` and ends `words`.
    #[inline]
    fn transit(
        &self,
        words: &mut Vec<u32>,
        start: usize,
        process: usize,
        transition: TransitionId,
    ) {
        let transition = self.locals.transition(transition);
        words[start + process] = transition.next;
        let messages = start + self.bounds.processes + 1;
        for &message in self.locals.sends(transition) {
            if self.bounds.reorder {
                words.push(message);
            } else {
                let behind = words[messages..]
                    .partition_point(|&other| self.link(other) <= self.link(message));
                words.insert(messages + behind, message);
            }
        }
    }
}
