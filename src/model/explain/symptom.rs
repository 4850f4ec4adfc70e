//! What went wrong at the end of a story, and why.

use super::names::place;
use super::story::{Cast, Story};
use crate::model::graph::{Event, Op, Request, Section, ThreadId, acquires, releases};
use crate::model::runtime::{Cause, Evidence, Moment, Noted, Owner, Span};
use crate::render::threads::FailureKind;

/// Of the reads that could have ordered a data race, so many are named.
const MOST_LINKS: usize = 2;

impl Cause {
    pub(crate) fn kind(&self) -> FailureKind {
        match self {
            Self::Panic { .. } => FailureKind::Panic,
            Self::DataRace { .. } => FailureKind::DataRace,
            Self::Stuck { .. } => FailureKind::Deadlock,
            Self::Leak { .. } => FailureKind::Leak,
            Self::TooLong | Self::Diverged | Self::Misuse(_) => FailureKind::Unchecked,
        }
    }

    /// Whether it is a bug of the program, and not a reason why that cannot be checked.
    pub(crate) fn is_the_programs(&self) -> bool {
        self.kind() != FailureKind::Unchecked
    }
}

/// The ids of the words that the symptom may name.
pub(super) fn words(evidence: &Evidence) -> Vec<usize> {
    match evidence.cause {
        Cause::DataRace { word, .. } | Cause::Leak { word } => vec![word.id],
        Cause::Stuck { .. } => {
            let next = evidence.threads.iter().filter_map(|thread| thread.next);
            let rounds = (0..evidence.threads.len()).flat_map(|thread| round(evidence, thread));
            let requests = next.chain(rounds.map(|event| event.request)).filter(Request::is_access);
            requests.map(|request| request.word.id).collect()
        }
        _ => Vec::new(),
    }
}

/// The symptom, further notes, and the numbers of the steps that are to blame.
pub(super) fn describe(story: &Story<'_>) -> (String, Vec<String>, Vec<usize>) {
    let evidence = story.evidence;
    let symptom = match &evidence.cause {
        Cause::Panic { thread, panic } => {
            let at = panic.location.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
            format!("{}\n({} panicked{at})", panic.message, story.threads[*thread])
        }
        &Cause::DataRace { word, first, second } => return data_race(story, word.id, first, second),
        Cause::Stuck { .. } => {
            let waits: Vec<_> = (0..story.threads.len()).filter_map(|thread| wait(story, thread)).collect();
            format!("deadlock: no thread can go on\n{}", waits.join("\n"))
        }
        Cause::Leak { word } => {
            let object = &evidence.objects[word.id];
            format!("leak: the {} from {} is never freed", object.kind.noun, place(object.site))
        }
        Cause::TooLong => "an execution does not end; its last steps are above\n\
            If a loop is endless, let it wait on an atomic or a lock, or bound it. If threads can make \
            each other retry for ever, set `preemption_bound` or `samples`. If it is merely long, \
            raise `max_branches`."
            .to_owned(),
        Cause::Diverged => "the model is not deterministic: on the same schedule it has done something else\n\
            Take out clocks, random numbers, hash order, comparisons with freed addresses, std's \
            atomics and locks, and whatever outlives an execution."
            .to_owned(),
        Cause::Misuse(text) => format!("the model cannot be checked: {text}"),
    };
    (symptom, Vec::new(), Vec::new())
}

fn data_race(
    story: &Story<'_>,
    word: usize,
    first: Moment,
    second: Moment,
) -> (String, Vec<String>, Vec<usize>) {
    let (evidence, events) = (story.evidence, story.evidence.graph.events());
    // Its thread, its words, and the number of events in front of it.
    let describe = |moment| {
        let (thread, noun, after) = match moment {
            Moment::Event(id) => {
                (events[id].thread, if events[id].written.is_some() { "store" } else { "load" }, id)
            }
            Moment::Note(note) => {
                let note = &evidence.notes[note];
                let noun = match note.content {
                    Noted::Access(access) if access.span == Span::Creates => "creation",
                    Noted::Access(access) if access.writes => "write",
                    _ => "read",
                };
                (note.thread, noun, note.after)
            }
        };
        let step = story.number(moment).map(|it| format!(" in step {it}")).unwrap_or_default();
        (thread, format!("{}'s {noun}{step}", story.threads[thread]), after)
    };
    let ((earlier, one, start), (later, other, end)) = (describe(first), describe(second));
    let name = story.names.of(word);
    let mut culprits: Vec<_> =
        [first, second].into_iter().filter_map(|it| story.number(it)).collect();
    if earlier == later {
        return (
            format!("aliasing on {name}: {other} begins while {one} goes on"),
            Vec::new(),
            culprits,
        );
    }

    // The reads that carry the order from the first access to the second, but do not synchronise.
    let after_first = evidence.graph.events_of(earlier).iter().find(|&&id| id >= start);
    let before_second = evidence.graph.events_of(later).iter().rfind(|&&id| id < end);
    let links = events[..end].iter().enumerate().rev().filter_map(|(id, read)| {
        let (source, (from, to)) = (read.source?, after_first.zip(before_second)?);
        let write = &events[source];
        let is_link = events[*from].is_in(&write.causes)
            && read.is_in(&events[*to].causes)
            && !write.is_in(&events[*to].happened)
            && write.thread != read.thread
            && read.request.words.is_none();
        let steps = is_link
            .then(|| story.number(Moment::Event(source)).zip(story.number(Moment::Event(id))))??;
        let needs = match (releases(write.order), acquires(read.order)) {
            (false, false) => "the write must release and the read acquire",
            (false, true) => "the write must release",
            (true, false) => "the read must acquire",
            (true, true) => return None,
        };
        let (written, seen) = (write.order, read.order);
        Some((
            steps,
            format!(
                "Step {} ({seen:?}) sees step {} ({written:?}), but to order anything {needs}.",
                steps.1, steps.0
            ),
        ))
    });
    let mut notes = Vec::new();
    for ((write, read), note) in links.take(MOST_LINKS) {
        culprits.extend([write, read]);
        notes.push(note);
    }
    (format!("data race on {name}: nothing orders {one} and {other}"), notes, culprits)
}

fn wait(story: &Story<'_>, thread: ThreadId) -> Option<String> {
    let (evidence, who) = (story.evidence, &story.threads[thread]);
    let at =
        |request: &Request| request.site.map(|it| format!(" at {}", place(it))).unwrap_or_default();
    let next = evidence.threads[thread].next?;
    let round = round(evidence, thread);
    if let Some(first) = round.iter().find(|it| it.read.is_some()).or(round.first()) {
        let mut watched: Vec<_> = round
            .iter()
            .filter(|it| it.read.is_some())
            .map(|it| story.names.of(it.request.word.id))
            .collect();
        watched.sort_unstable();
        watched.dedup();
        let on = if watched.is_empty() {
            "nothing that the search can see".to_owned()
        } else {
            watched.join(" and ")
        };
        return Some(format!("{who} spins on {on}{}", at(&first.request)));
    }
    let joins = matches!(evidence.objects[next.word.id].owner, Owner::Thread(_));
    if thread == 0 && joins && matches!(story.cast, Cast::Spawned) {
        return None;
    }
    let waiting = next.words.map(|words| words.waiting).filter(|it| !it.is_empty())?;

    let mut holders: Vec<ThreadId> = Vec::new();
    for event in evidence.graph.writes(next.word).iter().map(|&id| &evidence.graph.events()[id]) {
        match event.request.section {
            _ if event.takes_lock() => holders.push(event.thread),
            Some(Section::Leaves { .. }) if !holders.is_empty() => {
                holders.remove(holders.iter().position(|&it| it == event.thread).unwrap_or(0));
            }
            _ => {}
        }
    }
    let holders: Vec<_> = holders
        .iter()
        .map(|&it| if it == thread { "itself" } else { &story.threads[it] })
        .collect();
    let held = if holders.is_empty() {
        String::new()
    } else {
        format!(", held by {}", holders.join(" and "))
    };
    Some(format!(
        "{who} {}{}{held}",
        waiting.replace("{}", story.names.of(next.word.id)),
        at(&next)
    ))
}

/// The last round of the loop in which the thread waits, if it does.
fn round(evidence: &Evidence, thread: ThreadId) -> Vec<&Event> {
    let own = evidence.graph.events_of(thread).iter().filter(|&&id| id < evidence.told_events());
    let own: Vec<_> = own.map(|&id| &evidence.graph.events()[id]).collect();
    match own.split_last() {
        Some((last, earlier)) if matches!(last.request.op, Op::Wait) => {
            earlier[earlier.len() - last.choice.index as usize..].to_vec()
        }
        _ => Vec::new(),
    }
}
