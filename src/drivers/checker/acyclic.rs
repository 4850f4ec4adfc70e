//! Rules out loops from the local transitions alone, which spares most checks the search for them.
//!
//! In a loop of the whole system, each process goes round a loop of its own, every message that is
//! taken is sent again, and every message that is sent is taken. So a transition that lacks one of
//! these is on no loop. If leaving those out, again and again, leaves nothing, there is no loop.

use rustc_hash::FxHashSet;

use super::components::components;
use super::model::Model;
use super::tables::{MessageId, Tables, TransitionId};
use crate::actor::Phase;
use crate::trace::{Role, Step};

/// With more, trying each process as the waiter would take longer than it saves.
const MOST_WAITERS_TO_TRY: usize = 32;
/// A chain of messages loses only its ends in a pass. For a long one the search itself is quicker.
const MOST_PASSES: usize = 256;

/// Whether the transitions that have been worked out so far may form a loop on which a wait goes on.
pub(super) fn may_loop(model: &Model) -> bool {
    let tables = model.tables();
    // The passing of time is no local transition.
    if tables.unit.is_some() {
        return true;
    }
    let left = prune(tables, in_order(tables));
    if model.has_leads_to || tables.processes > MOST_WAITERS_TO_TRY {
        return !left.is_empty();
    }
    // An idle ring loops, but no longer once any one process waits for the token.
    (0..tables.processes).any(|waiter| {
        let fits = |&transition: &TransitionId| {
            let before = tables.details(transition).before;
            model.locals.local(before).process != waiter
                || tables.facts(before).phase == Phase::Waiting
        };
        !prune(tables, left.iter().copied().filter(fits).collect()).is_empty()
    })
}

/// Whether control messages may keep each other going, with no suspicion and no repetition.
pub(super) fn may_control_loop(tables: &Tables) -> bool {
    let step = |transition: TransitionId| &tables.details(transition).step;
    let mut all = in_order(tables);
    all.retain(|&one| {
        !(step(one).has_role(Role::Suspicion) || step(one).has_role(Role::Repetition))
    });
    let takes_control =
        |one| matches!(*step(one), Step::Message(id, _) if tables.is_control[id as usize]);
    prune(tables, all).into_iter().any(takes_control)
}

fn in_order(tables: &Tables) -> Vec<TransitionId> {
    let mut all: Vec<TransitionId> = (0..tables.transitions.len() as TransitionId).collect();
    all.sort_by_key(|&transition| tables.details(transition).before);
    all
}

/// `left` is in the order of the local states that the transitions leave.
fn prune(tables: &Tables, mut left: Vec<TransitionId>) -> Vec<TransitionId> {
    let before = |transition: TransitionId| tables.details(transition).before;
    let next = |transition: TransitionId| tables.transition(transition).next;
    let sends = |transition: TransitionId| tables.sends(tables.transition(transition));
    let takes = |transition: TransitionId| match tables.details(transition).step {
        Step::Message(id, _) => Some(id as MessageId),
        _ => None,
    };
    let (mut count, mut passes) = (0, 0);
    while !left.is_empty() && left.len() != count && passes < MOST_PASSES {
        passes += 1;
        count = left.len();
        let sent: FxHashSet<MessageId> = left.iter().flat_map(|&one| sends(one)).copied().collect();
        let taken: FxHashSet<MessageId> = left.iter().filter_map(|&one| takes(one)).collect();
        let mut first = vec![0; tables.facts.len()];
        for (index, &transition) in left.iter().enumerate().rev() {
            first[before(transition) as usize] = index;
        }
        let component = components(tables.facts.len(), |local, k| {
            left.get(first[local as usize] + k)
                .filter(|&&one| before(one) == local)
                .map(|&one| next(one))
        });
        left.retain(|&one| {
            component[before(one) as usize] == component[next(one) as usize]
                && takes(one).is_none_or(|message| sent.contains(&message))
                // A process that is down swallows messages with no transition.
                && (tables.has_down || sends(one).iter().all(|message| taken.contains(message)))
        });
    }
    left
}
