//! What each process is doing between its moments.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::moments::Moment;
use crate::actor::ProcessId;
use crate::guard::{Holder, Occupancy};
use crate::trace::{EventKind, Header};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    Idle,
    /// For the lock, for a transaction's decision, or to answer a call.
    Waiting,
    Holding,
    /// Holding only to read.
    Reading,
    /// Holding while another process does, which the algorithm does not allow.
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
            Self::Reading => "reading",
            Self::Overlapping => "overlap",
            Self::Fenced => "fenced",
            Self::Down => "down",
        }
    }
}

/// Each process's bars, from its first change on.
pub(super) fn of(moments: &[Moment], header: &Header) -> Vec<Vec<Bar>> {
    let (bars, occupancy) = (vec![Vec::new(); header.processes], Occupancy::new(header.fencing));
    let mut lanes = Lanes { bars, now: 0, occupancy, can_share: false };
    let mut transactions: BTreeMap<ProcessId, Transactions> = BTreeMap::new();
    let mut open_calls = vec![0_usize; header.processes];
    for (now, moment) in moments.iter().enumerate() {
        lanes.now = now;
        for event in moment.events {
            let process = event.process;
            match event.kind {
                EventKind::Request | EventKind::Read => lanes.turn_to(process, Activity::Waiting),
                EventKind::Abandon | EventKind::Exit => lanes.turn_to(process, Activity::Idle),
                EventKind::Begin
                | EventKind::Vote { .. }
                | EventKind::Decide { .. }
                | EventKind::Restart => {
                    lanes.turn_to(
                        process,
                        transactions.entry(process).or_default().after(&event.kind),
                    );
                }
                EventKind::Invoke { .. } => {
                    open_calls[process] += 1;
                    lanes.turn_to(process, Activity::Waiting);
                }
                EventKind::Return { .. } | EventKind::Withdraw { .. } => {
                    open_calls[process] = open_calls[process].saturating_sub(1);
                    if open_calls[process] == 0 {
                        lanes.turn_to(process, Activity::Idle);
                    }
                }
                EventKind::Crash => {
                    open_calls[process] = 0;
                    lanes.turn_to(process, Activity::Down);
                }
                EventKind::Enter { epoch, shared, reads } => {
                    lanes.enter(Holder::of_entry(process, epoch, reads), shared);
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

/// What one process knows of its transactions. A crash takes none of it.
#[derive(Default)]
struct Transactions {
    has_begun_one: bool,
    in_doubt: BTreeSet<u64>,
    decided: BTreeSet<u64>,
}

impl Transactions {
    fn after(&mut self, event: &EventKind) -> Activity {
        match *event {
            EventKind::Begin => self.has_begun_one = true,
            // An abort can come before the vote.
            EventKind::Vote { transaction, yes: true } if !self.decided.contains(&transaction) => {
                self.in_doubt.insert(transaction);
            }
            EventKind::Decide { transaction, .. } => {
                self.has_begun_one = false;
                self.in_doubt.remove(&transaction);
                self.decided.insert(transaction);
            }
            _ => {}
        }
        if self.has_begun_one || !self.in_doubt.is_empty() {
            Activity::Waiting
        } else {
            Activity::Idle
        }
    }
}

struct Lanes {
    bars: Vec<Vec<Bar>>,
    now: usize,
    occupancy: Occupancy,
    /// Whether the algorithm has let a writer in beside others.
    can_share: bool,
}

impl Lanes {
    /// `shared` is the algorithm's word that the entry beside others is no overlap.
    fn enter(&mut self, holder: Holder, shared: bool) {
        self.occupancy.enter(holder);
        self.can_share |= shared && self.has_rival(holder);
        self.judge_holders(shared);
    }

    /// Whether another is inside too, and not both only read.
    fn has_rival(&self, holder: Holder) -> bool {
        self.occupancy.company(holder).any(|other| !(holder.reads() && other.reads()))
    }

    /// The process does something other than hold the lock.
    fn turn_to(&mut self, process: ProcessId, activity: Activity) {
        self.set(process, activity);
        if self.occupancy.holders().iter().any(|holder| holder.process == process) {
            self.occupancy.exit(process);
            // A trace says who may share only as they enter.
            self.judge_holders(self.can_share);
        }
    }

    fn judge_holders(&mut self, may_share: bool) {
        for holder in self.occupancy.holders().to_vec() {
            let activity = if !may_share && self.has_rival(holder) {
                Activity::Overlapping
            } else if self.occupancy.is_fenced(holder) {
                Activity::Fenced
            } else if holder.reads() {
                Activity::Reading
            } else {
                Activity::Holding
            };
            self.set(holder.process, activity);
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
