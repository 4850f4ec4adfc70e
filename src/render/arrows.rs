//! Joins each send to what became of the message.

use rustc_hash::FxHashMap;

use super::label::printable;
use super::moments::Moment;
use super::timeline::Timeline;
use crate::actor::ProcessId;
use crate::trace::EventKind;

/// One copy of a message.
#[derive(Clone)]
pub(super) struct Arrow<'a> {
    pub(super) from: ProcessId,
    pub(super) to: ProcessId,
    /// The moment of the send.
    pub(super) sent: usize,
    pub(super) fate: Fate,
    pub(super) is_upkeep: bool,
    kind: &'a str,
    message: &'a str,
}

/// How an arrow ends, and at which moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Received(usize),
    Lost(usize),
    InFlight,
}

impl Arrow<'_> {
    pub(super) fn kind(&self) -> String {
        printable(self.kind)
    }

    pub(super) fn message(&self) -> String {
        printable(self.message)
    }
}

impl Fate {
    pub(super) fn moment(self) -> Option<usize> {
        match self {
            Self::Received(moment) | Self::Lost(moment) => Some(moment),
            Self::InFlight => None,
        }
    }
}

/// Makes an arrow for each copy of each message, and tells each moment which one concerns it.
pub(super) fn of<'a>(moments: &mut [Moment<'a>]) -> Vec<Arrow<'a>> {
    let mut arrows: Vec<Arrow> = Vec::new();
    let mut copies: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (now, moment) in moments.iter_mut().enumerate() {
        for event in moment.events {
            let (id, fate) = match event.kind {
                EventKind::Send { to, id, ref kind, ref message, control: is_upkeep } => {
                    let (from, fate) = (event.process, Fate::InFlight);
                    copies.insert(id, vec![arrows.len()]);
                    arrows.push(Arrow { from, to, sent: now, fate, is_upkeep, kind, message });
                    continue;
                }
                EventKind::Receive { id, .. } => (id, Fate::Received(now)),
                EventKind::Lose { id, .. } => (id, Fate::Lost(now)),
                EventKind::Duplicate { id } => (id, Fate::InFlight),
                _ => continue,
            };
            let copies = copies.get_mut(&id).expect("a trace sends each message that it names");
            let on_its_way = copies.iter().find(|&&copy| arrows[copy].fate == Fate::InFlight);
            let copy = match on_its_way {
                Some(&copy) if fate != Fate::InFlight => copy,
                _ => {
                    copies.push(arrows.len());
                    arrows.push(arrows[copies[0]].clone());
                    arrows.len() - 1
                }
            };
            arrows[copy].fate = fate;
            moment.arrow = Some(copy);
        }
    }
    arrows
}

impl<'a> Timeline<'a> {
    /// The arrows, with each copy beside its original.
    pub(super) fn arrows_by_send(&self) -> Vec<&Arrow<'a>> {
        let mut arrows: Vec<&Arrow> = self.arrows.iter().collect();
        arrows.sort_by_key(|arrow| arrow.sent);
        arrows
    }
}
