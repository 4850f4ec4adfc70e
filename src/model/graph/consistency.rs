//! Which events the language allows next: coherence and atomicity here, and `SeqCst` beside it.

use std::sync::atomic::Ordering::SeqCst;

use super::{Choice, Graph, Op, Request, ThreadId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Allowed,
    /// An update, where another has already taken the same value. One of the two must go.
    Contested,
    Forbidden,
    /// And so is every older write.
    TooOld,
}

impl Graph {
    /// Whether the next event of `thread` may turn out as `choice`.
    pub(crate) fn fit(&self, thread: ThreadId, request: &Request, choice: Choice) -> Fit {
        let index = choice.index as usize;
        if request.is_access() && index > self.unseen_writes(thread, request, index) {
            return Fit::TooOld;
        }
        self.fit_coherent(thread, request, choice)
    }

    /// Every way in which the request may turn out, newest first.
    pub(crate) fn choices(
        &self,
        thread: ThreadId,
        request: &Request,
    ) -> impl Iterator<Item = (Choice, Fit)> {
        let (last, may_be_spurious) = match request.op {
            Op::Choose(among) => (among as usize - 1, false),
            Op::MayWake => (0, true),
            Op::Load | Op::Store(_) | Op::Update(_) => {
                (self.unseen_writes(thread, request, usize::MAX), request.fails_weakly())
            }
            _ => (0, false),
        };
        let ways = 1 + u32::from(may_be_spurious);
        (0..(last as u32 + 1) * ways)
            .map(move |way| Choice { index: way / ways, is_spurious: way % ways == 1 })
            .map(move |choice| (choice, self.fit_coherent(thread, request, choice)))
            .take_while(|&(_, fit)| fit != Fit::TooOld)
            .filter(|&(_, fit)| fit != Fit::Forbidden)
    }

    /// Coherence: how many of the newest writes the thread can pass over, up to `most`. It cannot
    /// pass one that happens before it, or that was read by an event that does.
    fn unseen_writes(&self, thread: ThreadId, request: &Request, most: usize) -> usize {
        let happened = self.happened(thread);
        let writes = self.writes(request.word).iter().rev().map(|&id| &self.events[id]);
        let unseen = writes.take(most).take_while(|write| {
            let has_read = |&(reader, count): &(u32, u32)| happened.get(reader as usize) >= count;
            !write.is_in(happened) && !write.readers.iter().any(has_read)
        });
        unseen.count()
    }

    fn fit_coherent(&self, thread: ThreadId, request: &Request, choice: Choice) -> Fit {
        let allowed_if = |is_allowed| if is_allowed { Fit::Allowed } else { Fit::Forbidden };
        if choice.is_spurious && self.spurious >= self.limits.spurious {
            return Fit::Forbidden;
        }
        match request.op {
            Op::Choose(among) => allowed_if(choice.index < among && !choice.is_spurious),
            Op::MayWake => allowed_if(choice.index == 0),
            Op::Decide(_) => allowed_if(choice.index <= 1 && !choice.is_spurious),
            Op::Await => {
                allowed_if(choice == Choice::default() && !self.writes(request.word).is_empty())
            }
            Op::Load | Op::Store(_) | Op::Update(_) => self.fit_access(thread, request, choice),
            _ => allowed_if(choice == Choice::default()),
        }
    }

    fn fit_access(&self, thread: ThreadId, request: &Request, choice: Choice) -> Fit {
        let word = request.word;
        let can_write = request
            .written_after(self.value(word, self.write_before(word, choice.index)))
            .is_some();
        if choice.is_spurious && !(request.fails_weakly() && can_write)
            || request.blocks() && !can_write
        {
            return Fit::Forbidden;
        }
        if choice.index == 0 {
            return Fit::Allowed;
        }

        let writes = can_write && !choice.is_spurious;
        let position = self.writes(word).len() - choice.index as usize;
        let is_seq_cst = |writes| self.limits.is_sequential || request.order_if(writes) == SeqCst;
        if self.breaks_total_order(thread, word, position, is_seq_cst(writes)) {
            // With its other ordering, an exchange may still go further back.
            let may_be_weaker = is_seq_cst(writes) && !is_seq_cst(!writes);
            return if may_be_weaker { Fit::Forbidden } else { Fit::TooOld };
        }
        // Atomicity: nothing comes between an update and the write that it read.
        match (writes && self.events[self.writes(word)[position]].read.is_some(), request.op) {
            (false, _) => Fit::Allowed,
            (true, Op::Update(_)) => Fit::Contested,
            (true, _) => Fit::Forbidden,
        }
    }
}
