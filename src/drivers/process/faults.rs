//! The faults that are still to strike one process, and what they do to it.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use log::info;

use super::{Driver, Process};
use crate::actor::ProcessId;
use crate::drivers::network::{Change, Fault, Time, When, nanos};
use crate::drivers::protocol::{Input, Protocol};
use crate::trace::Step;

/// A change that is to come.
#[derive(Debug)]
pub(super) struct Strike {
    change: Change,
    /// A user named it. Otherwise chaos drew it, or it is the end of a fault that has a length.
    is_named: bool,
}

impl Strike {
    fn onset(fault: &Fault) -> Self {
        Self { change: fault.change.clone(), is_named: !fault.is_drawn }
    }
}

#[derive(Debug, Default)]
pub(super) struct Schedule {
    /// In order of time.
    timed: VecDeque<(Time, Strike)>,
    /// How many of them are a relief. The drivers ask after every step.
    reliefs: usize,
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
        self.timed.iter().any(|(_, strike)| strike.change == Change::Restart)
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

    fn add_end(&mut self, start: Time, fault: &Fault) {
        if let (Some(length), Some(change)) = (fault.length, fault.change.undo()) {
            self.add(start.saturating_add(nanos(length)), Strike { change, is_named: false });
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
        self.undergo(Strike::onset(fault), driver);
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

    /// Why `change` would change nothing now, if so.
    fn futility(&self, change: &Change) -> Option<String> {
        let (me, links) = (self.me, &self.links);
        match change {
            Change::Crash if self.is_down() => Some(format!("process {me} was down, so its crash")),
            Change::Restart if !self.is_down() => {
                Some(format!("process {me} was up, so its restart"))
            }
            Change::Heal(None) if links.partitions.is_empty() && links.cuts.is_empty() => {
                Some("the network was whole, so the heal".to_owned())
            }
            _ => None,
        }
    }

    pub(super) fn undergo(&mut self, strike: Strike, driver: &mut impl Driver<P::Message>) {
        let Strike { change, is_named } = strike;
        if let Some(why) = self.futility(&change) {
            if is_named && is_reported_by(self.me, &change) {
                let now = Duration::from_nanos(driver.now());
                self.stats.ignored.push(format!("{why} at {now:.1?} had no effect"));
            }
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
                self.stats.all_waits.lock().end(self.me, driver.now());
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
                if which.is_none() {
                    for cut in mem::take(&mut self.links.cuts) {
                        self.note_for_all(Step::Mend(cut), driver);
                    }
                }
            }
            Change::Cut(cut) => {
                self.links.cuts.push(cut);
                self.note_for_all(Step::Cut(cut), driver);
            }
            Change::Mend(cut) => {
                if let Some(place) = self.links.cuts.iter().position(|one| *one == cut) {
                    self.links.cuts.remove(place);
                    self.note_for_all(Step::Mend(cut), driver);
                }
            }
            Change::Loss(probability) => self.links.set_loss(probability),
            Change::Duplication(probability) => self.links.set_duplication(probability),
        }
    }

    /// Every process meets a partition or a cut, and one line in the trace is enough.
    fn note_for_all(&mut self, step: Step, driver: &mut impl Driver<P::Message>) {
        if self.me == 0 {
            self.note(step, driver);
        }
    }
}
