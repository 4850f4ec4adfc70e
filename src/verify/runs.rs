//! Makes the runs that go where no proof does. A run's number and the seed decide all about it.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::card::{Extent, Finding};
use super::causal_order::CausalOrder;
use super::command;
use super::effort::MOST_ENTRIES;
use super::examiner::Examiner;
use super::findings::{Failure, PROGRESS, SAFETY, Topic};
use crate::actor::{FaultKind, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::quota::Quota;
use crate::drivers::sampler::{self, PASSES_THAT_STARVE, Stop, WAITS_PER_RUN, Waits};
use crate::drivers::stepper::{ShrinkLimit, with_fewer_processes};
use crate::error::Result;

// Shares of the whole effort.
const ONE_RUN: f64 = 0.25;
/// After a failure there is only a short look for a graver one.
const AFTER_A_FAILURE: f64 = 0.05;
/// For the second smallest number of processes, and then the smallest. Most end much sooner.
const LONG_RUNS: [f64; 2] = [0.7, 0.15];

/// The first runs are made even if their round is spent, so that each line has one.
const FIRST_RUNS: u64 = 2;
/// One run in so many has so many entries for each process, for what takes more processes than a
/// long run has, and more entries than the others have. The largest system comes first.
const LONGER_RUNS: (u64, u64) = (50, 64);
/// A longer failure depends on exact counts, which fewer processes would not reach.
const LONGEST_TO_RENUMBER: usize = 1000;
/// The searches for an endless wait: for so many of the smallest systems, and so many for each.
const STALLS: (usize, usize) = (3, 16);
/// The most messages that one run loses or duplicates.
pub(super) const FAULTY_MESSAGES: u8 = 3;

#[derive(Clone, Copy)]
enum Purpose {
    Plain,
    Starve,
    Under(FaultKind),
}

impl Examiner<'_> {
    pub(super) fn make_runs(&mut self, round: &Quota) -> Result<()> {
        let mut last_look: Option<Quota> = None;
        while (self.runs < FIRST_RUNS || !round.is_spent())
            && !(self.quota.is_spent() || self.is_over())
            && last_look.as_ref().is_none_or(|quota| !quota.is_spent())
        {
            self.make_next_run(&self.quota.part(ONE_RUN))?;
            if !self.is_open() {
                last_look.get_or_insert_with(|| self.quota.part(AFTER_A_FAILURE));
            }
        }
        Ok(())
    }

    pub(super) fn make_next_run(&mut self, quota: &Quota) -> Result<()> {
        self.runs += 1;
        self.run(self.runs - 1, quota)
    }

    pub(super) fn run(&mut self, number: u64, quota: &Quota) -> Result<()> {
        let faults = FaultKind::faults(self.spec());
        let purpose = match number % 10 {
            1 | 6 if self.is_lock() => Purpose::Starve,
            4 | 9 => Purpose::Under(FaultKind::Reordering),
            7 => Purpose::Under(faults[(number / 10) as usize % faults.len()]),
            _ => Purpose::Plain,
        };
        let repeat = format!("{} --run {number}", command::verify(self.spec().name, self.effort));
        match purpose {
            Purpose::Plain => self.run_at_random(number, None, quota, repeat),
            Purpose::Starve if self.is_open() => self.try_to_starve(number, quota, repeat),
            Purpose::Under(fault_kind) if self.is_open_under(fault_kind) => {
                self.run_at_random(number, Some(fault_kind), quota, repeat)
            }
            Purpose::Starve | Purpose::Under(_) => Ok(()),
        }
    }

    pub(super) fn try_to_stall(&mut self, quota: &Quota) -> Result<()> {
        let counts = Vec::from_iter(self.counts.iter().copied().take(STALLS.0));
        for (number, processes) in (0..).zip(counts.repeat(STALLS.1)) {
            let extent = Extent::of(processes, Some(1));
            let is_open =
                |line: &mut Finding| line.failed_at.is_none() && !line.is_proved_for(extent);
            if !self.is_open() || quota.is_spent() || !self.findings.about(&PROGRESS).any(is_open) {
                continue;
            }
            let (spec, bounds, mut rng) =
                (self.spec().clone(), self.bounds(extent), self.rng(number));
            let repeat = command::verify(spec.name, self.effort);
            match watch(quota, move |quota| sampler::try_to_stall(&spec, &bounds, &mut rng, quota))
            {
                Ok(waits) => self.findings.sample(&PROGRESS, waits, extent, &repeat),
                Err(stop) => self.stop(stop, None, extent, repeat)?,
            }
        }
        Ok(())
    }

    /// Two processes can seldom overlap after a wrap, so three come first.
    pub(super) fn make_long_runs(&mut self) -> Result<()> {
        let counts = Vec::from_iter(self.counts.iter().copied().take(LONG_RUNS.len()).rev());
        let mut own_quota = self.effort.long_run_quota();
        // From before any failure, so that the smaller run does not pass over that of the larger.
        let bounds = self.bounds(Extent::of(self.counts[0], Some(1)));
        for (processes, share) in counts.into_iter().zip(LONG_RUNS) {
            let endless = Extent::of(processes, None);
            if !self.findings.about(&[Topic::Handlers]).any(|line| line.is_proved_for(endless)) {
                let quota = own_quota.take().unwrap_or_else(|| self.quota.part(share));
                self.make_long_run(bounds.clone().processes(processes), &quota)?;
            }
        }
        Ok(())
    }

    fn make_long_run(&mut self, bounds: Bounds, quota: &Quota) -> Result<()> {
        let (spec, mut rng) = (self.spec().clone(), self.rng(u64::MAX));
        let (extent, is_lock) = (Extent::of(bounds.processes, Some(1)), self.is_lock());
        let effort = self.effort.clone().processes([extent.processes]);
        let repeat = command::verify(spec.name, &effort);
        let outcome = match watch(quota, move |quota| {
            Ok(sampler::long_run(&spec, &bounds, is_lock, &mut rng, quota)?)
        }) {
            Ok(outcome) => outcome,
            Err(stop) => return self.stop(stop, None, extent, repeat),
        };
        let extent = Extent { entries: Some(outcome.run.entries), ..extent };
        self.long_runs.insert(0, outcome.run);
        if let Some(wrong) = outcome.wrong_rebase {
            self.findings.fail_rebase(&wrong, extent, repeat.clone());
        }
        self.findings.witness(outcome.witnessed, extent);
        self.findings.note_passes(outcome.passed, extent, &repeat);
        match outcome.end {
            Ok(Waits::Unserved) => {
                self.findings.about(&PROGRESS).for_each(|it| it.doubt(extent, &repeat))
            }
            Ok(Waits::Served | Waits::Unknown) => {}
            Err(stop) => self.stop(stop, None, extent, repeat)?,
        }
        Ok(())
    }

    /// The largest system comes first.
    fn run_at_random(
        &mut self,
        number: u64,
        fault_kind: Option<FaultKind>,
        quota: &Quota,
        repeat: String,
    ) -> Result<()> {
        let mut rng = self.rng(number);
        let (index, entries) = match number {
            0 => (self.counts.len() - 1, MOST_ENTRIES),
            _ if number % LONGER_RUNS.0 == 2 => {
                let turn = (number / LONGER_RUNS.0) as usize % self.counts.len();
                (self.counts.len() - 1 - turn, LONGER_RUNS.1)
            }
            _ => (
                rng.random_range(0..self.counts.len()),
                rng.random_range(1..=2 * MOST_ENTRIES).min(MOST_ENTRIES),
            ),
        };
        let extent = Extent::of(self.counts[index], Some(entries));
        let (spec, bounds) = (self.spec().clone(), self.bounds(extent));
        let bounds = fault_kind
            .into_iter()
            .fold(bounds, |it, fault_kind| fault_kind.add_to(it, FAULTY_MESSAGES));
        let sample =
            match watch(quota, move |quota| sampler::random_run(&spec, &bounds, &mut rng, quota)) {
                Ok(sample) => sample,
                Err(stop) => return self.stop(stop, fault_kind, extent, repeat),
            };
        if let Some(fault_kind) = fault_kind {
            self.findings.sample(&[Topic::Under(fault_kind)], sample.waits, extent, &repeat);
            return Ok(());
        }
        self.findings.about(&SAFETY).for_each(|line| line.sample(extent));
        self.findings.sample(&PROGRESS, sample.waits, extent, &repeat);
        self.findings.witness(sample.witnessed, extent);
        if self.is_lock() {
            let order = CausalOrder::of(&sample.events, extent.processes);
            self.causal_order = self.causal_order.into_iter().chain([order]).min();
        }
        Ok(())
    }

    /// It goes through the numbers of processes in turn, from three, which starving mostly takes.
    fn try_to_starve(&mut self, number: u64, quota: &Quota, repeat: String) -> Result<()> {
        let turn = self.counts.partition_point(|&count| count < 3) + (number / 5) as usize;
        let processes = self.counts[turn % self.counts.len()];
        let extent = Extent::of(processes, Some(WAITS_PER_RUN));
        let (spec, bounds, mut rng) = (self.spec().clone(), self.bounds(extent), self.rng(number));
        match watch(quota, move |quota| sampler::try_to_starve(&spec, &bounds, &mut rng, quota)) {
            Ok(passed) => {
                self.findings.note_passes(passed, extent, &repeat);
                if passed.waits == Waits::Served {
                    self.findings.about(&[Topic::Starvation]).for_each(|line| line.sample(extent));
                }
                Ok(())
            }
            Err(stop) => self.stop(stop, None, Extent { entries: None, ..extent }, repeat),
        }
    }

    fn stop(
        &mut self,
        stop: Stop,
        fault_kind: Option<FaultKind>,
        mut extent: Extent,
        repeat: String,
    ) -> Result<()> {
        let mut failure = match stop {
            Stop::Limit => return Ok(()),
            Stop::Failed(trace) => Failure::of(*trace),
            Stop::Error(error) => Failure::from_error(error)?,
        };
        if failure.verdict == Verdict::Starvation {
            extent.entries = None;
            failure.detail = Some(format!(
                "in a fair run, one process was passed {PASSES_THAT_STARVE} times for each of its \
                 rivals; the trace has the first of those"
            ));
        }
        // Shrinking would leave a restart out.
        if fault_kind != Some(FaultKind::Restart) {
            failure = self.with_fewer_processes(&failure).unwrap_or(failure);
        }
        let processes = failure.trace.as_ref().map_or(extent.processes, |it| it.header().processes);
        self.findings.fail(failure, fault_kind, Extent { processes, ..extent }, repeat);
        Ok(())
    }

    fn with_fewer_processes(&self, failure: &Failure) -> Option<Failure> {
        let trace = failure.trace.as_ref().filter(|it| it.steps() <= LONGEST_TO_RENUMBER)?.clone();
        let (spec, counts) = (self.spec().without_rebase(), self.counts.clone());
        let limit = ShrinkLimit::until(self.effort.interrupt.clone());
        let smaller = move || Ok(with_fewer_processes(&spec, &trace, &counts, &limit));
        Quota::unlimited().watch(smaller).ok()?.map(Failure::of)
    }

    fn rng(&self, number: u64) -> Pcg64Mcg {
        Pcg64Mcg::seed_from_u64(self.effort.seed.rotate_left(32) ^ number)
    }
}

fn watch<T: Send + 'static>(
    quota: &Quota,
    run: impl FnOnce(&Quota) -> Result<T, Stop> + Send + 'static,
) -> Result<T, Stop> {
    let own = quota.clone();
    quota.watch(move || Ok(run(&own)))?
}
