//! The figures of a run.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;

use crate::actor::{Overlap, ProcessId, ProcessSet, Stuck, Verdict};
use crate::drivers::process::{ProcessEnd, Stats};
use crate::drivers::properties::Properties;
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{Judgement, Recording, shrink};
use crate::error::{Error, Result};
use crate::guard::ResourceStats;
use crate::trace::{Header, Monitor, Source};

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

/// A distribution of times, to two significant digits. All are zero if nothing was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Percentiles {
    /// The median.
    pub p50: Duration,
    /// The 90th percentile.
    pub p90: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The longest.
    pub max: Duration,
}

/// One process's share of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProcessReport {
    /// Its completed entries.
    pub entries: u64,
    /// The algorithm's messages that it sent.
    pub sent: u64,
    /// The algorithm's messages that it received.
    pub received: u64,
    /// Its mean time from request to entry.
    pub mean_wait: Duration,
}

/// A fault that struck, or its end.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Incident {
    /// The time since the start.
    pub at: Duration,
    /// What happened, in words for people, such as `process 1 crashes`.
    pub what: String,
}

/// A view that recovery started.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct View {
    /// Its epoch, which is also that of its fencing tokens.
    pub epoch: u64,
    /// Who is in it.
    pub members: Vec<ProcessId>,
    /// When its first member started the algorithm.
    pub started: Duration,
    /// From the last entry before the view to the first in it, if there was one. That includes any
    /// time in which nobody asked.
    pub recovery_time: Option<Duration>,
}

/// How a driver's run ended.
pub(crate) struct Ending {
    pub(crate) source: Source,
    pub(crate) processes: Vec<ProcessEnd>,
    pub(crate) stop: Stop,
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

    /// `monitor` has followed the whole run.
    pub(crate) fn new(
        setup: &Setup,
        spec: Spec,
        ending: Ending,
        seen: &ResourceStats,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let ending = without_panic(setup, spec, ending)?;
        let storm = ending.processes[0].backlog.storm();
        let stuck = (matches!(ending.stop, Stop::Quiet | Stop::Stalled) && storm.is_none())
            .then(|| diagnose(&ending.processes))
            .filter(|stuck| !stuck.waiters.is_empty());
        let interrupted = ending.stop == Stop::Interrupted;
        let cut_short = (storm.map(|storm| storm.to_string()))
            .or(interrupted.then(|| "the run was interrupted".to_owned()));
        let verdict = (monitor.failure().or(stuck.as_ref().map(|_| Verdict::Stuck)))
            .unwrap_or(if cut_short.is_some() { Verdict::Inconclusive } else { Verdict::Ok });
        let stats: Vec<&Stats> = ending.processes.iter().map(|process| &process.stats).collect();
        let sum = |count: fn(&Stats) -> u64| stats.iter().map(|stats| count(stats)).sum::<u64>();
        let per_process: Vec<ProcessReport> =
            ending.processes.iter().map(ProcessReport::new).collect();
        let messages = by_kind(&stats, false);
        let mut report = Self {
            verdict,
            entries: per_process.iter().map(|process| process.entries).sum(),
            overlaps: seen.occupancy.overlaps,
            first_overlap: seen.occupancy.first_overlap,
            stuck,
            refused: seen.refused,
            abandoned: sum(|stats| stats.abandoned),
            poisoned_by: seen.poisoned_by,
            sends_with_multicast: messages
                .values()
                .sum::<u64>()
                .saturating_sub(sum(|stats| stats.multicast_savings)),
            messages,
            control_messages: by_kind(&stats, true),
            lost_messages: sum(|stats| stats.lost),
            duplicated_messages: sum(|stats| stats.duplicated),
            elapsed: Duration::from_nanos(
                stats.iter().map(|stats| stats.latest_work).max().unwrap_or(0),
            ),
            wait: Percentiles::new(stats.iter().map(|stats| &stats.waits)),
            lateness: Percentiles::new(stats.iter().map(|stats| &stats.lateness)),
            overtaken: seen.overtaken,
            per_process,
            faults: faults(&stats),
            unstruck_faults: ending.processes.iter().map(|process| process.unstruck_faults).sum(),
            views: views(&stats, seen),
            recording: None,
            property: None,
            caveats: Vec::from_iter(cut_short),
            ignored: (setup.ignored(&spec).into_iter())
                .chain(stats.iter().flat_map(|stats| stats.ignored.clone()))
                .collect(),
            interrupted,
        };
        let recording = recording(setup, spec, ending, verdict);
        report.judge_properties(&spec, setup, recording.as_ref())?;
        let is_wanted = setup.recorded_events.is_some() || spec.family.records_all;
        report.recording = recording.filter(|_| is_wanted || report.verdict != Verdict::Ok);
        Ok(report)
    }

    /// Threads have no moment at which all states can be seen, so the recording is executed again.
    fn judge_properties(
        &mut self,
        spec: &Spec,
        setup: &Setup,
        recording: Option<&Recording>,
    ) -> Result<()> {
        if Properties::of(spec)?.is_empty() {
            return Ok(());
        }
        let caveat = match recording.map(|recording| (recording, recording.judge())) {
            _ if setup.recover => {
                "the algorithm's own properties are not judged under recovery".to_owned()
            }
            None => "the properties were not judged, since recording was off".to_owned(),
            Some((_, Err(Error::Io(error)))) => format!("the properties were not judged: {error}"),
            Some((recording, judgement)) => match *judgement? {
                Judgement { property: Some(name), .. } => {
                    if matches!(self.verdict, Verdict::Ok | Verdict::Stuck | Verdict::Inconclusive)
                    {
                        (self.verdict, self.property) = (Verdict::Violated, Some(name));
                    }
                    return Ok(());
                }
                Judgement { steps, .. } if !recording.is_complete() => {
                    format!(
                        "the properties were judged on the first {steps} steps only; record more"
                    )
                }
                Judgement { open: Some(name), .. } => {
                    format!("the run ended while `{name}` still waited for its response")
                }
                _ => return Ok(()),
            },
        };
        self.caveats.push(caveat);
        Ok(())
    }
}

impl Percentiles {
    fn new<'a>(parts: impl Iterator<Item = &'a Histogram<u64>>) -> Self {
        let all = parts.fold(Stats::histogram(), |all, part| all + part);
        let at = |quantile| Duration::from_nanos(all.value_at_quantile(quantile));
        Self { p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1.0) }
    }
}

impl ProcessReport {
    fn new(ProcessEnd { stats, completed, .. }: &ProcessEnd) -> Self {
        Self {
            entries: *completed,
            sent: by_kind(&[stats], false).values().sum(),
            received: stats.received,
            mean_wait: Duration::from_nanos(stats.waits.mean() as u64),
        }
    }
}

fn by_kind(stats: &[&Stats], is_control: bool) -> BTreeMap<&'static str, u64> {
    let mut totals = BTreeMap::new();
    for row in stats.iter().flat_map(|stats| &stats.sent).filter(|row| row.is_control == is_control)
    {
        *totals.entry(row.kind).or_default() += row.count;
    }
    totals
}

fn faults(stats: &[&Stats]) -> Vec<Incident> {
    let incident = |(time, what): &(u64, String)| Incident {
        at: Duration::from_nanos(*time),
        what: what.clone(),
    };
    let mut all: Vec<_> = stats.iter().flat_map(|stats| &stats.faults).map(incident).collect();
    all.sort_by_key(|incident| incident.at);
    all
}

fn views(stats: &[&Stats], seen: &ResourceStats) -> Vec<View> {
    let mut starts: Vec<_> = stats.iter().flat_map(|stats| &stats.views).collect();
    starts.sort_by_key(|(epoch, time, _)| (epoch, time));
    starts.dedup_by_key(|(epoch, ..)| epoch);
    let view = |(epoch, time, members): &(u64, u64, ProcessSet)| View {
        epoch: *epoch,
        members: members.iter().collect(),
        started: Duration::from_nanos(*time),
        recovery_time: seen.outages.get(epoch).copied().map(Duration::from_nanos),
    };
    starts.into_iter().map(view).collect()
}

fn diagnose(processes: &[ProcessEnd]) -> Stuck {
    let mut lost: Vec<_> =
        processes.iter().flat_map(|process| &process.stats.latest_lost).collect();
    lost.sort_by_key(|(time, _)| time);
    let latest = &lost[lost.len().saturating_sub(Stuck::SHOWN)..];
    Stuck {
        waiters: processes.iter().filter_map(|process| process.waiter.clone()).collect(),
        crashed: (0..processes.len()).filter(|&id| processes[id].is_down).collect(),
        partitions: processes[0].partitions.clone(),
        cuts: processes[0].cuts.clone(),
        lost: latest.iter().map(|(_, message)| message.clone()).collect(),
    }
}

/// Fails if a process has panicked, with the few steps that lead to it.
fn without_panic(setup: &Setup, spec: Spec, ending: Ending) -> Result<Ending> {
    let panic = |(id, process): (ProcessId, &ProcessEnd)| Some((id, process.panic.clone()?));
    let Some((process, message)) = ending.processes.iter().enumerate().find_map(panic) else {
        return Ok(ending);
    };
    let trace = recording(setup, spec, ending, Verdict::Panicked).and_then(|all| all.trace().ok());
    let trace = trace.filter(|trace| trace.verdict() == Verdict::Panicked);
    let shrunk = trace.map(|trace| shrink(&spec, &trace).unwrap_or(trace));
    Err(Error::panicked(process, message).with_trace(shrunk))
}

fn recording(setup: &Setup, spec: Spec, ending: Ending, verdict: Verdict) -> Option<Recording> {
    let journals =
        ending.processes.into_iter().map(|process| process.journal).collect::<Option<_>>()?;
    let header = Header {
        algorithm: spec.name.to_owned(),
        processes: setup.processes,
        source: ending.source,
        reorder: setup.reorder,
        recover: setup.recover,
        fencing: setup.fencing,
        seed: Some(setup.seed),
        slow_ns: setup.link_policy().slow,
    };
    Some(Recording::new(spec, header, journals, verdict))
}
