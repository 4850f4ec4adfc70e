//! Carries out what a node wrote to its outbox.

use log::{debug, info};

use super::{Driver, Envelope, Process};
use crate::actor::{Input, Notice, Protocol};
use crate::drivers::network::{Fate, Time, When, nanos};
use crate::drivers::node::Phase;
use crate::drivers::process::Record;
use crate::guard::{FencingToken, Holder};
use crate::trace::Step;

impl<P: Protocol> Process<P> {
    /// Steps the node, and carries out its effects. `step` names the step for the journal.
    #[inline]
    pub(super) fn step(
        &mut self,
        input: Input<P::Message>,
        step: impl FnOnce() -> Option<Step>,
        driver: &mut impl Driver<P::Message>,
    ) {
        let was_inside = self.node.phase() == Phase::Holding;
        self.node.step(input, &mut self.out);
        let has_left = was_inside && self.node.phase() != Phase::Holding;
        let record = self.is_recording().then(|| Record::new(driver.now(), step()));
        if has_left || record.is_some() || !self.out.is_empty() {
            self.carry_out(has_left, record, driver);
        }
    }

    fn carry_out<D: Driver<P::Message>>(
        &mut self,
        has_left: bool,
        record: Option<Record>,
        driver: &mut D,
    ) {
        let events = 1 + self.out.notices.len() + self.out.sends.len();
        // The resource hears first: a message of this step may let another process in.
        let mut passage = has_left.then(|| self.gate.exit(self.me));
        let mut milestone = None;
        for index in 0..self.out.notices.len() {
            let now = driver.now();
            match self.out.notices[index] {
                Notice::Enter { epoch } => {
                    (passage, milestone) = (Some(self.enter(epoch, now)), Some(When::Holding))
                }
                Notice::Voted => milestone = Some(When::Voted),
                ref notice => {
                    info!("process {}: {notice:?}", self.me);
                    self.stats.noticed(notice, now);
                    self.client.noticed(notice, now);
                }
            }
        }
        self.out.notices.clear();
        for (timer, after) in self.out.timers.drain(..) {
            let length = after.map(|after| nanos(after).max(D::SHORTEST_TIMER));
            self.queue.set_timer(timer, length.map(|length| driver.now().saturating_add(length)));
        }
        let mishaps = self.send_all(driver);
        if let (Some(journal), Some(record)) = (&mut self.journal, record) {
            let events = events + mishaps.len();
            journal.write(&Record { passage, mishaps, ..record }, events);
        }
        if let Some(milestone) = milestone {
            self.reach(milestone, driver);
        }
    }

    /// Returns the resource's number for the entry.
    fn enter(&mut self, epoch: u64, now: Time) -> u64 {
        self.entries += 1;
        let holder =
            Holder { process: self.me, token: FencingToken { epoch, sequence: self.entries } };
        info!("process {} enters with token {}", self.me, holder.token);
        let pass = self.gate.enter(holder, self.requested_at, now);
        self.stats.waited(now.saturating_sub(self.requested_at));
        self.client.entered(pass, now);
        pass.passage
    }

    /// Returns what the links did to the messages.
    fn send_all(&mut self, driver: &mut impl Driver<P::Message>) -> Vec<Step> {
        let mut mishaps = Vec::new();
        self.stats.multicast(&mut self.out);
        let now = (!self.links.are_perfect() && !self.out.sends.is_empty()).then(|| driver.now());
        for (to, message) in self.out.sends.drain(..) {
            debug!("process {} sends {message:?} to process {to}", self.me);
            self.stats.sent(&message);
            let id = self.ids.take();
            let envelope =
                |due, message| Envelope { from: self.me, id, due, entries: self.entries, message };
            match now.map_or(Fate::Arrives(0), |now| self.links.fate(to, now)) {
                Fate::Arrives(due) => driver.send(to, envelope(due, message)),
                Fate::ArrivesTwice(first, second) => {
                    self.stats.duplicated += 1;
                    mishaps.push(Step::Duplicate(id));
                    driver.send(to, envelope(first, message.clone()));
                    driver.send(to, envelope(second, message));
                }
                Fate::Lost(cause) => {
                    self.stats.lost(&message, self.me, to, cause, driver.now());
                    mishaps.push(Step::Lose(id, cause));
                }
            }
        }
        mishaps
    }

    fn is_recording(&self) -> bool {
        self.journal.as_ref().is_some_and(|journal| !journal.is_full())
    }

    /// Journals something that is no input to the node.
    pub(super) fn note(&mut self, step: Step, driver: &mut impl Driver<P::Message>) {
        if let Some(journal) = &mut self.journal {
            journal.write(&Record::new(driver.now(), Some(step)), 1);
        }
    }
}
