//! Global states, and the steps that lead from one to the next.
//!
//! A state is a row of words: each process's [`LocalId`], then the number of its [`Shared`] part,
//! then a [`MessageId`] for each message on its way. On FIFO links those are grouped by link,
//! oldest first.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::fingerprint::{local_key, message_key, shared_key};
use super::locals::{Cause, Link, Local, LocalId, Locals, MessageId, TransitionId};
use super::rebase::Rebased;
use super::view::View;
use crate::actor::Standing;
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::{Budgets, Fate, Need};
use crate::drivers::properties::{Properties, PropertySet};
use crate::drivers::spec::{Addressed, Spec};
use crate::drivers::stepper::Position;
use crate::error::Result;

pub(super) type State = [u32];

/// The part of a state that belongs to no process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shared {
    pub(super) budgets: Budgets,
    /// The leads-to properties that wait for their response.
    pub(super) pending: PropertySet,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// Who takes the step, or for whom the message is.
    pub(super) process: u16,
    pub(super) need: Need,
    /// The index in the state of the message that it is about, and what becomes of that.
    pub(super) message: Option<(u32, Fate)>,
    /// What the process does, if anything.
    pub(super) transition: Option<TransitionId>,
    /// The fingerprint of the state that it leads to.
    pub(super) after: u64,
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

pub(super) struct Model<'a> {
    pub(super) spec: Spec,
    pub(super) bounds: &'a Bounds,
    pub(super) properties: Properties,
    pub(super) locals: Locals,
    pub(super) first: Vec<u32>,
    pub(super) rebased: Rebased,
    shared: IndexSet<Shared, FxBuildHasher>,
    has_leads_to: bool,
    /// Whether every step depends on its own process and message alone, as a [`SleepSet`] needs.
    pub(super) steps_commute: bool,
    /// How many messages each FIFO link has in the state that is being expanded.
    queue_lengths: Vec<u32>,
    scratch: Vec<u32>,
}

impl<'a> Model<'a> {
    pub(super) fn new(start: &Position, bounds: &'a Bounds) -> Result<Self> {
        let (execution, processes) = (&start.execution, bounds.processes);
        let properties = execution.judge.properties.clone();
        let has_leads_to = properties.leads_to() & !bounds.ignored != 0 && !bounds.safety;
        let mut model = Self {
            spec: execution.spec,
            bounds,
            properties,
            locals: Locals::new(processes, start.budgets, execution.inputs.clone()),
            first: Vec::new(),
            rebased: Rebased::default(),
            shared: IndexSet::default(),
            has_leads_to,
            steps_commute: !(start.budgets.couple_processes() || has_leads_to || bounds.starvation),
            queue_lengths: vec![0; if bounds.reorder { 0 } else { processes * processes }],
            scratch: Vec::new(),
        };
        model.first = model.state_of(start)?;
        Ok(model)
    }

    /// The state in which a stepper is.
    pub(super) fn state_of(&mut self, position: &Position) -> Result<Vec<u32>> {
        let Position { execution, budgets, allowances } = position;
        let processes = execution.nodes.iter().cloned().zip(allowances.iter().cloned()).enumerate();
        let locals =
            processes.map(|(process, (node, allowance))| Local { process, node, allowance });
        let messages =
            execution.in_flight.copies().map(|one| (one.from, one.to, one.message.clone()));
        let pending = if self.has_leads_to { execution.judge.pending() } else { 0 };
        let state = self.assemble(
            locals.collect(),
            Shared { budgets: *budgets, pending },
            messages.collect(),
        );
        if self.bounds.starvation { self.rebase(&state) } else { Ok(state) }
    }

    pub(super) fn assemble(
        &mut self,
        locals: Vec<Local>,
        shared: Shared,
        mut messages: Vec<Addressed>,
    ) -> Vec<u32> {
        messages.sort_by_key(|&(from, to, _)| (from, to));
        let mut state: Vec<u32> =
            locals.into_iter().map(|local| self.locals.intern(local)).collect();
        state.push(self.shared.insert_full(shared).0 as u32);
        state.extend(messages.into_iter().map(|message| self.locals.intern_message(message)));
        state
    }

    pub(super) fn processes<'s>(&self, state: &'s State) -> &'s [LocalId] {
        &state[..self.bounds.processes]
    }

    pub(super) fn shared(&self, state: &State) -> Shared {
        self.shared[state[self.bounds.processes] as usize]
    }

    pub(super) fn messages<'s>(&self, state: &'s State) -> &'s [MessageId] {
        &state[self.bounds.processes + 1..]
    }

    pub(super) fn standings(&self, state: &State) -> impl Iterator<Item = Standing> {
        self.processes(state).iter().map(|&local| self.locals.facts(local).standing)
    }

    pub(super) fn has_waiter(&self, state: &State) -> bool {
        self.standings(state).any(|standing| standing == Standing::Waiting)
    }

    /// Whether no message and no reply is due.
    pub(super) fn is_quiet(&self, state: &State) -> bool {
        let owes_reply = |&local: &LocalId| self.locals.facts(local).owes_reply;
        self.messages(state).is_empty() && !self.processes(state).iter().any(owes_reply)
    }

    pub(super) fn sleep_set_after(&self, edge: &Edge) -> SleepSet {
        if self.steps_commute { SleepSet(edge.process) } else { SleepSet::EMPTY }
    }

    pub(super) fn bytes(&self) -> usize {
        self.locals.bytes + self.rebased.bytes()
    }

    /// All the steps that `state` allows.
    pub(super) fn edges(&mut self, state: &State) -> Result<Vec<Edge>> {
        let mut edges = Vec::new();
        self.expand(state, self.fingerprint(state), SleepSet::EMPTY, &mut edges)?;
        Ok(edges)
    }

    /// Replaces `edges` with the steps that `state` allows, those of messages first. Returns
    /// whether some step is bound to come, be it one that is asleep.
    #[inline]
    pub(super) fn expand(
        &mut self,
        state: &State,
        fingerprint: u64,
        asleep: SleepSet,
        edges: &mut Vec<Edge>,
    ) -> Result<bool> {
        let must_go_on = self.list_edges(state, asleep, edges)?;
        let is_simple = !self.has_leads_to && !self.bounds.starvation;
        self.count_queues(state, 1);
        for edge in edges.iter_mut() {
            edge.after = match (edge.transition, edge.need) {
                (Some(transition), Need::Inevitable | Need::Optional) if is_simple => {
                    fingerprint.wrapping_add(self.difference(state, edge, transition))
                }
                _ => {
                    let mut after = std::mem::take(&mut self.scratch);
                    after.clear();
                    self.follow(state, edge, &mut after)?;
                    self.scratch = after;
                    self.fingerprint(&self.scratch)
                }
            };
        }
        self.count_queues(state, -1);
        Ok(must_go_on)
    }

    /// Like [`expand`](Self::expand), but it leaves out where the edges lead.
    #[inline]
    pub(super) fn list_edges(
        &mut self,
        state: &State,
        asleep: SleepSet,
        edges: &mut Vec<Edge>,
    ) -> Result<bool> {
        edges.clear();
        let (first_place, budgets) = (self.bounds.processes + 1, self.shared(state).budgets);
        for place in first_place..state.len() {
            let link @ Link { from, to } = self.locals.link(state[place]);
            if asleep.contains(from, to) {
                continue;
            }
            let is_next = self.bounds.reorder
                || place == first_place
                || self.locals.link(state[place - 1]) != link;
            let is_down =
                |id: u16| self.locals.facts(state[usize::from(id)]).standing == Standing::Down;
            for fate in budgets.fates(is_down(from), is_down(to), is_next) {
                let Some((fate, need)) = fate else { continue };
                let transition = match fate {
                    Fate::Deliver => {
                        Some(self.locals.delivery(state[usize::from(to)], state[place])?)
                    }
                    Fate::Lose(_) | Fate::Duplicate => None,
                };
                let message = Some((place as u32, fate));
                edges.push(Edge { process: to, need, message, transition, after: 0 });
            }
        }
        let mut must_go_on = state.len() > first_place;
        for (process, &local) in (0..).zip(self.processes(state)) {
            let is_asleep = asleep.contains(process, process);
            if is_asleep && must_go_on {
                continue;
            }
            for own in self.locals.own_transitions(local)? {
                let Cause::Own(step) = self.locals.details[own as usize].cause else { continue };
                let Some(need) = budgets.need(step, || self.is_quiet(state)) else { continue };
                must_go_on |= need == Need::Inevitable;
                if !is_asleep {
                    edges.push(Edge {
                        process,
                        need,
                        message: None,
                        transition: Some(own),
                        after: 0,
                    });
                }
            }
        }
        Ok(must_go_on)
    }

    pub(super) fn state_after(&mut self, state: &State, edge: &Edge) -> Result<Vec<u32>> {
        let mut words = Vec::new();
        self.follow(state, edge, &mut words)?;
        Ok(words)
    }

    /// Appends the state after `edge` to `words`.
    #[inline]
    pub(super) fn follow(
        &mut self,
        state: &State,
        edge: &Edge,
        words: &mut Vec<u32>,
    ) -> Result<()> {
        let start = words.len();
        self.follow_as_is(state, edge, words)?;
        if self.bounds.starvation {
            let rebased = self.rebase_and_test(&words[start..])?;
            words.splice(start.., rebased);
        }
        Ok(())
    }

    /// Like [`follow`](Self::follow), but it never shifts clocks.
    #[inline]
    pub(super) fn follow_as_is(
        &mut self,
        state: &State,
        edge: &Edge,
        words: &mut Vec<u32>,
    ) -> Result<()> {
        let start = words.len();
        words.extend_from_slice(state);
        if let Some((place, fate)) = edge.message {
            let place = start + place as usize;
            match fate {
                Fate::Duplicate => words.insert(place, words[place]),
                _ if self.bounds.reorder => _ = words.swap_remove(place),
                _ => _ = words.remove(place),
            }
        }
        if let Some(transition) = edge.transition {
            self.transit(words, start, edge.process.into(), transition);
        }
        if self.has_leads_to || matches!(edge.need, Need::Spends(_)) {
            let mut shared = self.shared(state);
            if let Need::Spends(budget) = edge.need {
                shared.budgets.spend(budget);
            }
            if self.has_leads_to {
                let view = View { model: self, state: &words[start..] };
                shared.pending =
                    self.properties.assess(&view, shared.pending)?.pending & !self.bounds.ignored;
            }
            words[start + self.bounds.processes] = self.shared.insert_full(shared).0 as u32;
        }
        Ok(())
    }

    pub(super) fn fingerprint(&self, state: &State) -> u64 {
        let locals = self.processes(state).iter().map(|&local| local_key(local));
        let mut sum = locals.fold(shared_key(state[self.bounds.processes]), u64::wrapping_add);
        let (mut previous_link, mut place) = (None, 0);
        for &message in self.messages(state) {
            let link = (!self.bounds.reorder).then(|| self.locals.link(message));
            place = if link.is_some() && link == previous_link { place + 1 } else { 0 };
            previous_link = link;
            sum = sum.wrapping_add(message_key(message, place));
        }
        sum
    }

    /// How a transition changes the fingerprint of `state`, which spares building the next state.
    #[inline]
    fn difference(&self, state: &State, edge: &Edge, transition: TransitionId) -> u64 {
        let transition = self.locals.transition(transition);
        let mut sum = transition.difference;
        if self.bounds.reorder {
            return sum;
        }
        let mut shift = |message, from, to| {
            sum =
                sum.wrapping_add(message_key(message, to)).wrapping_sub(message_key(message, from));
        };
        // Those behind the delivered message move up, and new ones go to the back of their queues.
        if let Some((place, _)) = edge.message {
            let queue = &state[place as usize..];
            let length = self.queue_lengths[self.queue(queue[0])];
            (1..length)
                .for_each(|rank| shift(queue[rank as usize], rank.into(), (rank - 1).into()));
        }
        let (mut previous_queue, mut rank) = (usize::MAX, 0);
        for &message in self.locals.sends(transition) {
            let queue = self.queue(message);
            rank = if queue == previous_queue { rank + 1 } else { self.queue_lengths[queue] };
            previous_queue = queue;
            if rank > 0 {
                shift(message, 0, rank.into());
            }
        }
        sum
    }

    #[inline]
    fn queue(&self, message: MessageId) -> usize {
        let Link { from, to } = self.locals.link(message);
        usize::from(from) * self.bounds.processes + usize::from(to)
    }

    #[inline]
    fn count_queues(&mut self, state: &State, each: i32) {
        if !self.bounds.reorder {
            for &message in self.messages(state) {
                let queue = self.queue(message);
                self.queue_lengths[queue] = self.queue_lengths[queue].wrapping_add_signed(each);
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
        let transition = self.locals.transition(transition);
        words[start + process] = transition.next;
        let messages = start + self.bounds.processes + 1;
        for &message in self.locals.sends(transition) {
            if self.bounds.reorder {
                words.push(message);
            } else {
                let link = self.locals.link(message);
                let behind =
                    words[messages..].partition_point(|&other| self.locals.link(other) <= link);
                words.insert(messages + behind, message);
            }
        }
    }
}
