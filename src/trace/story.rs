//! A trace in plain words.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Event, EventKind, Trace};
use crate::actor::{ProcessId, name_groups, name_processes};

impl Trace {
    /// One sentence for each step, such as `process 1 receives Grant from process 0, enters`.
    pub fn story(&self) -> Vec<String> {
        let mut narrator = Narrator::default();
        let mut sentences: Vec<String> = Vec::new();
        for alike in self.events.chunk_by(is_same_multicast) {
            let (first, phrase) = (&alike[0], narrator.phrase(alike));
            match (&first.kind, sentences.last_mut()) {
                (EventKind::Refused | EventKind::End { .. }, _) => {}
                (EventKind::Access { .. } | EventKind::Note { .. }, _) => {}
                (kind, _) if kind.is_of_network() => sentences.push(phrase),
                (kind, _) if kind.is_step() => {
                    sentences.push(format!("process {} {phrase}", first.process))
                }
                (_, Some(sentence)) => *sentence += &format!(", {phrase}"),
                // What the processes do as they start comes before the first step.
                (_, None) => {}
            }
        }
        sentences
    }
}

impl EventKind {
    /// An invocation as a user would type it for `process`, such as `request 1`.
    pub(crate) fn command(&self, process: ProcessId) -> String {
        match self {
            Self::Request => format!("request {process}"),
            Self::Read => format!("read {process}"),
            Self::Abandon => format!("abandon {process}"),
            Self::Exit => format!("exit {process}"),
            Self::Begin => format!("begin {process}"),
            Self::Vote { transaction, yes } => {
                format!("vote {process} {} {transaction}", if *yes { "yes" } else { "no" })
            }
            Self::Tell { message, .. } => format!("tell {process} {message}"),
            Self::Invoke { message, .. } => format!("ask {process} {message}"),
            Self::Withdraw { call } => format!("withdraw {process} {call}"),
            Self::Act { name } => format!("act {process} {name}"),
            Self::Choose { message, .. } => format!("choose {process} {message}"),
            Self::Elapse { ns } => format!("wait {:?}", Duration::from_nanos(*ns)),
            Self::Timer { name } => format!("timeout {process} {name}"),
            Self::Suspect { processes } => format!("suspect {process} {processes:?}"),
            Self::Repeat { to, kind } => format!("repeat {process} {to} {kind}"),
            Self::Partition { groups } => format!("partition {}", name_groups(groups)),
            Self::Heal { groups } => format!("heal {}", name_groups(groups)),
            Self::Cut(cut) => format!("cut {cut}"),
            Self::Mend(cut) => format!("mend {cut}"),
            Self::Crash => format!("crash {process}"),
            Self::Restart => format!("restart {process}"),
            other => other.clone().sentence(process),
        }
    }

    /// In words, for an event that needs no earlier one to be understood.
    pub(crate) fn sentence(self, process: ProcessId) -> String {
        let subject =
            if self.is_of_network() { String::new() } else { format!("process {process} ") };
        subject + &Narrator::default().phrase(&[Event { process, time_ns: 0, kind: self }])
    }
}

fn is_same_multicast(one: &Event, next: &Event) -> bool {
    match (&one.kind, &next.kind) {
        (EventKind::Send { message, .. }, EventKind::Send { message: next_message, .. }) => {
            one.process == next.process && message == next_message
        }
        _ => false,
    }
}

/// Puts events into words. It must be shown every send, to name the messages later.
#[derive(Default)]
pub(crate) struct Narrator<'a> {
    messages: FxHashMap<u64, (&'a str, ProcessId, ProcessId)>,
}

impl<'a> Narrator<'a> {
    /// What the process does in one event, or in the sends of one multicast. For an event of the
    /// network it is a whole sentence.
    pub(crate) fn phrase(&mut self, alike: &'a [Event]) -> String {
        let mut addressees = Vec::new();
        for event in alike {
            if let EventKind::Send { to, id, message, .. } = &event.kind {
                self.messages.insert(*id, (message, event.process, *to));
                addressees.push(*to);
            }
        }
        let message = |id: &u64| self.messages.get(id).copied().unwrap_or(("a message", 0, 0));
        let route = |id: &u64| {
            let (label, from, to) = message(id);
            format!("{label} from process {from} to process {to}")
        };
        match &alike[0].kind {
            EventKind::Request => "asks for the lock".to_owned(),
            EventKind::Read => "asks to read".to_owned(),
            EventKind::Abandon => "stops waiting".to_owned(),
            EventKind::Enter { reads: true, .. } => "enters to read".to_owned(),
            EventKind::Enter { .. } => "enters".to_owned(),
            EventKind::Refused => "is refused by the fence".to_owned(),
            EventKind::Access { writes: false } => "reads the value".to_owned(),
            EventKind::Access { writes: true } => "writes the value".to_owned(),
            EventKind::Note { text } => format!("notes: {text}"),
            EventKind::Exit => "leaves".to_owned(),
            EventKind::Send { message, .. } => {
                format!("sends {message} to {}", name_processes(&addressees))
            }
            EventKind::Receive { from, id } => {
                format!("receives {} from process {from}", message(id).0)
            }
            EventKind::Lose { id, cause } => format!("{} is lost {cause}", route(id)),
            EventKind::Duplicate { id } => format!("{} is duplicated", route(id)),
            EventKind::Timer { name } => format!("times out ({name})"),
            EventKind::Crash => "crashes".to_owned(),
            EventKind::Restart => "restarts".to_owned(),
            EventKind::Pause => "is paused".to_owned(),
            EventKind::Resume => "resumes".to_owned(),
            EventKind::Partition { groups } => {
                format!("the network splits into {}", name_groups(groups))
            }
            EventKind::Heal { groups } => format!("the partition {} heals", name_groups(groups)),
            EventKind::Cut(cut) => format!("the link {cut} is cut"),
            EventKind::Mend(cut) => format!("the link {cut} is mended"),
            EventKind::View { epoch, members } => {
                format!("starts view {epoch} of {}", name_processes(members))
            }
            EventKind::Suspect { processes } if processes.is_empty() => "trusts all".to_owned(),
            EventKind::Suspect { processes } => format!("suspects {}", name_processes(processes)),
            EventKind::Repeat { kind, .. } => format!("times out ({})", kind.to_lowercase()),
            EventKind::Begin => "begins a transaction".to_owned(),
            EventKind::Vote { transaction, yes: true } => {
                format!("votes yes on transaction {transaction}")
            }
            EventKind::Vote { transaction, yes: false } => {
                format!("votes no on transaction {transaction}")
            }
            EventKind::Decide { transaction, commit: true } => {
                format!("commits transaction {transaction}")
            }
            EventKind::Decide { transaction, commit: false } => {
                format!("aborts transaction {transaction}")
            }
            EventKind::Tell { message, .. } => format!("receives {message} from outside"),
            EventKind::Invoke { call, message, .. } => format!("is asked {message} in call {call}"),
            EventKind::Return { call, message, .. } => {
                format!("answers call {call} with {message}")
            }
            EventKind::Withdraw { call } => {
                format!("loses the caller of call {call}, who stops waiting")
            }
            EventKind::Act { name } => format!("acts ({name})"),
            EventKind::Choose { message, .. } => format!("chooses {message}"),
            EventKind::Elapse { ns } => format!("{:?} pass", Duration::from_nanos(*ns)),
            EventKind::End { verdict, .. } => format!("the trace ends: {verdict}"),
        }
    }
}
