//! The breadth-first search. It keeps whole states until they are expanded, and fingerprints for all.
//!
//! Steps of different processes commute, so most states can be reached in many orders. The search
//! skips the repeats with [`SleepSet`]s. It still visits every state, at its least depth.
//!
//! It takes a batch of states at a time. All cores work out their edges from the tables, this thread
//! does what needs users' code, and all cores then find the new states and build them. The order is
//! always that of one thread, so the result does not depend on the number of cores.

use std::mem;

use super::acyclic::may_loop;
use super::counterexample::{Counterexample, Hop};
use super::edges::{Edge, SleepSet};
use super::frontier::{Block, Expansion, Frontier, for_each_block};
use super::limits::Limits;
use super::liveness::Liveness;
use super::model::Model;
use super::safety::Safety;
use super::seen::Seen;
use crate::actor::Verdict;
use crate::drivers::choices::verdict_at_rest;
use crate::error::{Error, Result};

/// How often this thread looks at the limits while it runs users' code.
const STATES_PER_LOOK: u32 = 32;
/// When the search first asks whether there may be loops. It asks again at four times as many.
const FIRST_ASK_FOR_LOOPS: u32 = 1 << 12;
/// Up to here it then also tests that dropped messages are obsolete, and else only in the end.
const LAST_EARLY_TEST: u32 = 1 << 21;
/// So many edges from the tables take about as long as one step of a handler.
const EDGES_PER_STEP: usize = 8;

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
    Failure(Counterexample),
    Limit,
    /// It has not looked at all the loops that there may be.
    MayLoop,
}

/// How a state was first reached.
#[derive(Clone, Copy)]
struct Origin {
    parent: u32,
    edge: u32,
}

pub(super) struct Search<'s> {
    model: &'s mut Model,
    safety: &'s mut Safety,
    limits: &'s Limits,
    goal: Goal,
    seen: Seen,
    frontier: Frontier,
    /// How many states have left the frontier.
    expanded: u32,
    /// One for each state, in the order of discovery.
    origins: Vec<Origin>,
    /// The greatest depth so far, and the number of the first state that has it.
    deepest: (u32, u32),
}

impl<'s> Search<'s> {
    pub(super) fn new(
        model: &'s mut Model,
        safety: &'s mut Safety,
        limits: &'s Limits,
        goal: Goal,
    ) -> Result<Self> {
        let (mut seen, mut frontier, mut blocks) = (Seen::new(), Frontier::default(), Vec::new());
        let state = model.canonical(model.first.clone())?;
        let first = model.tables().fingerprint(&state);
        seen.insert(&[first]);
        Block::push_to(&mut blocks, first, SleepSet::EMPTY, |words| words.extend(state));
        frontier.extend(blocks);
        let origins = vec![Origin { parent: 0, edge: 0 }];
        Ok(Self {
            model,
            safety,
            limits,
            goal,
            seen,
            frontier,
            expanded: 0,
            origins,
            deepest: (0, 0),
        })
    }

    /// The states that it has reached, and those one step beyond the depth.
    pub(super) fn into_seen(self) -> Seen {
        self.seen
    }

    pub(super) fn states(&self) -> u64 {
        self.origins.len() as u64
    }

    pub(super) fn run(&mut self) -> Result<End> {
        let end = match self.explore() {
            Err(_) if self.model.locals.is_out_of_room => return Ok(End::Limit),
            end => end?,
        };
        if matches!(end, End::Exhausted) && self.finds_wrong_drop() {
            return Ok(End::Limit);
        }
        let may_have_missed = match (&end, &self.goal) {
            (End::Exhausted, Goal::Loops(loops)) => loops.may_have_missed(self.model),
            (End::Exhausted | End::Limit, _) => self.may_miss_loops(),
            _ => false,
        };
        Ok(if may_have_missed { End::MayLoop } else { end })
    }

    fn explore(&mut self) -> Result<End> {
        let mut ask_for_loops = FIRST_ASK_FOR_LOOPS;
        loop {
            let batch = self.frontier.take_batch();
            if batch.is_empty() {
                return Ok(End::Exhausted);
            }
            let mut expansions = self.expand_from_tables(&batch)?;
            let end = self.judge(&batch, &mut expansions)?;
            self.add_new_states(&batch[..expansions.len()], &expansions)?;
            self.model.bounds.progress.report(self.states());
            if let Some(end) = end.or(self.is_over_limit().then_some(End::Limit)) {
                return Ok(end);
            }
            if self.expanded >= ask_for_loops {
                ask_for_loops = self.expanded.saturating_mul(4);
                if self.may_miss_loops() {
                    return Ok(End::MayLoop);
                } else if self.expanded < LAST_EARLY_TEST && self.finds_wrong_drop() {
                    return Ok(End::Limit);
                }
            }
        }
    }

    /// On all cores. It leaves over each state that may fail, or for which the tables lack something.
    fn expand_from_tables(&self, batch: &[Block]) -> Result<Vec<Expansion>> {
        let (tables, passed) = (self.model.tables(), &self.safety.passed);
        let is_tabular = self.model.is_tabular() && self.model.constraints == 0;
        for_each_block(batch, |_, block| {
            let (mut expansion, mut edges, mut scratch) =
                (Expansion::for_block(block), Vec::new(), tables.scratch());
            // Neighbours mostly have the same events in force.
            let mut latest = None;
            let mut has_passed = |key| {
                latest = Some(key).filter(|key| latest == Some(*key) || passed.contains(key));
                latest.is_some()
            };
            for place in 0..block.len() as u32 {
                let (state, fingerprint, asleep) = block.get(place);
                if is_tabular
                    && has_passed(tables.events_key(state))
                    && tables.broken(state) == 0
                    && let Ok(must_go_on) = tables.list_edges(state, asleep, &mut edges)
                    && (must_go_on || !tables.has_wait(state))
                {
                    tables.aim(state, fingerprint, &mut edges, &mut scratch);
                    expansion.add(place, &edges);
                } else {
                    expansion.left_over.push(place);
                }
            }
            expansion
        })
    }

    /// Goes through the batch in order. If that ends the search, it cuts `expansions` off there.
    fn judge(&mut self, batch: &[Block], expansions: &mut Vec<Expansion>) -> Result<Option<End>> {
        let looks_at_all =
            self.model.properties.of_states() != 0 || matches!(self.goal, Goal::Loops(_));
        let (mut first, mut edges, mut visits) = (self.expanded, Vec::new(), 0_u32);
        for (index, block) in batch.iter().enumerate() {
            let left_over = mem::take(&mut expansions[index].left_over);
            let places =
                if looks_at_all { (0..block.len() as u32).collect() } else { left_over.clone() };
            for place in places {
                let is_left_over = left_over.binary_search(&place).is_ok();
                let end = match self.visit(block, place, is_left_over.then_some(&mut edges))? {
                    Some(failure) => Some(End::Failure(Counterexample {
                        way_in: self.way_to(first + place)?,
                        uses_symmetry: self.model.tables().uses_symmetry,
                        ..failure
                    })),
                    None => (visits % STATES_PER_LOOK == 0 && self.is_over_limit())
                        .then_some(End::Limit),
                };
                visits += 1;
                if end.is_some() {
                    expansions.truncate(index + 1);
                    expansions[index].settle(place);
                    return Ok(end);
                } else if is_left_over {
                    expansions[index].add(place, &edges);
                }
            }
            if !left_over.is_empty() {
                expansions[index].settle(block.len() as u32);
            }
            first += block.len() as u32;
        }
        Ok(None)
    }

    /// Judges a state. One that was left over comes with `edges`, to replace with its own.
    fn visit(
        &mut self,
        block: &Block,
        place: u32,
        edges: Option<&mut Vec<Edge>>,
    ) -> Result<Option<Counterexample>> {
        let (state, fingerprint, asleep) = block.get(place);
        if let Some(verdict) = self.safety.judge(self.model, state)? {
            return Ok(Some(Counterexample::new(verdict)));
        }
        if self.model.is_cut(state)? {
            edges.into_iter().for_each(Vec::clear);
            return Ok(None);
        }
        let is_final = match edges.map(|edges| self.model.expand(state, fingerprint, asleep, edges))
        {
            Some(Err(Error::Panicked { .. })) => {
                return Ok(Some(Counterexample::new(Verdict::Panicked)));
            }
            must_go_on => must_go_on.transpose()? == Some(false),
        };
        let (tables, bytes) = (self.model.tables(), self.bytes());
        let at_rest = is_final
            .then(|| verdict_at_rest(tables.has_waiter(state), tables.shared(state).pending != 0));
        let failure = at_rest.filter(|&verdict| self.model.counts(verdict));
        Ok(match &mut self.goal {
            Goal::Safety => None,
            _ if failure.is_some() => failure.map(Counterexample::new),
            Goal::FinalStates => None,
            Goal::Loops(loops) => {
                loops.judge(self.model, state, fingerprint, self.limits, bytes)?
            }
        })
    }

    fn add_new_states(&mut self, batch: &[Block], expansions: &[Expansion]) -> Result<()> {
        let targets: Vec<&[u64]> = expansions.iter().map(|one| &one.targets[..]).collect();
        let edges: usize = targets.iter().map(|list| list.len()).sum();
        self.model.locals.quota.charge(edges.div_ceil(EDGES_PER_STEP));
        let mut new = self.seen.insert_all(&targets)?;
        for ((block, expansion), new) in batch.iter().zip(expansions).zip(&mut new) {
            let first = self.origins.len();
            let origin = |&at: &u32| {
                let (place, edge, _) = expansion.edges[at as usize];
                Origin { parent: self.expanded + place, edge }
            };
            self.origins.extend(new.iter().map(origin));
            self.keep_within_depth(first);
            new.truncate(self.origins.len() - first);
            self.expanded += block.len() as u32;
        }
        let new_edges =
            |index: usize| new[index].iter().map(move |&at| &expansions[index].edges[at as usize]);
        if self.model.is_tabular() {
            let tables = self.model.tables();
            let built = for_each_block(batch, |index, block| {
                let mut blocks = Vec::new();
                for (place, _, edge) in new_edges(index) {
                    let write = |words: &mut Vec<u32>| {
                        let start = words.len();
                        tables.follow(block.get(*place).0, edge, words);
                        tables.canonicalize(&mut words[start..]);
                    };
                    Block::push_to(&mut blocks, edge.after, tables.sleep_set_after(edge), write);
                }
                blocks
            })?;
            self.frontier.extend(built.into_iter().flatten());
        } else {
            let mut blocks = Vec::new();
            for (index, block) in batch.iter().enumerate() {
                for (place, _, edge) in new_edges(index) {
                    let after = self.model.state_after(block.get(*place).0, edge)?;
                    Block::push_to(&mut blocks, edge.after, SleepSet::EMPTY, |words| {
                        words.extend(after)
                    });
                }
            }
            self.frontier.extend(blocks);
        }
        Ok(())
    }

    /// Drops those of the states from `first` on that are too deep.
    fn keep_within_depth(&mut self, first: usize) {
        let Some(most) = self.model.bounds.depth else { return };
        for number in first..self.origins.len() {
            if self.origins[number].parent < self.deepest.1 {
                continue;
            } else if self.deepest.0 == most {
                self.model.is_too_deep = true;
                return self.origins.truncate(number);
            }
            self.deepest = (self.deepest.0 + 1, number as u32);
        }
    }

    fn finds_wrong_drop(&mut self) -> bool {
        self.model.has_dropped_wrongly |= !self.model.locals.are_drops_right();
        self.model.has_dropped_wrongly
    }

    fn may_miss_loops(&self) -> bool {
        matches!(self.goal, Goal::FinalStates) && may_loop(self.model)
    }

    fn is_over_limit(&self) -> bool {
        let loops = if let Goal::Loops(loops) = &self.goal { loops.bytes() } else { 0 };
        self.model.locals.unit != self.model.tables().unit
            || self
                .limits
                .is_exceeded(self.origins.len(), self.bytes() + loops + self.model.bytes())
    }

    /// Its own, with room for the fingerprints' table to double within one batch.
    fn bytes(&self) -> usize {
        2 * self.seen.bytes + self.frontier.bytes + self.origins.len() * size_of::<Origin>()
    }

    fn way_to(&mut self, mut number: u32) -> Result<Vec<Hop>> {
        let mut choices = Vec::new();
        while number != 0 {
            let Origin { parent, edge } = self.origins[number as usize];
            choices.push(edge);
            number = parent;
        }
        let (mut state, mut asleep) =
            (self.model.canonical(self.model.first.clone())?, SleepSet::EMPTY);
        let (mut way, mut edges) = (Vec::new(), Vec::new());
        for &choice in choices.iter().rev() {
            self.model.expand(
                &state,
                self.model.tables().fingerprint(&state),
                asleep,
                &mut edges,
            )?;
            let edge = &edges[choice as usize];
            way.push(Hop::new(self.model, &state, edge));
            (state, asleep) =
                (self.model.state_after(&state, edge)?, self.model.tables().sleep_set_after(edge));
        }
        Ok(way)
    }
}
