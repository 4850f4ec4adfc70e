//! Why an execution fails, in one sentence, and which steps are to blame.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;

use super::story::Story;
use crate::model::failure::Blame;
use crate::model::graph::{Event, EventId, acquires, releases};
use crate::model::runtime::{Cause, Moment};

/// Of a long story, only so many of the last accesses are looked at.
const MOST_ACCESSES: usize = 200;

/// An access of one of the user's atomics, which the story tells.
#[derive(Clone, Copy)]
struct Access<'a> {
    id: EventId,
    event: &'a Event,
    step: usize,
    who: &'a str,
    word: usize,
    /// The place in its word's coherence order of what it writes, or else of what it reads.
    position: usize,
}

/// A sentence, and the steps that it blames.
type Reason = (String, Blame, Vec<usize>);

/// The sentence, and each step's blame by its number.
pub(super) fn find(story: &Story<'_>) -> (Option<String>, BTreeMap<usize, Blame>) {
    if !story.evidence.cause.is_the_programs() {
        return (None, BTreeMap::new());
    }
    let accesses = accesses(story);
    let reason = weak_link(story, &accesses)
        .or_else(|| store_buffering(&accesses))
        .or_else(|| stale_read(&accesses))
        .or_else(|| interference(story, &accesses));
    let mut blames = BTreeMap::new();
    let sentence = reason.map(|(sentence, blame, steps)| {
        blames.extend(steps.into_iter().map(|step| (step, blame)));
        sentence
    });
    if let Cause::DataRace { first, second, .. } = story.evidence.cause {
        let steps = [first, second].into_iter().filter_map(|it| story.number(it));
        blames.extend(steps.map(|step| (step, Blame::DataRace)));
    }
    (sentence, blames)
}

fn accesses<'a>(story: &'a Story<'_>) -> Vec<Access<'a>> {
    let graph = &story.evidence.graph;
    let told = story.lines.iter().enumerate().rev().filter_map(|(index, line)| {
        let [Moment::Event(id)] = line.moments[..] else { return None };
        let event = &graph.events()[id];
        (event.request.is_access() && event.request.words.is_none()).then(|| Access {
            id,
            event,
            step: index + 1,
            who: &story.threads[event.thread],
            word: event.request.word.id,
            position: graph.position(event),
        })
    });
    let mut accesses = Vec::from_iter(told.take(MOST_ACCESSES));
    accesses.reverse();
    accesses
}

impl Access<'_> {
    /// Whether it only reads, and `write` is another thread's and newer than what it sees.
    fn misses(&self, write: &Self) -> bool {
        (self.event.written.is_none() && write.event.written.is_some())
            && (self.word == write.word && self.position < write.position)
            && self.event.thread != write.event.thread
    }

    fn follows(&self, earlier: &Self) -> bool {
        self.event.thread == earlier.event.thread && earlier.id < self.id
    }
}

/// Each read with each write that had run, and that it misses.
fn stale_reads<'a>(all: &'a [Access<'a>]) -> impl Iterator<Item = (Access<'a>, Access<'a>)> {
    all.iter().flat_map(|&read| {
        all.iter().filter(move |it| it.id < read.id && read.misses(it)).map(move |&it| (read, it))
    })
}

/// A read that leads from one access of a data race to the other, but does not synchronise.
fn weak_link(story: &Story<'_>, all: &[Access<'_>]) -> Option<Reason> {
    let Cause::DataRace { first, second, .. } = story.evidence.cause else { return None };
    let (graph, events) = (&story.evidence.graph, story.evidence.graph.events());
    let ((earlier, start), (later, end)) = (story.place(first), story.place(second));
    let from = &events[*graph.events_of(earlier).iter().find(|&&id| id >= start)?];
    let to = &events[*graph.events_of(later).iter().rfind(|&&id| id < end)?];
    all.iter().rev().filter(|_| earlier != later).find_map(|read| {
        let write = all.iter().find(|write| Some(write.id) == read.event.source)?;
        let is_link = from.is_in(&write.event.causes)
            && read.event.is_in(&to.causes)
            && !write.event.is_in(&to.happened)
            && write.event.thread != read.event.thread;
        let (written, seen) = (write.event.order, read.event.order);
        let (needs, weak) = match (releases(written), acquires(seen)) {
            (false, false) => {
                ("the write must release and the read acquire", vec![write.step, read.step])
            }
            (false, true) => ("the write must release", vec![write.step]),
            (true, false) => ("the read must acquire", vec![read.step]),
            (true, true) => return None,
        };
        let sentence = format!(
            "Step {} ({seen:?}) sees step {} ({written:?}), but to order anything {needs}.",
            read.step, write.step
        );
        is_link.then_some((sentence, Blame::WeakOrdering, weak))
    })
}

/// Two threads each write, and then miss the other's write.
fn store_buffering(all: &[Access<'_>]) -> Option<Reason> {
    stale_reads(all).find_map(|(read, their_write)| {
        let mut theirs = all.iter().filter(|it| it.follows(&their_write) && it.word != read.word);
        let (their_read, write) = theirs.find_map(|theirs| {
            Some((*theirs, *all.iter().find(|own| read.follows(own) && theirs.misses(own))?))
        })?;
        let sentence = format!(
            "{} and {} each write (steps {}, {}), and neither then sees the other's write (steps {}, {}), \
             which only SeqCst forbids.",
            their_write.who, write.who, their_write.step, write.step, their_read.step, read.step
        );
        let weak = [their_write, their_read, write, read].into_iter();
        let weak = weak.filter(|it| it.event.order != SeqCst).map(|it| it.step);
        Some((sentence, Blame::WeakOrdering, weak.collect()))
    })
}

fn stale_read(all: &[Access<'_>]) -> Option<Reason> {
    let (read, write) = stale_reads(all).next()?;
    let sentence = format!(
        "{}'s read in step {} misses {}'s write in step {}, since nothing orders that write before it.",
        read.who, read.step, write.who, write.step
    );
    Some((sentence, Blame::WeakOrdering, Vec::new()))
}

/// Another thread writes between a read and a write that does not notice: a lost update, or ABA.
fn interference(story: &Story<'_>, all: &[Access<'_>]) -> Option<Reason> {
    all.iter().rev().filter(|it| it.event.written.is_some()).find_map(|write| {
        let read = all.iter().rfind(|it| write.follows(it) && it.word == write.word)?;
        let between = all.iter().filter(|it| read.misses(it) && it.position < write.position);
        let between = Vec::from_iter(between);
        let (first, last, name) = (between.first()?, between.last()?, story.names.of(write.word));
        let Access { who, step, .. } = write;
        let sentence = match write.event.read {
            None => format!(
                "{who} reads {name} in step {} and writes it in step {step}, over {}'s write in \
                 step {}, which it has not seen.",
                read.step, last.who, last.step
            ),
            seen if seen == read.event.read && first.event.written != seen => format!(
                "{who} finds {name} the same in steps {} and {step}, but it has changed in step {} \
                 and changed back in step {}.",
                read.step, first.step, last.step
            ),
            _ => return None,
        };
        Some((sentence, Blame::Interference, vec![read.step, first.step, last.step, *step]))
    })
}
