//! What faults do to a process.

use std::time::Duration;

use log::info;

use super::schedule::{Strike, is_reported_by};
use super::{Driver, Process};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::network::{Change, Fault, When};
use crate::trace::Step;

impl<P: StateMachine> Process<P> {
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
        let me = self.me;
        match change {
            Change::Step(Step::Crash) if self.is_down() => {
                Some(format!("process {me} was down, so its crash"))
            }
            Change::Step(Step::Restart) if !self.is_down() => {
                Some(format!("process {me} was up, so its restart"))
            }
            Change::HealAll if self.links.barriers.is_empty() => {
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
            info!("{}: {what}", self.stats.name);
            self.stats.faults.push((driver.now(), what));
        }
        match change {
            Change::Step(step) => self.suffer(step, driver),
            Change::HealAll => {
                self.links.barriers.endings().into_iter().for_each(|step| self.suffer(step, driver))
            }
            Change::Loss(probability) => self.links.set_loss(probability),
            Change::Duplication(probability) => self.links.set_duplication(probability),
        }
    }

    fn suffer(&mut self, step: Step, driver: &mut impl Driver<P::Message>) {
        let is_news = match step {
            Step::Crash => {
                self.step(Input::Crash, || Some(step), driver);
                self.client.crashed();
                self.stats.all_waits.lock().end(self.me, driver.now());
                return;
            }
            Step::Restart => return self.step(Input::Start, || Some(step), driver),
            Step::Pause => {
                self.schedule.pauses += 1;
                self.schedule.pauses == 1
            }
            Step::Resume => {
                self.schedule.pauses -= 1;
                self.schedule.pauses == 0
            }
            // Every process meets a partition or a cut, and one line in the trace is enough.
            _ => self.links.barriers.apply(&step) && self.me == 0,
        };
        if is_news {
            self.note(step, driver);
        }
    }
}
