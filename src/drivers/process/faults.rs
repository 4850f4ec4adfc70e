//! The faults that are still to strike one process, and what they do to it.

use std::collections::VecDeque;

use log::info;

use super::{Driver, Process};
use crate::actor::ProcessId;
use crate::drivers::network::{Change, Fault, Time, When, nanos};
use crate::drivers::protocol::{Input, Protocol};
use crate::trace::Step;

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// In order of time.
    timed: VecDeque<(Time, Change)>,
    on_milestones: Vec<(When, Fault)>,
    /// Pauses may overlap.
    pauses: usize,
}

impl Schedule {
    pub(super) fn new(me: ProcessId, faults: &[(When, Fault)]) -> Self {
        let mut schedule = Self::default();
        for (when, fault) in faults {
            match when {
                When::At(time) if fault.concerns(me) => {
                    schedule.add(nanos(*time), fault.change.clone());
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

    pub(super) fn take_next(&mut self) -> Change {
        self.timed.pop_front().expect("a fault is due").1
    }

    pub(super) fn is_paused(&self) -> bool {
        self.pauses > 0
    }

    pub(super) fn has_restart(&self) -> bool {
        self.timed.iter().any(|(_, change)| *change == Change::Restart)
    }

    pub(super) fn has_relief(&self) -> bool {
        self.timed.iter().any(|(_, change)| change.is_relief())
    }

    /// How many of the faults that process `me` reports have yet to strike.
    pub(super) fn unstruck(&self, me: ProcessId) -> usize {
        let timed =
            self.timed.iter().filter(|(_, change)| change.is_onset() && is_reported_by(me, change));
        timed.count() + self.on_milestones.len()
    }

    fn add(&mut self, time: Time, change: Change) {
        let place = self.timed.partition_point(|(earlier, _)| *earlier <= time);
        self.timed.insert(place, (time, change));
    }

    fn add_end(&mut self, start: Time, fault: &Fault) {
        if let (Some(length), Some(undo)) = (fault.length, fault.change.undo()) {
            self.add(start.saturating_add(nanos(length)), undo);
        }
    }
}

/// Every process meets a fault of the network, and one of them is enough to tell of it.
fn is_reported_by(process: ProcessId, change: &Change) -> bool {
    process == 0 || !change.is_of_network()
}

impl<P: Protocol> Process<P> {
    /// Suffers a fault now.
    pub(crate) fn inject(&mut self, fault: &Fault, driver: &mut impl Driver<P::Message>) {
        self.schedule.add_end(driver.now(), fault);
        self.undergo(fault.change.clone(), driver);
    }

    /// Sets off the faults that wait for this milestone.
    pub(super) fn reach(&mut self, milestone: When, driver: &mut impl Driver<P::Message>) {
        while let Some(index) =
            self.schedule.on_milestones.iter().position(|(when, _)| *when == milestone)
        {
            let (_, fault) = self.schedule.on_milestones.remove(index);
            if fault.process.is_none() {
                driver.spread(self.me, &fault);
            }
            self.inject(&fault, driver);
        }
    }

    pub(super) fn undergo(&mut self, change: Change, driver: &mut impl Driver<P::Message>) {
        let is_so_already = match change {
            Change::Crash => self.is_down(),
            Change::Restart => !self.is_down(),
            _ => false,
        };
        if is_so_already {
            return;
        }
        if is_reported_by(self.me, &change) {
            let what = change.describe(self.me);
            info!("{what}");
            self.stats.faults.push((driver.now(), what));
        }
        match change {
            Change::Crash => {
                self.step(Input::Crash, || Some(Step::Crash), driver);
                self.client.crashed();
            }
            Change::Restart => self.step(Input::Start, || Some(Step::Restart), driver),
            Change::Pause => {
                self.schedule.pauses += 1;
                if self.schedule.pauses == 1 {
                    self.note(Step::Pause, driver);
                }
            }
            Change::Resume => {
                self.schedule.pauses -= 1;
                if self.schedule.pauses == 0 {
                    self.note(Step::Resume, driver);
                }
            }
            Change::Partition(groups) => {
                self.links.partitions.push(groups.clone());
                self.note_for_all(Step::Partition(groups), driver);
            }
            Change::Heal(which) => {
                let is_healed = |groups: &mut _| which.as_ref().is_none_or(|which| which == groups);
                // The same partition may have been made twice, and each ends by itself.
                let most = if which.is_some() { 1 } else { usize::MAX };
                let healed: Vec<_> =
                    self.links.partitions.extract_if(.., is_healed).take(most).collect();
                for groups in healed {
                    self.note_for_all(Step::Heal(groups), driver);
                }
            }
            Change::Loss(probability) => self.links.set_loss(probability),
            Change::Duplication(probability) => self.links.set_duplication(probability),
        }
    }

    /// Every process meets a partition, and one line in the trace is enough.
    fn note_for_all(&mut self, step: Step, driver: &mut impl Driver<P::Message>) {
        if self.me == 0 {
            self.note(step, driver);
        }
    }
}
