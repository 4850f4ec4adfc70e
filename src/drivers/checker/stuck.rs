//! Tells a loop with no way out, as when a token circles past a waiter, from one that has one.

use rustc_hash::FxHashSet;

use super::edges::Edge;
use super::fairness::has_early_timer;
use super::model::Model;
use super::tables::State;
use crate::drivers::choices::Need;
use crate::error::Result;

/// The most words of states that one look ahead may hold.
const MAX_WORDS: usize = 1 << 22;

/// Looks ahead from a state, depth first, along the inevitable steps alone.
#[derive(Default)]
pub(super) struct ProgressSearch {
    /// States from which some process is known to get on.
    hopeful: FxHashSet<u64>,
}

struct Frame {
    state: Vec<u32>,
    fingerprint: u64,
    /// The inevitable steps that are yet to be tried, last first.
    edges: Vec<Edge>,
}

impl ProgressSearch {
    pub(super) fn bytes(&self) -> usize {
        self.hopeful.capacity() * 2 * size_of::<u64>()
    }

    /// Whether no inevitable steps ever change the phase of a process. `None` if there are too many,
    /// or if the bound on early timeouts keeps a timer from ever firing.
    pub(super) fn is_stuck(&mut self, model: &mut Model, start: &State) -> Result<Option<bool>> {
        let origin = model.tables().fingerprint(start);
        let mut path = vec![Frame::new(model, start.to_vec(), origin)?];
        let (mut seen, mut words) = (FxHashSet::from_iter([origin]), 0);
        let (mut has_timer, mut gets_quiet) = (false, false);
        while let Some(frame) = path.last_mut() {
            has_timer |= has_early_timer(model, &frame.state);
            gets_quiet |= model.tables().is_quiet(&frame.state);
            let Some(edge) = frame.edges.pop() else {
                path.pop();
                continue;
            };
            if !seen.insert(edge.after) {
                continue;
            }
            let next = model.state_after(&frame.state, &edge)?;
            if self.hopeful.contains(&edge.after)
                || !model.tables().phases(start).eq(model.tables().phases(&next))
            {
                self.hopeful.extend(path.iter().map(|frame| frame.fingerprint));
                return Ok(Some(false));
            }
            // What lies beyond a bound may well serve them.
            if model.is_cut(&next)? {
                return Ok(Some(false));
            }
            words += next.len();
            if words > MAX_WORDS || model.bytes() as u64 > model.bounds.max_memory {
                return Ok(None);
            }
            path.push(Frame::new(model, next, edge.after)?);
        }
        let is_limited = model.tables().shared(start).budgets.limit_timeouts();
        Ok((gets_quiet || !has_timer || !is_limited).then_some(true))
    }
}

impl Frame {
    fn new(model: &mut Model, state: Vec<u32>, fingerprint: u64) -> Result<Self> {
        let mut edges = model.edges(&state)?;
        edges.retain(|edge| edge.need == Need::Inevitable);
        edges.reverse();
        Ok(Self { state, fingerprint, edges })
    }
}
