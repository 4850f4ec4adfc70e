//! The shared counter: read it, hold the lock for a while, and write it back plus one.

use std::sync::Arc;

use super::Workload;
use super::hammer::{Counter, Hammer};
use super::spec::{report, resource};
use crate::drivers::Drive;
use crate::drivers::process::Plan;
use crate::drivers::report::Report;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::error::Result;
use crate::guard::Sharing;

/// The end of a [`Workload`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// The counter. Under a correct lock for one at a time, it equals the report's entries, less the reads.
    pub counter: u64,
    /// The entries that only [read](Workload::reads).
    pub reads: u64,
    /// The figures.
    pub report: Report,
}

impl Run {
    /// Writes that were accepted, and then overwritten from a stale read.
    pub fn lost_updates(&self) -> u64 {
        self.report.entries.saturating_sub(self.counter + self.reads)
    }
}

impl Workload {
    pub(crate) fn run(
        &self,
        setup: &Setup,
        spec: &Spec,
        sharing: Sharing,
        drive: Drive<'_>,
    ) -> Result<Run> {
        setup.validate(spec)?;
        let active = self.validate(setup.processes)?;
        let counter = Arc::new(resource(sharing, setup, Counter::default()));
        let hammer = |me| Hammer::new(self, &active, me, setup.seed, Arc::clone(&counter));
        let each = self.hold + self.spacing.unwrap_or(setup.delay.end);
        let length = (each * active.len() as u32 + self.think)
            .saturating_mul(self.entries.try_into().unwrap_or(u32::MAX));
        let ending = drive(Plan::new(setup, spec, length, hammer))?;
        let (counter, seen) = counter.close()?;
        let mut report = report(setup, spec, ending, &seen)?;
        if report.entries == 0 {
            report.leave_unfinished(
                "no entry was completed, since all who wanted one crashed".to_owned(),
            );
        }
        let never_thinks = self.timeout.is_none() && (self.entries == 1 || self.spacing.is_some());
        if never_thinks && !self.think.is_zero() {
            let why = "the think time has no effect with one entry each, or one at a time";
            report.ignored.push(why.to_owned());
        }
        Ok(Run { counter: counter.value, reads: counter.reads, report })
    }
}
