//! The settings of a run: its processes, links, faults and recovery.

mod checks;
mod defaults;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::actor::ProcessId;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{Fault, When};

/// The processes, links and faults of a run, on real threads or in the simulator.
///
/// By default there are 5 processes, and FIFO links with no delay and no faults. Nothing is
/// checked until the run starts, and a bad value is then an error.
#[derive(Clone, Debug)]
#[must_use]
pub struct Setup {
    name: Option<String>,
    pub(crate) processes: usize,
    pub(crate) threads: Option<usize>,
    pub(crate) delay: Range<Duration>,
    slow: BTreeMap<ProcessId, Duration>,
    pub(crate) reorder: bool,
    message_set: bool,
    pub(crate) seed: u64,
    loss: f64,
    duplication: f64,
    faults: Vec<(When, Fault)>,
    chaos: bool,
    wide_chaos: bool,
    pub(crate) recover: bool,
    pub(crate) fencing: bool,
    suspect_after: Option<Duration>,
    resend_after: Option<Duration>,
    patience: Option<Duration>,
    message_limit: Option<usize>,
    pub(crate) recorded_events: Option<usize>,
    pub(crate) judges_properties: bool,
    pub(crate) progress: Progress,
    pub(crate) interrupt: Interrupt,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            name: None,
            processes: 5,
            threads: None,
            delay: Duration::ZERO..Duration::ZERO,
            slow: BTreeMap::new(),
            reorder: false,
            message_set: false,
            seed: 0,
            loss: 0.0,
            duplication: 0.0,
            faults: Vec::new(),
            chaos: false,
            wide_chaos: false,
            recover: false,
            fencing: true,
            suspect_after: None,
            resend_after: None,
            patience: None,
            message_limit: None,
            recorded_events: None,
            judges_properties: true,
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

    /// Begins each line that the run writes to the log. By default that is the protocol's name and a
    /// number, such as `central #2`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// How many processes there are: 1 to [`MAX_PROCESSES`](crate::MAX_PROCESSES).
    pub fn processes(self, processes: usize) -> Self {
        Self { processes, ..self }
    }

    /// Lets the processes share this many OS threads, where by default each has its own. There are
    /// never more threads than processes, and 0 is refused. The simulator ignores it.
    ///
    /// Sharing is several times as fast, and starts thousands of processes cheaply. But the kernel
    /// can then interrupt only `threads` steps at once, so a run meets fewer races, and a handler
    /// that blocks takes a thread away from all.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Delays each message by a uniform draw, both ends included. `d..d` is a fixed delay.
    pub fn delay(self, delay: Range<Duration>) -> Self {
        Self { delay, ..self }
    }

    /// Adds `extra` to the delay of every message to or from `process`. The default timeouts allow
    /// for it. Several calls add up.
    pub fn slow(mut self, process: ProcessId, extra: Duration) -> Self {
        let total = self.slow.entry(process).or_default();
        *total = total.saturating_add(extra);
        self
    }

    /// Lets a message with a short delay overtake an earlier one on the same link.
    pub fn reorder(self, reorder: bool) -> Self {
        Self { reorder, ..self }
    }

    /// Draws from what a [set of messages](crate::Bounds::message_set) allows: links reorder, and at least one
    /// message in four comes again, up to 32 of the longest delays later. To lose some too, add [`loss`](Self::loss).
    pub fn message_set(self, message_set: bool) -> Self {
        Self { message_set, ..self }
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

    /// Adds all that [`chaos`](Self::chaos) does, and also cuts, one-way cuts, and links and
    /// processes that fail again and again. All of them end.
    pub fn wide_chaos(self, wide_chaos: bool) -> Self {
        Self { wide_chaos, ..self }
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
    /// that long to get quiet. A handler that takes that long, and at least 3 s of real time, is
    /// [`Hung`](crate::Error::Hung).
    ///
    /// The default is 2 s, plus N × (10 ms + 10 of the longest delays), plus 20 times the sum of
    /// the two timeouts where they are in use.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// How many messages may be on their way at once, give or take 64 for each process. Beyond it
    /// all processes stop, and unless the run has failed by then it is
    /// [inconclusive](crate::Verdict::Inconclusive).
    ///
    /// The default is a million, plus 8 N², plus N for each input that actors are given at the start.
    pub fn message_limit(self, messages: usize) -> Self {
        Self { message_limit: Some(messages), ..self }
    }

    /// Records the run's beginning, up to `events` events and at most [`Trace::MAX_EVENTS`](crate::Trace::MAX_EVENTS),
    /// in [`Report::recording`](crate::Report::recording). Pass `usize::MAX` for all that fit.
    ///
    /// No verdict depends on it, but a failure gets its steps from it. For that, actors are by
    /// default recorded up to 100,000 different messages from outside, or fewer large ones, and all else for 20,000
    /// events. Pass 0 to record nothing.
    pub fn record(self, events: usize) -> Self {
        Self { recorded_events: Some(events), ..self }
    }

    /// Whether the protocol's own [properties](crate::Property) are judged. By default they are, after
    /// every step, for which one more thread takes each step again. Turn it off to measure speed.
    pub fn judge_properties(self, judges_properties: bool) -> Self {
        Self { judges_properties, ..self }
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
