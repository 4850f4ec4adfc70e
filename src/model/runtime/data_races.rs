//! Finds two accesses to one word that nothing orders, where one writes and one is not atomic.

use smallvec::SmallVec;

use super::call::{Access, Moment, Span};
use crate::model::graph::{Event, Graph, ThreadId};

#[derive(Default)]
pub(super) struct Detector {
    words: Vec<Accesses>,
}

/// The plain accesses that a later one must follow.
#[derive(Default)]
struct Accesses {
    write: Option<Stamp>,
    /// Each thread's latest since that write.
    reads: SmallVec<[Stamp; 2]>,
    /// The pointers that are out, and whether they write.
    open: SmallVec<[(Stamp, bool); 1]>,
}

#[derive(Clone, Copy)]
struct Stamp {
    thread: ThreadId,
    /// The count of its thread's next event.
    count: u32,
    note: usize,
}

impl Detector {
    /// Records the access of note number `note`, and returns one that it races with.
    pub(super) fn plain(
        &mut self,
        graph: &Graph,
        thread: ThreadId,
        access: Access,
        note: usize,
    ) -> Option<Moment> {
        let Access { word, writes, span, .. } = access;
        if self.words.len() <= word.id {
            self.words.resize_with(word.id + 1, Accesses::default);
        }
        let (earlier, happened) = (&mut self.words[word.id], graph.happened(thread));
        let mut stamp = Stamp { thread, count: happened.get(thread) + 1, note };

        let mut rival = None;
        if span == Span::Ends {
            let own =
                earlier.open.iter().rposition(|&(it, was)| it.thread == thread && was == writes);
            let any = || earlier.open.iter().rposition(|&(_, was)| was == writes);
            let begun = own.or_else(any).map(|at| earlier.open.remove(at).0);
            // With no event in between, the story has only the beginning.
            stamp =
                begun.filter(|it| (it.thread, it.count) == (thread, stamp.count)).unwrap_or(stamp);
        } else if span == Span::Begins {
            rival = earlier.open.iter().find(|&&(_, was)| was || writes).map(|&(it, _)| it);
            earlier.open.push((stamp, writes));
        }
        let conflicting = earlier.write.iter().chain(earlier.reads.iter().filter(|_| writes));
        let mut unordered =
            conflicting.filter(|it| it.thread != thread && happened.get(it.thread) < it.count);
        let mut rival = unordered.next().copied().or(rival).map(|it| Moment::Note(it.note));
        if span == Span::OfAtomic {
            let races = |event: &Event| {
                event.request.is_access()
                    && event.request.word.id == word.id
                    && (writes || event.written.is_some())
                    && !event.is_in(happened)
            };
            rival = rival.or_else(|| graph.events().iter().rposition(races).map(Moment::Event));
        }

        earlier.reads.retain(|read| !writes && read.thread != thread);
        match writes {
            true => earlier.write = Some(stamp),
            false => earlier.reads.push(stamp),
        }
        rival
    }

    /// Returns a plain access that the event races with.
    pub(super) fn atomic(&self, event: &Event) -> Option<Moment> {
        let earlier =
            self.words.get(event.request.word.id).filter(|_| event.request.is_access())?;
        let reads = earlier.reads.iter().filter(|_| event.written.is_some());
        let mut conflicting = earlier.write.iter().chain(reads);
        conflicting
            .find(|it| event.happened.get(it.thread) < it.count)
            .map(|it| Moment::Note(it.note))
    }
}
