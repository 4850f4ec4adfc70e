//! A trace's failure, in words.

use std::collections::{BTreeSet, HashMap};

use super::history::CallBars;
use super::label::{abridge, printable};
use super::losses::{blame, coordinator, doubts};
use super::ties::tie;
use super::waits::Waits;
use crate::actor::{LossCause, Overlap, ProcessId, Stuck, Verdict, name_processes};
use crate::drivers::stepper::{Dependence, Replay};
use crate::trace::{EventKind, Trace};

const MAX_QUOTE_CHARS: usize = 500;

/// What a trace's last line does not say about its failure.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    pub(super) overlap: Option<Overlap>,
    /// How many entries overlap, if they were counted.
    pub(super) overlaps: usize,
    pub(super) stuck: Option<Stuck>,
    pub(super) dependences: Vec<Dependence>,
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
            dependences: replay.dependences.clone(),
            panic: panic.clone(),
            property: *property,
        }
    }

    /// A headline and then its details, or nothing if all went well.
    pub(crate) fn finding(&self, trace: &Trace) -> Vec<String> {
        self.with_headline(trace, self.details(trace, |_| true))
    }

    pub(super) fn waits(&self, trace: &Trace) -> Waits {
        let waits = |stuck| Waits::of(stuck, &self.dependences, trace);
        self.stuck.as_ref().map(waits).unwrap_or_default()
    }

    fn with_headline(&self, trace: &Trace, details: Vec<String>) -> Vec<String> {
        let round =
            trace.loop_after().map(|way_in| match (way_in.saturating_add(1), trace.steps()) {
                (first, last) if first == last => format!("step {last} can repeat for ever"),
                (first, last) => format!("steps {first} to {last} can repeat for ever"),
            });
        let property = trace.property().or(self.property).map(quote);
        let headline = match (trace.verdict(), property, round) {
            (Verdict::Overlap, ..) => self.overlap.map(|overlap| format!("Overlap: {overlap}.")),
            (Verdict::Stuck, ..) => (!details.is_empty()).then(|| "Stuck:".to_owned()),
            (Verdict::Inconsistent, ..) => split_decision(trace),
            (Verdict::Livelock, _, Some(round)) => {
                Some(format!("Livelock: {round}, and nobody enters."))
            }
            (Verdict::Starvation, _, Some(round)) => {
                Some(format!("Starvation: {round}, and {}.", self.passing(trace)))
            }
            (Verdict::Starvation, _, None) => {
                Some(format!("Starvation: every message arrives, and {}.", self.passing(trace)))
            }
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
        let details = self.details(trace, |cause| cause != LossCause::ReceiverCrashed);
        match &self.with_headline(trace, details)[..] {
            [headline, details @ ..] if !details.is_empty() => {
                let start =
                    headline.strip_suffix('.').map_or(headline.clone(), |it| format!("{it};"));
                format!("{start} {}.", details.join("; "))
            }
            short => short.concat(),
        }
    }

    /// Who starves, and who enters in the loop, or else in the second half of the trace.
    fn passing(&self, trace: &Trace) -> String {
        let (way_in, mut steps) = (trace.loop_after().unwrap_or(trace.steps() / 2), 0);
        let entries = trace.events().iter().filter(|event| {
            steps += usize::from(event.kind.is_step());
            steps > way_in && matches!(event.kind, EventKind::Enter { .. })
        });
        let served = Vec::from_iter(BTreeSet::from_iter(entries.map(|event| event.process)));
        let starved =
            Vec::from_iter(self.stuck.iter().flat_map(|it| &it.waiters).map(|it| it.process));
        let does = |who: &[ProcessId], verb| {
            format!("{} {verb}{}", name_processes(who), if who.len() == 1 { "s" } else { "" })
        };
        format!("{} while {} again and again", does(&starved, "starve"), does(&served, "enter"))
    }

    fn details(&self, trace: &Trace, is_told: fn(LossCause) -> bool) -> Vec<String> {
        let Some(stuck) = &self.stuck else {
            let count =
                (self.overlaps > 1).then(|| format!("{} entries overlap in all", self.overlaps));
            let more = count.or_else(|| Some(CallBars::of(trace)?.in_words()));
            return self.overlap.and_then(|it| tie(trace, it)).into_iter().chain(more).collect();
        };
        let Waits { cycle, sentences, .. } = self.waits(trace);
        let mut details = Vec::from_iter(cycle.first().map(|first| {
            let names: Vec<_> = cycle.iter().chain([first]).map(|id| format!("P{id}")).collect();
            format!("the waits form a cycle: {}", abridge(&names.join(" -> "), MAX_QUOTE_CHARS))
        }));
        details.extend(coordinator(trace).map(|id| format!("process {id} is the coordinator")));
        let doubts = doubts(trace);
        let in_doubt = stuck.waiters.iter().filter_map(|it| doubts.get(&it.process)?.first());
        details.extend(in_doubt.min().map(|first| format!("transaction {first} is in doubt")));
        details.extend(sentences);
        let faults = Stuck { waiters: Vec::new(), lost: Vec::new(), ..stuck.clone() };
        details.extend(faults.to_string().lines().map(printable));
        details.extend(blame(trace).into_iter().filter(|it| is_told(it.1)).map(|it| it.0));
        details
    }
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
