//! All that the search needs of the processes and messages, as plain numbers.
//!
//! Users' states need not be `Sync`, but these tables are. So every core can read them, and leaves
//! a [`Miss`] to the thread that owns the states.
//!
//! A state is a row of words: each process's [`LocalId`], then the number of its [`Shared`] part,
//! then a [`MessageId`] for each message on its way. On FIFO links those are grouped by link,
//! oldest first.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::obsolete::Obsolete;
use super::renamings::Renamings;
use crate::actor::{Phase, Timer};
use crate::drivers::choices::{Budget, Budgets, Need};
use crate::drivers::network::{Barriers, Time};
use crate::drivers::properties::PropertySet;
use crate::trace::Step;

pub(super) type LocalId = u32;
pub(super) type MessageId = u32;
pub(super) type TransitionId = u32;
pub(super) type State = [u32];

/// The part of a state that belongs to no process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shared {
    pub(super) budgets: Budgets,
    /// The leads-to properties that wait for their response.
    pub(super) pending: PropertySet,
    /// The number of the history, which stays empty unless a property asks about it.
    pub(super) history: u32,
    /// The number of the partitions and cuts in force.
    pub(super) barriers: u32,
}

/// A partition or a cut begins or ends.
pub(super) struct BarrierStep {
    pub(super) step: Step,
    pub(super) need: Need,
    /// The number of the shared part after it.
    pub(super) after: u32,
}

impl Shared {
    pub(super) fn after(mut self, budget: Budget) -> Self {
        self.budgets.spend(budget);
        self
    }
}

/// What the search asks about a local state again and again.
#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub(super) phase: Phase,
    pub(super) owes_reply: bool,
    /// A hash of its events in force, or 0 if it has none.
    pub(super) events_key: u64,
    /// The transitions that need no message, once they have been worked out.
    pub(super) own: Option<Range<TransitionId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Link {
    pub(super) from: u16,
    pub(super) to: u16,
}

#[derive(Clone, Debug)]
pub(super) struct Transition {
    pub(super) next: LocalId,
    /// The number of what it adds to the history. 0 is nothing.
    pub(super) entries: u32,
    /// How it changes a fingerprint, where every message is first on its link.
    pub(super) difference: u64,
    pub(super) sends: Range<u32>,
}

/// The part of a transition that the search seldom needs.
#[derive(Clone, Debug)]
pub(super) struct Details {
    pub(super) before: LocalId,
    /// A delivery has the [`MessageId`] for an id.
    pub(super) step: Step,
    /// The timers that it sets or cancels.
    pub(super) timers: Box<[Timer]>,
}

/// What the tables do not have yet.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    Delivery(LocalId, MessageId),
    Own(LocalId),
    Shared(Shared),
    /// The numbers of a shared part and of the entries that it gets.
    Entries(u32, u32),
    /// The number of a shared part.
    BarrierSteps(u32),
    OlderLocal(LocalId),
    OlderMessage(MessageId),
}

#[derive(Default)]
pub(super) struct Tables {
    pub(super) processes: usize,
    pub(super) reorder: bool,
    pub(super) message_set: bool,
    pub(super) has_history: bool,
    pub(super) has_barriers: bool,
    /// See [`Header::oracle`](crate::Header::oracle).
    pub(super) has_oracle: bool,
    pub(super) perfect_links: bool,
    /// How much time passes in one step, if any does.
    pub(super) unit: Option<Time>,
    pub(super) uses_symmetry: bool,
    /// Whether every step depends on its own process and message alone, or else adds to the history.
    pub(super) steps_commute: bool,
    /// Whether a process is down in any local state.
    pub(super) has_down: bool,
    pub(super) shared: IndexSet<Shared, FxBuildHasher>,
    pub(super) facts: Vec<Facts>,
    pub(super) links: Vec<Link>,
    /// For each message.
    pub(super) is_control: Vec<bool>,
    pub(super) obsolete: Obsolete,
    pub(super) barriers: IndexSet<Barriers, FxBuildHasher>,
    /// By the number of a shared part.
    pub(super) barrier_steps: FxHashMap<u32, Vec<BarrierStep>>,
    pub(super) transitions: Vec<Transition>,
    pub(super) details: Vec<Details>,
    pub(super) sends: Vec<MessageId>,
    /// By the [`pair`] of a local state and a message.
    pub(super) deliveries: FxHashMap<u64, TransitionId>,
    /// The shared part after one with these entries.
    pub(super) after_entries: FxHashMap<(u32, u32), u32>,
    pub(super) broken_by_history: Vec<PropertySet>,
    /// What each is a unit of time later. `None` if it cannot wait so long.
    pub(super) older_locals: FxHashMap<LocalId, Option<LocalId>>,
    pub(super) older_messages: FxHashMap<MessageId, Option<MessageId>>,
    pub(super) renamings: Renamings,
}

/// One word takes half as long to hash as two.
#[inline]
pub(super) fn pair(local: LocalId, message: MessageId) -> u64 {
    u64::from(local) << 32 | u64::from(message)
}

impl Tables {
    pub(super) fn facts(&self, local: LocalId) -> &Facts {
        &self.facts[local as usize]
    }

    pub(super) fn link(&self, message: MessageId) -> Link {
        self.links[message as usize]
    }

    pub(super) fn transition(&self, transition: TransitionId) -> &Transition {
        &self.transitions[transition as usize]
    }

    pub(super) fn details(&self, transition: TransitionId) -> &Details {
        &self.details[transition as usize]
    }

    pub(super) fn sends(&self, transition: &Transition) -> &[MessageId] {
        &self.sends[transition.sends.start as usize..transition.sends.end as usize]
    }

    #[inline]
    pub(super) fn delivery(
        &self,
        local: LocalId,
        message: MessageId,
    ) -> Result<TransitionId, Miss> {
        self.deliveries.get(&pair(local, message)).copied().ok_or(Miss::Delivery(local, message))
    }

    /// The properties that the history of a state breaks.
    #[inline]
    pub(super) fn broken(&self, state: &State) -> PropertySet {
        if self.has_history {
            self.broken_by_history[self.shared(state).history as usize]
        } else {
            0
        }
    }

    /// The transitions that a process can make without a message.
    pub(super) fn own_transitions(&self, local: LocalId) -> Result<Range<TransitionId>, Miss> {
        self.facts(local).own.clone().ok_or(Miss::Own(local))
    }

    pub(super) fn locals<'s>(&self, state: &'s State) -> &'s [LocalId] {
        &state[..self.processes]
    }

    pub(super) fn shared(&self, state: &State) -> Shared {
        self.shared[state[self.processes] as usize]
    }

    pub(super) fn barriers(&self, state: &State) -> &Barriers {
        &self.barriers[self.shared(state).barriers as usize]
    }

    pub(super) fn barrier_steps(&self, state: &State) -> Result<&[BarrierStep], Miss> {
        let shared = state[self.processes];
        self.barrier_steps.get(&shared).map(Vec::as_slice).ok_or(Miss::BarrierSteps(shared))
    }

    pub(super) fn messages<'s>(&self, state: &'s State) -> &'s [MessageId] {
        &state[self.processes + 1..]
    }

    pub(super) fn phases(&self, state: &State) -> impl Iterator<Item = Phase> {
        self.locals(state).iter().map(|&local| self.facts(local).phase)
    }

    pub(super) fn has_waiter(&self, state: &State) -> bool {
        self.phases(state).any(|phase| phase == Phase::Waiting)
    }

    /// Whether no message and no reply is due.
    pub(super) fn is_quiet(&self, state: &State) -> bool {
        let owes_reply = |&local: &LocalId| self.facts(local).owes_reply;
        self.messages(state).is_empty() && !self.locals(state).iter().any(owes_reply)
    }

    /// Whether a process waits, or a leads-to for its response.
    pub(super) fn has_wait(&self, state: &State) -> bool {
        self.has_waiter(state) || self.shared(state).pending != 0
    }

    /// Stands for the events in force at all processes.
    pub(super) fn events_key(&self, state: &State) -> u64 {
        self.locals(state)
            .iter()
            .map(|&local| self.facts(local).events_key)
            .fold(0, u64::wrapping_add)
    }
}
