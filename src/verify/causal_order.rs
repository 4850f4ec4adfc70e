//! Whether requests were served in the order in which one could have caused another.

use rustc_hash::FxHashMap;

use crate::trace::{Event, EventKind};

/// Follows a vector clock that counts requests, carried by the algorithm's own messages.
pub(super) fn is_in_causal_order<'a>(
    events: impl IntoIterator<Item = &'a Event>,
    processes: usize,
) -> bool {
    let mut clocks = vec![vec![0_u64; processes]; processes];
    // The clock of each request that waits.
    let mut waiting: Vec<Option<Vec<u64>>> = vec![None; processes];
    let mut sent: FxHashMap<u64, Vec<u64>> = FxHashMap::default();
    for &Event { process, ref kind, .. } in events {
        let clock = &mut clocks[process];
        match kind {
            EventKind::Request => {
                clock[process] += 1;
                waiting[process] = Some(clock.clone());
            }
            EventKind::Send { id, .. } => _ = sent.insert(*id, clock.clone()),
            EventKind::Receive { id, .. } => {
                for (own, theirs) in clock.iter_mut().zip(sent.remove(id).unwrap_or_default()) {
                    *own = theirs.max(*own);
                }
            }
            EventKind::Enter { .. } => {
                let Some(served) = waiting[process].take() else { continue };
                let is_earlier = |(id, request): (usize, &Option<Vec<u64>>)| {
                    request.as_ref().is_some_and(|request| request[id] <= served[id])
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
