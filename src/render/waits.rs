//! Who waits for whom, as a graph.

use std::collections::{BTreeMap, BTreeSet};

use super::losses::Undelivered;
use crate::actor::{ProcessId, Stuck, Verdict, Waiter, name_processes};
use crate::drivers::stepper::Dependence;
use crate::trace::Trace;

/// A picture has room for this many arrows from waiters.
const MAX_ARROWS: usize = 16;
/// A sentence has room for this many votes.
const MAX_VOTES: usize = 3;

#[derive(Default)]
pub(super) struct Waits {
    /// Each waits for the next, and the last for the first. It is empty if there is no cycle.
    pub(super) cycle: Vec<ProcessId>,
    /// Those of the cycle, then one for each other waiter, and then the rest, while there is room.
    pub(super) arrows: Vec<Wait>,
    /// How many there are, with those that have found no room.
    pub(super) count: usize,
    /// One for each of the first few waiters.
    pub(super) sentences: Vec<String>,
    /// One for all, if there are several and they wait for the same.
    pub(super) common: Option<String>,
}

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wait {
    pub(super) from: ProcessId,
    pub(super) to: ProcessId,
    pub(super) is_in_cycle: bool,
}

/// A waiter needs something of `giver`, which `holder` has, if anybody else has it.
#[derive(PartialEq)]
struct Need {
    giver: ProcessId,
    holder: Option<ProcessId>,
}

type Graph = BTreeMap<ProcessId, BTreeSet<ProcessId>>;

impl Waits {
    /// Without a replay there are no `dependences`, and nobody is known to wait for anybody.
    pub(super) fn of(stuck: &Stuck, dependences: &[Dependence], trace: &Trace) -> Self {
        let undelivered = Undelivered::of(trace);
        let (mut all, mut lasting, mut sentences) = (Graph::new(), Graph::new(), Vec::new());
        for &Waiter { process, .. } in &stuck.waiters {
            let needs = needs_of(process, dependences);
            all.insert(process, needs.iter().map(|it| it.holder.unwrap_or(it.giver)).collect());
            // Who waits for a message that was sent is not kept waiting by its sender.
            let holders = needs.iter().filter_map(|&Need { giver, holder }| {
                holder.filter(|&holder| {
                    !undelivered.is_between(process, giver)
                        && !undelivered.is_between(giver, holder)
                })
            });
            lasting.insert(process, holders.collect());
            sentences.extend((sentences.len() < Stuck::SHOWN).then(|| sentence(process, &needs)));
        }
        let others = stuck.waiters.len() - sentences.len();
        sentences.extend((others > 0).then(|| format!("{others} more wait")));

        // In a loop, the waits change from step to step.
        let starts = lasting.keys().filter(|_| trace.verdict() == Verdict::Stuck);
        let mut seen = BTreeSet::new();
        let cycle = starts.filter_map(|&it| cycle_from(&lasting, &mut vec![it], &mut seen)).next();
        let cycle = cycle.unwrap_or_default();
        let count = all.values().map(BTreeSet::len).sum();
        let common = common_wait(stuck, dependences);
        Self { arrows: arrows(&all, &cycle), cycle, count, sentences, common }
    }
}

fn common_wait(stuck: &Stuck, dependences: &[Dependence]) -> Option<String> {
    let waiters = Vec::from_iter(stuck.waiters.iter().map(|waiter| waiter.process));
    let [first, _, ..] = waiters[..] else { return None };
    let needs = needs_of(first, dependences);
    let is_common = needs.iter().all(|need| need.holder.is_none_or(|holder| holder == need.giver))
        && waiters.iter().all(|&waiter| needs_of(waiter, dependences) == needs);
    let givers = Vec::from_iter(needs.iter().map(|need| need.giver));
    let whom = (!givers.is_empty()).then(|| format!(" for {}", name_processes(&givers)));
    is_common.then(|| format!("{} wait{}", name_processes(&waiters), whom.unwrap_or_default()))
}

fn needs_of(waiter: ProcessId, dependences: &[Dependence]) -> Vec<Need> {
    let givers = dependences.get(waiter).into_iter().flat_map(|it| it.awaited.iter());
    let needs = givers.map(|giver| {
        let holder = dependences.get(giver).and_then(|it| it.holder);
        Need { giver, holder: holder.filter(|&holder| holder != waiter) }
    });
    needs.filter(|need| need.giver != waiter || need.holder.is_some()).collect()
}

fn sentence(waiter: ProcessId, needs: &[Need]) -> String {
    let (mut waiting_for, mut votes) = (Vec::new(), Vec::new());
    for &Need { giver, holder } in needs {
        match holder.filter(|&holder| holder != giver) {
            Some(holder) if giver == waiter => {
                votes.push(format!("for its own vote, which process {holder} holds"));
            }
            Some(holder) => {
                votes.push(format!("for process {giver}'s vote, which process {holder} holds"));
            }
            None => waiting_for.push(giver),
        }
    }
    if votes.len() > MAX_VOTES {
        let more = votes.split_off(MAX_VOTES - 1).len();
        votes.push(format!("for {more} more votes"));
    }
    let joint = if waiting_for.is_empty() { " " } else { ", and " };
    let start = Waiter { process: waiter, waiting_for }.to_string();
    if votes.is_empty() { start } else { start + joint + &votes.join(", and ") }
}

fn arrows(all: &Graph, cycle: &[ProcessId]) -> Vec<Wait> {
    let next = BTreeMap::from_iter(cycle.iter().zip(cycle.iter().cycle().skip(1)));
    let mut ranked = Vec::new();
    for (&from, awaited) in all {
        for (turn, &to) in awaited.iter().enumerate().filter(|(turn, _)| *turn < MAX_ARROWS) {
            if next.get(&from) != Some(&&to) {
                let turn = turn + usize::from(next.contains_key(&from));
                ranked.push((turn, Wait { from, to, is_in_cycle: false }));
            }
        }
    }
    ranked.sort_by_key(|&(turn, _)| turn);
    let round = cycle.iter().map(|&from| Wait { from, to: *next[&from], is_in_cycle: true });
    round.chain(ranked.into_iter().map(|(_, wait)| wait)).take(MAX_ARROWS).collect()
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
    if let Some(start) = path.iter().rposition(|process| awaited.contains(process)) {
        return Some(path[start..].to_vec());
    }
    awaited.iter().find_map(|&next| {
        path.push(next);
        let cycle = cycle_from(graph, path, seen);
        path.pop();
        cycle
    })
}
