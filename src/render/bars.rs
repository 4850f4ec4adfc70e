//! What each process is doing between its moments.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::moments::Moment;
use crate::actor::ProcessId;
use crate::trace::{EventKind, Header};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    Idle,
    /// For the lock, or for a transaction's decision.
    Waiting,
    Holding,
    /// Holding while another process does.
    Overlapping,
    /// Holding, but shut out by a holder from a newer epoch.
    Fenced,
    Down,
}

/// A stretch of a lane over which nothing changes.
#[derive(Clone)]
pub(super) struct Bar {
    pub(super) activity: Activity,
    pub(super) is_paused: bool,
    /// A lane's last bar ends at `usize::MAX`.
    pub(super) moments: Range<usize>,
}

impl Activity {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Waiting => "waiting",
            Self::Holding => "holding",
            Self::Overlapping => "overlap",
            Self::Fenced => "fenced",
            Self::Down => "down",
        }
    }
}

/// Each process's bars, from its first change on.
pub(super) fn of(moments: &[Moment], header: &Header) -> Vec<Vec<Bar>> {
    let mut lanes = Lanes { bars: vec![Vec::new(); header.processes], ..Lanes::default() };
    for (now, moment) in moments.iter().enumerate() {
        lanes.now = now;
        for event in moment.events {
            let process = event.process;
            match event.kind {
                EventKind::Request | EventKind::Begin | EventKind::Vote { yes: true, .. } => {
                    lanes.turn_to(process, Activity::Waiting);
                }
                EventKind::Abandon
                | EventKind::Exit
                | EventKind::Restart
                | EventKind::Decide { .. } => lanes.turn_to(process, Activity::Idle),
                EventKind::Crash => lanes.turn_to(process, Activity::Down),
                // Without the fence, all holders clash as if they were of one epoch.
                EventKind::Enter { epoch } => {
                    lanes.enter(process, if header.fencing { epoch } else { 0 });
                }
                EventKind::Pause => lanes.bar_from_now(process).is_paused = true,
                EventKind::Resume => lanes.bar_from_now(process).is_paused = false,
                _ => {}
            }
        }
    }
    lanes.bars
}

/// The bar that a lane has just after `moment`.
pub(super) fn after(lane: &[Bar], moment: usize) -> Option<&Bar> {
    lane[..lane.partition_point(|bar| bar.moments.start <= moment)].last()
}

#[derive(Default)]
struct Lanes {
    bars: Vec<Vec<Bar>>,
    now: usize,
    holders_by_epoch: BTreeMap<u64, BTreeSet<ProcessId>>,
    newest_epoch: u64,
}

impl Lanes {
    fn enter(&mut self, process: ProcessId, epoch: u64) {
        self.newest_epoch = self.newest_epoch.max(epoch);
        self.holders_by_epoch.entry(epoch).or_default().insert(process);
        self.judge_holders();
    }

    /// The process does something other than hold the lock.
    fn turn_to(&mut self, process: ProcessId, activity: Activity) {
        self.set(process, activity);
        if self.holders_by_epoch.values_mut().any(|holders| holders.remove(&process)) {
            self.judge_holders();
        }
    }

    fn judge_holders(&mut self) {
        self.holders_by_epoch.retain(|_, holders| !holders.is_empty());
        for (epoch, holders) in self.holders_by_epoch.clone() {
            let activity = match holders.len() {
                1 if epoch < self.newest_epoch => Activity::Fenced,
                1 => Activity::Holding,
                _ => Activity::Overlapping,
            };
            holders.into_iter().for_each(|holder| self.set(holder, activity));
        }
    }

    fn set(&mut self, process: ProcessId, activity: Activity) {
        if self.bars[process].last().map_or(Activity::Idle, |bar| bar.activity) != activity {
            self.bar_from_now(process).activity = activity;
        }
    }

    /// Splits the process's last bar at this moment, and returns the later part.
    fn bar_from_now(&mut self, process: ProcessId) -> &mut Bar {
        let (lane, moments) = (&mut self.bars[process], self.now..usize::MAX);
        match lane.last_mut() {
            Some(last) if last.moments == moments => {}
            Some(last) => {
                last.moments.end = self.now;
                let later = Bar { moments, ..*last };
                lane.push(later);
            }
            None => lane.push(Bar { activity: Activity::Idle, is_paused: false, moments }),
        }
        lane.last_mut().expect("the lane has just been given a bar")
    }
}
