//! What a verification found.

use std::cmp::Reverse;

use serde::Serialize;

use super::CausalOrder;
use crate::actor::{FaultKind, Verdict};
use crate::catalogue::AnyAlgorithm;
use crate::drivers::sampler::LongRun;
use crate::trace::Trace;

/// What [`verify`](AnyAlgorithm::verify) found. It displays as a table, with a picture of each failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportCard {
    /// What was verified.
    pub algorithm: AnyAlgorithm,
    /// That of the gravest failure. Without one it is `Inconclusive` if it was interrupted, or if
    /// a line is not established, and else `Ok`.
    pub verdict: Verdict,
    /// All that decides the verdict: for a lock `exclusion`, `deadlock`, `livelock` and `starvation`;
    /// the algorithm's own; `handlers`; and the [faults](Self::faults) that it claims to survive.
    pub properties: Vec<Finding>,
    /// Whether it holds on links that reorder. This fails nothing: it tells that FIFO is needed.
    pub reordering: Finding,
    /// Whether it holds under `loss`, `duplication` and a `crash`, and a `restart` if it claims that.
    pub faults: Vec<Finding>,
    /// Whether its [`rebase`](crate::Algorithm::rebase) held, if a proof rests on it or it is wrong.
    /// A wrong one fails nothing, but proves nothing either.
    pub rebase: Option<Finding>,
    /// The runs that try to wrap a counter. There is none where a proof has no bound on entries and
    /// needs no `rebase`.
    pub long_runs: Vec<LongRun>,
    /// The least that the random runs kept of it. `None` if there was none, or it is no lock.
    pub causal_order: Option<CausalOrder>,
    /// With so many processes that all keep asking, the mean messages per entry in the simulator.
    pub messages_per_entry: Option<(usize, f64)>,
    /// Each way in which a proof says less than it may seem to, in words for people.
    pub caveats: Vec<String>,
    pub(super) has_no_property: bool,
    pub(super) was_interrupted: bool,
}

/// One line of a [`ReportCard`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub name: &'static str,
    /// The fault that it is about, if it is one of [`ReportCard::faults`], or reordering that is claimed.
    pub fault: Option<FaultKind>,
    /// `Ok` if it held as far as the next two say, and `Inconclusive` if it is not established.
    pub verdict: Verdict,
    /// The largest systems for which it held in every order of events.
    pub proved: Vec<Extent>,
    /// The random runs in which it held.
    pub sampled: Option<Sampling>,
    /// The system in which it failed, or in which a run gave reason to doubt it.
    pub failed_at: Option<Extent>,
    /// The steps to the failure, if steps can show it.
    pub counterexample: Option<Trace>,
    /// More about the verdict, in words for people.
    pub detail: Option<String>,
    /// The command that repeats the failure, without the program's name.
    pub(crate) repeat: Option<String>,
}

/// The size of a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Extent {
    /// How many processes.
    pub processes: usize,
    /// The most entries, transactions or inputs for each. `None` is any number.
    pub entries: Option<u64>,
    /// The [bound](crate::Bounds::early_timeouts) on early timeouts, if it took one.
    pub early_timeouts: Option<u8>,
}

/// How far a random search went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Sampling {
    /// How many runs.
    pub runs: u64,
    /// The most processes in one.
    pub processes: usize,
    /// The most entries for each process in one.
    pub entries: u64,
}

impl ReportCard {
    /// The gravest of the [properties](Self::properties) that fail, if one does.
    pub fn failure(&self) -> Option<&Finding> {
        gravest(self.properties.iter())
    }
}

/// The first of the gravest failures.
pub(super) fn gravest<'a>(lines: impl Iterator<Item = &'a Finding>) -> Option<&'a Finding> {
    lines.filter(|line| line.has_failed()).min_by_key(|line| Reverse(line.verdict.gravity()))
}

impl Finding {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
            fault: None,
            verdict: Verdict::Inconclusive,
            proved: Vec::new(),
            sampled: None,
            failed_at: None,
            counterexample: None,
            detail: None,
            repeat: None,
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.verdict.gravity().is_some()
    }

    /// Takes over the failure of `other`, if that is graver or has fewer processes.
    pub(super) fn adopt_failure(&mut self, other: Self) {
        let rank = |it: &Self| (it.verdict.gravity(), Reverse(it.failed_at.map(|at| at.processes)));
        if other.has_failed() && rank(&other) > rank(self) {
            let Self { verdict, failed_at, counterexample, detail, repeat, .. } = other;
            (self.verdict, self.failed_at, self.counterexample) =
                (verdict, failed_at, counterexample);
            (self.detail, self.repeat) = (detail, repeat);
        }
    }

    pub(super) fn is_proved_for(&self, extent: Extent) -> bool {
        self.proved.iter().any(|proved| proved.covers(extent))
    }

    pub(super) fn prove(&mut self, extent: Extent) {
        if self.failed_at.is_none() && !self.is_proved_for(extent) {
            self.verdict = Verdict::Ok;
            self.proved.retain(|&smaller| !extent.covers(smaller));
            self.proved.push(extent);
            self.proved.sort_by_key(|extent| extent.processes);
        }
    }

    /// A wait has gone on for long, though nothing proves that it would for ever.
    pub(super) fn doubt(&mut self, extent: Extent, repeat: &str) {
        if !self.has_failed() && self.failed_at.is_none_or(|at| extent.processes < at.processes) {
            (self.verdict, self.failed_at) = (Verdict::Inconclusive, Some(extent));
            self.detail =
                Some("in a fair run a wait did not end, but no state came round again".to_owned());
            self.repeat = Some(repeat.to_owned());
        }
    }

    pub(super) fn sample(&mut self, extent: Extent) {
        if self.failed_at.is_none() {
            self.verdict = Verdict::Ok;
            let sampled = self.sampled.get_or_insert_default();
            sampled.runs += 1;
            sampled.processes = sampled.processes.max(extent.processes);
            sampled.entries = sampled.entries.max(extent.entries.unwrap_or(0));
        }
    }
}

impl Extent {
    pub(super) fn of(processes: usize, entries: Option<u64>) -> Self {
        Self { processes, entries, early_timeouts: None }
    }

    /// A process may stop early, so more entries cover fewer. More processes do not.
    fn covers(self, other: Self) -> bool {
        let most = |extent: Self| extent.entries.unwrap_or(u64::MAX);
        self.processes == other.processes && most(self) >= most(other)
    }
}
