//! Who hears whom, as far as one process knows, and the routes that follow from it.

use std::collections::{BTreeMap, VecDeque};
use std::iter;
use std::sync::Arc;

use crate::actor::{ProcessId, ProcessSet};

/// Each process's latest word on its own links. One that has said nothing hears everyone.
///
/// Every heartbeat carries a copy, so copies share their memory until one changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct LinkState(Arc<BTreeMap<ProcessId, Advertisement>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Advertisement {
    version: u64,
    unheard: ProcessSet,
}

/// The processes that a message passes, from its sender to its addressee.
pub(super) type Path = Arc<[ProcessId]>;

/// What to do about a peer whose link does not work both ways.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Route {
    Relay(Path),
    /// It is heard, but no answer can reach it. So it must count as silent.
    Ignore,
}

impl LinkState {
    /// Notes whom `me` does not hear, and returns whether that is news.
    pub(super) fn advertise(&mut self, me: ProcessId, unheard: ProcessSet) -> bool {
        let is_news = self.0.get(&me).map_or(!unheard.is_empty(), |own| own.unheard != unheard);
        if is_news {
            let version = self.version(me) + 1;
            Arc::make_mut(&mut self.0).insert(me, Advertisement { version, unheard });
        }
        is_news
    }

    /// Takes over what is newer in `other`, and returns whether there was any.
    pub(super) fn merge(&mut self, other: &Self) -> bool {
        let mut is_news = false;
        for (&process, theirs) in other.0.iter() {
            if theirs.version > self.version(process) {
                Arc::make_mut(&mut self.0).insert(process, theirs.clone());
                is_news = true;
            }
        }
        is_news
    }

    /// What survives a crash of `me`. Its versions must go on rising, or nobody would believe it.
    pub(super) fn own_part(&self, me: ProcessId) -> Self {
        Self(Arc::new(self.0.get(&me).map(|own| (me, own.clone())).into_iter().collect()))
    }

    /// Searches breadth first over the links that work both ways. A peer with such a link to `me`
    /// needs no route, and nor does one that is simply gone.
    pub(super) fn routes(&self, me: ProcessId, processes: usize) -> BTreeMap<ProcessId, Route> {
        let mut previous = vec![None; processes];
        let mut unreached: Vec<ProcessId> = (0..processes).filter(|&peer| peer != me).collect();
        let mut frontier = VecDeque::from([me]);
        while let Some(near) = frontier.pop_front() {
            for far in
                unreached.extract_if(.., |far| self.hears(near, *far) && self.hears(*far, near))
            {
                previous[far] = Some(near);
                frontier.push_back(far);
            }
        }
        let route = |peer: ProcessId| match previous[peer] {
            None => (peer != me && self.hears(me, peer)).then_some(Route::Ignore),
            Some(near) if near == me => None,
            Some(_) => {
                let back: Vec<_> = iter::successors(Some(peer), |&hop| previous[hop]).collect();
                Some(Route::Relay(back.into_iter().rev().collect()))
            }
        };
        (0..processes).filter_map(|peer| Some((peer, route(peer)?))).collect()
    }

    fn hears(&self, listener: ProcessId, speaker: ProcessId) -> bool {
        self.0.get(&listener).is_none_or(|word| !word.unheard.contains(speaker))
    }

    fn version(&self, process: ProcessId) -> u64 {
        self.0.get(&process).map_or(0, |word| word.version)
    }
}
