//! The parts of a report, summed up from what each process has counted.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::actor::{ProcessId, ProcessSet, Stuck};
use crate::drivers::process::{ProcessEnd, Stats, Times};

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
    /// The longest, exactly.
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

impl Percentiles {
    pub(super) fn new<'a>(parts: impl Iterator<Item = &'a Times>) -> Self {
        let all = parts.fold(Times::default(), Times::with);
        let at = |quantile| Duration::from_nanos(all.at_quantile(quantile));
        Self { p50: at(0.5), p90: at(0.9), p99: at(0.99), max: at(1.0) }
    }
}

impl ProcessReport {
    pub(super) fn new(ProcessEnd { stats, completed, .. }: &ProcessEnd) -> Self {
        Self {
            entries: *completed,
            sent: by_kind(&[stats], false).values().sum(),
            received: stats.received,
            mean_wait: Duration::from_nanos(stats.waits.mean()),
        }
    }
}

pub(super) fn by_kind(stats: &[&Stats], is_control: bool) -> BTreeMap<&'static str, u64> {
    let mut totals = BTreeMap::new();
    for row in stats.iter().flat_map(|stats| &stats.sent).filter(|row| row.is_control == is_control)
    {
        *totals.entry(row.kind).or_default() += row.count;
    }
    totals
}

pub(super) fn faults(stats: &[&Stats]) -> Vec<Incident> {
    let incident = |(time, what): &(u64, String)| Incident {
        at: Duration::from_nanos(*time),
        what: what.clone(),
    };
    let mut all: Vec<_> = stats.iter().flat_map(|stats| &stats.faults).map(incident).collect();
    all.sort_by_key(|incident| incident.at);
    all
}

pub(super) fn views(stats: &[&Stats]) -> Vec<View> {
    let mut starts: Vec<_> = stats.iter().flat_map(|stats| &stats.views).collect();
    starts.sort_by_key(|(epoch, time, _)| (epoch, time));
    starts.dedup_by_key(|(epoch, ..)| epoch);
    let view = |(epoch, time, members): &(u64, u64, ProcessSet)| View {
        epoch: *epoch,
        members: members.iter().collect(),
        started: Duration::from_nanos(*time),
        recovery_time: None,
    };
    starts.into_iter().map(view).collect()
}

pub(super) fn diagnose(processes: &[ProcessEnd]) -> Stuck {
    let mut lost: Vec<_> =
        processes.iter().flat_map(|process| &process.stats.latest_lost).collect();
    lost.sort_by_key(|(time, _)| time);
    let latest = &lost[lost.len().saturating_sub(Stuck::SHOWN)..];
    Stuck {
        waiters: processes.iter().filter_map(|process| process.waiter.clone()).collect(),
        crashed: (0..processes.len()).filter(|&id| processes[id].is_down).collect(),
        partitions: processes[0].barriers.partitions.clone(),
        cuts: processes[0].barriers.cuts.clone(),
        lost: latest.iter().map(|(_, message)| message.clone()).collect(),
    }
}
