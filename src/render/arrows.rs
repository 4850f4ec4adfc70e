//! Joins each send to what became of the message.

use rustc_hash::FxHashMap;

use super::label::{argument, printable};
use super::moments::Moment;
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
    pub(super) is_control: bool,
    pub(super) origin: Origin,
    /// The arrow that this one is a copy of, or else itself.
    pub(super) original: usize,
    kind: &'a str,
    message: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    New,
    /// By the network.
    Duplicated,
    /// A control message that repeats, word for word, an ordinary one on its link.
    Resent,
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

    /// Its kind, with its time or its transaction if it has one.
    pub(super) fn numbered_kind(&self) -> Option<String> {
        argument(self.message).map(|number| format!("{} {number}", self.kind()))
    }

    /// The names of its first sender and its last addressee, if it is relayed.
    fn route(&self) -> Option<(&str, &str)> {
        self.message.rsplit_once(" (relayed from ")?.1.strip_suffix(')')?.split_once(" to ")
    }

    /// Whether its addressee only passes it on.
    fn ends_at_relay(&self) -> bool {
        self.route().is_some_and(|(_, last)| last != format!("P{}", self.to))
    }

    /// What tells a copy or a relayed message from a new one, after its kind or its contents.
    pub(super) fn suffix(&self) -> String {
        let mut suffix = String::new();
        if let Some((first, last)) = self.route() {
            for (word, end, hop) in [("from", first, self.from), ("for", last, self.to)] {
                suffix.extend(
                    (end != format!("P{hop}")).then(|| format!(" {word} {}", printable(end))),
                );
            }
        }
        suffix
            + match self.origin {
                Origin::New => "",
                Origin::Duplicated => " copy",
                Origin::Resent => " again",
            }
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
pub(super) fn of<'a>(moments: &mut [Moment<'a>], has_resends: bool) -> Vec<Arrow<'a>> {
    let mut arrows: Vec<Arrow> = Vec::new();
    let mut copies: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    // The latest ordinary message with each link and label, in a trace that may have resends.
    let mut ordinary = FxHashMap::default();
    for (now, moment) in moments.iter_mut().enumerate() {
        for event in moment.events {
            let (id, fate) = match event.kind {
                EventKind::Send { to, id, ref kind, ref message, control: is_control } => {
                    let (from, fate) = (event.process, Fate::InFlight);
                    let mut arrow = Arrow {
                        from,
                        to,
                        sent: now,
                        fate,
                        is_control,
                        origin: Origin::New,
                        original: arrows.len(),
                        kind,
                        message,
                    };
                    if has_resends && !is_control {
                        ordinary.insert((from, to, message), arrows.len());
                    } else if let Some(&original) = ordinary.get(&(from, to, message)) {
                        arrow = Arrow {
                            origin: Origin::Resent,
                            original,
                            kind: arrows[original].kind,
                            ..arrow
                        };
                    }
                    copies.insert(id, vec![arrows.len()]);
                    arrows.push(arrow);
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
                    let mut copy = arrows[copies[0]].clone();
                    if copy.origin == Origin::New {
                        copy.origin = Origin::Duplicated;
                    }
                    arrows.push(copy);
                    arrows.len() - 1
                }
            };
            arrows[copy].fate = fate;
            moment.arrow = Some(copy);
            if fate == Fate::Received(now) && arrows[copy].ends_at_relay() {
                moment.tag = Some("relay".to_owned());
            }
        }
    }
    arrows
}
