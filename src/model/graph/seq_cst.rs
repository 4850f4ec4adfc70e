//! C++20's rule for `SeqCst`: there is one total order of all such operations and fences, in which
//!
//! 1. A comes before B if A strongly happens before B. In one thread that is program order. Across
//!    threads, something after A happens before something in front of B.
//! 2. If access A is coherence-ordered before access B, then A, and each fence that happens before
//!    A, comes before B, and before each fence that B happens before.
//!
//! So the graph of these constraints must have no cycle. A new access adds edges that lead away from
//! it only if it passes over newer writes. We follow those, and see whether they come back.

use std::sync::atomic::Ordering::SeqCst;

use smallvec::{SmallVec, smallvec};

use super::{Clock, Event, EventId, Graph, Op, ThreadId, Word};

/// For each thread, the count of its first event with some property.
struct First(SmallVec<[u32; 8]>);

/// What must come after the new access in the total order.
struct Successors {
    operations: First,
    fences: First,
    /// The accesses that are coherence-ordered after a successor, of whatever ordering.
    late: First,
    /// For a word, the rank above which its accesses are late.
    thresholds: SmallVec<[(usize, usize); 8]>,
}

impl Graph {
    /// Whether it is too late for `thread` to read, or to write right after, the write at `position`.
    pub(super) fn breaks_total_order(
        &self,
        thread: ThreadId,
        word: Word,
        position: usize,
        is_seq_cst: bool,
    ) -> bool {
        if !is_seq_cst && self.seq_cst_fences == 0 {
            return false;
        }
        let none = || First(smallvec![u32::MAX; self.threads.len()]);
        let thresholds = smallvec![(word.id, 2 * position + 1)];
        let mut found = Successors { operations: none(), fences: none(), late: none(), thresholds };
        let happened = self.happened(thread);

        let mut id = self.earliest_write_above(word, position);
        while let Some(event) = self.events.get(id) {
            id += 1;
            if self.visit(event, &mut found) {
                // Coherence can lead back to a write that was added earlier.
                id = id.min(self.earliest_write_above(event.request.word, self.position(event)));
            }
            if found.fences.any_in(happened)
                || is_seq_cst && found.operations.any_strongly_before(thread, happened)
            {
                return true;
            }
        }
        false
    }

    /// Returns whether more accesses of the event's word have become late.
    fn visit(&self, event: &Event, found: &mut Successors) -> bool {
        let is_fence = matches!(event.request.op, Op::Fence);
        if !is_fence && !event.request.is_access() {
            return false;
        }
        // One access is coherence-ordered before another exactly if its rank is lower.
        let rank = 2 * self.position(event) + usize::from(event.written.is_none());
        let word = event.request.word.id;
        let threshold = found.thresholds.iter().position(|&(other, _)| other == word);
        let above = threshold.map_or(usize::MAX, |at| found.thresholds[at].1);
        let is_late = !is_fence && rank > above;
        if is_late {
            found.late.note(event);
        }

        let is_successor = (event.order == SeqCst || self.limits.is_sequential)
            && (is_late
                || found.operations.any_strongly_before(event.thread, self.happened_before(event))
                || is_fence && found.late.any_in(&event.happened));
        if is_successor {
            found.operations.note(event);
            if is_fence {
                found.fences.note(event);
            }
        }
        let lowers =
            !is_fence && rank < above && (is_successor || found.fences.any_in(&event.happened));
        match threshold {
            Some(at) if lowers => found.thresholds[at].1 = rank,
            None if lowers => found.thresholds.push((word, rank)),
            _ => {}
        }
        lowers
    }

    /// What happens before the event without its own help. Every thread starts with another event.
    fn happened_before(&self, event: &Event) -> &Clock {
        &self.events[self.events_of(event.thread)[event.count as usize - 2]].happened
    }

    fn earliest_write_above(&self, word: Word, position: usize) -> EventId {
        self.writes(word)[position..].iter().copied().min().unwrap_or(EventId::MAX)
    }
}

impl First {
    fn note(&mut self, event: &Event) {
        self.0[event.thread] = self.0[event.thread].min(event.count);
    }

    fn any_in(&self, happened: &Clock) -> bool {
        self.0.iter().zip(happened.counts()).any(|(&first, count)| count >= first)
    }

    /// Whether one of them strongly happens before the event of `thread` that follows `happened`.
    fn any_strongly_before(&self, thread: ThreadId, happened: &Clock) -> bool {
        happened.get(thread) >= self.0[thread]
            || self.0.iter().zip(happened.counts()).any(|(&first, count)| count > first)
    }
}
