//! What a cluster can tell while it runs.

use crate::actor::{Overlap, ProcessId};
use crate::guard::Resource;

/// The counts of a [`Cluster`](crate::Cluster) so far. The [`Report`](crate::Report) has the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Guards that were dropped with no access refused.
    pub entries: u64,
    /// Entries made while another process was inside.
    pub overlaps: u64,
    /// The first of those, with both holders.
    pub first_overlap: Option<Overlap>,
    /// Accesses that fencing refused.
    pub refused: u64,
    /// Calls that asked for the lock and stopped waiting.
    pub abandoned: u64,
    /// Where a holder panicked, unless the resource has been repaired since.
    pub poisoned_by: Option<ProcessId>,
    /// The processes that have a guard out, the oldest first.
    pub holders: Vec<ProcessId>,
}

impl Tally {
    pub(super) fn of<T>(resource: &Resource<T>) -> Self {
        let state = resource.state();
        let (seen, guards) = (&state.seen, &state.guards);
        Self {
            entries: guards.completed,
            overlaps: seen.occupancy.overlaps,
            first_overlap: seen.occupancy.first_overlap,
            refused: seen.refused,
            abandoned: guards.abandoned,
            poisoned_by: seen.poisoned_by,
            holders: guards.current(seen).map(|guard| guard.holder.process).collect(),
        }
    }
}
