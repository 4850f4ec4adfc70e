//! Notices a thread that goes round a loop and learns nothing new.
//!
//! A thread's own variables are hidden from us, and so is the data behind a lock or in a cell. But
//! two rounds with the same operations and the same answers are a sign, which `waits` then tests.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::call::{Access, Span};
use crate::model::graph::{Event, Graph, Op, Request, Section, ThreadId, Word};

/// The most events in one round.
const LONGEST_ROUND: usize = 100;
/// So many writes to hidden data from one line of one thread count as news. Without a limit, two
/// threads that poll one queue would be news to each other for ever.
const MOST_NEWS: u32 = 32;
/// The same, once that line has been seen in an endless loop.
const MOST_NEWS_FROM_A_WAIT: u32 = 4;
/// The most histories that are remembered to have led into an endless loop.
const MOST_HISTORIES: usize = 100_000;

#[derive(Default)]
pub(super) struct Loops {
    threads: Vec<History>,
    /// By word.
    hidden: Vec<HiddenData>,
    /// By thread, word and signature.
    news_made: FxHashMap<(ThreadId, usize, u32), u32>,
    /// The signatures of the requests that have been seen in an endless loop.
    pub(super) endless: FxHashSet<u32>,
    /// The [digests](Self::digest) with which a thread has begun one.
    endless_after: FxHashSet<u64>,
}

#[derive(Default)]
struct History {
    /// One for each of the thread's events.
    entries: Vec<Entry>,
    /// Entries before this one were before its latest wait.
    since: usize,
    /// What it has found in cells since its latest event.
    cells_seen: u64,
    /// The latest entry that may have missed a write to hidden data.
    latest_missed: Option<usize>,
    digest: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    shape: u64,
    /// Everything but the value that the thread learnt from it.
    outcome: u64,
    value: Option<u64>,
    reads_own_write: bool,
    /// The thread's [digest](Loops::digest) after it.
    digest: u64,
}

#[derive(Clone, Copy, Default)]
struct HiddenData {
    /// The latest change and its thread.
    latest: Option<(ThreadId, u64)>,
    /// The latest change by any other thread.
    before: u64,
    changes: u64,
    has_uncounted_writes: bool,
    /// For a cell, the digest of its latest writer.
    content: u64,
}

/// What a request has in common with its twin in the next round.
fn shape(request: &Request) -> u64 {
    FxBuildHasher.hash_one((
        request.signature(),
        request.word.id,
        request.order,
        request.section == Some(Section::Enters),
    ))
}

impl Loops {
    /// For another execution of the same search.
    pub(super) fn clear(&mut self) {
        self.threads.iter_mut().for_each(History::clear);
        self.hidden.clear();
        self.news_made.clear();
    }

    /// For a search under other rules.
    pub(super) fn forget(&mut self) {
        self.endless.clear();
        self.endless_after.clear();
    }

    /// Stands for all that the thread has done and learnt, and so for its own variables. Data that we
    /// cannot see counts by the digest of the thread that wrote it.
    pub(super) fn digest(&self, thread: ThreadId) -> u64 {
        self.threads[thread].digest
    }

    pub(super) fn digest_of_all(&self) -> u64 {
        self.threads.iter().map(|history| history.digest).fold(0, u64::wrapping_add)
    }

    pub(super) fn is_endless_after(&self, digest: u64) -> bool {
        self.endless_after.contains(&digest)
    }

    pub(super) fn note_endless(&mut self, digest: u64, signatures: Vec<u32>) {
        if self.endless_after.len() >= MOST_HISTORIES {
            self.endless_after.clear();
        }
        self.endless_after.insert(digest);
        self.endless.extend(signatures);
    }

    /// Takes note of the graph's newest event.
    pub(super) fn record(&mut self, graph: &Graph) {
        let event = graph.events().last().expect("an event was added");
        let Request { word, section, .. } = event.request;
        let news = if section.is_some() { self.look(event.thread, word) } else { 0 };
        if let Some(Section::Leaves { has_written }) = section {
            self.change(event, word, has_written);
        }
        let source = event.source.map(|id| &graph.events()[id]);
        // An address differs from run to run, and a lock's word says nothing of the data behind it.
        let is_plain = event.request.words.is_none() && event.read < Some(u32::MAX.into());
        let learnt = match event.request.op {
            Op::JoinAll => Some(self.digest_of_all()),
            _ if is_plain => event.read,
            _ => source.map(|it| self.threads[it.thread].entries[it.count as usize - 1].digest),
        };
        let history = self.history(event.thread);
        let cells_seen = std::mem::take(&mut history.cells_seen);
        let chosen = if event.request.is_access() { 0 } else { event.answer() };
        let outcome = FxBuildHasher.hash_one((news, cells_seen, chosen, event.written.is_some()));
        history.digest =
            FxBuildHasher.hash_one((history.digest, event.request.signature(), outcome, learnt));
        history.entries.push(Entry {
            shape: shape(&event.request),
            outcome,
            value: event.read,
            reads_own_write: source.is_some_and(|write| write.thread == event.thread),
            digest: history.digest,
        });
        if matches!(event.request.op, Op::Wait | Op::Spawn) {
            history.since = history.entries.len();
        }
        if matches!(event.request.op, Op::Spawn) {
            self.history(graph.thread_count() - 1).digest = !self.digest(event.thread);
        }
    }

    pub(super) fn record_access(&mut self, latest: &Event, access: Access) {
        let thread = latest.thread;
        if access.span == Span::Begins {
            let news = self.look(thread, access.word);
            let seen = &mut self.history(thread).cells_seen;
            *seen = FxBuildHasher.hash_one((*seen, news));
            if access.writes {
                self.change(latest, access.word, true);
            }
        }
        let content = self.hidden_data(access.word).content;
        let digest = &mut self.history(thread).digest;
        *digest = FxBuildHasher.hash_one((*digest, content));
        if access.writes {
            self.hidden_data(access.word).content = self.digest(thread);
        }
    }

    /// The length of a round, if the thread's last two were alike and `next` begins another.
    pub(super) fn round(&self, graph: &Graph, thread: ThreadId, next: &Request) -> Option<usize> {
        let history = self.threads.get(thread)?;
        let (entries, next) = (&history.entries[history.since..], shape(next));
        let end = entries.len();
        let pairs = |length| entries[end - length..].iter().zip(&entries[end - 2 * length..]);
        let mut length = 0;
        loop {
            let recent = &entries[end - LONGEST_ROUND.min(end / 2)..end - length];
            length += 1 + recent.iter().rev().position(|entry| entry.shape == next)?;
            if pairs(length).all(|(new, old)| new.repeats(old)) {
                break;
            }
        }
        let events = graph.events_of(thread);
        let round = events[events.len() - length..].iter().map(|&id| &graph.events()[id]);
        // A wait finds something unchanged, or yields. A loop that only counts is at work.
        let polls = pairs(length).any(|(new, old)| new.value.is_some() && new.value == old.value)
            || round.clone().any(|event| matches!(event.request.op, Op::Yield));
        (polls && is_between_locks(round)).then_some(length)
    }

    /// Whether `next` is what the thread did `back` events ago.
    pub(super) fn is_repeated(&self, thread: ThreadId, back: usize, next: &Request) -> bool {
        let entries = &self.threads[thread].entries;
        entries[entries.len() - back].shape == shape(next)
    }

    /// Whether the thread's latest event has told it the same as the one `back` events before.
    pub(super) fn has_learnt_nothing(&self, thread: ThreadId, back: usize) -> bool {
        let entries = &self.threads[thread].entries;
        entries[entries.len() - 1].repeats(&entries[entries.len() - 1 - back])
    }

    /// Whether hidden data may have changed more often than the last `length` events could tell.
    pub(super) fn may_have_missed_news(&self, thread: ThreadId, length: usize) -> bool {
        let history = &self.threads[thread];
        history.latest_missed.is_some_and(|at| at + length >= history.entries.len())
    }

    /// A number that changes when another thread may have changed the data behind `word`.
    pub(super) fn news(&self, thread: ThreadId, word: Word) -> u64 {
        match self.hidden.get(word.id).copied().unwrap_or_default() {
            HiddenData { latest: Some((author, change)), .. } if author != thread => change,
            HiddenData { before, .. } => before,
        }
    }

    fn look(&mut self, thread: ThreadId, word: Word) -> u64 {
        if self.hidden.get(word.id).is_some_and(|data| data.has_uncounted_writes) {
            let history = self.history(thread);
            history.latest_missed = Some(history.entries.len());
        }
        self.news(thread, word)
    }

    /// A guard that was only read through may still hide a `Cell`, so its first use counts too.
    fn change(&mut self, latest: &Event, word: Word, has_written: bool) {
        let (thread, signature) = (latest.thread, latest.request.signature());
        let made = self.news_made.entry((thread, word.id, signature)).or_default();
        *made += 1;
        let counts = *made == 1
            || has_written && *made <= MOST_NEWS_FROM_A_WAIT
            || has_written && *made <= MOST_NEWS && !self.endless.contains(&signature);
        let before = self.news(thread, word);
        let data = self.hidden_data(word);
        if counts {
            data.changes += 1;
            (data.latest, data.before) = (Some((thread, data.changes)), before);
        } else {
            data.has_uncounted_writes |= has_written;
        }
    }

    fn hidden_data(&mut self, word: Word) -> &mut HiddenData {
        if self.hidden.len() <= word.id {
            self.hidden.resize(word.id + 1, HiddenData::default());
        }
        &mut self.hidden[word.id]
    }

    fn history(&mut self, thread: ThreadId) -> &mut History {
        if self.threads.len() <= thread {
            self.threads.resize_with(thread + 1, History::default);
        }
        &mut self.threads[thread]
    }
}

impl History {
    fn clear(&mut self) {
        self.entries.clear();
        (self.since, self.cells_seen, self.latest_missed, self.digest) = (0, 0, None, 0);
    }
}

impl Entry {
    /// What a thread reads from its own writes is no news, so a loop may count its rounds.
    fn repeats(&self, earlier: &Self) -> bool {
        (self.shape, self.outcome) == (earlier.shape, earlier.outcome)
            && (self.value == earlier.value || self.reads_own_write && earlier.reads_own_write)
    }
}

/// Whether the round lets go of no lock that it has not taken. Else its thread would wait with one.
fn is_between_locks<'a>(mut round: impl Iterator<Item = &'a Event>) -> bool {
    let held = round.try_fold(0_u32, |held, event| match event.request.section {
        _ if event.takes_lock() => Some(held + 1),
        Some(Section::Leaves { .. }) => held.checked_sub(1),
        _ => Some(held),
    });
    held.is_some()
}
