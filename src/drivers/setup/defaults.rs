//! What follows from the settings: timeouts, limits and faults.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::Setup;
use crate::drivers::network::{Chaos, Fault, LinkPolicy, MAX_DURATION, When, nanos};

use crate::drivers::spec::{Options, Spec, Timeouts};
use crate::trace::{Header, Source};

/// So much is recorded unasked, to explain an early failure.
const EVENTS_BY_DEFAULT: usize = 20_000;
/// A recording keeps each different message from outside in memory. Unasked, it ends at so many.
const INPUTS_BY_DEFAULT: usize = 100_000;

impl Setup {
    pub(crate) fn events_to_record(&self, spec: &Spec) -> usize {
        let default = if spec.family.records_all { usize::MAX } else { EVENTS_BY_DEFAULT };
        self.recorded_events.unwrap_or(default)
    }

    pub(crate) fn inputs_to_record(&self) -> usize {
        self.recorded_events.map_or(INPUTS_BY_DEFAULT, |_| usize::MAX)
    }

    pub(crate) fn header(&self, spec: &Spec, source: Source) -> Header {
        Header {
            reorder: self.reorder || self.message_set,
            recover: self.recover,
            fencing: self.fencing,
            seed: Some(self.seed),
            slow_ns: self.link_policy().slow,
            ..spec.header(self.processes, source)
        }
    }

    /// What tells a new run from others in the log.
    pub(crate) fn name_for(&self, spec: &Spec) -> Arc<str> {
        static RUNS: AtomicU64 = AtomicU64::new(1);
        let numbered = || format!("{} #{}", spec.name, RUNS.fetch_add(1, Ordering::Relaxed));
        self.name.clone().unwrap_or_else(numbered).escape_debug().to_string().into()
    }

    pub(crate) fn link_policy(&self) -> LinkPolicy {
        LinkPolicy {
            shortest: nanos(self.delay.start),
            longest: nanos(self.delay.end),
            slow: self.slow.iter().map(|(&process, &extra)| (process, nanos(extra))).collect(),
            reorder: self.reorder || self.message_set,
            message_set: self.message_set,
            loss: self.loss,
            duplication: self.duplication,
            seed: self.seed,
        }
    }

    /// That of the link between the two slowest processes.
    fn longest_delay(&self) -> Duration {
        let mut extras: Vec<Duration> = self.slow.values().copied().collect();
        extras.sort_unstable();
        self.delay.end + extras.iter().rev().take(2).sum::<Duration>()
    }

    /// Whether the protocol waits out the [`Timeouts`], and then sends again what was lost.
    pub(crate) fn resends(&self, spec: &Spec) -> bool {
        self.recover || spec.family.uses_timeouts
    }

    /// That of a run that starts with so many `inputs` from outside.
    pub(crate) fn message_limit_with(&self, inputs: usize) -> usize {
        // Everyone may write to everyone a few times over, and each input may be broadcast.
        let default = 1_000_000 + (8 * self.processes + inputs) * self.processes;
        self.message_limit.unwrap_or(default)
    }

    pub(crate) fn timeouts(&self) -> Timeouts {
        let (longest, pairs) = (self.longest_delay(), self.processes.pow(2) as u32);
        let suspect = Duration::from_millis(120) + longest * 4 + Duration::from_micros(10) * pairs;
        let resend = Duration::from_millis(2) + longest * 2 + Duration::from_micros(2) * pairs;
        Timeouts {
            suspect: self.suspect_after.unwrap_or(suspect),
            resend: self.resend_after.unwrap_or(resend),
        }
    }

    pub(crate) fn options(&self, spec: &Spec) -> Options {
        Options { timeouts: self.timeouts(), ..Options::of(&self.header(spec, Source::Threads)) }
    }

    pub(crate) fn patience_with(&self, spec: &Spec) -> Duration {
        let Timeouts { suspect, resend } = self.timeouts();
        let per_process = Duration::from_millis(10) + self.longest_delay() * 10;
        let default = Duration::from_secs(2)
            + per_process * self.processes as u32
            + (suspect + resend) * if self.resends(spec) { 20 } else { 0 };
        self.patience.unwrap_or(default)
    }

    /// The planned faults, and those of chaos, spread over a run of about `expected_length`.
    pub(crate) fn all_faults(&self, spec: &Spec, expected_length: Duration) -> Vec<(When, Fault)> {
        let chaos = Chaos {
            seed: self.seed,
            processes: self.processes,
            horizon: expected_length.min(MAX_DURATION),
            timeout: self.timeouts().suspect,
            trigger: spec.family.milestone,
        };
        let mut faults = self.faults.clone();
        if self.chaos || self.wide_chaos {
            faults.extend(chaos.draw(self.wide_chaos));
        }
        faults
    }
}
