//! Who waits for whom, as a graph.

use std::collections::{BTreeMap, BTreeSet};

use crate::actor::{ProcessId, Stuck};

/// A picture has room for this many arrows from waiters.
const MAX_ARROWS: usize = 12;

#[derive(Default)]
pub(super) struct Waits {
    /// Each waits for the next, and the last for the first. It is empty if there is no cycle.
    pub(super) cycle: Vec<ProcessId>,
    /// The first few, beginning with the cycle's.
    pub(super) arrows: Vec<Wait>,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wait {
    pub(super) from: ProcessId,
    pub(super) to: ProcessId,
    pub(super) is_in_cycle: bool,
}

type Graph<'a> = BTreeMap<ProcessId, &'a [ProcessId]>;

impl Waits {
    pub(super) fn of(stuck: &Stuck) -> Self {
        let graph: Graph =
            stuck.waiters.iter().map(|it| (it.process, &it.waiting_for[..])).collect();
        let mut seen = BTreeSet::new();
        let cycle = graph.keys().find_map(|&start| cycle_from(&graph, &mut vec![start], &mut seen));
        let cycle = cycle.unwrap_or_default();

        let round: Vec<_> =
            cycle.iter().copied().zip(cycle.iter().copied().cycle().skip(1)).collect();
        let all =
            graph.iter().flat_map(|(&from, awaited)| awaited.iter().map(move |&to| (from, to)));
        let arrows = round.iter().copied().chain(all.filter(|wait| !round.contains(wait)));
        let arrows = arrows.take(MAX_ARROWS).enumerate();
        let arrows =
            arrows.map(|(index, (from, to))| Wait { from, to, is_in_cycle: index < round.len() });
        Self { arrows: arrows.collect(), cycle }
    }
}

/// Searches depth first from the end of `path`.
fn cycle_from(
    graph: &Graph,
    path: &mut Vec<ProcessId>,
    seen: &mut BTreeSet<ProcessId>,
) -> Option<Vec<ProcessId>> {
    let last = *path.last()?;
    let awaited = graph.get(&last).filter(|_| seen.insert(last))?;
    // The latest process on the path that closes a cycle closes the shortest.
    if let Some(start) = path.iter().rposition(|process| awaited.binary_search(process).is_ok()) {
        return Some(path[start..].to_vec());
    }
    awaited.iter().find_map(|&next| {
        path.push(next);
        let cycle = cycle_from(graph, path, seen);
        path.pop();
        cycle
    })
}
