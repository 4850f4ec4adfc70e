//! The kinds of event and of message that each moment has, for the viewer's filter.

use std::mem::{self, Discriminant};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::render::timeline::Timeline;
use crate::trace::EventKind;

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Kind {
    /// By its name in a trace file.
    Event(String),
    Message(String),
}

#[derive(Default)]
pub(super) struct Kinds {
    pub(super) all: IndexSet<Kind>,
    /// The distinct sets of indices into `all`.
    pub(super) sets: IndexSet<Vec<usize>>,
    /// Each moment's index into `sets`.
    pub(super) of_moment: Vec<usize>,
    events: FxHashMap<Discriminant<EventKind>, usize>,
}

impl Kind {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Event(name) | Self::Message(name) => name,
        }
    }
}

impl Kinds {
    pub(super) fn of(timeline: &Timeline) -> Self {
        let mut kinds = Self::default();
        let mut sends = timeline.arrows_by_send().into_iter().peekable();
        for (now, moment) in timeline.moments.iter().enumerate() {
            let mut set: Vec<usize> =
                moment.events.iter().map(|event| kinds.event(&event.kind)).collect();
            let sent = std::iter::from_fn(|| sends.next_if(|arrow| arrow.sent == now));
            for arrow in sent.chain(timeline.arrow_into(now)) {
                set.push(kinds.all.insert_full(Kind::Message(arrow.kind())).0);
            }
            set.sort_unstable();
            set.dedup();
            kinds.of_moment.push(kinds.sets.insert_full(set).0);
        }
        kinds
    }

    fn event(&mut self, kind: &EventKind) -> usize {
        *self.events.entry(mem::discriminant(kind)).or_insert_with(|| {
            let line = serde_json::to_value(kind).expect("an event is plain data");
            let name = line["event"].as_str().expect("an event has a name");
            self.all.insert_full(Kind::Event(name.to_owned())).0
        })
    }
}
