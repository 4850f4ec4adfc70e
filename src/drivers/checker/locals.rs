//! The states of single processes and the messages, numbered, and the running of their handlers.
//!
//! Millions of global states are made of a few thousand local ones. So a handler runs only a few
//! times for each local state and input, and what it does goes into the [`Tables`].

use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::fingerprint::{local_key, message_key, scramble};
use super::limits::Limits;
use super::symmetry::Orbits;
use super::tables::{
    BarrierStep, Details, Facts, Link, LocalId, MessageId, Miss, Shared, Tables, Transition,
    TransitionId, pair,
};
use super::timer_lengths::TimerLengths;
use crate::actor::history::{Entry, History};
use crate::actor::{BoxedMessage, Message, Phase, ProcessId, hashed_bytes};
use crate::drivers::bounds::Bounds;
use crate::drivers::boxed::Boxed;
use crate::drivers::choices::{Allowance, Budgets, Need};
use crate::drivers::handler::{self, Call, Effects};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::network::{Barriers, Time, gcd, nanos};
use crate::drivers::node::Node;
use crate::drivers::properties::{Properties, PropertySet};
use crate::drivers::quota::Quota;
use crate::drivers::spec::Addressed;
use crate::drivers::stepper::Position;
use crate::error::{Error, Result};
use crate::trace::{Fate, Inputs, Role, Step};

/// A guess at the bookkeeping around one interned value, for the memory limit.
const OVERHEAD_BYTES: usize = 256;
/// Every handler runs twice, to see that it is pure. The first transitions run more often, so that
/// a coin which one of them tosses cannot land alike each time.
const EARLY_TRANSITIONS: usize = 512;
const EARLY_REPEATS: usize = 15;

/// A process together with its application.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) process: ProcessId,
    pub(super) node: Node<Boxed>,
    pub(super) allowance: Allowance,
}

pub(super) struct Locals {
    pub(super) tables: Tables,
    /// Those at the start. A step that they do not allow is never worked out.
    budgets: Budgets,
    pub(super) inputs: Inputs,
    pub(super) properties: Properties,
    states: IndexSet<Local, FxBuildHasher>,
    /// Each with the time that it has left to arrive, or 0 if it has any.
    pub(super) messages: IndexSet<(Addressed, Time), FxBuildHasher>,
    max_delay: Option<Time>,
    /// The greatest common divisor of all lengths of time so far. The tables are right only while it is theirs.
    pub(super) unit: Option<Time>,
    pub(super) histories: IndexSet<History<BoxedMessage>, FxBuildHasher>,
    /// What transitions add to a history.
    pub(super) entries: IndexSet<Vec<Entry<BoxedMessage>>, FxBuildHasher>,
    /// The properties that some history was too hard for.
    pub(super) undecided: PropertySet,
    pub(super) orbits: Option<Orbits>,
    pub(super) limits: Limits,
    /// Whether the latest error says that one of those has come.
    pub(super) is_out_of_room: bool,
    pub(super) timer_lengths: TimerLengths,
    pub(super) bytes: usize,
    pub(super) quota: Quota,
    /// Whether someone else invokes the operations, so that none is a step of the search.
    pub(super) has_outside_clients: bool,
}

impl Locals {
    pub(super) fn new(tables: Tables, start: &Position, bounds: &Bounds, quota: &Quota) -> Self {
        let (states, messages, histories, timer_lengths) = Default::default();
        Self {
            unit: tables.unit,
            tables,
            budgets: start.budgets,
            inputs: start.execution.inputs.clone(),
            properties: start.execution.judge.properties.clone(),
            max_delay: start.execution.header.max_delay_ns,
            histories,
            entries: IndexSet::from_iter([Vec::new()]),
            undecided: 0,
            orbits: None,
            limits: Limits::new(bounds, quota),
            is_out_of_room: false,
            states,
            messages,
            timer_lengths,
            bytes: 0,
            quota: quota.clone(),
            has_outside_clients: false,
        }
    }

    pub(super) fn has_timers(&self) -> bool {
        self.states.iter().any(|local| !local.node.timers().is_empty())
    }

    pub(super) fn local(&self, local: LocalId) -> &Local {
        &self.states[local as usize]
    }

    pub(super) fn message(&self, message: MessageId) -> &Addressed {
        &self.messages[message as usize].0
    }

    /// Asks the tables, and fills in what they lack until they can answer.
    pub(super) fn ask<T>(
        &mut self,
        mut question: impl FnMut(&Tables) -> Result<T, Miss>,
    ) -> Result<T> {
        loop {
            match question(&self.tables) {
                Ok(answer) => return Ok(answer),
                Err(Miss::Delivery(local, message)) => {
                    let transition =
                        self.work_out(local, Step::Message(message.into(), Fate::Deliver))?;
                    self.tables.deliveries.insert(pair(local, message), transition);
                }
                Err(Miss::Own(local)) => self.work_out_own(local)?,
                Err(Miss::Shared(shared)) => _ = self.tables.shared.insert(shared),
                Err(Miss::Entries(shared, entries)) => self.extend_history(shared, entries)?,
                Err(Miss::BarrierSteps(shared)) => self.work_out_barriers(shared),
                Err(Miss::OlderLocal(local)) => self.age_local(local),
                Err(Miss::OlderMessage(message)) => self.age_message(message),
            }
            self.close_orbits()?;
        }
    }

    fn extend_history(&mut self, before: u32, entries: u32) -> Result<()> {
        let shared = self.tables.shared[before as usize];
        let mut history = self.histories[shared.history as usize].clone();
        self.entries[entries as usize].iter().for_each(|entry| history.push(entry.clone()));
        let shared = Shared { history: self.intern_history(history)?, ..shared };
        let after = self.tables.shared.insert_full(shared).0 as u32;
        self.tables.after_entries.insert((before, entries), after);
        self.bytes += OVERHEAD_BYTES / 4;
        Ok(())
    }

    fn work_out_barriers(&mut self, before: u32) {
        let shared = self.tables.shared[before as usize];
        let barriers = self.tables.barriers[shared.barriers as usize].clone();
        let steps = shared.budgets.barrier_steps(&barriers, self.tables.processes);
        let with_result = |(step, need): (Step, Need)| {
            let mut next = barriers.clone();
            next.apply(&step);
            let shared =
                if let Need::Spends(budget) = need { shared.after(budget) } else { shared };
            let shared = Shared { barriers: self.intern_barriers(next), ..shared };
            BarrierStep { step, need, after: self.tables.shared.insert_full(shared).0 as u32 }
        };
        let steps = Vec::from_iter(steps.into_iter().map(with_result));
        self.bytes += OVERHEAD_BYTES * steps.len();
        self.tables.barrier_steps.insert(before, steps);
    }

    /// The order in which they began makes no difference.
    pub(super) fn intern_barriers(&mut self, mut barriers: Barriers) -> u32 {
        barriers.partitions.sort();
        barriers.cuts.sort_by_key(|cut| (cut.from, cut.to, cut.one_way));
        self.tables.barriers.insert_full(barriers).0 as u32
    }

    fn age_local(&mut self, id: LocalId) {
        let mut local = self.local(id).clone();
        let older = (local.node.slack() != Some(0)).then(|| {
            local.node.elapse(self.tables.unit.unwrap_or(0));
            self.intern(local)
        });
        self.tables.older_locals.insert(id, older);
    }

    fn age_message(&mut self, id: MessageId) {
        let (message, left) = self.messages[id as usize].clone();
        let older = (self.max_delay.is_none() || left > 0).then(|| {
            self.intern_message(message, left.saturating_sub(self.tables.unit.unwrap_or(0)))
        });
        self.tables.older_messages.insert(id, older);
    }

    fn work_out_own(&mut self, local: LocalId) -> Result<()> {
        let first = self.tables.transitions.len() as TransitionId;
        let Local { node, allowance, .. } = self.local(local);
        for step in allowance.steps_of(node) {
            let is_barred = self.has_outside_clients && matches!(step, Step::Invoke(_));
            if !is_barred && self.budgets.need(&step, || true).is_some() {
                self.work_out(local, step)?;
            }
        }
        self.tables.facts[local as usize].own =
            Some(first..self.tables.transitions.len() as TransitionId);
        Ok(())
    }

    pub(super) fn work_out(&mut self, before: LocalId, step: Step) -> Result<TransitionId> {
        let sender = self.local(before).process;
        let (local, Effects { out, mut entries, .. }) = self.run_pure(before, &step)?;
        entries.retain(|entry| self.tables.has_history && !matches!(entry, Entry::Lose(_)));
        let entries = self.entries.insert_full(entries).0 as u32;
        let lengths = out.timers.iter().filter_map(|&(_, length)| length.map(nanos));
        self.unit = self.unit.map(|unit| lengths.fold(unit, gcd));
        let next = self.intern(local);
        self.timer_lengths.note_set(sender, &out.timers);
        for &timer in self.states[next as usize].node.timers() {
            self.timer_lengths.note_running((before, next), timer, &out.timers);
        }
        let mut difference = local_key(next).wrapping_sub(local_key(before));
        if let Step::Message(message, _) = step {
            difference = difference.wrapping_sub(message_key(message as MessageId, 0));
        }
        let first = self.tables.sends.len();
        for (to, payload) in out.sends {
            let message = self.intern_message((sender, to, payload), self.max_delay.unwrap_or(0));
            difference = difference.wrapping_add(message_key(message, 0));
            self.tables.sends.push(message);
        }
        // Each link keeps its order, and so the messages of one link lie side by side.
        self.tables.sends[first..].sort_by_key(|&message| self.tables.links[message as usize]);
        let sends = first as u32..self.tables.sends.len() as u32;
        let own_bytes =
            size_of::<(Transition, Details)>() + size_of::<MessageId>() * (3 + sends.len());
        self.bytes += 2 * own_bytes;
        self.tables.transitions.push(Transition { next, entries, difference, sends });
        let timers = out.timers.iter().map(|&(timer, _)| timer).collect();
        self.tables.details.push(Details { before, step, timers });
        Ok(self.tables.transitions.len() as TransitionId - 1)
    }

    /// Runs the handler more than once, and fails if it does not do the same each time.
    fn run_pure(&self, before: LocalId, step: &Step) -> Result<(Local, Effects)> {
        let before = self.local(before);
        let input = self.input(before.process, step);
        let run = || {
            let mut node = before.node.clone();
            let effects =
                handler::step(&mut node, before.process, self.tables.processes, input.clone())?;
            Ok::<_, Error>((node, effects))
        };
        let (node, effects) = run()?;
        let repeats =
            if self.tables.transitions.len() < EARLY_TRANSITIONS { EARLY_REPEATS } else { 1 };
        self.quota.charge(2 * (1 + repeats));
        for _ in 0..repeats {
            let is_alike = run().is_ok_and(|(other_node, other)| {
                // The order of sends to different processes makes no state of its own, but a trace
                // numbers its messages by it.
                (&other_node, &other.out.sends, &other.entries)
                    == (&node, &effects.out.sends, &effects.entries)
            });
            if !is_alike {
                return Err(impure(before, &input));
            }
        }
        let mut allowance = before.allowance.clone();
        allowance.spend(step);
        Ok((Local { process: before.process, node, allowance }, effects))
    }

    pub(super) fn input(&self, process: ProcessId, step: &Step) -> Input<BoxedMessage> {
        match *step {
            Step::Message(message, _) => {
                let (from, _, payload) = self.message(message as MessageId).clone();
                Input::Message(from, payload)
            }
            Step::Invoke(operation) => {
                Input::Invoke(operation, self.inputs.message(process, operation))
            }
            Step::Timeout(timer) => Input::Timeout(timer),
            Step::Crash => Input::Crash,
            _ => Input::Start,
        }
    }

    pub(super) fn intern(&mut self, local: Local) -> LocalId {
        if let Some(stand_in) = self.tables.obsolete.stand_in(&local) {
            return stand_in;
        }
        let (index, is_new) = self.states.insert_full(local);
        if is_new {
            let Local { process, node, .. } = &self.states[index];
            self.bytes += estimate_bytes(node);
            self.tables.has_down |= node.phase() == Phase::Down;
            let outputs = node.machine.events_in_force();
            let key = || scramble(FxBuildHasher.hash_one((process, &outputs)));
            self.tables.facts.push(Facts {
                phase: node.phase(),
                owes_reply: node.operation_in(Role::Reply).is_some(),
                events_key: if outputs.is_empty() { 0 } else { key() },
                own: None,
            });
            if self.tables.has_oracle {
                self.note_obsolete_at(index as LocalId);
            }
        }
        index as LocalId
    }

    pub(super) fn intern_message(&mut self, message: Addressed, time_left: Time) -> MessageId {
        let link = Link { from: message.0 as u16, to: message.1 as u16 };
        let (index, is_new) = self.messages.insert_full((message, time_left));
        if is_new {
            self.bytes += estimate_bytes(&self.messages[index]);
            self.tables.links.push(link);
            self.tables.is_control.push(self.message(index as MessageId).2.is_control());
            if self.tables.has_oracle {
                self.note_obsolete(index as MessageId);
            }
        }
        index as MessageId
    }

    pub(super) fn intern_history(&mut self, history: History<BoxedMessage>) -> Result<u32> {
        if let Some(known) = self.histories.get_index_of(&history) {
            return Ok(known as u32);
        }
        let (broken, undecided) = if self.tables.has_history {
            self.properties.assess_history(&history)?
        } else {
            (0, 0)
        };
        self.undecided |= undecided;
        self.quota.charge(history.entries().len());
        self.bytes += estimate_bytes(&history);
        self.tables.broken_by_history.push(broken);
        Ok(self.histories.insert_full(history).0 as u32)
    }
}

fn impure(local: &Local, input: &Input<BoxedMessage>) -> Error {
    let message = match input {
        Input::Message(_, message) | Input::Invoke(_, Some(message)) => {
            format!(" and the message {}", message.label())
        }
        _ => String::new(),
    };
    Error::Impure(format!(
        "{} does not always do the same with the state {:?}{message}",
        Call::of(local.process, input),
        local.node.machine
    ))
}

fn estimate_bytes(value: &impl Hash) -> usize {
    OVERHEAD_BYTES + 2 * hashed_bytes(value)
}
