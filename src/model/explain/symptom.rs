//! What went wrong at the end of a story.

use super::names::place;
use super::story::{Cast, Story};
use crate::model::failure::FailureKind;
use crate::model::graph::{Event, Op, Request, Section, ThreadId};
use crate::model::runtime::{Cause, Evidence, Moment, Noted, Owner, Span};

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

pub(super) fn describe(story: &Story<'_>) -> String {
    let evidence = story.evidence;
    match &evidence.cause {
        Cause::Panic { thread, panic } => {
            let at = panic.location.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
            format!("{}\n({} panicked{at})", panic.message, story.threads[*thread])
        }
        &Cause::DataRace { word, first, second } => data_race(story, word.id, first, second),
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
    }
}

fn data_race(story: &Story<'_>, word: usize, first: Moment, second: Moment) -> String {
    let (evidence, events) = (story.evidence, story.evidence.graph.events());
    let describe = |moment| {
        let noun = match moment {
            Moment::Event(id) if events[id].written.is_some() => "store",
            Moment::Event(_) => "load",
            Moment::Note(note) => match evidence.notes[note].content {
                Noted::Access(access) if access.span == Span::Creates => "creation",
                Noted::Access(access) if access.writes => "write",
                _ => "read",
            },
        };
        let (thread, _) = story.place(moment);
        let step = story.number(moment).map(|it| format!(" in step {it}")).unwrap_or_default();
        (thread, format!("{}'s {noun}{step}", story.threads[thread]))
    };
    let ((earlier, one), (later, other)) = (describe(first), describe(second));
    let name = story.names.of(word);
    match earlier == later {
        true => format!("aliasing on {name}: {other} begins while {one} goes on"),
        false => format!("data race on {name}: nothing orders {one} and {other}"),
    }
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
