//! An execution as a graph: each thread's events, the write that each read saw, and the order of
//! each word's writes, its coherence order. Nothing here runs a closure.

mod clock;
mod consistency;
mod event;
mod seq_cst;

use std::sync::atomic::Ordering::SeqCst;

pub(crate) use clock::Clock;
pub(crate) use consistency::Fit;
pub(crate) use event::{
    Choice, Event, EventId, Op, Otherwise, QUEUED, Request, Role, Section, Site, ThreadId, Update,
    Word, Words, acquires, releases,
};
use smallvec::SmallVec;

/// Which graphs count, beyond what the language says.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    /// The most spurious failures and wake-ups in one graph.
    pub(crate) spurious: usize,
    /// Only the interleavings, in which no read is stale. Orderings still decide data races.
    pub(crate) is_sequential: bool,
}

/// A read is added after its write, so there is no load buffering.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    limits: Limits,
    events: Vec<Event>,
    threads: Vec<Thread>,
    words: Vec<History>,
    spurious: usize,
    seq_cst_fences: usize,
    nothing: Clock,
}

#[derive(Clone, Debug, Default)]
struct Thread {
    spawn: Option<EventId>,
    events: SmallVec<[EventId; 16]>,
}

#[derive(Clone, Debug, Default)]
struct History {
    /// In coherence order.
    writes: SmallVec<[EventId; 8]>,
    /// Each thread's latest read.
    reads: Clock,
}

impl Graph {
    /// Starts again with one thread and no event, and keeps the memory.
    pub(crate) fn reset(&mut self, limits: Limits) {
        self.events.clear();
        self.threads.clear();
        self.threads.push(Thread::default());
        self.words.clear();
        (self.limits, self.spurious, self.seq_cst_fences) = (limits, 0, 0);
    }

    pub(crate) fn events(&self) -> &[Event] {
        &self.events
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads.len()
    }

    pub(crate) fn events_of(&self, thread: ThreadId) -> &[EventId] {
        &self.threads[thread].events
    }

    /// The thread's latest event, or else the one that spawned it.
    pub(crate) fn latest(&self, thread: ThreadId) -> Option<&Event> {
        let Thread { spawn, events } = &self.threads[thread];
        events.last().or(spawn.as_ref()).map(|&id| &self.events[id])
    }

    /// What happens before the thread's next event.
    pub(crate) fn happened(&self, thread: ThreadId) -> &Clock {
        self.latest(thread).map_or(&self.nothing, |event| &event.happened)
    }

    pub(crate) fn writes(&self, word: Word) -> &[EventId] {
        self.words.get(word.id).map_or(&[], |history| &history.writes)
    }

    /// Whether some read of the word may lie outside `set`.
    pub(crate) fn is_read_outside(&self, word: Word, set: &Clock) -> bool {
        let reads = self.words.get(word.id).map_or(&self.nothing, |history| &history.reads);
        reads.counts().enumerate().any(|(thread, count)| count > set.get(thread))
    }

    /// The write that `newer` others follow, or `None` for the initial value.
    pub(crate) fn write_before(&self, word: Word, newer: u32) -> Option<EventId> {
        let writes = self.writes(word);
        writes[..writes.len() - newer as usize].last().copied()
    }

    pub(crate) fn value(&self, word: Word, write: Option<EventId>) -> u64 {
        write.and_then(|id| self.events[id].written).unwrap_or(word.initial)
    }

    pub(crate) fn newest_value(&self, word: Word) -> u64 {
        self.value(word, self.write_before(word, 0))
    }

    /// The position of the write that an access made, or else of the one that it read.
    pub(crate) fn position(&self, access: &Event) -> usize {
        match access.written {
            Some(_) => access.position,
            None => access.source.map_or(0, |id| self.events[id].position),
        }
    }

    /// What the next event of `thread` would depend on.
    pub(crate) fn causes(&self, thread: ThreadId, request: &Request, choice: Choice) -> Clock {
        let mut causes = self.latest(thread).map(|it| it.causes.clone()).unwrap_or_default();
        if request.reads()
            && let Some(source) = self.write_before(request.word, choice.index)
        {
            causes.join(&self.events[source].causes);
        }
        causes
    }

    /// Adds an event, which must [fit](Self::fit).
    pub(crate) fn push(&mut self, thread: ThreadId, request: &Request, choice: Choice, role: Role) {
        let id = self.events.len();
        // An event is large, so it is filled in where it stays.
        self.events.resize_with(id + 1, || Event::new(thread, *request, choice, role));
        let (event, earlier) = self.events.split_last_mut().expect("it was just added");
        let Thread { spawn, events } = &mut self.threads[thread];
        if let Some(latest) = events.last().or(spawn.as_ref()).map(|&id| &earlier[id]) {
            event.happened = latest.happened.clone();
            event.causes = latest.causes.clone();
            event.release_fence = latest.release_fence.filter(|_| latest.thread == thread);
        }
        events.push(id);
        event.count = events.len() as u32;
        event.happened.set(thread, event.count);
        event.causes.set(thread, event.count);
        self.spurious += usize::from(choice.is_spurious);
        match request.op {
            Op::Spawn => self.threads.push(Thread { spawn: Some(id), events: SmallVec::new() }),
            Op::JoinAll => {
                let lasts = self.threads.iter().filter_map(|it| earlier.get(*it.events.last()?));
                for last in lasts {
                    event.happened.join(&last.happened);
                    event.causes.join(&last.causes);
                }
            }
            Op::Fence => self.fence(id),
            _ if request.is_access() => self.access(id, request),
            _ => {}
        }
    }

    fn fence(&mut self, id: EventId) {
        let (fence, earlier) = self.events.split_last_mut().expect("it was just added");
        if acquires(fence.order) {
            let own = self.threads[fence.thread].events.iter().rev().skip(1);
            let is_acquire_fence =
                |it: &Event| matches!(it.request.op, Op::Fence) && acquires(it.order);
            let since = own.map(|&id| &earlier[id]).take_while(|it| !is_acquire_fence(it));
            for source in since.filter_map(|it| it.source) {
                fence.happened.join(&earlier[source].released);
            }
        }
        if releases(fence.order) {
            fence.release_fence = Some(id);
        }
        self.seq_cst_fences += usize::from(fence.order == SeqCst);
    }

    fn access(&mut self, id: EventId, request: &Request) {
        let (word, choice) = (request.word, self.events[id].choice);
        if self.words.len() <= word.id {
            self.words.resize_with(word.id + 1, History::default);
        }
        let before = self.write_before(word, choice.index);
        let value = self.value(word, before);
        let (event, earlier) = self.events.split_last_mut().expect("it was just added");
        let History { writes, reads } = &mut self.words[word.id];
        event.written = request.written_after(value).filter(|_| !choice.is_spurious);
        event.order = request.order_if(event.written.is_some());

        if request.reads() {
            (event.read, event.source) = (Some(value), before);
            reads.set(event.thread, event.count);
        }
        if let Some(source) = event.source.map(|id| &mut earlier[id]) {
            if !source.is_in(&event.causes) {
                event.causes.join(&source.causes);
            }
            if acquires(event.order) {
                event.happened.join(&source.released);
            }
            if event.written.is_some() {
                // Since C++20 only read-modify-writes continue a release sequence.
                event.released = source.released.clone();
            }
            if source.readers.iter().all(|&(reader, _)| reader as usize != event.thread) {
                source.readers.push((event.thread as u32, event.count));
            }
        }
        if event.written.is_some() {
            if releases(event.order) {
                event.released.join(&event.happened);
            } else if let Some(fence) = event.release_fence {
                event.released.join(&earlier[fence].happened);
            }
            let place = writes.len() - choice.index as usize;
            writes[place..].iter().for_each(|&later| earlier[later].position += 1);
            writes.insert(place, id);
            event.position = place + 1;
        }
    }

    /// Marks the events from `first` on.
    pub(crate) fn set_role(&mut self, first: EventId, role: Role) {
        self.events[first..].iter_mut().for_each(|event| event.role = role);
    }

    /// Makes this a copy of the `chosen` events of `whole`, which must come after their causes.
    /// Returns the new number of each thread that is left.
    pub(crate) fn copy(
        &mut self,
        whole: &Self,
        chosen: impl IntoIterator<Item = (EventId, Role)>,
    ) -> Vec<ThreadId> {
        self.reset(whole.limits);
        let mut renumbered = vec![0; whole.threads.len()];
        let mut originals: Vec<EventId> = Vec::with_capacity(whole.events.len());
        for (id, role) in chosen {
            let event = &whole.events[id];
            let mut choice = event.choice;
            if event.request.is_access() {
                let position = whole.position(event);
                let newer = (self.writes(event.request.word).iter().rev())
                    .take_while(|&&write| whole.events[originals[write]].position > position);
                choice.index = newer.count() as u32;
            } else if matches!(event.request.op, Op::Spawn) {
                let child = whole.threads.iter().position(|thread| thread.spawn == Some(id));
                renumbered[child.expect("a spawn makes a thread")] = self.threads.len();
            }
            self.push(renumbered[event.thread], &event.request, choice, role);
            originals.push(id);
        }
        renumbered
    }
}
