//! Lets an earlier read see a new write.
//!
//! The branch has the events in front of the read, then the write with its causes, then the read.
//! All else is deleted. Many runs differ only in what is deleted, and would make the same branch. So
//! only one of them may: that in which each deleted event, and the read, came last in coherence
//! order, among the events in front of it and the causes of the write.
//!
//! An update that blocks, such as a `lock`, cannot read the write of a rival. It is left out
//! instead, and has its turn once the word suits it again.

use smallvec::SmallVec;

use super::job::Branch;
use super::schedule::Step;
use crate::model::graph::{Choice, Clock, EventId, Fit, Graph, Op, Request, Role, ThreadId};

/// The write that `thread` is about to make.
struct Write<'a> {
    thread: ThreadId,
    request: &'a Request,
    /// For an update, the write that it reads.
    source: Option<EventId>,
    causes: Clock,
}

pub(super) fn revisit_reads(
    graph: &Graph,
    thread: ThreadId,
    request: &Request,
    choice: Choice,
    branches: &mut Vec<Branch>,
    scratch: &mut Graph,
) {
    let causes = graph.causes(thread, request, choice);
    if !graph.is_read_outside(request.word, &causes) {
        return;
    }
    let write =
        Write { thread, request, source: graph.write_before(request.word, choice.index), causes };
    // An update that has read the same write must be among the deleted events.
    let next =
        choice.index.checked_sub(1).and_then(|newer| graph.write_before(request.word, newer));
    let rival = next.filter(|&id| request.reads() && graph.events()[id].read.is_some());
    let outside = |thread| graph.events_of(thread).get(write.causes.get(thread) as usize).copied();
    let first = (0..graph.thread_count()).filter_map(outside).min().unwrap_or(EventId::MAX);

    // For each word, the highest position of a cause that was added after the event at hand.
    let mut later: SmallVec<[(usize, usize); 8]> = SmallVec::new();
    for (id, event) in graph.events().iter().enumerate().skip(first).rev() {
        let word = event.request.word.id;
        let highest =
            later.iter_mut().find(|(other, _)| *other == word).map(|(_, position)| position);
        if event.is_in(&write.causes) {
            match highest {
                Some(highest) => *highest = (*highest).max(event.position),
                None if event.written.is_some() => later.push((word, event.position)),
                None => {}
            }
            continue;
        }
        let is_overtaken =
            event.request.is_access() && highest.is_some_and(|it| *it > graph.position(event));
        let keeps_source =
            || event.source.is_some_and(|it| graph.events()[it].is_in(&write.causes));
        if !event.took_default()
            || is_overtaken
            || event.role == Role::MovedUp
            || event.role == Role::Revisited && !keeps_source()
        {
            return;
        }
        if matches!(event.request.op, Op::Load | Op::Update(_))
            && word == request.word.id
            && event.request.is_explored
            && rival.is_none_or(|rival| id <= rival)
        {
            revisit(graph, id, &write, branches, scratch);
        }
    }
}

fn revisit(
    graph: &Graph,
    read: EventId,
    write: &Write<'_>,
    branches: &mut Vec<Branch>,
    kept: &mut Graph,
) {
    let events = graph.events();
    let moved = || (read..events.len()).filter(|&id| events[id].is_in(&write.causes));
    let keep = |kept: &mut Graph| {
        let in_front = (0..read).map(|id| (id, events[id].role));
        kept.copy(graph, in_front.chain(moved().map(|id| (id, Role::MovedUp))))
    };
    let renumbered = keep(kept);
    let (writer, reader) = (renumbered[write.thread], renumbered[events[read].thread]);
    let (word, wanted) = (write.request.word, &events[read].request);

    let places: SmallVec<[Choice; 4]> = if write.request.reads() {
        let newer = &graph.writes(word)[write.source.map_or(0, |id| events[id].position)..];
        let newer = newer.iter().filter(|&&id| id < read || events[id].is_in(&write.causes));
        let place = Choice::index(newer.count());
        (kept.fit(writer, write.request, place) == Fit::Allowed)
            .then_some(place)
            .into_iter()
            .collect()
    } else {
        kept.choices(writer, write.request).map(|(place, _)| place).collect()
    };
    for (number, place) in places.into_iter().enumerate() {
        if number > 0 {
            keep(kept);
        }
        kept.push(writer, write.request, place, Role::MovedUp);
        let mut add = |last: Option<Step>| {
            let rest = Step::all(&kept.events()[read..]).chain(last).collect();
            branches.push(Branch { shared: read, rest, ..Branch::default() });
        };
        if wanted.blocks() {
            add(None);
            continue;
        }
        for choice in [place, Choice { is_spurious: true, ..place }] {
            if kept.fit(reader, wanted, choice) == Fit::Allowed {
                let signature = Some(wanted.signature());
                add(Some(Step {
                    thread: reader,
                    choice,
                    role: Role::Revisited,
                    waits: false,
                    signature,
                }));
            }
        }
    }
}
