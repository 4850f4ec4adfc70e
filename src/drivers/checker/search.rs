//! The breadth-first search. It keeps whole states for two depths only, and fingerprints for all.
//!
//! Steps of different processes commute, so most states can be reached in many orders. The search
//! skips the repeats with [`SleepSet`]s. It still visits every state, at its least depth.

use std::mem;
use std::time::Instant;

use rustc_hash::FxHashSet;

use super::acyclic::may_loop;
use super::counterexample::Hop;
use super::liveness::Liveness;
use super::model::{Edge, Model, SleepSet, State};
use super::view::Safety;
use crate::actor::Verdict;
use crate::drivers::bounds::Bounds;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::properties::PropertySet;
use crate::error::{Error, Result};

const STATES_PER_PROGRESS: u32 = 1 << 16;
/// When the search first asks whether there may be loops. It asks again at four times as many.
const FIRST_ASK_FOR_LOOPS: u32 = 1 << 12;

pub(super) enum Goal {
    /// A state that must never be.
    Safety,
    /// Also a wait that never ends, as long as there can be no loop.
    FinalStates,
    /// Also a wait that goes on around a loop.
    Loops(Liveness),
}

/// Why a search ended.
pub(super) enum End {
    Exhausted,
    Failure(Failure),
    Limit,
    /// It has not looked at all the loops that there may be.
    MayLoop,
}

pub(super) struct Failure {
    pub(super) verdict: Verdict,
    pub(super) way_in: Vec<Hop>,
    /// Once round the loop, if there is one.
    pub(super) round: Vec<Hop>,
    /// The leads-to that has no response on that loop.
    pub(super) response: Option<PropertySet>,
}

impl Failure {
    pub(super) fn new(verdict: Verdict) -> Self {
        Self { verdict, way_in: Vec::new(), round: Vec::new(), response: None }
    }
}

pub(super) struct Limits {
    states: u64,
    bytes: u64,
    deadline: Option<Instant>,
    interrupt: Interrupt,
}

impl Limits {
    pub(super) fn new(bounds: &Bounds, deadline: Option<Instant>) -> Self {
        let interrupt = bounds.interrupt.clone();
        Self { states: bounds.max_states, bytes: bounds.max_memory, deadline, interrupt }
    }

    pub(super) fn is_exceeded(&self, states: usize, bytes: usize) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        states as u64 > self.states
            || bytes as u64 > self.bytes
            || is_late
            || self.interrupt.is_set()
    }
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
    asleep: SleepSet,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
struct Origin {
    parent: u32,
    edge: u32,
}

pub(super) struct Search<'s, 'b> {
    model: &'s mut Model<'b>,
    safety: &'s mut Safety,
    limits: &'s Limits,
    goal: Goal,
    seen: FxHashSet<u64>,
    /// The part of `seen` that this depth has met. It is small, and most repeats end here.
    met: FxHashSet<u64>,
    /// One for each state, in the order of discovery.
    origins: Vec<Origin>,
}

impl<'s, 'b> Search<'s, 'b> {
    pub(super) fn new(
        model: &'s mut Model<'b>,
        safety: &'s mut Safety,
        limits: &'s Limits,
        goal: Goal,
    ) -> Self {
        let seen = FxHashSet::from_iter([model.fingerprint(&model.first)]);
        let origins = vec![Origin { parent: 0, edge: 0 }];
        Self { model, safety, limits, goal, seen, met: FxHashSet::default(), origins }
    }

    pub(super) fn states(&self) -> u64 {
        self.origins.len() as u64
    }

    pub(super) fn run(&mut self) -> Result<End> {
        let end = self.explore()?;
        let may_have_missed = match (&end, &self.goal) {
            (End::Exhausted, Goal::Loops(loops)) => loops.is_cut_short,
            (End::Exhausted | End::Limit, _) => self.may_miss_loops(),
            _ => false,
        };
        Ok(if may_have_missed { End::MayLoop } else { end })
    }

    fn explore(&mut self) -> Result<End> {
        let (mut level, mut next) = (Level::default(), Level::default());
        level.words.extend(&self.model.first);
        level.end_state(0, self.model.fingerprint(&self.model.first), SleepSet::EMPTY);
        let (mut edges, mut number, mut ask_for_loops) = (Vec::new(), 0, FIRST_ASK_FOR_LOOPS);
        while !level.states.is_empty() {
            for (state, entry) in level.iter() {
                let bytes = self.bytes() + level.bytes() + next.bytes();
                if let Some(failure) = self.visit(state, entry, bytes, &mut edges)? {
                    return Ok(End::Failure(Failure { way_in: self.way_to(number)?, ..failure }));
                }
                for (index, edge) in (0..).zip(&edges) {
                    if self.met.insert(edge.after) && self.seen.insert(edge.after) {
                        let start = next.words.len();
                        self.model.follow(state, edge, &mut next.words)?;
                        next.end_state(start, edge.after, self.model.sleep_set_after(edge));
                        self.origins.push(Origin { parent: number, edge: index });
                    }
                }
                let loop_bytes =
                    if let Goal::Loops(loops) = &self.goal { loops.bytes() } else { 0 };
                if self
                    .limits
                    .is_exceeded(self.origins.len(), bytes + loop_bytes + self.model.bytes())
                {
                    return Ok(End::Limit);
                }
                number += 1;
                if number.is_multiple_of(STATES_PER_PROGRESS) {
                    self.model.bounds.progress.report(self.states());
                }
                if number == ask_for_loops {
                    ask_for_loops = ask_for_loops.saturating_mul(4);
                    if self.may_miss_loops() {
                        return Ok(End::MayLoop);
                    }
                }
            }
            mem::swap(&mut level, &mut next);
            next.clear();
            self.met.clear();
        }
        Ok(End::Exhausted)
    }

    /// Judges a state and, unless it fails, replaces `edges` with its own.
    #[inline]
    fn visit(
        &mut self,
        state: &State,
        entry: Entry,
        bytes: usize,
        edges: &mut Vec<Edge>,
    ) -> Result<Option<Failure>> {
        if let Some(verdict) = self.safety.judge(self.model, state)? {
            return Ok(Some(Failure::new(verdict)));
        }
        let must_go_on = match self.model.expand(state, entry.fingerprint, entry.asleep, edges) {
            Err(Error::Panicked { .. }) => return Ok(Some(Failure::new(Verdict::Panicked))),
            expanded => expanded?,
        };
        Ok(match &mut self.goal {
            Goal::Safety => None,
            _ if !must_go_on && self.model.has_waiter(state) => Some(Failure::new(Verdict::Stuck)),
            _ if !must_go_on && self.model.shared(state).pending != 0 => {
                Some(Failure::new(Verdict::Violated))
            }
            Goal::FinalStates => None,
            Goal::Loops(loops) => {
                loops.judge(self.model, state, entry.fingerprint, self.limits, bytes)?
            }
        })
    }

    fn may_miss_loops(&self) -> bool {
        matches!(self.goal, Goal::FinalStates) && may_loop(&self.model.locals)
    }

    fn bytes(&self) -> usize {
        // A table that doubles is briefly there twice.
        let tables = (self.seen.capacity() + self.met.capacity()) * 2 * size_of::<u64>();
        tables + self.origins.len() * size_of::<Origin>()
    }

    fn way_to(&mut self, mut number: u32) -> Result<Vec<Hop>> {
        let mut choices = Vec::new();
        while number != 0 {
            let Origin { parent, edge } = self.origins[number as usize];
            choices.push(edge);
            number = parent;
        }
        let (mut state, mut asleep) = (self.model.first.clone(), SleepSet::EMPTY);
        let (mut way, mut edges) = (Vec::new(), Vec::new());
        for &choice in choices.iter().rev() {
            self.model.expand(&state, self.model.fingerprint(&state), asleep, &mut edges)?;
            let edge = &edges[choice as usize];
            way.push(Hop::new(self.model, &state, edge));
            (state, asleep) =
                (self.model.state_after(&state, edge)?, self.model.sleep_set_after(edge));
        }
        Ok(way)
    }
}

impl Level {
    /// The words from `start` on are one more state.
    #[inline]
    fn end_state(&mut self, start: usize, fingerprint: u64, asleep: SleepSet) {
        self.states.push(Entry { fingerprint, length: (self.words.len() - start) as u32, asleep });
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
