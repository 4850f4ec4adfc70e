//! The states in which one wait goes on, as a graph, and the fair loops in it.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::components::components;
use super::counterexample::Hop;
use super::edges::Edge;
use super::fairness::{Eventuality, does, has_early_timer, obligations, takes_time};
use super::fingerprint::scramble;
use super::in_step::InStep;
use super::model::Model;
use super::tables::{MessageId, State};
use crate::drivers::choices::{Need, Obligation};
use crate::drivers::handler;
use crate::error::Result;

/// Which states and steps a region has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Scope {
    pub(super) wait: Eventuality,
    /// Only states in which some message is due, where timers may then fire all the same.
    pub(super) is_never_quiet: bool,
}

struct Node {
    state: Box<State>,
    /// With this it is a node of its own, beside that of the same state reached in another way.
    in_step: Option<InStep>,
    /// Each with the index of the node that it leads to.
    arcs: Box<[(Edge, u32)]>,
}

/// The states that follow from one, breadth first, for as long as the wait goes on.
pub(super) struct Region {
    pub(super) scope: Scope,
    /// Whether it lacks the step of some timer, for being early.
    pub(super) lacks_early_timer: bool,
    nodes: IndexMap<u64, Node, FxBuildHasher>,
    /// So many nodes have their arcs.
    expanded: usize,
    component: Vec<u32>,
    pub(super) bytes: usize,
}

impl Region {
    pub(super) fn new(scope: Scope, state: &State, fingerprint: u64) -> Self {
        let nodes = IndexMap::from_iter([(
            fingerprint,
            Node { state: state.into(), in_step: None, arcs: Box::default() },
        )]);
        Self {
            scope,
            lacks_early_timer: false,
            nodes,
            expanded: 0,
            component: Vec::new(),
            bytes: 0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn is_whole(&self) -> bool {
        self.expanded == self.nodes.len()
    }

    pub(super) fn fingerprints(&self) -> impl Iterator<Item = u64> {
        self.nodes.keys().copied()
    }

    pub(super) fn fingerprint(&self, node: u32) -> u64 {
        *self.nodes.get_index(node as usize).expect("it is a node").0
    }

    pub(super) fn state(&self, node: u32) -> &State {
        &self.nodes[node as usize].state
    }

    /// Gives the next node its arcs, but none to a state that `is_done`.
    pub(super) fn grow(&mut self, model: &mut Model, is_done: impl Fn(u64) -> bool) -> Result<()> {
        let (state, mut arcs) = (self.nodes[self.expanded].state.clone(), Vec::new());
        if model.is_cut(&state)? {
            self.expanded += 1;
            return Ok(());
        }
        let Scope { wait, is_never_quiet } = self.scope;
        let bars_timers = !is_never_quiet && has_early_timer(model, &state);
        self.lacks_early_timer |= bars_timers;
        let mut edges = model.edges(&state)?;
        if bars_timers {
            edges.retain(|edge| !takes_time(model, edge));
            if let Some(in_step) = self.nodes[self.expanded].in_step {
                edges.extend(in_step.timeouts(model, &state)?);
            }
        }
        for edge in edges {
            let in_step = if is_never_quiet { None } else { InStep::after(model, &state, &edge)? };
            let key = edge.after ^ in_step.map_or(0, |it| scramble(FxBuildHasher.hash_one(it)));
            if !wait.admits(model, &state, &edge) || is_done(key) {
                continue;
            }
            if !self.nodes.contains_key(&key) {
                let next = model.state_after(&state, &edge)?;
                let pending = model.tables().shared(&next).pending;
                let is_answered = matches!(wait, Eventuality::Response(one) if pending & one == 0);
                if is_answered || (is_never_quiet && model.tables().is_quiet(&next)) {
                    continue;
                }
                self.bytes += size_of_val(&*next) + 3 * size_of::<(u64, Node)>();
                self.nodes.insert(key, Node { state: next.into(), in_step, arcs: Box::default() });
            }
            arcs.extend(self.nodes.get_index_of(&key).map(|index| (edge, index as u32)));
        }
        model.locals.quota.charge(1 + arcs.len() / 2);
        self.bytes += size_of_val(&*arcs);
        self.nodes[self.expanded].arcs = arcs.into();
        self.expanded += 1;
        Ok(())
    }

    /// The members of each strongly connected component that has a loop, nearest first.
    pub(super) fn loops(&mut self) -> Vec<Vec<u32>> {
        let arc = |node: u32, k: usize| self.nodes[node as usize].arcs.get(k).map(|&(_, to)| to);
        self.component = components(self.nodes.len(), arc);
        let mut members: IndexMap<u32, Vec<u32>, FxBuildHasher> = IndexMap::default();
        for node in
            (0..self.nodes.len() as u32).filter(|&node| self.inner_arcs(node).next().is_some())
        {
            members.entry(self.component[node as usize]).or_default().push(node);
        }
        members.into_values().collect()
    }

    /// What even a loop through all of a component puts off for ever. With nothing, it is fair.
    pub(super) fn neglected(
        &self,
        model: &mut Model,
        members: &[u32],
    ) -> Result<Vec<Obligation<MessageId>>> {
        let mut neglected = obligations(model, self.state(members[0]))?;
        for &node in members {
            handler::show_progress();
            let (state, due) = (self.state(node), obligations(model, self.state(node))?);
            let is_done = |obligation: &_| {
                self.inner_arcs(node).any(|(edge, _)| does(model, state, edge, obligation))
            };
            neglected.retain(|obligation| due.contains(obligation) && !is_done(obligation));
            if neglected.is_empty() {
                break;
            }
        }
        Ok(neglected)
    }

    /// Whether new work begins within the component.
    pub(super) fn has_new_work(&self, members: &[u32]) -> bool {
        members
            .iter()
            .flat_map(|&node| self.inner_arcs(node))
            .any(|(edge, _)| edge.need == Need::Optional)
    }

    /// A short fair loop from `start`, whose component is fair.
    ///
    /// Only what is due at `start` can be due all the way round. So the loop goes to the nearest
    /// step that settles one of those, and so on, and then back.
    pub(super) fn fair_loop(&self, model: &mut Model, start: u32) -> Result<Vec<Hop>> {
        let mut neglected = obligations(model, self.state(start))?;
        let mut needs_work = matches!(self.scope.wait, Eventuality::Process(_));
        let (mut at, mut hops) = (start, Vec::new());
        while hops.is_empty() || at != start || needs_work || !neglected.is_empty() {
            let is_homeward = !needs_work && neglected.is_empty();
            let way = self.way_from(at, |from, edge, to| {
                let is_work = needs_work && edge.need == Need::Optional;
                let settles =
                    self.left_of(&neglected, model, from, edge, to)?.len() < neglected.len();
                Ok(is_work || settles || (is_homeward && to == start))
            })?;
            for (edge, to) in way {
                neglected = self.left_of(&neglected, model, at, &edge, to)?;
                needs_work &= edge.need != Need::Optional;
                hops.push(Hop::new(model, self.state(at), &edge));
                at = to;
            }
        }
        Ok(hops)
    }

    /// Those of `neglected` that an arc leaves so.
    fn left_of(
        &self,
        neglected: &[Obligation<MessageId>],
        model: &mut Model,
        from: u32,
        edge: &Edge,
        to: u32,
    ) -> Result<Vec<Obligation<MessageId>>> {
        let due = obligations(model, self.state(to))?;
        let is_left = |obligation: &&_| {
            due.contains(obligation) && !does(model, self.state(from), edge, obligation)
        };
        Ok(neglected.iter().filter(is_left).cloned().collect())
    }

    /// The shortest way within the component whose last arc `is_wanted`.
    fn way_from(
        &self,
        start: u32,
        mut is_wanted: impl FnMut(u32, &Edge, u32) -> Result<bool>,
    ) -> Result<Vec<(Edge, u32)>> {
        let mut came_by: FxHashMap<u32, (u32, Edge)> = FxHashMap::default();
        let mut open = VecDeque::from([start]);
        loop {
            let mut node =
                open.pop_front().expect("a fair component has every arc that a loop needs");
            for &(edge, to) in self.inner_arcs(node) {
                if is_wanted(node, &edge, to)? {
                    let mut way = vec![(edge, to)];
                    while let Some(&(before, edge)) = came_by.get(&node) {
                        way.push((edge, node));
                        node = before;
                    }
                    way.reverse();
                    return Ok(way);
                }
                if to != start && !came_by.contains_key(&to) {
                    came_by.insert(to, (node, edge));
                    open.push_back(to);
                }
            }
        }
    }

    fn inner_arcs(&self, node: u32) -> impl Iterator<Item = &(Edge, u32)> + use<'_> {
        let component = self.component[node as usize];
        self.nodes[node as usize]
            .arcs
            .iter()
            .filter(move |(_, to)| self.component[*to as usize] == component)
    }
}
