//! Groups events into the dots of a diagram.

use std::time::Duration;

use super::label::{abridge, printable};
use crate::actor::{LossCause, ProcessId, name_groups};
use crate::trace::{Event, EventKind, Narrator, Trace};

/// Beside a dot there is room for so much of a note. Its sentence has the whole.
const MAX_NOTE_CHARS: usize = 24;
const MAX_BRIEF_CHARS: usize = 14;

/// A step with all that follows from it. A process's start and a refused access are moments too.
pub(super) struct Moment<'a> {
    pub(super) events: &'a [Event],
    /// How many steps there have been, this one included.
    pub(super) steps_so_far: usize,
    pub(super) time_ns: u64,
    pub(super) sentence: String,
    /// Why it happens or matters, if the sentence leaves that out.
    pub(super) reason: Option<String>,
    /// The reason in a word or two.
    pub(super) tag: Option<String>,
    /// Whether the process begins to suspect another here, or trusts it again.
    pub(super) changes_suspicion: bool,
    /// The arrow that ends here.
    pub(super) arrow: Option<usize>,
    /// Whether it has only to do with control messages that lead to nothing.
    pub(super) is_control: bool,
}

impl<'a> Moment<'a> {
    pub(super) fn kind(&self) -> &'a EventKind {
        &self.events[0].kind
    }

    /// Who acts, unless the network does.
    pub(super) fn process(&self) -> Option<ProcessId> {
        (!self.kind().is_of_network()).then_some(self.events[0].process)
    }

    /// Its number in the trace's story, if it is a step.
    pub(super) fn number(&self) -> Option<usize> {
        self.kind().is_step().then_some(self.steps_so_far)
    }

    /// The sentence with its reason.
    pub(super) fn caption(&self) -> String {
        match &self.reason {
            Some(reason) => format!("{} -- {reason}", self.sentence),
            None => self.sentence.clone(),
        }
    }

    pub(super) fn explain(&mut self, reason: Option<String>) {
        self.reason =
            self.reason.take().into_iter().chain(reason).reduce(|all, next| all + "; " + &next);
    }

    /// Whether something goes wrong here, or is mended. What only follows from a fault is none.
    pub(super) fn is_fault(&self) -> bool {
        self.is_outage()
            || matches!(
                self.kind(),
                EventKind::Lose { cause: LossCause::Link, .. } | EventKind::Duplicate { .. }
            )
    }

    /// Whether a process or the network fails here, or comes back.
    pub(super) fn is_outage(&self) -> bool {
        use EventKind::{Crash, Cut, Heal, Mend, Partition, Pause, Restart, Resume};
        matches!(
            self.kind(),
            Crash | Restart | Pause | Resume | Partition { .. } | Heal { .. } | Cut(_) | Mend(_)
        )
    }

    /// A word or two for what neither an arrow nor a bar shows.
    pub(super) fn note(&self) -> Option<String> {
        if self.tag.is_some() {
            return self.tag.clone();
        }
        self.events.iter().rev().find_map(|event| {
            Some(match &event.kind {
                EventKind::Abandon | EventKind::Withdraw { .. } => "gives up".to_owned(),
                EventKind::Refused => "refused".to_owned(),
                EventKind::Access { writes } => if *writes { "write" } else { "read" }.to_owned(),
                EventKind::Note { text } => abridge(&printable(text), MAX_NOTE_CHARS),
                EventKind::Timer { .. } => "timer".to_owned(),
                EventKind::Act { name } => abridge(&printable(name), MAX_NOTE_CHARS),
                EventKind::Elapse { ns } => format!("+{:?}", Duration::from_nanos(*ns)),
                EventKind::Suspect { processes } if processes.is_empty() => "trusts all".to_owned(),
                EventKind::Suspect { processes } => suspects(processes),
                EventKind::Crash => "crash".to_owned(),
                EventKind::Restart => "restart".to_owned(),
                EventKind::Pause => "pause".to_owned(),
                EventKind::Resume => "resume".to_owned(),
                EventKind::Partition { groups } => format!("partition {}", name_groups(groups)),
                EventKind::Heal { .. } => "heal".to_owned(),
                EventKind::Tell { kind, message, .. }
                | EventKind::Invoke { kind, message, .. }
                | EventKind::Choose { kind, message, .. } => brief(kind, message),
                EventKind::Return { call, kind, message } => match self.kind() {
                    EventKind::Invoke { call: own, kind: asked, message: question, .. }
                        if own == call =>
                    {
                        format!("{} -> {}", brief(asked, question), brief(kind, message))
                    }
                    _ => format!("-> {}", brief(kind, message)),
                },
                EventKind::Cut(cut) => format!("cut {cut}"),
                EventKind::Mend(cut) => format!("mend {cut}"),
                EventKind::View { epoch, .. } => format!("view {epoch}"),
                EventKind::Vote { transaction, yes: true } => format!("yes {transaction}"),
                EventKind::Vote { transaction, yes: false } => format!("no {transaction}"),
                EventKind::Decide { transaction, commit: true } => format!("commit {transaction}"),
                EventKind::Decide { transaction, commit: false } => format!("abort {transaction}"),
                _ => return None,
            })
        })
    }
}

/// A message's label, or its kind if that is too long to stand beside a step.
fn brief(kind: &str, label: &str) -> String {
    printable(if label.chars().count() <= MAX_BRIEF_CHARS { label } else { kind })
}

/// Such as `suspects P1,P2`.
pub(super) fn suspects(processes: &[ProcessId]) -> String {
    let names = Vec::from_iter(processes.iter().map(|process| format!("P{process}")));
    format!("suspects {}", names.join(","))
}

pub(super) fn of(trace: &Trace) -> Vec<Moment<'_>> {
    let belongs_to = |earlier: &Event, event: &Event| {
        event.kind.is_effect() && event.process == earlier.process && !earlier.kind.is_of_network()
    };
    let (_end, events) = trace.events().split_last().expect("every trace has an end");
    let mut story = trace.story().into_iter();
    let (mut steps_so_far, mut time_ns) = (0, 0);
    let moments = events.chunk_by(belongs_to).map(|events| {
        let Event { process, kind, .. } = &events[0];
        steps_so_far += usize::from(kind.is_step());
        // A file may have times that fall; an axis may not.
        time_ns = events[0].time_ns.max(time_ns);
        let sentence = match kind {
            _ if kind.is_step() => printable(&story.next().expect("each step has a sentence")),
            EventKind::Refused | EventKind::Access { .. } | EventKind::Note { .. } => {
                printable(&format!("process {process} {}", Narrator::default().phrase(events)))
            }
            _ => format!("process {process} starts"),
        };
        Moment {
            events,
            steps_so_far,
            time_ns,
            sentence,
            reason: None,
            tag: None,
            changes_suspicion: false,
            arrow: None,
            is_control: false,
        }
    });
    moments.collect()
}
