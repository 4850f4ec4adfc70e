//! The breadth-first search. It keeps whole states for two depths only, and fingerprints for all.

use std::mem;

use rustc_hash::FxHashSet;

use super::circling::Lookout;
use super::model::{Model, Need, State};
use crate::error::Result;
use crate::verdict::Verdict;

const STATES_PER_PROGRESS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// An overlap or a split decision.
    Violation,
    /// Those, or a waiter that is stuck. Every cycle has a step to a state of no greater depth,
    /// so only such states are tested for circling.
    AnyFailure,
    /// The same, but every state is tested, which is slower and finds the nearest.
    NearestFailure,
}

pub(super) struct Outcome {
    pub(super) verdict: Verdict,
    pub(super) states: u64,
    /// For a failure: which of its edges each state on the way takes.
    pub(super) path: Option<Vec<u32>>,
    /// Whether some step led to a state of no greater depth.
    pub(super) has_revisits: bool,
}

/// The states of one depth.
#[derive(Default)]
struct Level {
    words: Vec<u32>,
    /// Where each state ends in `words`, and its fingerprint.
    states: Vec<(usize, u64)>,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
struct Origin {
    parent: u32,
    edge: u32,
}

struct Search<'m, 'b> {
    model: &'m mut Model<'b>,
    goal: Goal,
    seen: FxHashSet<u64>,
    /// The part of `seen` that this depth has met. It is small, and most steps end here.
    met: FxHashSet<u64>,
    /// One for each state, in the order of discovery.
    origins: Vec<Origin>,
    lookout: Lookout,
    has_revisits: bool,
}

pub(super) fn search(model: &mut Model<'_>, goal: Goal) -> Result<Outcome> {
    let fingerprint = model.fingerprint(&model.first);
    let first =
        Level { words: model.first.clone(), states: vec![(model.first.len(), fingerprint)] };
    let mut search = Search {
        model,
        goal,
        seen: FxHashSet::from_iter([fingerprint]),
        met: FxHashSet::default(),
        origins: vec![Origin { parent: 0, edge: 0 }],
        lookout: Lookout::default(),
        has_revisits: false,
    };
    let (verdict, path) = search.explore(first)?;
    let path = path.filter(|_| verdict != Verdict::Inconclusive);
    Ok(Outcome {
        verdict,
        path,
        states: search.origins.len() as u64,
        has_revisits: search.has_revisits,
    })
}

impl Search<'_, '_> {
    fn explore(&mut self, mut level: Level) -> Result<(Verdict, Option<Vec<u32>>)> {
        let (mut next, mut edges, mut scratch) = (Level::default(), Vec::new(), Vec::new());
        let mut number = 0;
        while !level.states.is_empty() {
            let mut start = 0;
            for &(end, fingerprint) in &level.states {
                let state = &level.words[mem::replace(&mut start, end)..end];
                self.model.edges(state, &mut edges)?;
                let is_final = edges.iter().all(|edge| edge.need != Need::Inevitable);
                if let Some(verdict) = self.judge(state, is_final)? {
                    return Ok((verdict, Some(self.path_to(number))));
                }
                for (index, &edge) in (0..).zip(&edges) {
                    let after =
                        self.model.fingerprint_after(state, fingerprint, edge, &mut scratch);
                    if !self.met.insert(after) {
                        continue;
                    }
                    if self.seen.insert(after) {
                        self.model.follow(state, edge, &mut next.words);
                        next.states.push((next.words.len(), after));
                        self.origins.push(Origin { parent: number as u32, edge: index });
                        continue;
                    }
                    self.has_revisits = true;
                    scratch.clear();
                    self.model.follow(state, edge, &mut scratch);
                    if self.goal == Goal::AnyFailure
                        && let Some(verdict) = self.lookout.judge(self.model, &scratch)?
                    {
                        return Ok((verdict, Some([self.path_to(number), vec![index]].concat())));
                    }
                }
                if self.is_over_limit(level.bytes() + next.bytes()) {
                    return Ok((Verdict::Inconclusive, None));
                }
                number += 1;
                if number.is_multiple_of(STATES_PER_PROGRESS) {
                    self.model.bounds.progress.report(self.origins.len() as u64);
                }
            }
            mem::swap(&mut level, &mut next);
            next.clear();
            self.met.clear();
        }
        Ok((Verdict::Ok, None))
    }

    /// `is_final` says that no step is bound to come.
    fn judge(&mut self, state: &State, is_final: bool) -> Result<Option<Verdict>> {
        match (self.model.violation(state), self.goal) {
            (violation @ Some(_), _) | (violation, Goal::Violation) => Ok(violation),
            _ if is_final => Ok(self.model.has_waiter(state).then_some(Verdict::Stuck)),
            (None, Goal::AnyFailure) => Ok(None),
            (None, Goal::NearestFailure) => self.lookout.judge(self.model, state),
        }
    }

    fn is_over_limit(&self, level_bytes: usize) -> bool {
        // A table that doubles is briefly there twice.
        let tables = (self.seen.capacity() + self.met.capacity()) * 2 * size_of::<u64>();
        let origins = self.origins.len() * size_of::<Origin>();
        let bytes = tables + origins + level_bytes + self.lookout.bytes() + self.model.locals.bytes;
        let bounds = self.model.bounds;
        self.origins.len() as u64 > bounds.max_states || bytes as u64 > bounds.max_memory
    }

    fn path_to(&self, mut state: usize) -> Vec<u32> {
        let mut path = Vec::new();
        while state != 0 {
            let Origin { parent, edge } = self.origins[state];
            path.push(edge);
            state = parent as usize;
        }
        path.reverse();
        path
    }
}

impl Level {
    fn bytes(&self) -> usize {
        self.words.capacity() * size_of::<u32>()
            + self.states.capacity() * size_of::<(usize, u64)>()
    }

    fn clear(&mut self) {
        self.words.clear();
        self.states.clear();
    }
}
