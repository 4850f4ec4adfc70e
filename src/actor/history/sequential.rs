//! Decides sequential consistency while a history grows.
//!
//! It keeps one order that explains all answers so far. For each return it searches for a new end of that
//! order, and takes back more and more of it until one is found. Any call may have to move, so none is ever
//! forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::specification::MOST_TRIES;
use super::{Entry, Specification};
use crate::actor::{Caller, ProcessId};

#[derive(Clone)]
pub(super) struct Sequencer<S, M> {
    first: S,
    calls: Vec<Call<M>>,
    /// The places in `calls` of those that have not returned.
    open: FxHashMap<Caller, usize>,
    /// Those of them that are not in the order.
    spare: BTreeSet<usize>,
    /// Each call with the state after it.
    order: Vec<(usize, S)>,
}

#[derive(Clone)]
struct Call<M> {
    process: ProcessId,
    operation: M,
    answer: Option<M>,
    /// How many calls had begun when it returned. The later ones of its process must follow it.
    returned: usize,
}

/// The answered calls of one process, and the same by when they returned.
type Answered = (BTreeSet<usize>, BTreeSet<(usize, usize)>);

/// The calls that a search has yet to put in order.
#[derive(Default)]
struct Left {
    answered: BTreeMap<ProcessId, Answered>,
    unanswered: BTreeSet<usize>,
    /// Stands for the calls that are gone.
    key: u64,
}

impl<S: Specification<M>, M: Eq> Sequencer<S, M> {
    pub(super) fn new(first: S) -> Self {
        let (calls, open, spare, order) = Default::default();
        Self { first, calls, open, spare, order }
    }

    /// Whether the history is consistent with this entry too. `None` if there are too many orders to try.
    pub(super) fn follow(&mut self, entry: Entry<M>) -> Option<bool> {
        match entry {
            Entry::Invoke(caller @ Caller { process, .. }, operation) => {
                self.open.insert(caller, self.calls.len());
                self.spare.insert(self.calls.len());
                self.calls.push(Call { process, operation, answer: None, returned: usize::MAX });
            }
            Entry::Return(caller, answer) => {
                if let Some(call) = self.open.remove(&caller) {
                    (self.calls[call].answer, self.calls[call].returned) =
                        (Some(answer), self.calls.len());
                    return self.place(call);
                }
            }
            Entry::Lose(_) => {}
        }
        Some(true)
    }

    fn place(&mut self, newest: usize) -> Option<bool> {
        let mut kept = self.order.len();
        if !self.spare.contains(&newest) {
            kept =
                self.order.iter().rposition(|(call, _)| *call == newest).expect("it is not spare");
        }
        let (mut tries, mut further) = (MOST_TRIES, 1);
        // The place of each call in the old order, which is mostly still good.
        let mut ranks = FxHashMap::default();
        let mut left = Left::default();
        self.spare.iter().for_each(|&call| left.toggle(call, &self.calls[call]));
        loop {
            for (rank, (call, _)) in (kept..).zip(self.order.drain(kept..)) {
                ranks.insert(call, rank);
                left.toggle(call, &self.calls[call]);
            }
            let rank =
                |call: &usize| (*call != newest, ranks.get(call).copied().unwrap_or(usize::MAX));
            if self.extend(&mut left, rank, &mut tries)? {
                self.spare = left.unanswered;
                return Some(true);
            } else if kept == 0 {
                return Some(false);
            }
            (kept, further) = (kept.saturating_sub(further), 2 * further);
        }
    }

    /// Adds all answered calls to the order, depth first, or else leaves it as it was.
    fn extend<K: Ord>(
        &mut self,
        left: &mut Left,
        rank: impl Fn(&usize) -> K,
        tries: &mut usize,
    ) -> Option<bool> {
        let candidates = |left: &Left| {
            let mut next = left.next(&self.calls);
            next.sort_by_key(&rank);
            next.into_iter()
        };
        let (mut seen, mut path) = (FxHashSet::default(), vec![candidates(left)]);
        while !left.is_done() {
            *tries = tries.checked_sub(1)?;
            let Some(next) = path.last_mut().and_then(Iterator::next) else {
                path.pop();
                if path.is_empty() {
                    return Some(false);
                }
                let (call, _) = self.order.pop().expect("each step of the path has a call");
                left.toggle(call, &self.calls[call]);
                continue;
            };
            let (call, before) =
                (&self.calls[next], self.order.last().map_or(&self.first, |it| &it.1));
            let mut state = before.clone();
            let answer = state.apply(&call.operation);
            let fits = call.answer.as_ref().map_or(state != *before, |real| *real == answer);
            if fits && seen.insert((left.key ^ key_of(next), state.clone())) {
                left.toggle(next, call);
                self.order.push((next, state));
                path.push(candidates(left));
            }
        }
        Some(true)
    }
}

impl Left {
    /// Takes the call out, or puts it back.
    fn toggle<M>(&mut self, number: usize, call: &Call<M>) {
        fn toggle<T: Ord>(set: &mut BTreeSet<T>, member: T) {
            _ = set.remove(&member) || set.insert(member);
        }
        self.key ^= key_of(number);
        if call.answer.is_none() {
            return toggle(&mut self.unanswered, number);
        }
        let (by_start, by_end) = self.answered.entry(call.process).or_default();
        toggle(by_start, number);
        toggle(by_end, (call.returned, number));
    }

    fn is_done(&self) -> bool {
        self.answered.values().all(|(calls, _)| calls.is_empty())
    }

    /// Those that need not wait for another of their process.
    fn next<M>(&self, calls: &[Call<M>]) -> Vec<usize> {
        let limit = |process| {
            let first = self.answered.get(&process).and_then(|(_, by_end)| by_end.first());
            first.map_or(usize::MAX, |&(returned, _)| returned)
        };
        let answered = self.answered.iter().flat_map(|(&id, (all, _))| all.range(..limit(id)));
        let unanswered = self.unanswered.iter().filter(|&&one| one < limit(calls[one].process));
        answered.chain(unanswered).copied().collect()
    }
}

fn key_of(call: usize) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(call)
}
