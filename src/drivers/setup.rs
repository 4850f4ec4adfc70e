//! The settings of a run: its processes, links, faults and recovery.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{
    self, Change, Fault, LinkPolicy, When, check_duration, check_probability, nanos,
};
use crate::drivers::spec::{Options, Spec, Timeouts};
use crate::error::{Result, require};

/// So much is recorded unasked, to judge properties and to explain a panic.
const EVENTS_BY_DEFAULT: usize = 20_000;

/// The processes, links and faults of a run, on real threads or in the simulator.
///
/// By default there are 5 processes, and FIFO links with no delay and no faults. Nothing is
/// checked until the run starts, and a bad value is then an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    pub(crate) processes: usize,
    pub(crate) delay: Range<Duration>,
    pub(crate) reorder: bool,
    pub(crate) seed: u64,
    loss: f64,
    duplication: f64,
    faults: Vec<(When, Fault)>,
    chaos: bool,
    pub(crate) recover: bool,
    pub(crate) fencing: bool,
    suspect_after: Option<Duration>,
    resend_after: Option<Duration>,
    patience: Option<Duration>,
    pub(crate) recorded_events: Option<usize>,
    pub(crate) progress: Progress,
    pub(crate) interrupt: Interrupt,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            processes: 5,
            delay: Duration::ZERO..Duration::ZERO,
            reorder: false,
            seed: 0,
            loss: 0.0,
            duplication: 0.0,
            faults: Vec::new(),
            chaos: false,
            recover: false,
            fencing: true,
            suspect_after: None,
            resend_after: None,
            patience: None,
            recorded_events: None,
            progress: Progress::default(),
            interrupt: Interrupt::default(),
        }
    }
}

impl Setup {
    /// The default setup.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many processes there are: 1 to [`MAX_PROCESSES`](crate::MAX_PROCESSES).
    pub fn processes(self, processes: usize) -> Self {
        Self { processes, ..self }
    }

    /// Delays each message by a uniform draw, both ends included. `d..d` is a fixed delay.
    pub fn delay(self, delay: Range<Duration>) -> Self {
        Self { delay, ..self }
    }

    /// Lets a message with a short delay overtake an earlier one on the same link.
    pub fn reorder(self, reorder: bool) -> Self {
        Self { reorder, ..self }
    }

    /// Seeds every random choice. In the simulator that fixes the whole run.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Loses each message with this probability.
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Delivers each message twice with this probability.
    pub fn duplication(self, duplication: f64) -> Self {
        Self { duplication, ..self }
    }

    /// Plans a fault. Call it once for each.
    pub fn fault(mut self, when: When, fault: Fault) -> Self {
        self.faults.push((when, fault));
        self
    }

    /// Adds loss, duplication, crashes, pauses and partitions drawn from the seed. All of them end.
    pub fn chaos(self, chaos: bool) -> Self {
        Self { chaos, ..self }
    }

    /// Wraps the algorithm in reliable links, a failure detector and majority-agreed views.
    pub fn recover(self, recover: bool) -> Self {
        Self { recover, ..self }
    }

    /// Whether the resource refuses a holder that recovery has deposed. It does by default.
    pub fn fencing(self, fencing: bool) -> Self {
        Self { fencing, ..self }
    }

    /// The silence after which recovery suspects a process, or a commit coordinator aborts.
    ///
    /// The default is 120 ms, plus 4 of the longest delays, plus N² × 10 µs for the heartbeats.
    pub fn suspect_after(self, timeout: Duration) -> Self {
        Self { suspect_after: Some(timeout), ..self }
    }

    /// How long recovery waits for a receipt before it sends again, at the least.
    ///
    /// The default is 2 ms, plus 2 of the longest delays, plus N² × 2 µs.
    pub fn resend_after(self, timeout: Duration) -> Self {
        Self { resend_after: Some(timeout), ..self }
    }

    /// How long processes may wait in vain before the run counts as stuck. Time does not count
    /// while one holds the lock or thinks, or while a restart or a heal is still to come. Actors have
    /// that long to get quiet.
    ///
    /// The default is 2 s, plus N × (10 ms + 10 of the longest delays), plus 20 times the sum of
    /// the two timeouts where they are in use.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Records the run's beginning, up to `events` events and at most [`Trace::MAX_EVENTS`](crate::Trace::MAX_EVENTS),
    /// in [`Report::recording`](crate::Report::recording). Pass `usize::MAX` for all that fit.
    ///
    /// [Properties](crate::Property) are judged on the recording, and a panic gets its steps from
    /// it. For that, actors are recorded whole by default, and all else for 20,000 events. Pass 0
    /// to record nothing.
    pub fn record(self, events: usize) -> Self {
        Self { recorded_events: Some(events), ..self }
    }

    /// Calls `report` now and then with the number of entries or transactions that are complete.
    pub fn on_progress(self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(report), ..self }
    }

    /// Ends a run early once another thread sets `flag`. The report then says that it was
    /// [interrupted](crate::Report::interrupted), and is never `Ok`. A [`Cluster`](crate::Cluster)
    /// or a [`System`](crate::System) goes on until it is shut down.
    pub fn interrupt_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: Interrupt::new(flag), ..self }
    }

    pub(crate) fn validate(&self, spec: &Spec) -> Result<()> {
        spec.check_process_count(self.processes)?;
        let Range { start, end } = self.delay;
        require!(start <= end, "the delay {start:?}..{end:?} is reversed; put the shorter first");
        check_duration("delay", end)?;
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
                fault.change != Change::Restart,
                "a process that is down does nothing; give its restart a time"
            );
            require!(
                Some(*when) == spec.family.milestone,
                "`holding` is for locks and `voted` for two-phase commit; use the one that fits, or a time"
            );
        }
        Ok(())
    }

    pub(crate) fn events_to_record(&self, spec: &Spec) -> usize {
        let default = if spec.family.records_all { usize::MAX } else { EVENTS_BY_DEFAULT };
        self.recorded_events.unwrap_or(default)
    }

    pub(crate) fn link_policy(&self) -> LinkPolicy {
        LinkPolicy {
            shortest: nanos(self.delay.start),
            longest: nanos(self.delay.end),
            reorder: self.reorder,
            loss: self.loss,
            duplication: self.duplication,
            seed: self.seed,
        }
    }

    pub(crate) fn options(&self) -> Options {
        let (longest, pairs) = (self.delay.end, self.processes.pow(2) as u32);
        let suspect = Duration::from_millis(120) + longest * 4 + Duration::from_micros(10) * pairs;
        let resend = Duration::from_millis(2) + longest * 2 + Duration::from_micros(2) * pairs;
        let timeouts = Timeouts {
            suspect: self.suspect_after.unwrap_or(suspect),
            resend: self.resend_after.unwrap_or(resend),
        };
        Options {
            processes: self.processes,
            recover: self.recover,
            fencing: self.fencing,
            timeouts,
        }
    }

    pub(crate) fn patience_with(&self, spec: &Spec) -> Duration {
        let Timeouts { suspect, resend } = self.options().timeouts;
        let uses_timeouts = self.recover || spec.family.uses_timeouts;
        let per_process = Duration::from_millis(10) + self.delay.end * 10;
        let default = Duration::from_secs(2)
            + per_process * self.processes as u32
            + (suspect + resend) * if uses_timeouts { 20 } else { 0 };
        self.patience.unwrap_or(default)
    }

    /// The planned faults, and those of chaos, spread over a run of about `expected_length`.
    pub(crate) fn all_faults(&self, spec: &Spec, expected_length: Duration) -> Vec<(When, Fault)> {
        let expected_length = expected_length.min(network::MAX_DURATION);
        let mut faults = self.faults.clone();
        if self.chaos {
            let (timeout, trigger) = (self.options().timeouts.suspect, spec.family.milestone);
            faults.extend(network::draw_faults(
                self.seed,
                self.processes,
                expected_length,
                timeout,
                trigger,
            ));
        }
        faults
    }
}

/// A user's callback for a count that grows.
#[derive(Clone, Default)]
pub(crate) struct Progress(Option<Arc<dyn Fn(u64) + Send + Sync>>);

impl Progress {
    pub(crate) fn new(report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    pub(crate) fn report(&self, count: u64) {
        if let Some(report) = &self.0 {
            report(count);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
