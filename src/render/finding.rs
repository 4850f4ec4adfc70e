//! A trace's failure, in words.

use std::collections::{BTreeSet, HashMap};

use super::history::CallBars;
use super::label::{abridge, printable};
use super::losses::{Loss, blame, coordinator, doubts};
use super::occasions::{self, occasion};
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
        self.with_headline(trace, self.details(trace, false))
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

    /// The finding as a heading.
    pub(super) fn in_one_line(&self, trace: &Trace) -> String {
        let details = self.details(trace, true);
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

    /// A heading has the faults first, says alike things once, and leaves out the losses that a
    /// crash explains.
    fn details(&self, trace: &Trace, is_heading: bool) -> Vec<String> {
        let Some(stuck) = &self.stuck else { return self.details_with_no_waiter(trace) };
        let Waits { cycle, sentences, common, .. } = self.waits(trace);
        let mut waits = Vec::from_iter(cycle.first().map(|first| {
            let names: Vec<_> = cycle.iter().chain([first]).map(|id| format!("P{id}")).collect();
            format!("the waits form a cycle: {}", abridge(&names.join(" -> "), MAX_QUOTE_CHARS))
        }));
        waits.extend(coordinator(trace).map(|id| format!("process {id} is the coordinator")));
        let doubts = doubts(trace);
        let in_doubt = stuck.waiters.iter().filter_map(|it| doubts.get(&it.process)?.first());
        waits.extend(in_doubt.min().map(|first| format!("transaction {first} is in doubt")));
        waits.extend(common.filter(|_| is_heading).map_or(sentences, |common| vec![common]));

        let faults = Stuck { waiters: Vec::new(), lost: Vec::new(), ..stuck.clone() };
        let mut faults = Vec::from_iter(faults.to_string().lines().map(printable));
        let mut losses = blame(trace);
        losses.retain(|loss| !is_heading || loss.cause != LossCause::ReceiverCrashed);
        faults.extend(losses.chunk_by(|a, b| is_heading && a.is_like(b)).map(Loss::in_words));
        if is_heading { [faults, waits] } else { [waits, faults] }.concat()
    }

    fn details_with_no_waiter(&self, trace: &Trace) -> Vec<String> {
        if let Some(overlap) = self.overlap {
            let cause = tie(trace, overlap).or_else(|| occasions::of_overlap(trace, overlap));
            let count =
                (self.overlaps > 1).then(|| format!("{} entries overlap in all", self.overlaps));
            return cause.into_iter().chain(count).collect();
        }
        if let Some(calls) = CallBars::of(trace) {
            return vec![calls.in_words()];
        }
        match trace.events().last().map(|end| &end.kind) {
            Some(&EventKind::End { verdict: Verdict::Violated, broken_after, .. }) => {
                let Some(step) = broken_after else {
                    return blame(trace).chunk_by(Loss::is_like).map(Loss::in_words).collect();
                };
                let deed = step.checked_sub(1).and_then(|it| trace.story().into_iter().nth(it));
                Vec::from_iter(deed.map(|deed| format!("step {step} breaks it: {}", quote(&deed))))
            }
            _ => Vec::new(),
        }
    }
}

pub(super) fn quote(text: &str) -> String {
    printable(&abridge(text, MAX_QUOTE_CHARS))
}

fn split_decision(trace: &Trace) -> Option<String> {
    let (events, mut first_to_decide) = (trace.events(), HashMap::new());
    let decider = |at: usize| {
        let occasion = occasion(events, at).map(|it| format!(" {it}")).unwrap_or_default();
        format!("process {}{occasion}", events[at].process)
    };
    events.iter().enumerate().find_map(|(at, event)| {
        let EventKind::Decide { transaction, commit } = event.kind else { return None };
        first_to_decide.entry((transaction, commit)).or_insert(at);
        let [commit, abort] = [true, false].map(|it| first_to_decide.get(&(transaction, it)));
        let (&commit, &abort) = commit.zip(abort)?;
        Some(format!(
            "Inconsistent: transaction {transaction} was both committed, by process {}, and aborted, \
             by {}.",
            events[commit].process,
            decider(abort)
        ))
    })
}
