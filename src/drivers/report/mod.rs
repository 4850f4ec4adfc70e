//! The figures of a run.

mod figures;
mod text;

use std::collections::BTreeMap;
use std::time::Duration;

pub use figures::{Incident, Percentiles, ProcessReport, View};
use figures::{by_kind, diagnose, faults, views};

use crate::actor::{Overlap, ProcessId, Stuck, Verdict, name_processes};
use crate::drivers::live_judge::Finding;
use crate::drivers::process::{LongestWait, ProcessEnd, Stats};

use crate::drivers::properties::undecided;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{Recording, ShrinkLimit, shrink};
use crate::drivers::watch::Watch;
use crate::error::{Error, Result};

use crate::trace::{Coverage, Source};

/// What happened in a run, on real threads or in the simulator.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether the properties held.
    pub verdict: Verdict,
    /// Entries that were completed with no access refused.
    pub entries: u64,
    /// Entries made while another process was inside.
    pub overlaps: u64,
    /// The first of those, with both holders.
    pub first_overlap: Option<Overlap>,
    /// The diagnosis, if the run could not finish.
    pub stuck: Option<Stuck>,
    /// Accesses that fencing refused.
    pub refused: u64,
    /// Waits for the lock that timed out.
    pub abandoned: u64,
    /// Where a holder panicked, unless the resource has been repaired since.
    pub poisoned_by: Option<ProcessId>,
    /// The algorithm's own messages between different processes, by kind.
    pub messages: BTreeMap<&'static str, u64>,
    /// The total of `messages` if each broadcast or multicast counts as one send.
    pub sends_with_multicast: u64,
    /// Heartbeats, receipts, resends and view changes, by kind.
    pub control_messages: BTreeMap<&'static str, u64>,
    /// Messages of either sort that were lost.
    pub lost_messages: u64,
    /// Messages that a [`System`](crate::System) accepted from outside and no actor handled, since a crash or
    /// the shutdown came first.
    pub unhandled: u64,
    /// Messages of either sort that were duplicated.
    pub duplicated_messages: u64,
    /// From the start to the end of the last entry or transaction.
    pub elapsed: Duration,
    /// From each request to its entry.
    pub wait: Percentiles,
    /// How long after its injected delay each message was delivered. It is never before.
    pub lateness: Percentiles,
    /// Entries that had to wait for a request made after their own.
    pub overtaken: u64,
    /// The longest wait, which shows a process that starves when `overtaken` does not.
    pub longest_wait: Option<LongestWait>,
    /// Each process's share, by id.
    pub per_process: Vec<ProcessReport>,
    /// The faults that struck, and their ends, in order of time.
    pub faults: Vec<Incident>,
    /// Planned faults whose moment never came.
    pub unstruck_faults: usize,
    /// The views that recovery started after the first, in order of epoch.
    pub views: Vec<View>,
    /// The run's trace, if [`Setup::record`] asked for it, or it is one of actors, or it
    /// has failed.
    pub recording: Option<Recording>,
    /// The name of the [`Property`](crate::Property) that failed, if the verdict is violated.
    pub property: Option<&'static str>,
    /// Each way in which the verdict rests on less than the whole run, in words for people.
    pub caveats: Vec<String>,
    /// Each setting or fault that had no effect, and why, in words for people.
    pub ignored: Vec<String>,
    /// Whether the run was [ended early](Setup::interrupt_on). If nothing had failed by then, the
    /// verdict is inconclusive.
    pub interrupted: bool,
}

/// How a driver's run ended.
pub(crate) struct Ending {
    pub(crate) source: Source,
    pub(crate) processes: Vec<ProcessEnd>,
    pub(crate) stop: Stop,
    /// `None` if no property was judged.
    pub(crate) finding: Option<Result<Finding>>,
}

/// Why a driver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The clients had finished, a process had panicked, or it was shut down.
    Finished,
    /// Nothing was left to happen.
    Quiet,
    /// Its patience ran out.
    Stalled,
    /// The user asked it to.
    Interrupted,
}

impl Report {
    /// The total of [`messages`](Self::messages).
    pub fn total_messages(&self) -> u64 {
        self.messages.values().sum()
    }

    /// `failure` is that of a [`Monitor`](crate::trace::Monitor) that has followed the whole run. The figures that
    /// only the clients know are theirs to add.
    pub(crate) fn new(
        setup: &Setup,
        spec: &Spec,
        ending: Ending,
        failure: Option<Verdict>,
    ) -> Result<Self> {
        let mut ending = without_panic(setup, spec, ending)?;
        let finding = ending.finding.take().transpose()?;
        let storm = ending.processes[0].backlog.storm();
        let stuck = (matches!(ending.stop, Stop::Quiet | Stop::Stalled) && storm.is_none())
            .then(|| diagnose(&ending.processes))
            .filter(|stuck| !stuck.waiters.is_empty());
        let interrupted = ending.stop == Stop::Interrupted;
        let verdict = (failure.or(stuck.as_ref().map(|_| Verdict::Stuck))).unwrap_or(
            if ending.coverage().is_whole() { Verdict::Ok } else { Verdict::Inconclusive },
        );
        let stats: Vec<&Stats> = ending.processes.iter().map(|process| &process.stats).collect();
        let sum = |count: fn(&Stats) -> u64| stats.iter().map(|stats| count(stats)).sum::<u64>();
        let per_process: Vec<ProcessReport> =
            ending.processes.iter().map(ProcessReport::new).collect();
        let messages = by_kind(&stats, false);
        let mut report = Self {
            verdict,
            entries: per_process.iter().map(|process| process.entries).sum(),
            overlaps: 0,
            first_overlap: None,
            stuck,
            refused: 0,
            abandoned: sum(|stats| stats.abandoned),
            poisoned_by: None,
            sends_with_multicast: messages
                .values()
                .sum::<u64>()
                .saturating_sub(sum(|stats| stats.multicast_savings)),
            messages,
            control_messages: by_kind(&stats, true),
            lost_messages: sum(|stats| stats.lost),
            unhandled: 0,
            duplicated_messages: sum(|stats| stats.duplicated),
            elapsed: Duration::from_nanos(
                stats.iter().map(|stats| stats.latest_work).max().unwrap_or(0),
            ),
            wait: Percentiles::new(stats.iter().map(|stats| &stats.waits)),
            lateness: Percentiles::new(stats.iter().map(|stats| &stats.lateness)),
            overtaken: 0,
            longest_wait: stats[0].all_waits.lock().longest(),
            per_process,
            faults: faults(&stats),
            unstruck_faults: ending.processes.iter().map(|process| process.unstruck_faults).sum(),
            views: views(&stats),
            recording: None,
            property: None,
            caveats: ending.caveats(),
            ignored: (setup.ignored(spec).into_iter())
                .chain(stats.iter().flat_map(|stats| stats.ignored.clone()))
                .collect(),
            interrupted,
        };
        report.add_finding(finding, spec)?;
        // Actors that never get quiet would bury their failure under all that follows.
        let is_endless = ending.stop == Stop::Stalled && report.stuck.is_none();
        let mut recording = recording(setup, spec, ending, report.verdict);
        if let (Some(recording), Some(Finding::Broken(_, rank))) = (&mut recording, finding)
            && report.verdict == Verdict::Violated
        {
            recording.show_violation(is_endless.then_some(rank));
        }
        let is_wanted = setup.recorded_events.is_some() || spec.family.records_all;
        report.recording = recording.filter(|_| is_wanted || report.verdict != Verdict::Ok);
        Ok(report)
    }

    /// Keeps a run from being `Ok` although its work is not done. `caveat` says how far it got.
    pub(crate) fn leave_unfinished(&mut self, caveat: String) {
        if self.verdict == Verdict::Ok {
            self.verdict = Verdict::Inconclusive;
            self.caveats.push(caveat);
            self.recording.iter_mut().for_each(Recording::leave_unfinished);
        }
    }

    fn add_finding(&mut self, finding: Option<Finding>, spec: &Spec) -> Result<()> {
        use Verdict::{Inconclusive, Stuck, Violated};
        match (finding, self.verdict) {
            (Some(Finding::Broken(name, _)), Verdict::Ok | Stuck | Inconclusive)
            | (Some(Finding::Unmet(name)), Verdict::Ok) => {
                (self.verdict, self.property) = (Violated, Some(name));
            }
            (Some(Finding::Unmet(name) | Finding::Open(name)), _) => {
                self.caveats
                    .push(format!("the run ended while `{name}` still waited for its response"));
            }
            (Some(Finding::Undecided(name)), verdict) => {
                self.verdict = if verdict == Verdict::Ok { Inconclusive } else { verdict };
                self.caveats.push(undecided(name));
            }
            (None, _) if !spec.checked_properties()?.is_empty() => {
                self.caveats.push("the judging of properties was turned off".to_owned());
            }
            _ => {}
        }
        Ok(())
    }
}

impl Ending {
    fn coverage(&self) -> Coverage {
        let unfinished = self.processes[0].backlog.storm().is_some();
        Coverage { interrupted: self.stop == Stop::Interrupted, unfinished, ..Coverage::default() }
    }

    fn caveats(&self) -> Vec<String> {
        if let Some(storm) = self.processes[0].backlog.storm() {
            return vec![storm.to_string()];
        }
        let waiters = self.processes.iter().filter_map(|process| process.waiter.as_ref());
        let waiters: Vec<_> = waiters.map(|waiter| waiter.process).collect();
        let mut caveats = self.coverage().caveats();
        if self.stop == Stop::Finished && !waiters.is_empty() {
            caveats.push(format!("it was shut down with {} waiting", name_processes(&waiters)));
        }
        caveats
    }
}

/// Fails if a process has panicked, with the few steps that lead to it.
fn without_panic(setup: &Setup, spec: &Spec, ending: Ending) -> Result<Ending> {
    let panic = |(id, process): (ProcessId, &ProcessEnd)| Some((id, process.panic.clone()?));
    let Some((process, message)) = ending.processes.iter().enumerate().find_map(panic) else {
        return Ok(ending);
    };
    let trace = recording(setup, spec, ending, Verdict::Panicked).and_then(|all| all.trace().ok());
    let trace = trace.filter(|trace| trace.verdict() == Verdict::Panicked);
    let limit = ShrinkLimit::until(setup.interrupt.clone());
    let shrunk = trace.map(|trace| {
        // Fewer steps lead to other states, in which a handler may hang.
        let (watch, spec, whole) =
            (Watch::new(0, setup.patience_with(spec)), spec.clone(), trace.clone());
        watch.run(move || shrink(&spec, &whole, limit)).flatten().unwrap_or(trace)
    });
    Err(Error::panicked(process, message).with_trace(shrunk))
}

fn recording(setup: &Setup, spec: &Spec, ending: Ending, verdict: Verdict) -> Option<Recording> {
    let coverage = ending.coverage();
    let journals =
        ending.processes.into_iter().map(|process| process.journal).collect::<Option<_>>()?;
    let header = setup.header(spec, ending.source);
    Some(Recording::new(spec.clone(), header, journals, verdict, coverage))
}
