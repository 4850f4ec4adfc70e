//! Who is inside. It is recorded, not inferred from a `try_lock`, because no mutex is held for a
//! whole critical section.

use std::fmt;

use serde::Serialize;

use crate::actor::{Overlap, ProcessId};

/// Rises from each holder of the lock to the next, as long as the algorithm is correct.
///
/// A resource of your own stays safe from a deposed holder if it keeps the highest token that it
/// has seen, and refuses a lower one in the same atomic step as the access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct FencingToken {
    /// The view in which the lock was granted. It is 0 until recovery changes the view.
    pub epoch: u64,
    /// A count of entries that travels on every message.
    pub sequence: u64,
}

impl fmt::Display for FencingToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.epoch, self.sequence)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Holder {
    pub(crate) process: ProcessId,
    pub(crate) token: FencingToken,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Occupancy {
    fencing: bool,
    inside: Vec<Holder>,
    pub(crate) newest_epoch: u64,
    pub(crate) overlaps: u64,
    pub(crate) first_overlap: Option<Overlap>,
}

impl Occupancy {
    pub(crate) fn new(fencing: bool) -> Self {
        Self { fencing, ..Self::default() }
    }

    pub(crate) fn enter(&mut self, entering: Holder) {
        // Of two holders from different epochs the fence shuts one out, so they cannot interleave.
        let clashes =
            |inside: &&Holder| !self.fencing || inside.token.epoch == entering.token.epoch;
        if let Some(inside) = self.inside.iter().find(clashes) {
            self.overlaps += 1;
            self.first_overlap
                .get_or_insert(Overlap { inside: inside.process, entering: entering.process });
        }
        self.newest_epoch = self.newest_epoch.max(entering.token.epoch);
        self.inside.push(entering);
    }

    pub(crate) fn exit(&mut self, process: ProcessId) {
        self.inside.retain(|inside| inside.process != process);
    }

    pub(crate) fn is_inside(&self, holder: Holder) -> bool {
        self.inside.contains(&holder)
    }

    pub(crate) fn is_fenced(&self, holder: Holder) -> bool {
        self.fencing && holder.token.epoch < self.newest_epoch
    }
}
