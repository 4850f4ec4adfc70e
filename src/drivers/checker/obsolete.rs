//! Leaves out of a state what can no longer matter: messages that their receiver will ignore, and all
//! about a process that is down for good. Views that change leave many of both behind.
//!
//! A process only says that it will ignore a message. That is tested on every local state.

use super::locals::{Local, Locals};
use super::tables::{LocalId, MessageId, State, Tables};
use crate::actor::Phase;
use crate::drivers::handler;
use crate::drivers::machine::{Input, StateMachine};

#[derive(Default)]
pub(super) struct Obsolete {
    /// Off once a process has not ignored one after all.
    drops_messages: bool,
    is_crash_final: bool,
    /// For each local state, a bit for each message.
    bits: Vec<Vec<u64>>,
    /// For each process, the one local state that stands for all in which it is down for good.
    dead: Vec<(usize, LocalId)>,
}

impl Obsolete {
    pub(super) fn new(drops_messages: bool, is_crash_final: bool) -> Self {
        Self { drops_messages, is_crash_final, ..Self::default() }
    }

    #[inline]
    fn contains(&self, local: LocalId, message: MessageId) -> bool {
        let word = self.bits[local as usize].get(message as usize / 64);
        word.is_some_and(|word| word >> (message % 64) & 1 == 1)
    }

    /// Returns how many bytes it has grown by.
    fn insert(&mut self, local: LocalId, message: MessageId) -> usize {
        let (bits, place) = (&mut self.bits[local as usize], message as usize / 64);
        let before = bits.len();
        bits.resize(before.max(place + 1), 0);
        bits[place] |= 1 << (message % 64);
        (bits.len() - before) * size_of::<u64>()
    }

    fn stays(&self, before: LocalId, after: LocalId) -> bool {
        let after = |place| self.bits[after as usize].get(place).copied().unwrap_or(0);
        self.bits[before as usize].iter().enumerate().all(|(place, bits)| bits & !after(place) == 0)
    }

    fn is_dead(&self, local: &Local) -> bool {
        self.is_crash_final && local.node.is_down()
    }

    /// The local state that stands for this one, if that is another.
    pub(super) fn stand_in(&self, local: &Local) -> Option<LocalId> {
        let &(_, dead) = self.dead.iter().find(|(process, _)| *process == local.process)?;
        self.is_dead(local).then_some(dead)
    }
}

impl Tables {
    #[inline]
    pub(super) fn is_obsolete(&self, state: &State, message: MessageId) -> bool {
        self.obsolete.contains(state[usize::from(self.link(message).to)], message)
    }

    /// A message of a dead process that is lost is like one that has yet to arrive, until the control
    /// messages of the others have. So the loss can wait for that.
    pub(super) fn puts_off_losses(&self, state: &State) -> bool {
        let is_up =
            |message| self.facts(state[usize::from(self.link(message).from)]).phase != Phase::Down;
        self.obsolete.is_crash_final
            && self.perfect_links
            && self.messages(state).iter().any(|&it| self.is_control[it as usize] && is_up(it))
    }

    /// From the state that begins at `start` and ends `words`.
    #[inline]
    pub(super) fn drop_obsolete(&self, words: &mut Vec<u32>, start: usize) {
        let first = start + self.processes + 1;
        let mut kept = first;
        for place in first..words.len() {
            words[kept] = words[place];
            kept += usize::from(!self.is_obsolete(&words[start..], words[kept]));
        }
        words.truncate(kept);
    }
}

impl Locals {
    pub(super) fn note_obsolete_at(&mut self, new: LocalId) {
        self.tables.obsolete.bits.push(Vec::new());
        if self.tables.obsolete.is_dead(self.local(new)) {
            let process = self.local(new).process;
            self.tables.obsolete.dead.push((process, new));
        }
        (0..self.messages.len() as MessageId).for_each(|message| self.note_pair(new, message));
    }

    pub(super) fn note_obsolete(&mut self, new: MessageId) {
        (0..self.tables.facts.len() as LocalId).for_each(|local| self.note_pair(local, new));
    }

    fn note_pair(&mut self, id: LocalId, message_id: MessageId) {
        let (local, (_, to, message)) = (self.local(id), self.message(message_id));
        let obsolete = &self.tables.obsolete;
        let is_ignored =
            || obsolete.drops_messages && local.node.machine.is_obsolete(message.as_any());
        if local.process == *to && (obsolete.is_dead(local) || is_ignored()) {
            self.bytes += self.tables.obsolete.insert(id, message_id);
        }
    }

    /// Whether every local state so far ignores all that it says it will, and no step takes that back.
    pub(super) fn are_drops_right(&self) -> bool {
        let Tables { obsolete, transitions, details, processes, .. } = &self.tables;
        let ignores_all = |id: LocalId| {
            let Local { process, node, .. } = self.local(id);
            let mut after = node.clone();
            let mut dropped =
                (0..self.messages.len() as MessageId).filter(|&it| obsolete.contains(id, it));
            let is_silent = |message| {
                let (from, _, message) = self.message(message).clone();
                handler::step(&mut after, *process, *processes, Input::Message(from, message))
                    .is_ok_and(|effects| effects.out.is_empty() && effects.outputs.is_empty())
            };
            node.is_down() || (dropped.all(is_silent) && after == *node)
        };
        !obsolete.drops_messages
            || (transitions.iter().zip(details).all(|(it, of)| obsolete.stays(of.before, it.next))
                && (0..obsolete.bits.len() as LocalId).all(ignores_all))
    }
}
