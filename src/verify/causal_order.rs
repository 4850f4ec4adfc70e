//! Whether requests were served in the order in which one could have caused another.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::trace::{Event, EventKind};

/// Whether a request is served before those that it has led to, by the algorithm's own messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CausalOrder {
    /// Not even where the later requester had heard from the earlier one itself.
    No,
    /// Where it had, but not where the news came through others. That takes a time on every message.
    Direct,
    /// Always.
    Yes,
}

impl CausalOrder {
    pub(super) fn of(events: &VecDeque<Event>, processes: usize) -> Self {
        if is_kept(events, processes, true) {
            Self::Yes
        } else if is_kept(events, processes, false) {
            Self::Direct
        } else {
            Self::No
        }
    }
}

/// Follows a vector clock that counts requests. With `hearsay`, a message tells of all that its
/// sender knows of, and else only of the sender's own.
fn is_kept(events: &VecDeque<Event>, processes: usize, hearsay: bool) -> bool {
    let mut clocks = vec![vec![0_u64; processes]; processes];
    // The clock of each request that waits.
    let mut waiting: Vec<Option<Vec<u64>>> = vec![None; processes];
    let mut reads = vec![false; processes];
    let mut sent: FxHashMap<u64, Vec<u64>> = FxHashMap::default();
    for &Event { process, ref kind, .. } in events {
        let clock = &mut clocks[process];
        match kind {
            EventKind::Request | EventKind::Read => {
                reads[process] = *kind == EventKind::Read;
                clock[process] += 1;
                waiting[process] = Some(clock.clone());
            }
            EventKind::Send { id, .. } => _ = sent.insert(*id, clock.clone()),
            EventKind::Receive { id, from } => {
                let told = sent.remove(id).unwrap_or_default().into_iter().enumerate();
                for (about, count) in told.filter(|(about, _)| hearsay || about == from) {
                    clock[about] = clock[about].max(count);
                }
            }
            EventKind::Enter { .. } => {
                let Some(served) = waiting[process].take() else { continue };
                let is_earlier = |(id, request): (usize, &Option<Vec<u64>>)| {
                    // Readers do not wait for each other, so they have no order.
                    !(reads[id] && reads[process])
                        && request.as_ref().is_some_and(|request| request[id] <= served[id])
                };
                if waiting.iter().enumerate().any(is_earlier) {
                    return false;
                }
            }
            _ => {}
        }
    }
    true
}
