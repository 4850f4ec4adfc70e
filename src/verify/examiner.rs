//! Shares the effort out among proofs and runs.
//!
//! A short round comes first, since most mistakes show in a small system and should be told at
//! once. If nothing fails, the long runs follow, and a second round has all that is left.

use std::time::Duration;

use super::card::{Extent, ReportCard};
use super::causal_order::CausalOrder;
use super::effort::Effort;
use super::fault_kind::Stage;
use super::findings::{Findings, Topic};

use crate::actor::{FaultKind, Verdict};
use crate::catalogue::{AnyAlgorithm, Kind};
use crate::drivers::bounds::Bounds;
use crate::drivers::quota::Quota;
use crate::drivers::sampler::LongRun;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::error::Result;
use crate::lock::Workload;

// Shares of the whole effort.
const FIRST_ROUND: f64 = 0.1;
/// The second round leaves this over, for its last search to come to a stop.
const RESERVE: f64 = 0.02;
/// For each smaller number of processes, to see whether it has a failure too.
const ONE_SMALLER_SYSTEM: f64 = 0.01;

// Shares of a round. Random runs have the rest.
const BOUNDED: f64 = 0.4;
const UNBOUNDED: f64 = 0.15;
const REORDERING: f64 = 0.08;
const ONE_FAULT: f64 = 0.04;
const STALLING: f64 = 0.03;

/// A *sometimes* fails only after so many random runs, however long those take.
const RUNS_TO_MISS_A_SOMETIMES: u64 = 1000;

pub(super) struct Examiner<'a> {
    pub(super) algorithm: AnyAlgorithm,
    pub(super) effort: &'a Effort,
    /// The numbers of processes to try, in ascending order.
    pub(super) counts: Vec<usize>,
    pub(super) quota: Quota,
    pub(super) findings: Findings,
    /// The checks that came to an end, and need not be made again.
    pub(super) passed: Vec<(Stage, Extent)>,
    pub(super) runs: u64,
    pub(super) long_runs: Vec<LongRun>,
    pub(super) causal_order: Option<CausalOrder>,
    pub(super) caveats: Vec<String>,
}

pub(super) fn examine(algorithm: AnyAlgorithm, effort: &Effort) -> Result<ReportCard> {
    let mut examiner = Examiner::new(algorithm, effort, effort.quota())?;
    let (whole, mut messages_per_entry) = (examiner.quota.clone(), None);
    if let Some(number) = effort.only_run {
        examiner.run(number, &whole)?;
        return Ok(examiner.into_card(None));
    }
    examiner.quota = whole.part(1.0 - RESERVE);
    examiner.round(&whole.part(FIRST_ROUND))?;
    if examiner.is_open() {
        messages_per_entry = examiner.count_messages();
        examiner.make_long_runs()?;
    }
    if examiner.is_open() {
        examiner.round(&examiner.quota.part(1.0))?;
    }
    while examiner.is_open()
        && examiner.findings.lacks_only_a_sometimes()
        && examiner.runs < RUNS_TO_MISS_A_SOMETIMES
    {
        examiner.make_next_run(&effort.quota())?;
    }
    examiner.try_fewer_processes()?;
    Ok(examiner.into_card(messages_per_entry))
}

impl<'a> Examiner<'a> {
    fn new(algorithm: AnyAlgorithm, effort: &'a Effort, quota: Quota) -> Result<Self> {
        Ok(Self {
            algorithm,
            effort,
            counts: effort.counts(algorithm.spec)?,
            quota,
            findings: Findings::new(algorithm)?,
            passed: Vec::new(),
            runs: 0,
            long_runs: Vec::new(),
            causal_order: None,
            caveats: Vec::new(),
        })
    }

    fn round(&mut self, round: &Quota) -> Result<()> {
        self.climb(Stage::Bounded, &round.part(BOUNDED))?;
        if self.is_lock() {
            self.climb(Stage::Unbounded, &round.part(UNBOUNDED))?;
        }
        self.climb(Stage::Under(FaultKind::Reordering), &round.part(REORDERING))?;
        for fault in FaultKind::faults(self.spec()) {
            self.climb(Stage::Under(fault), &round.part(ONE_FAULT))?;
        }
        self.try_to_stall(&round.part(STALLING))?;
        self.make_runs(round)
    }

    pub(super) fn spec(&self) -> &Spec {
        self.algorithm.spec
    }

    pub(super) fn is_lock(&self) -> bool {
        matches!(self.algorithm.kind, Kind::Lock(_))
    }

    /// Whether it may still pass.
    pub(super) fn is_open(&self) -> bool {
        self.findings.gravest().is_none() && !self.effort.interrupt.is_set()
    }

    /// Whether a failure has been found that every further search would only find again,
    /// or the user has had enough.
    pub(super) fn is_over(&self) -> bool {
        self.findings.has_failed(&[Topic::Handlers, Topic::Safety])
            || self.effort.interrupt.is_set()
    }

    pub(super) fn bounds(&self, extent: Extent) -> Bounds {
        let bounds = Bounds::new()
            .processes(extent.processes)
            .entries(extent.entries.unwrap_or(1))
            .starvation(extent.entries.is_none())
            // Once waits are known to fail, searches must go on past them.
            .safety(self.findings.has_failed(&[Topic::Deadlock, Topic::Livelock]))
            .max_memory(self.effort.max_memory);
        Bounds {
            interrupt: self.effort.interrupt.clone(),
            ignored: self.findings.settled(),
            early_timeouts: extent.early_timeouts,
            ..bounds
        }
    }

    /// Gives each smaller system a short round of its own, until one has the gravest failure too.
    fn try_fewer_processes(&mut self) -> Result<()> {
        for count in self.counts.clone() {
            // Each handler that hangs keeps a thread for ever.
            let failure = self.findings.gravest().filter(|line| line.verdict != Verdict::Hung);
            if failure.and_then(|line| line.failed_at).is_none_or(|at| at.processes <= count) {
                break;
            }
            let effort = self.effort.clone().processes([count]);
            let quota = effort.quota().part(ONE_SMALLER_SYSTEM);
            let mut smaller = Examiner::new(self.algorithm, &effort, quota.clone())?;
            smaller.round(&quota)?;
            self.findings.adopt_failures(smaller.findings);
        }
        Ok(())
    }

    fn count_messages(&self) -> Option<(usize, f64)> {
        let algorithm = self.algorithm;
        algorithm.sharing().ok().filter(|_| !self.quota.is_spent())?;
        let processes = *self.counts.iter().min_by_key(|count| count.abs_diff(5))?;
        let setup =
            Setup::new().processes(processes).delay(Duration::ZERO..Duration::from_millis(1));
        let simulate = move || algorithm.simulate(&setup.record(0), &Workload::new());
        let report = self.quota.watch(simulate).ok()?.report;
        (report.verdict == Verdict::Ok)
            .then(|| (processes, report.total_messages() as f64 / report.entries as f64))
    }

    fn into_card(self, messages_per_entry: Option<(usize, f64)>) -> ReportCard {
        let Self { algorithm, effort, findings, long_runs, causal_order, mut caveats, .. } = self;
        let was_interrupted = effort.interrupt.is_set();
        let is_whole = findings.are_established() && !was_interrupted;
        let has_no_property = matches!(algorithm.kind, Kind::Actor) && findings.has_no_property();
        let lines = findings.finish(is_whole && effort.only_run.is_none());
        let mut card = ReportCard {
            algorithm,
            verdict: if is_whole { Verdict::Ok } else { Verdict::Inconclusive },
            properties: lines.properties,
            reordering: lines.reordering,
            faults: lines.faults,
            rebase: lines.rebase,
            long_runs,
            causal_order,
            messages_per_entry,
            caveats: Vec::new(),
            has_no_property,
            was_interrupted,
        };
        card.verdict = card.failure().map_or(card.verdict, |failure| failure.verdict);
        caveats.extend(card.reservations().into_iter().map(str::to_owned));
        ReportCard { caveats, ..card }
    }
}
