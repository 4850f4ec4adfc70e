//! What a verification found.

use serde::Serialize;

use super::CausalOrder;
use crate::actor::Verdict;
use crate::catalogue::AnyAlgorithm;
use crate::trace::Trace;

/// From the gravest down. Code that misbehaves comes first, since it puts all else in doubt.
const GRAVITY: [Verdict; 9] = [
    Verdict::Hung,
    Verdict::Impure,
    Verdict::Panicked,
    Verdict::Overlap,
    Verdict::Inconsistent,
    Verdict::Violated,
    Verdict::Stuck,
    Verdict::Livelock,
    Verdict::Starvation,
];

/// What [`verify`](AnyAlgorithm::verify) found. It displays as a table, with a picture of each failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReportCard {
    /// What was verified.
    pub algorithm: AnyAlgorithm,
    /// That of the gravest failure. Without one it is `Inconclusive` if it was interrupted, or if
    /// anything but starvation is not established, and else `Ok`.
    pub verdict: Verdict,
    /// `handlers`; for a lock `exclusion`, `deadlock`, `livelock` and `starvation`; and then the
    /// algorithm's own.
    pub properties: Vec<Finding>,
    /// Whether it holds on links that reorder. This fails nothing: it tells that FIFO is needed.
    pub reordering: Finding,
    /// The least that the random runs kept of it. `None` if there was none, or it is no lock.
    pub causal_order: Option<CausalOrder>,
    /// With so many processes that all keep asking, the mean messages per entry in the simulator.
    pub messages_per_entry: Option<(usize, f64)>,
    /// Each way in which a proof says less than it may seem to, in words for people.
    pub caveats: Vec<String>,
    pub(super) was_interrupted: bool,
}

/// One line of a [`ReportCard`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub name: &'static str,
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
        let failing =
            |verdict: &Verdict| self.properties.iter().find(|one| one.verdict == *verdict);
        GRAVITY.iter().find_map(failing)
    }
}

impl Finding {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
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
        GRAVITY.contains(&self.verdict)
    }

    pub(super) fn prove(&mut self, extent: Extent) {
        if self.failed_at.is_none() && !self.proved.iter().any(|proved| proved.covers(extent)) {
            self.verdict = Verdict::Ok;
            self.proved.retain(|&smaller| !extent.covers(smaller));
            self.proved.push(extent);
            self.proved.sort_by_key(|extent| extent.processes);
        }
    }

    /// A wait has gone on for long, though nothing proves that it would for ever.
    pub(super) fn doubt(&mut self, extent: Extent, repeat: &str) {
        if self.failed_at.is_none() {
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
    /// A process may stop early, so more entries cover fewer. More processes do not.
    pub(super) fn covers(self, other: Self) -> bool {
        let most = |extent: Self| extent.entries.unwrap_or(u64::MAX);
        self.processes == other.processes && most(self) >= most(other)
    }
}
