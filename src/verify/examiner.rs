//! Shares the time out among exhaustive checks and random runs.
//!
//! A short round comes first, since most mistakes show in a small system and should be told at
//! once. If nothing fails, a second round has the rest of the time, and goes on from there.

use std::time::{Duration, Instant};

use super::card::{Extent, Finding, ReportCard};
use super::causal_order::CausalOrder;
use super::command;
use super::effort::{Effort, MOST_ENTRIES};
use super::findings::{Failure, Findings, Topic};
use super::sample::{self, Ending, Sample};
use crate::actor::Verdict;
use crate::catalogue::{AnyAlgorithm, Kind};
use crate::drivers::bounds::Bounds;
use crate::drivers::handler;
use crate::drivers::setup::Setup;
use crate::error::{Result, require};
use crate::lock::Workload;

const FIRST_ROUND: f64 = 0.1;
// Each stage's share of a round. Random runs have the rest.
const BOUNDED: f64 = 0.45;
const UNBOUNDED: f64 = 0.15;
const REORDERING: f64 = 0.1;
/// One check has so much of its stage, since several will turn out not to fit.
const ONE_CHECK: f64 = 0.3;
/// For an algorithm that sends again on a timer, and so has no end of states otherwise.
const EARLY_TIMEOUTS: u8 = 1;
/// One in so many random runs has links that reorder.
const REORDER_EVERY: u64 = 5;

const SAFETY: [Topic; 3] = [Topic::Handlers, Topic::Safety, Topic::Always];
const PROGRESS: [Topic; 3] = [Topic::Deadlock, Topic::Livelock, Topic::LeadsTo];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    Bounded,
    Unbounded,
    Reordering,
}

struct Examiner<'a> {
    algorithm: AnyAlgorithm,
    effort: &'a Effort,
    findings: Findings,
    reordering: Finding,
    /// The checks that came to an end, and need not be made again.
    passed: Vec<(Stage, Extent)>,
    early_timeouts: Option<u8>,
    runs: u64,
    causal_order: Option<CausalOrder>,
    caveats: Vec<String>,
}

pub(super) fn examine(algorithm: AnyAlgorithm, effort: &Effort) -> Result<ReportCard> {
    let mut examiner = Examiner {
        algorithm,
        effort,
        findings: Findings::new(algorithm)?,
        reordering: Finding::new("reordering"),
        passed: Vec::new(),
        early_timeouts: algorithm.spec.family.early_timeouts,
        runs: 0,
        causal_order: None,
        caveats: Vec::new(),
    };
    let (start, mut messages_per_entry) = (Instant::now(), None);
    if let Some(number) = effort.only_run {
        examiner.run_at_random(number, start + effort.time)?;
    } else {
        examiner.round(effort.time.mul_f64(FIRST_ROUND))?;
        if !examiner.findings.has_any_failed() {
            messages_per_entry = examiner.count_messages(start + effort.time);
            examiner.round(effort.time.saturating_sub(start.elapsed()))?;
        }
    }
    let Examiner { findings, reordering, causal_order, mut caveats, .. } = examiner;
    if matches!(algorithm.kind, Kind::Actor) && findings.has_no_property() {
        caveats.push("the actor states no property, so only its handlers were checked".to_owned());
    }
    let was_interrupted = effort.interrupt.is_set();
    let is_whole = findings.are_established() && !was_interrupted;
    let properties = findings.finish(is_whole && effort.only_run.is_none());
    let verdict = if is_whole { Verdict::Ok } else { Verdict::Inconclusive };
    let card = ReportCard {
        algorithm,
        verdict,
        properties,
        reordering,
        causal_order,
        messages_per_entry,
        caveats,
        was_interrupted,
    };
    Ok(ReportCard { verdict: card.failure().map_or(verdict, |failure| failure.verdict), ..card })
}

impl Examiner<'_> {
    fn round(&mut self, time: Duration) -> Result<()> {
        let mut end = Instant::now() + time;
        self.climb(Stage::Bounded, time.mul_f64(BOUNDED))?;
        if matches!(self.algorithm.kind, Kind::Lock(_)) {
            self.climb(Stage::Unbounded, time.mul_f64(UNBOUNDED))?;
        }
        self.climb(Stage::Reordering, time.mul_f64(REORDERING))?;
        // After a failure there is only a short look for a graver one.
        while Instant::now() < end && !self.is_over() {
            if self.findings.has_any_failed() {
                end = end.min(Instant::now() + self.effort.time.mul_f64(FIRST_ROUND / 2.0));
            }
            self.runs += 1;
            self.run_at_random(self.runs - 1, end)?;
        }
        Ok(())
    }

    /// Whether a failure has been found that every further search would only find again,
    /// or the user has had enough.
    fn is_over(&self) -> bool {
        self.findings.has_failed(&[Topic::Handlers, Topic::Safety])
            || self.effort.interrupt.is_set()
    }

    /// Whether waits are known to fail, so that searches must go on past them.
    fn is_safety_alone(&self) -> bool {
        self.findings.has_failed(&[Topic::Deadlock, Topic::Livelock])
    }

    /// Checks ever larger systems, but none that is larger than one which did not fit.
    fn climb(&mut self, stage: Stage, time: Duration) -> Result<()> {
        let (end, mut too_large) = (Instant::now() + time, Vec::<(usize, Option<u64>)>::new());
        for (processes, entries) in self.sizes(stage) {
            let exceeds =
                |&(fewer, less): &(usize, Option<u64>)| processes >= fewer && entries >= less;
            // A search without end may still find a loop, and starving takes three.
            let is_worth_it =
                !too_large.iter().any(exceeds) || (entries.is_none() && processes <= 3);
            let is_open = match stage {
                Stage::Bounded => true,
                Stage::Unbounded => !self.findings.has_any_failed(),
                Stage::Reordering => {
                    !self.findings.has_any_failed() && !self.reordering.has_failed()
                }
            };
            let time = time.mul_f64(ONE_CHECK).min(end.saturating_duration_since(Instant::now()));
            if !is_open || self.is_over() || time.is_zero() {
                break;
            }
            let extent = Extent { processes, entries, early_timeouts: self.early_timeouts };
            if is_worth_it
                && !self.fits(stage, extent, time)?
                && !self.fits_with_few_timeouts(stage, extent, time)?
            {
                too_large.push((processes, entries));
            }
        }
        Ok(())
    }

    /// Roughly in the order of their numbers of states.
    fn sizes(&self, stage: Stage) -> Vec<(usize, Option<u64>)> {
        let counts = self.effort.processes.iter().copied();
        if stage == Stage::Unbounded {
            return counts.map(|count| (count, None)).collect();
        }
        let each = |count| (1..=MOST_ENTRIES).map(move |entries| (count, entries));
        let mut sizes: Vec<_> = counts.flat_map(each).collect();
        sizes.sort_by_key(|&(count, entries)| (count as u64 - 1).pow(2) * entries);
        sizes.into_iter().map(|(count, entries)| (count, Some(entries))).collect()
    }

    fn fits_with_few_timeouts(
        &mut self,
        stage: Stage,
        extent: Extent,
        time: Duration,
    ) -> Result<bool> {
        let is_first =
            stage == Stage::Bounded && self.passed.is_empty() && extent.early_timeouts.is_none();
        let extent = Extent { early_timeouts: Some(EARLY_TIMEOUTS), ..extent };
        let fits = is_first && self.fits(stage, extent, time)?;
        if fits {
            self.early_timeouts = extent.early_timeouts;
        }
        Ok(fits)
    }

    /// Checks one system, again after each failure, and returns whether that came to an end.
    fn fits(&mut self, stage: Stage, extent: Extent, time: Duration) -> Result<bool> {
        while !self.passed.contains(&(stage, extent)) {
            let bounds = self.bounds(extent, stage == Stage::Reordering).time(time);
            let failure = match self.algorithm.check(&bounds) {
                Err(error) => Failure::from_error(error)?,
                Ok(check) => {
                    if stage != Stage::Reordering {
                        self.findings.witness(check.witnessed, extent);
                    }
                    match check.counterexample {
                        Some(trace) => Failure::of(trace),
                        None if check.verdict != Verdict::Ok => return Ok(false),
                        None => {
                            require!(
                                check.states > 1,
                                "{}: {}",
                                self.algorithm.name(),
                                check.caveats.join("; ")
                            );
                            self.caveats.retain(|known| !check.caveats.contains(known));
                            self.caveats.extend(check.caveats);
                            self.pass(stage, extent, bounds.safety);
                            break;
                        }
                    }
                }
            };
            // `check` would stop at a property that has failed before.
            let repeat = if self.findings.has_failed(&[Topic::Always, Topic::LeadsTo]) {
                command::verify(self.algorithm.name(), self.effort)
            } else {
                command::check(self.algorithm.name(), &bounds, extent, failure.verdict)
            };
            self.fail(failure, extent, bounds.reorder, repeat);
            if stage != Stage::Bounded || self.is_over() {
                break;
            }
        }
        Ok(true)
    }

    fn bounds(&self, extent: Extent, reorder: bool) -> Bounds {
        let bounds = Bounds::new()
            .processes(extent.processes)
            .entries(extent.entries.unwrap_or(1))
            .starvation(extent.entries.is_none())
            .reorder(reorder)
            .safety(self.is_safety_alone())
            .max_memory(self.effort.max_memory);
        Bounds {
            interrupt: self.effort.interrupt.clone(),
            ignored: self.findings.settled(),
            early_timeouts: extent.early_timeouts,
            ..bounds
        }
    }

    fn pass(&mut self, stage: Stage, extent: Extent, is_safety_alone: bool) {
        self.passed.push((stage, extent));
        let topics = match stage {
            Stage::Reordering => return self.reordering.prove(extent),
            _ if is_safety_alone => SAFETY.to_vec(),
            Stage::Bounded => [SAFETY, PROGRESS].concat(),
            Stage::Unbounded => [&SAFETY[..], &PROGRESS, &[Topic::Starvation]].concat(),
        };
        self.findings.about(&topics).for_each(|line| line.prove(extent));
    }

    fn fail(&mut self, failure: Failure, extent: Extent, reorder: bool, repeat: String) {
        // Code may assume FIFO links in an assertion, but it may never be impure or hang.
        if reorder && !matches!(failure.verdict, Verdict::Impure | Verdict::Hung) {
            failure.enter_into(&mut self.reordering, extent, repeat);
        } else {
            self.findings.fail(failure, extent, repeat);
        }
    }

    fn run_at_random(&mut self, number: u64, deadline: Instant) -> Result<()> {
        let reorder = number % REORDER_EVERY == REORDER_EVERY - 1;
        if reorder && (self.reordering.has_failed() || self.findings.has_any_failed()) {
            return Ok(());
        }
        let (extent, mut rng) = sample::draw(self.effort, number);
        let (spec, bounds) = (self.algorithm.spec, self.bounds(extent, reorder));
        let repeat =
            format!("{} --run {number}", command::verify(self.algorithm.name(), self.effort));
        let failure = match handler::until(Some(deadline), move || {
            sample::run(&spec, bounds, &mut rng, deadline)
        }) {
            Ok(Sample::OutOfTime) => return Ok(()),
            Ok(Sample::Failed(failure)) => failure,
            Err(error) => Failure::from_error(error)?,
            Ok(Sample::Held { ending, .. }) if reorder => {
                if ending == Ending::Unserved {
                    self.reordering.doubt(extent, &repeat);
                }
                self.reordering.sample(extent);
                return Ok(());
            }
            Ok(Sample::Held { ending, causal_order, witnessed }) => {
                if ending == Ending::Unserved {
                    self.findings.about(&PROGRESS).for_each(|line| line.doubt(extent, &repeat));
                }
                let progress = if ending == Ending::Served { &PROGRESS[..] } else { &[] };
                self.findings
                    .about(&[&SAFETY, progress].concat())
                    .for_each(|line| line.sample(extent));
                self.findings.witness(witnessed, extent);
                if matches!(self.algorithm.kind, Kind::Lock(_)) {
                    self.causal_order = self.causal_order.into_iter().chain([causal_order]).min();
                }
                return Ok(());
            }
        };
        self.fail(failure, extent, reorder, repeat);
        Ok(())
    }

    fn count_messages(&self, deadline: Instant) -> Option<(usize, f64)> {
        let (algorithm, counts) = (self.algorithm, &self.effort.processes);
        algorithm.lock().ok()?;
        let processes = *counts.iter().min_by_key(|count| count.abs_diff(5))?;
        let setup =
            Setup::new().processes(processes).delay(Duration::ZERO..Duration::from_millis(1));
        let simulate = move || algorithm.simulate(&setup.record(0), &Workload::new());
        let report = handler::until(Some(deadline), simulate).ok()?.report;
        (report.verdict == Verdict::Ok)
            .then(|| (processes, report.total_messages() as f64 / report.entries as f64))
    }
}
