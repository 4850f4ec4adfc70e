//! Finds waiters that never enter although steps remain, as when a token circles past them.

use rustc_hash::FxHashSet;

use super::model::{Edge, Model, Need, SleepSet, State};
use crate::actor::Verdict;
use crate::error::Result;

/// The most words of states that one look ahead may hold.
const MAX_WORDS: usize = 1 << 24;

/// Looks ahead from a state along the inevitable steps alone.
#[derive(Default)]
pub(super) struct Lookout {
    /// States from which some process is known to get on.
    hopeful: FxHashSet<u64>,
}

struct Frame {
    state: Vec<u32>,
    fingerprint: u64,
    /// The inevitable steps that are yet to be tried, last first.
    edges: Vec<Edge>,
}

impl Lookout {
    pub(super) fn bytes(&self) -> usize {
        self.hopeful.capacity() * 2 * size_of::<u64>()
    }

    /// `Stuck` if some process waits in `start`, the system can come back to `start`, and no
    /// inevitable steps ever let a process in or out.
    pub(super) fn judge(
        &mut self,
        model: &mut Model<'_>,
        start: &State,
    ) -> Result<Option<Verdict>> {
        let origin = model.fingerprint(start);
        if !model.has_waiter(start) || self.hopeful.contains(&origin) {
            return Ok(None);
        }
        let mut path = vec![Frame::new(model, start.to_vec(), origin)?];
        let mut seen = FxHashSet::from_iter([origin]);
        let (mut comes_back, mut words) = (false, 0);
        while let Some(frame) = path.last_mut() {
            let Some(edge) = frame.edges.pop() else {
                path.pop();
                continue;
            };
            let next = model.state_after(&frame.state, edge);
            let fingerprint = model.fingerprint(&next);
            if self.hopeful.contains(&fingerprint) || has_got_on(model, start, &next) {
                self.hopeful.extend(path.iter().map(|frame| frame.fingerprint));
                return Ok(None);
            }
            comes_back |= fingerprint == origin;
            if seen.insert(fingerprint) {
                words += next.len();
                if words > MAX_WORDS || model.locals.bytes as u64 > model.bounds.max_memory {
                    return Ok(Some(Verdict::Inconclusive));
                }
                path.push(Frame::new(model, next, fingerprint)?);
            }
        }
        Ok(comes_back.then_some(Verdict::Stuck))
    }
}

impl Frame {
    fn new(model: &mut Model<'_>, state: Vec<u32>, fingerprint: u64) -> Result<Self> {
        let mut edges = Vec::new();
        model.edges(&state, SleepSet::NONE, &mut edges)?;
        edges.retain(|edge| edge.need == Need::Inevitable);
        edges.reverse();
        Ok(Self { state, fingerprint, edges })
    }
}

fn has_got_on(model: &Model<'_>, before: &State, after: &State) -> bool {
    let standing = |&local: &u32| {
        let facts = model.locals.facts(local);
        (facts.is_waiting, facts.is_holding)
    };
    !model.processes(before).iter().map(standing).eq(model.processes(after).iter().map(standing))
}
