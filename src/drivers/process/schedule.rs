//! The faults that are still to strike one process.

use std::collections::VecDeque;

use crate::actor::ProcessId;
use crate::drivers::network::{Change, Fault, Time, When, nanos};
use crate::trace::Step;

/// A change that is to come.
#[derive(Debug)]
pub(super) struct Strike {
    pub(super) change: Change,
    /// A user named it. Otherwise chaos drew it, or it is the end of a fault that has a length.
    pub(super) is_named: bool,
}

impl Strike {
    pub(super) fn onset(fault: &Fault) -> Self {
        Self { change: fault.change.clone(), is_named: !fault.is_drawn }
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// In order of time.
    timed: VecDeque<(Time, Strike)>,
    /// How many of them are a relief. The drivers ask after every step.
    reliefs: usize,
    pub(super) on_milestones: Vec<(When, Fault)>,
    /// Pauses may overlap.
    pub(super) pauses: usize,
}

impl Schedule {
    pub(super) fn new(me: ProcessId, faults: &[(When, Fault)]) -> Self {
        let mut schedule = Self::default();
        for (when, fault) in faults {
            match when {
                When::At(time) if fault.concerns(me) => {
                    schedule.add(nanos(*time), Strike::onset(fault));
                    schedule.add_end(nanos(*time), fault);
                }
                When::At(_) => {}
                _ if fault.trigger_process() == me => {
                    schedule.on_milestones.push((*when, fault.clone()))
                }
                _ => {}
            }
        }
        schedule
    }

    pub(super) fn next_due(&self) -> Option<Time> {
        self.timed.front().map(|(time, _)| *time)
    }

    pub(super) fn take_next(&mut self) -> Strike {
        let (_, strike) = self.timed.pop_front().expect("a fault is due");
        self.reliefs -= usize::from(strike.change.is_relief());
        strike
    }

    pub(super) fn is_paused(&self) -> bool {
        self.pauses > 0
    }

    pub(super) fn has_restart(&self) -> bool {
        self.timed.iter().any(|(_, strike)| strike.change == Change::Step(Step::Restart))
    }

    pub(super) fn has_relief(&self) -> bool {
        self.reliefs > 0
    }

    /// How many of the faults that process `me` reports have yet to strike.
    pub(super) fn unstruck(&self, me: ProcessId) -> usize {
        let timed = self.timed.iter().filter(|(_, Strike { change, is_named })| {
            (*is_named || change.is_onset()) && is_reported_by(me, change)
        });
        timed.count() + self.on_milestones.len()
    }

    fn add(&mut self, time: Time, strike: Strike) {
        self.reliefs += usize::from(strike.change.is_relief());
        let place = self.timed.partition_point(|(earlier, _)| *earlier <= time);
        self.timed.insert(place, (time, strike));
    }

    pub(super) fn add_end(&mut self, start: Time, fault: &Fault) {
        if let (Some(length), Some(change)) = (fault.length, fault.change.undo()) {
            self.add(start.saturating_add(nanos(length)), Strike { change, is_named: false });
        }
    }
}

/// Every process meets a fault of the network, and one of them is enough to tell of it.
pub(super) fn is_reported_by(process: ProcessId, change: &Change) -> bool {
    process == 0 || !change.is_of_network()
}
