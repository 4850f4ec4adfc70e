//! Finds the settings that are wrong, and those that would have no effect.

use std::ops::Range;
use std::time::Duration;

use super::Setup;
use crate::drivers::network::{Change, When, check_duration, check_probability, check_process};
use crate::drivers::spec::Spec;
use crate::error::{Result, require};
use crate::trace::Step;

/// Messages are counted in batches, so a lower limit would mean little.
const LEAST_MESSAGE_LIMIT: usize = 1000;

impl Setup {
    pub(crate) fn validate(&self, spec: &Spec) -> Result<()> {
        spec.check_process_count(self.processes)?;
        require!(self.threads != Some(0), "processes cannot run on 0 threads; give at least 1");
        let Range { start, end } = self.delay;
        require!(start <= end, "the delay {start:?}..{end:?} is reversed; put the shorter first");
        check_duration("delay", end)?;
        for (&process, &extra) in &self.slow {
            check_process(process, self.processes)?;
            check_duration("extra delay", extra)?;
        }
        require!(
            self.message_limit.is_none_or(|limit| limit >= LEAST_MESSAGE_LIMIT),
            "the message limit is too low; give at least {LEAST_MESSAGE_LIMIT}"
        );
        check_probability("loss", self.loss)?;
        check_probability("duplication", self.duplication)?;
        if let Some(reason) = spec.family.no_recovery {
            require!(!self.recover, "{reason}; leave it off");
        }
        let timeouts = [
            ("suspicion timeout", self.suspect_after),
            ("resend timeout", self.resend_after),
            ("patience", self.patience),
        ];
        for (what, timeout) in timeouts {
            let Some(timeout) = timeout else { continue };
            require!(
                timeout >= Duration::from_micros(100),
                "the {what} is too short; give at least 100us"
            );
            check_duration(what, timeout)?;
        }
        for (when, fault) in &self.faults {
            fault.validate(self.processes)?;
            if let When::At(time) = when {
                check_duration("time of a fault", *time)?;
                continue;
            }
            require!(
                fault.change != Change::Step(Step::Restart),
                "a process that is down does nothing; give its restart a time"
            );
            require!(
                Some(*when) == spec.family.milestone,
                "{} has no such moment; give a time, or `holding` in a run, or `voted` in a commit",
                spec.name
            );
        }
        Ok(())
    }

    /// The settings that can have no effect, in words for people.
    pub(crate) fn ignored(&self, spec: &Spec) -> Vec<String> {
        let is_chaotic = self.chaos || self.wide_chaos;
        let has_faulty_links = self.loss + self.duplication > 0.0
            || self.faults.iter().any(|(_, fault)| fault.change.is_of_network());
        let findings = [
            (
                // Chaos measures its faults by this timeout.
                self.suspect_after.is_some() && !self.resends(spec) && !is_chaotic,
                "the suspicion timeout has no effect without recovery",
            ),
            (
                self.resend_after.is_some() && !self.resends(spec),
                "the resend timeout has no effect without recovery",
            ),
            (!self.fencing && !self.recover, "turning fencing off has no effect without recovery"),
            (
                self.reorder && self.delay.is_empty(),
                "reordering has no effect when all delays are equal; give a range of delays",
            ),
            (
                self.processes == 1 && (has_faulty_links || !self.slow.is_empty()),
                "faults of links have no effect with one process",
            ),
            (self.slow.values().any(Duration::is_zero), "slowing a process by 0 has no effect"),
            (
                self.faults.iter().any(|(_, fault)| {
                    fault.length == Some(Duration::ZERO)
                        && fault.change != Change::Step(Step::Crash)
                }),
                "a fault that lasts for 0 has no effect, unless it is a crash",
            ),
        ];
        findings.into_iter().filter(|(is_so, _)| *is_so).map(|(_, text)| text.to_owned()).collect()
    }
}
