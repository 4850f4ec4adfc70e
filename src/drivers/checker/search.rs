//! The breadth-first search. It keeps whole states for two depths only, and fingerprints for all.
//!
//! Steps of different processes commute, so most states can be reached in many orders. The search
//! takes [`SleepSet`]s past the repeats. It still visits every state, at its least depth.

use std::mem;

use rustc_hash::FxHashSet;

use super::circling::Lookout;
use super::model::{Edge, Model, SleepSet, State};
use crate::actor::Verdict;
use crate::error::Result;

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
    /// For a failure: the steps that lead to it.
    pub(super) path: Option<Vec<Edge>>,
    /// Whether some step led to a state of no greater depth.
    pub(super) has_revisits: bool,
}

/// The states of one depth.
#[derive(Default)]
struct Level {
    words: Vec<u32>,
    states: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    fingerprint: u64,
    /// How many of the level's words it has.
    length: u32,
    shortcut: SleepSet,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
struct Origin {
    parent: u32,
    edge: u32,
}

/// Where a search stops short of `Ok`.
enum Halt {
    /// Which of its edges each state on the way takes.
    Failure(Verdict, Vec<u32>),
    Limit,
    /// There may be a cycle, and a shortcut could pass over the step that closes it.
    NeedsEveryStep,
}

struct Search<'m, 'b> {
    model: &'m mut Model<'b>,
    goal: Goal,
    takes_shortcuts: bool,
    seen: FxHashSet<u64>,
    /// The part of `seen` that this depth has met. It is small, and most repeats end here.
    met: FxHashSet<u64>,
    /// One for each state, in the order of discovery.
    origins: Vec<Origin>,
    lookout: Lookout,
    has_revisits: bool,
}

pub(super) fn search(model: &mut Model<'_>, goal: Goal) -> Result<Outcome> {
    let mut search = Search::new(model.steps_commute(), model, goal);
    let mut halt = search.explore()?;
    if matches!(halt, Some(Halt::NeedsEveryStep)) {
        search = Search::new(false, search.model, goal);
        halt = search.explore()?;
    }
    let (verdict, path) = match halt {
        None => (Verdict::Ok, None),
        Some(Halt::Limit | Halt::NeedsEveryStep | Halt::Failure(Verdict::Inconclusive, _)) => {
            (Verdict::Inconclusive, None)
        }
        Some(Halt::Failure(verdict, choices)) => (verdict, Some(search.retrace(&choices)?)),
    };
    let (states, has_revisits) = (search.origins.len() as u64, search.has_revisits);
    Ok(Outcome { verdict, states, path, has_revisits })
}

impl<'m, 'b> Search<'m, 'b> {
    fn new(takes_shortcuts: bool, model: &'m mut Model<'b>, goal: Goal) -> Self {
        Self {
            seen: FxHashSet::from_iter([model.fingerprint(&model.first)]),
            model,
            goal,
            takes_shortcuts,
            met: FxHashSet::default(),
            origins: vec![Origin { parent: 0, edge: 0 }],
            lookout: Lookout::default(),
            has_revisits: false,
        }
    }

    fn explore(&mut self) -> Result<Option<Halt>> {
        let (mut level, mut next) = (Level::default(), Level::default());
        let first = &self.model.first;
        level.push(self.model.fingerprint(first), SleepSet::NONE, |words| words.extend(first));
        let (mut edges, mut scratch, mut number) = (Vec::new(), Vec::new(), 0);
        while !level.states.is_empty() {
            for (state, entry) in level.iter() {
                let is_final = !self.model.edges(state, entry.shortcut, &mut edges)?;
                if let Some(verdict) = self.judge(state, is_final)? {
                    return Ok(Some(Halt::Failure(verdict, self.choices_to(number))));
                }
                for (index, &edge) in (0..).zip(&edges) {
                    let model = &*self.model;
                    let after =
                        model.fingerprint_after(state, entry.fingerprint, edge, &mut scratch);
                    if !self.met.insert(after) {
                        continue;
                    }
                    if self.seen.insert(after) {
                        let shortcut = self.shortcut_after(edge);
                        next.push(after, shortcut, |words| model.follow(state, edge, words));
                        self.origins.push(Origin { parent: number, edge: index });
                    } else if self.takes_shortcuts {
                        return Ok(Some(Halt::NeedsEveryStep));
                    } else if let Some(verdict) = self.revisit(state, edge, &mut scratch)? {
                        let choices = [self.choices_to(number), vec![index]].concat();
                        return Ok(Some(Halt::Failure(verdict, choices)));
                    }
                }
                if self.is_over_limit(level.bytes() + next.bytes()) {
                    return Ok(Some(Halt::Limit));
                }
                number += 1;
                if (number as usize).is_multiple_of(STATES_PER_PROGRESS) {
                    self.model.bounds.progress.report(self.origins.len() as u64);
                }
            }
            mem::swap(&mut level, &mut next);
            next.clear();
            self.met.clear();
        }
        Ok(None)
    }

    fn shortcut_after(&self, edge: Edge) -> SleepSet {
        if self.takes_shortcuts { SleepSet::after(edge) } else { SleepSet::NONE }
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

    /// Judges a step that leads to a state of no greater depth.
    fn revisit(&mut self, from: &State, edge: Edge, to: &mut Vec<u32>) -> Result<Option<Verdict>> {
        self.has_revisits = true;
        if self.goal != Goal::AnyFailure {
            return Ok(None);
        }
        to.clear();
        self.model.follow(from, edge, to);
        self.lookout.judge(self.model, to)
    }

    fn is_over_limit(&self, level_bytes: usize) -> bool {
        // A table that doubles is briefly there twice.
        let tables = (self.seen.capacity() + self.met.capacity()) * 2 * size_of::<u64>();
        let origins = self.origins.len() * size_of::<Origin>();
        let bytes = tables + origins + level_bytes + self.lookout.bytes() + self.model.locals.bytes;
        let bounds = self.model.bounds;
        self.origins.len() as u64 > bounds.max_states || bytes as u64 > bounds.max_memory
    }

    fn choices_to(&self, mut state: u32) -> Vec<u32> {
        let mut choices = Vec::new();
        while state != 0 {
            let Origin { parent, edge } = self.origins[state as usize];
            choices.push(edge);
            state = parent;
        }
        choices.reverse();
        choices
    }

    fn retrace(&mut self, choices: &[u32]) -> Result<Vec<Edge>> {
        let (mut state, mut shortcut) = (self.model.first.clone(), SleepSet::NONE);
        let (mut path, mut edges) = (Vec::new(), Vec::new());
        for &choice in choices {
            self.model.edges(&state, shortcut, &mut edges)?;
            let edge = edges[choice as usize];
            (state, shortcut) = (self.model.state_after(&state, edge), self.shortcut_after(edge));
            path.push(edge);
        }
        Ok(path)
    }
}

impl Level {
    #[inline]
    fn push(&mut self, fingerprint: u64, shortcut: SleepSet, write: impl FnOnce(&mut Vec<u32>)) {
        let start = self.words.len();
        write(&mut self.words);
        self.states.push(Entry {
            fingerprint,
            length: (self.words.len() - start) as u32,
            shortcut,
        });
    }

    fn iter(&self) -> impl Iterator<Item = (&State, Entry)> {
        let mut words = &self.words[..];
        self.states.iter().map(move |&entry| {
            let state;
            (state, words) = words.split_at(entry.length as usize);
            (state, entry)
        })
    }

    fn bytes(&self) -> usize {
        self.words.capacity() * size_of::<u32>() + self.states.capacity() * size_of::<Entry>()
    }

    fn clear(&mut self) {
        self.words.clear();
        self.states.clear();
    }
}
