//! A trace's failure, in words.

use std::collections::HashMap;

use super::history::CallBars;
use super::label::{abridge, printable};
use super::waits::Waits;
use crate::actor::{LossCause, Overlap, ProcessId, Stuck, Verdict, name_processes};
use crate::drivers::stepper::Replay;
use crate::trace::{EventKind, Trace};

const MAX_QUOTE_CHARS: usize = 500;

/// What a trace's last line does not say about its failure.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(super) overlap: Option<Overlap>,
    /// How many entries overlap, if they were counted.
    pub(super) overlaps: usize,
    pub(super) stuck: Option<Stuck>,
    pub(super) panic: Option<String>,
    /// A property that the replay found broken, which may be newer than the trace.
    pub(super) property: Option<&'static str>,
}

impl Evidence {
    pub(crate) fn of(replay: &Replay) -> Self {
        let Replay { overlap, stuck, panic, property, .. } = replay;
        Self {
            overlap: *overlap,
            overlaps: 0,
            stuck: stuck.clone(),
            panic: panic.clone(),
            property: *property,
        }
    }

    /// A headline and then its details, or nothing if all went well.
    pub(crate) fn finding(&self, trace: &Trace) -> Vec<String> {
        let round =
            trace.loop_after().map(|way_in| match (way_in.saturating_add(1), trace.steps()) {
                (first, last) if first == last => format!("step {last} can repeat for ever"),
                (first, last) => format!("steps {first} to {last} can repeat for ever"),
            });
        let property = trace.property().or(self.property).map(quote);
        let details = self.details(trace);
        let headline = match (trace.verdict(), property, round) {
            (Verdict::Overlap, ..) => self.overlap.map(|overlap| format!("Overlap: {overlap}.")),
            (Verdict::Stuck, ..) => (!details.is_empty()).then(|| "Stuck:".to_owned()),
            (Verdict::Inconsistent, ..) => split_decision(trace),
            (Verdict::Livelock, _, Some(round)) => {
                Some(format!("Livelock: {round}, and nobody enters."))
            }
            (Verdict::Starvation, _, Some(round)) => {
                Some(format!("Starvation: {round}, and others enter each time."))
            }
            (Verdict::Starvation, _, None) => Some(
                "Starvation: others enter again and again, and every message arrives.".to_owned(),
            ),
            (Verdict::Panicked, ..) => Some(match &self.panic {
                Some(panic) => format!("Panicked in the last step: {}", quote(panic)),
                None => "Panicked in the last step.".to_owned(),
            }),
            (_, Some(name), Some(round)) => {
                Some(format!("Violated: `{name}` gets no response, as {round}."))
            }
            (_, Some(name), None) => Some(format!("Violated: `{name}` does not hold.")),
            _ => None,
        };
        headline.into_iter().chain(details).collect()
    }

    /// The finding as a heading, without the losses that a crash explains.
    pub(super) fn in_one_line(&self, trace: &Trace) -> String {
        let mut brief = self.clone();
        if let Some(stuck) = &mut brief.stuck {
            stuck.lost.retain(|lost| lost.cause != LossCause::ReceiverCrashed);
        }
        match &brief.finding(trace)[..] {
            [headline, details @ ..] if !details.is_empty() => {
                let start =
                    headline.strip_suffix('.').map_or(headline.clone(), |it| format!("{it};"));
                format!("{start} {}.", details.join("; "))
            }
            short => short.concat(),
        }
    }

    fn details(&self, trace: &Trace) -> Vec<String> {
        let Some(stuck) = &self.stuck else {
            let count =
                (self.overlaps > 1).then(|| format!("{} entries overlap in all", self.overlaps));
            return Vec::from_iter(count.or_else(|| Some(CallBars::of(trace)?.in_words())));
        };
        let cycle = Waits::of(stuck).cycle;
        let cycle = cycle.first().map(|first| {
            let names: Vec<_> = cycle.iter().chain([first]).map(|id| format!("P{id}")).collect();
            format!("the waits form a cycle: {}", abridge(&names.join(" -> "), MAX_QUOTE_CHARS))
        });
        let role =
            coordinator(trace).map(|id| format!("{} is the coordinator", name_processes(&[id])));
        let findings = stuck.to_string();
        cycle.into_iter().chain(role).chain(findings.lines().map(printable)).collect()
    }
}

/// The process that begins transactions, if any does.
pub(super) fn coordinator(trace: &Trace) -> Option<ProcessId> {
    trace.events().iter().find(|event| event.kind == EventKind::Begin).map(|event| event.process)
}

pub(super) fn quote(text: &str) -> String {
    printable(&abridge(text, MAX_QUOTE_CHARS))
}

fn split_decision(trace: &Trace) -> Option<String> {
    let mut first_to_decide = HashMap::new();
    trace.events().iter().find_map(|event| {
        let EventKind::Decide { transaction, commit } = event.kind else { return None };
        first_to_decide.entry((transaction, commit)).or_insert(event.process);
        let [committer, aborter] = [true, false].map(|it| first_to_decide.get(&(transaction, it)));
        Some(format!(
            "Inconsistent: transaction {transaction} was both committed, by process {}, and aborted, \
             by process {}.",
            committer?, aborter?
        ))
    })
}
