//! The steps that lead from one state to the next, worked out from the [`Tables`] alone.

use super::fingerprint::{local_key, message_key, shared_key};
use super::tables::{Link, MessageId, Miss, State, Tables, TransitionId};
use crate::actor::{LossCause, Phase};
use crate::drivers::choices::Need;
use crate::trace::Fate;

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// Who takes the step, or for whom the message is.
    pub(super) process: u16,
    pub(super) need: Need,
    /// The index in the state of the message that it is about, and what becomes of that.
    pub(super) message: Option<(u32, Fate)>,
    /// What the process does, if anything.
    pub(super) transition: Option<TransitionId>,
    /// Its place among the state's steps of barriers. With none of the three, a unit of time passes.
    pub(super) barrier: Option<u16>,
    /// The fingerprint of the state that it leads to.
    pub(super) after: u64,
}

impl Edge {
    /// One that is about no message, and does not yet say where it leads.
    pub(super) fn new(process: u16, need: Need, transition: Option<TransitionId>) -> Self {
        Self { process, need, message: None, transition, barrier: None, after: 0 }
    }

    pub(super) fn is_of_time(&self) -> bool {
        self.message.is_none() && self.transition.is_none() && self.barrier.is_none()
    }
}

/// After a step of process p, leaves out those of lower ids, unless they take a message from p.
///
/// Such a step could have come before p's, with the same result. So of all the last steps on the
/// shortest ways to a state, the one of the highest id is never left out, and no state is missed.
#[derive(Clone, Copy, Debug)]
pub(super) struct SleepSet(u16);

impl SleepSet {
    pub(super) const EMPTY: Self = Self(0);

    fn contains(self, from: u16, to: u16) -> bool {
        to < self.0 && from != self.0
    }
}

/// Memory that one thread uses again for each state.
pub(super) struct Scratch {
    /// How many messages each FIFO link has in the state at hand.
    queue_lengths: Vec<u32>,
    words: Vec<u32>,
}

impl Tables {
    pub(super) fn scratch(&self) -> Scratch {
        let links = if self.reorder { 0 } else { self.processes.pow(2) };
        Scratch { queue_lengths: vec![0; links], words: Vec::new() }
    }

    pub(super) fn sleep_set_after(&self, edge: &Edge) -> SleepSet {
        if self.steps_commute && self.entries_of(edge.transition) == 0 {
            SleepSet(edge.process)
        } else {
            SleepSet::EMPTY
        }
    }

    /// Replaces `edges` with the steps that `state` allows, those of messages first, but does not
    /// say where they lead. Returns whether some step is bound to come, be it one that is asleep.
    #[inline]
    pub(super) fn list_edges(
        &self,
        state: &State,
        asleep: SleepSet,
        edges: &mut Vec<Edge>,
    ) -> Result<bool, Miss> {
        edges.clear();
        let (first_place, shared) = (self.processes + 1, self.shared(state));
        let is_down = |id: usize| self.has_down && self.facts(state[id]).phase == Phase::Down;
        let only_delivers = shared.budgets.spares_messages() && !self.has_down && !self.has_history;
        let add = |edges: &mut Vec<Edge>, process, need, message, transition| {
            if self.has_history || matches!(need, Need::Spends(_)) {
                self.shared_after(state, need, transition)?;
            }
            edges.push(Edge { message, ..Edge::new(process, need, transition) });
            Ok(())
        };
        let mut previous_link = None;
        for (place, &message) in (first_place as u32..).zip(&state[first_place..]) {
            let link @ Link { from, to } = self.link(message);
            let is_next = previous_link.replace(link) != Some(link) || self.reorder;
            if asleep.contains(from, to) {
                continue;
            }
            let local = state[usize::from(to)];
            if only_delivers && is_next {
                let (transition, message) =
                    (Some(self.delivery(local, message)?), Some((place, Fate::Deliver)));
                edges.push(Edge { message, ..Edge::new(to, Need::Inevitable, transition) });
                continue;
            }
            shared.budgets.for_each_fate(
                (from.into(), to.into()),
                is_down,
                &self.barriers[shared.barriers as usize],
                is_next,
                |fate, need| {
                    if need == Need::Optional && self.puts_off_losses(state) {
                        return Ok(());
                    }
                    let delivery = || self.delivery(local, message);
                    let transition = (fate == Fate::Deliver).then(delivery).transpose()?;
                    add(edges, to, need, Some((place, fate)), transition)
                },
            )?;
        }
        let mut must_go_on = state.len() > first_place;
        for (process, &local) in (0..).zip(self.locals(state)) {
            let is_asleep = asleep.contains(process, process);
            if is_asleep && must_go_on {
                continue;
            }
            for own in self.own_transitions(local)? {
                let step = &self.details(own).step;
                let Some(need) = shared.budgets.need(step, || self.is_timely(state, process, own))
                else {
                    continue;
                };
                if self.has_oracle && self.repeats_in_vain(state, own)? {
                    continue;
                }
                must_go_on |= need == Need::Inevitable;
                if !is_asleep {
                    add(edges, process, need, None, Some(own))?;
                }
            }
        }
        if self.has_barriers {
            for (place, one) in (0..).zip(self.barrier_steps(state)?) {
                let can_wait = one.need == Need::Inevitable && self.can_heal_wait(state);
                let need = if can_wait { Need::Optional } else { one.need };
                must_go_on |= need == Need::Inevitable;
                edges.push(Edge { barrier: Some(place), ..Edge::new(0, need, None) });
            }
        }
        if self.unit.is_some() && self.can_time_pass(state)? {
            must_go_on = true;
            add(edges, 0, Need::Inevitable, None, None)?;
        }
        Ok(must_go_on)
    }

    /// Whether all can wait for one unit, and that changes something.
    fn can_time_pass(&self, state: &State) -> Result<bool, Miss> {
        let locals = self
            .locals(state)
            .iter()
            .map(|it| (it, self.older_locals.get(it).ok_or(Miss::OlderLocal(*it))));
        let messages = self
            .messages(state)
            .iter()
            .map(|it| (it, self.older_messages.get(it).ok_or(Miss::OlderMessage(*it))));
        let mut changes = false;
        for (now, older) in locals.chain(messages) {
            let Some(older) = older? else { return Ok(false) };
            changes |= older != now;
        }
        Ok(changes)
    }

    #[inline]
    fn entries_of(&self, transition: Option<TransitionId>) -> u32 {
        transition.filter(|_| self.has_history).map_or(0, |one| self.transition(one).entries)
    }

    /// The number of the shared part after a step.
    #[inline]
    fn shared_after(
        &self,
        state: &State,
        need: Need,
        transition: Option<TransitionId>,
    ) -> Result<u32, Miss> {
        let mut shared = state[self.processes];
        if let Need::Spends(budget) = need {
            let after = self.shared(state).after(budget);
            shared = self.shared.get_index_of(&after).ok_or(Miss::Shared(after))? as u32;
        }
        match self.entries_of(transition) {
            0 => Ok(shared),
            entries => self
                .after_entries
                .get(&(shared, entries))
                .copied()
                .ok_or(Miss::Entries(shared, entries)),
        }
    }

    /// Gives each edge of `state` the fingerprint of where it leads.
    #[inline]
    pub(super) fn aim(
        &self,
        state: &State,
        fingerprint: u64,
        edges: &mut [Edge],
        scratch: &mut Scratch,
    ) {
        let Scratch { queue_lengths, words } = scratch;
        self.count_queues(state, 1, queue_lengths);
        let is_plain =
            !(self.message_set || self.uses_symmetry || self.has_barriers || self.has_oracle);
        for edge in edges {
            edge.after = match (edge.transition, edge.need) {
                (Some(transition), Need::Inevitable | Need::Optional)
                    if is_plain && self.entries_of(edge.transition) == 0 =>
                {
                    fingerprint.wrapping_add(self.difference(
                        state,
                        edge,
                        transition,
                        queue_lengths,
                    ))
                }
                _ => {
                    words.clear();
                    self.follow(state, edge, words);
                    self.canonicalize(words);
                    self.fingerprint(words)
                }
            };
        }
        self.count_queues(state, -1, queue_lengths);
    }

    /// Appends the state after `edge` to `words`.
    #[inline]
    pub(super) fn follow(&self, state: &State, edge: &Edge, words: &mut Vec<u32>) {
        let start = words.len();
        words.extend_from_slice(state);
        if let Some((place, fate)) = edge.message {
            let place = start + place as usize;
            match fate {
                Fate::Duplicate => words.insert(place, words[place]),
                Fate::Lose(LossCause::SenderCrashed) if self.perfect_links => {
                    let link = self.link(words[place]);
                    let behind = words[place..].partition_point(|&it| self.link(it) == link);
                    words.drain(place..place + behind);
                }
                _ if self.is_kept(words[place]) => {}
                _ if self.reorder => _ = words.swap_remove(place),
                _ => _ = words.remove(place),
            }
        }
        if let Some(transition) = edge.transition {
            self.transit(words, start, edge.process.into(), transition);
        }
        if self.has_oracle {
            self.drop_obsolete(words, start);
        }
        const IS_LISTED: &str = "listing the edge has made sure of it";
        if let Some(place) = edge.barrier {
            let steps = self.barrier_steps(state).ok().expect(IS_LISTED);
            words[start + self.processes] = steps[usize::from(place)].after;
        } else if self.has_history || matches!(edge.need, Need::Spends(_)) {
            words[start + self.processes] =
                self.shared_after(state, edge.need, edge.transition).ok().expect(IS_LISTED);
        }
        if edge.is_of_time() {
            let (locals, rest) = words[start..].split_at_mut(self.processes);
            locals.iter_mut().for_each(|it| *it = self.older_locals[it].expect(IS_LISTED));
            rest[1..].iter_mut().for_each(|it| *it = self.older_messages[it].expect(IS_LISTED));
        }
    }

    /// Whether the message would be lost to a partition or a cut, if it were sent now.
    pub(super) fn is_barred(&self, state: &State, message: MessageId) -> bool {
        let Link { from, to } = self.link(message);
        self.barriers(state).between(from.into(), to.into()).is_some()
    }

    /// Whether the message stays once it has arrived, and is there only once.
    #[inline]
    fn is_kept(&self, message: MessageId) -> bool {
        self.message_set && self.link(message).from != self.link(message).to
    }

    pub(super) fn fingerprint(&self, state: &State) -> u64 {
        let locals = self.locals(state).iter().map(|&local| local_key(local));
        let mut sum = locals.fold(shared_key(state[self.processes]), u64::wrapping_add);
        let (mut previous_link, mut place) = (None, 0);
        for &message in self.messages(state) {
            let link = (!self.reorder).then(|| self.link(message));
            place = if link.is_some() && link == previous_link { place + 1 } else { 0 };
            previous_link = link;
            sum = sum.wrapping_add(message_key(message, place));
        }
        sum
    }

    /// How a transition changes the fingerprint of `state`, which spares building the next state.
    #[inline]
    fn difference(
        &self,
        state: &State,
        edge: &Edge,
        transition: TransitionId,
        queue_lengths: &[u32],
    ) -> u64 {
        let transition = self.transition(transition);
        let mut sum = transition.difference;
        if self.reorder {
            return sum;
        }
        let mut shift = |message, from, to| {
            sum =
                sum.wrapping_add(message_key(message, to)).wrapping_sub(message_key(message, from));
        };
        // Those behind the delivered message move up, and new ones go to the back of their queues.
        let mut shortened = usize::MAX;
        if let Some((place, _)) = edge.message {
            let queue = &state[place as usize..];
            shortened = self.queue(queue[0]);
            let length = queue_lengths[shortened];
            (1..length)
                .for_each(|rank| shift(queue[rank as usize], rank.into(), (rank - 1).into()));
        }
        let (mut previous_queue, mut rank) = (usize::MAX, 0);
        for &message in self.sends(transition) {
            let queue = self.queue(message);
            rank = if queue == previous_queue {
                rank + 1
            } else {
                queue_lengths[queue] - u32::from(queue == shortened)
            };
            previous_queue = queue;
            if rank > 0 {
                shift(message, 0, rank.into());
            }
        }
        sum
    }

    #[inline]
    fn queue(&self, message: MessageId) -> usize {
        let Link { from, to } = self.link(message);
        usize::from(from) * self.processes + usize::from(to)
    }

    #[inline]
    fn count_queues(&self, state: &State, each: i32, queue_lengths: &mut [u32]) {
        if !self.reorder {
            for &message in self.messages(state) {
                let queue = self.queue(message);
                queue_lengths[queue] = queue_lengths[queue].wrapping_add_signed(each);
            }
        }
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
        let transition = self.transition(transition);
        words[start + process] = transition.next;
        let messages = start + self.processes + 1;
        for &message in self.sends(transition) {
            let is_lost = self.has_barriers && self.is_barred(&words[start..], message);
            if is_lost || (self.is_kept(message) && words[messages..].contains(&message)) {
                continue;
            } else if self.reorder {
                words.push(message);
            } else {
                let link = self.link(message);
                let behind = words[messages..].partition_point(|&other| self.link(other) <= link);
                words.insert(messages + behind, message);
            }
        }
    }
}
