//! Checks ever larger systems in every order of events, while they fit.

use super::card::Extent;
use super::command;
use super::effort::MOST_ENTRIES;
use super::examiner::Examiner;
use super::fault_kind::Stage;
use super::findings::{Failure, PROGRESS, SAFETY, Topic};
use crate::actor::{FaultKind, Verdict};
use crate::drivers::checker::{self, Check};
use crate::drivers::quota::Quota;
use crate::error::{Error, Result, require};

/// One check has so much of its stage, since several will turn out not to fit.
const ONE_CHECK: f64 = 0.3;
/// For an algorithm that sends again on a timer, and so has no end of states otherwise.
const EARLY_TIMEOUTS: u8 = 1;

impl Examiner<'_> {
    /// Checks ever larger systems, but none that is larger than one which did not fit.
    pub(super) fn climb(&mut self, stage: Stage, quota: &Quota) -> Result<()> {
        let mut too_large = Vec::<(usize, Option<u64>)>::new();
        for (processes, entries) in self.sizes(stage) {
            let is_open = match stage {
                Stage::Bounded => !self.is_over(),
                Stage::Unbounded => self.is_open(),
                Stage::Under(fault_kind) => self.is_open_under(fault_kind),
            };
            if !is_open || quota.is_spent() {
                break;
            }
            let exceeds =
                |&(fewer, less): &(usize, Option<u64>)| processes >= fewer && entries >= less;
            // A search without end may still find a loop, and starving takes three.
            let is_worth_it =
                !too_large.iter().any(exceeds) || (entries.is_none() && processes <= 3);
            let extent = Extent { processes, entries, early_timeouts: self.early_timeouts(stage) };
            if is_worth_it
                && !self.fits(stage, extent, quota)?
                && !self.fits_with_few_timeouts(stage, extent, quota)?
            {
                too_large.push((processes, entries));
            }
        }
        Ok(())
    }

    pub(super) fn is_open_under(&self, fault_kind: FaultKind) -> bool {
        self.is_open() && !self.findings.has_failed(&[Topic::Under(fault_kind)])
    }

    /// Roughly in the order of their numbers of states.
    fn sizes(&self, stage: Stage) -> Vec<(usize, Option<u64>)> {
        let counts = self.counts.iter().copied();
        if stage == Stage::Unbounded {
            return counts.map(|count| (count, None)).collect();
        }
        let each = |count| (1..=MOST_ENTRIES).map(move |entries| (count, entries));
        let mut sizes: Vec<_> = counts.flat_map(each).collect();
        sizes.sort_by_key(|&(count, entries)| (count as u64 - 1).pow(2) * entries);
        sizes.into_iter().map(|(count, entries)| (count, Some(entries))).collect()
    }

    /// The bound that this stage has needed, or else the first.
    fn early_timeouts(&self, stage: Stage) -> Option<u8> {
        let needed = |stage| self.passed.iter().find(|one| one.0 == stage)?.1.early_timeouts;
        needed(stage).or(needed(Stage::Bounded)).or(self.spec().family.early_timeouts)
    }

    fn fits_with_few_timeouts(
        &mut self,
        stage: Stage,
        extent: Extent,
        quota: &Quota,
    ) -> Result<bool> {
        let is_first = stage != Stage::Unbounded
            && extent.early_timeouts.is_none()
            && self.passed.iter().all(|(other, _)| *other != stage);
        let extent = Extent { early_timeouts: Some(EARLY_TIMEOUTS), ..extent };
        Ok(is_first && self.fits(stage, extent, quota)?)
    }

    /// Checks one system, again after each failure, and returns whether that came to an end.
    fn fits(&mut self, stage: Stage, extent: Extent, quota: &Quota) -> Result<bool> {
        while !self.passed.contains(&(stage, extent)) {
            let bounds = self.bounds(extent);
            let bounds = stage
                .fault_kind()
                .into_iter()
                .fold(bounds, |it, fault_kind| fault_kind.add_to(it, 1));
            let trusts_rebase = self.spec().rebases(stage == Stage::Unbounded)
                && !self.findings.has_failed(&[Topic::Rebase]);
            let spec =
                if trusts_rebase { self.spec().clone() } else { self.spec().without_rebase() };
            let failure = match checker::check(&spec, &bounds, &quota.part(ONE_CHECK)) {
                // The bounded checks have met every other cause of this error.
                Err(wrong @ Error::Invalid(_)) if trusts_rebase => {
                    let repeat = command::check(spec.name, &bounds);
                    self.findings.fail_rebase(&wrong, extent, repeat);
                    continue;
                }
                Err(error) => Failure::from_error(error)?,
                Ok(check) => {
                    if stage.fault_kind().is_none() {
                        self.findings.witness(check.witnessed, extent);
                    }
                    match check.counterexample {
                        Some(trace) => Failure::of(trace),
                        None if check.verdict != Verdict::Ok => return Ok(false),
                        None => {
                            return self.pass(stage, extent, check, bounds.safety).map(|()| true);
                        }
                    }
                }
            };
            // `check` would tell of the property that has failed before.
            let repeat = if self.findings.has_failed(&[Topic::Always, Topic::LeadsTo]) {
                command::verify(spec.name, self.effort)
            } else {
                command::check(spec.name, &bounds)
            };
            self.findings.fail(failure, stage.fault_kind(), extent, repeat);
            if stage != Stage::Bounded || self.is_over() {
                break;
            }
        }
        Ok(true)
    }

    fn pass(
        &mut self,
        stage: Stage,
        extent: Extent,
        check: Check,
        is_safety_alone: bool,
    ) -> Result<()> {
        require!(check.states > 1, "{}: {}", self.spec().name, check.caveats.join("; "));
        self.passed.push((stage, extent));
        let topics = match stage {
            Stage::Under(fault_kind) => vec![Topic::Under(fault_kind)],
            _ if is_safety_alone => SAFETY.to_vec(),
            Stage::Bounded => [SAFETY, PROGRESS].concat(),
            Stage::Unbounded => [&SAFETY[..], &PROGRESS, &[Topic::Starvation]].concat(),
        };
        if check.rests_on_rebase {
            self.findings.prove_if_rebase_holds(topics, extent);
        } else {
            self.findings.about(&topics).for_each(|line| line.prove(extent));
        }
        if stage.fault_kind().is_none() {
            self.caveats.retain(|known| !check.caveats.contains(known));
            self.caveats.extend(check.caveats);
        }
        Ok(())
    }
}
