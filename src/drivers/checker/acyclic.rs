//! Rules out loops from the local transitions alone, which spares most checks the search for them.
//!
//! In a loop of the whole system, each process goes round a loop of its own, every message that is
//! taken is sent again, and every message that is sent is taken. So a transition that lacks one of
//! these is on no loop. If leaving those out, again and again, leaves nothing, there is no loop.

use rustc_hash::FxHashSet;

use super::components::components;
use super::locals::{Cause, Locals, MessageId, TransitionId};
use crate::actor::Standing;

/// Whether the transitions that have been worked out so far may form a loop.
pub(super) fn may_loop(locals: &Locals) -> bool {
    let before = |transition: TransitionId| locals.details[transition as usize].before;
    let next = |transition: TransitionId| locals.transition(transition).next;
    let sends = |transition: TransitionId| locals.sends(locals.transition(transition));
    let takes = |transition: TransitionId| match locals.details[transition as usize].cause {
        Cause::Delivery(message) => Some(message),
        Cause::Own(_) => None,
    };
    // A process that is down swallows messages with no transition.
    let is_any_down =
        (0..locals.count() as u32).any(|id| locals.facts(id).standing == Standing::Down);
    let mut left: Vec<TransitionId> = (0..locals.transitions.len() as TransitionId).collect();
    left.sort_by_key(|&transition| before(transition));
    loop {
        let count = left.len();
        let sent: FxHashSet<MessageId> = left.iter().flat_map(|&one| sends(one)).copied().collect();
        let taken: FxHashSet<MessageId> = left.iter().filter_map(|&one| takes(one)).collect();
        let mut first = vec![0; locals.count()];
        for (index, &transition) in left.iter().enumerate().rev() {
            first[before(transition) as usize] = index;
        }
        let component = components(locals.count(), |local, k| {
            left.get(first[local as usize] + k)
                .filter(|&&one| before(one) == local)
                .map(|&one| next(one))
        });
        left.retain(|&one| {
            component[before(one) as usize] == component[next(one) as usize]
                && takes(one).is_none_or(|message| sent.contains(&message))
                && (is_any_down || sends(one).iter().all(|message| taken.contains(message)))
        });
        if left.is_empty() || left.len() == count {
            return !left.is_empty();
        }
    }
}
