//! Carries out what a node wrote to its outbox.

use log::debug;

use super::feed::Place;
use super::{Context, Driver, Envelope, Feed, Process, Record};
use crate::actor::BoxedMessage;
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::network::{Outcome, When, nanos};
use crate::trace::{Fate, Output, Step};

impl<P: StateMachine> Process<P> {
    /// Steps the node, and carries out its effects. `step` names the step for its record.
    #[inline]
    pub(super) fn step(
        &mut self,
        input: Input<P::Message>,
        step: impl FnOnce() -> Option<Step>,
        driver: &mut impl Driver<P::Message>,
    ) {
        if self.makes_records {
            self.begin_record(&input, step(), driver);
        }
        let Self { gauge, node, out, outputs, .. } = self;
        gauge.during_step(input, |input| node.step(input, out, outputs));
        if self.unfinished.is_some() || !self.outputs.is_empty() || !self.out.is_empty() {
            self.carry_out(driver);
        }
    }

    #[inline]
    fn begin_record(
        &mut self,
        input: &Input<P::Message>,
        step: Option<Step>,
        driver: &mut impl Driver<P::Message>,
    ) {
        let record = self.unfinished.insert(Record::new(driver.now(), step));
        if let Input::Invoke(_, Some(message)) = input {
            record.input = Some(BoxedMessage::new(message.clone()));
        }
    }

    fn carry_out(&mut self, driver: &mut impl Driver<P::Message>) {
        let lines = || self.outputs.iter().filter(|output| output.has_event()).count();
        let events = self.unfinished.as_ref().map(|_| 1 + lines() + self.out.sends.len());
        // Whatever a caller invokes once it has its answer must come later in the feed.
        let has_return = || self.outputs.iter().any(|output| matches!(output, Output::Return(..)));
        let feed = self.feed.as_ref().filter(|_| has_return()).cloned();
        let place = feed.as_deref().map(Feed::next_place);
        // The client hears first: a message of this step may let another process return.
        let (serial, milestone) = self.notify_client(driver);
        if !self.out.timers.is_empty() {
            self.set_timers(driver);
        }
        match events {
            Some(events) => self.send_and_record(events, serial, place, driver),
            None if self.out.sends.is_empty() => {}
            None => _ = self.send_all(driver),
        }
        if let Some(milestone) = milestone {
            self.reach(milestone, driver);
        }
    }

    /// The step has come to so many `events`, beside what the links will do to its messages.
    fn send_and_record(
        &mut self,
        events: usize,
        serial: Option<u64>,
        place: Option<Place<'_>>,
        driver: &mut impl Driver<P::Message>,
    ) {
        let feed = self.feed.take();
        // Held while the messages go out, so that whoever receives one comes later in the feed.
        let place = place.or_else(|| feed.as_deref().map(Feed::next_place));
        let mishaps = if self.out.sends.is_empty() { Vec::new() } else { self.send_all(driver) };
        let events = events + mishaps.len();
        let record = self.unfinished.as_mut().expect("the step has a record");
        (record.serial, record.mishaps) = (serial, mishaps);
        place.into_iter().for_each(|place| place.fill(self.me, record));
        self.feed = feed;
        self.write(events);
    }

    /// Returns the [`Context::serial`] and the [`Context::milestone`] that the client has set.
    #[inline]
    fn notify_client(
        &mut self,
        driver: &mut impl Driver<P::Message>,
    ) -> (Option<u64>, Option<When>) {
        if self.outputs.is_empty() {
            return (None, None);
        }
        let now = driver.about_now(0);
        let mut context = Context::new(self.me, now, &mut self.stats, &mut self.clock, &self.gauge);
        self.outputs.iter().for_each(|output| self.client.take(output, &mut context));
        self.outputs.clear();
        (context.serial, context.milestone)
    }

    fn set_timers<D: Driver<P::Message>>(&mut self, driver: &mut D) {
        let now = driver.now();
        for (timer, after) in self.out.timers.drain(..) {
            let length = after.map(|after| nanos(after).max(D::SHORTEST_TIMER));
            self.queue.set_timer(timer, length.map(|length| now.saturating_add(length)));
        }
    }

    /// Returns what the links did to the messages.
    fn send_all<D: Driver<P::Message>>(&mut self, driver: &mut D) -> Vec<Step> {
        let mut mishaps = Vec::new();
        self.stats.multicast(&mut self.out);
        let now = (!self.links.are_perfect()).then(|| driver.now());
        for (to, message) in self.out.sends.drain(..) {
            debug!("{}: process {} sends {message:?} to process {to}", self.stats.name, self.me);
            let id = self.ids.take();
            let envelope =
                |due, message| Envelope { from: self.me, id, due, clock: self.clock, message };
            if to == self.me {
                // It has a time, so that timers and other mail get their turn before it.
                self.account.add(1);
                self.queue
                    .hold(envelope(driver.now().saturating_add(D::SHORTEST_TIMER).max(1), message));
                continue;
            }
            self.stats.sent(&message);
            match now.map_or(Outcome::Arrives(0), |now| self.links.fate(to, now)) {
                Outcome::Arrives(due) => {
                    self.account.add(1);
                    driver.send(to, envelope(due, message));
                }
                Outcome::ArrivesTwice(first, second) => {
                    self.account.add(2);
                    self.stats.duplicated += 1;
                    mishaps.push(Step::Message(id, Fate::Duplicate));
                    driver.send(to, envelope(first, message.clone()));
                    driver.send(to, envelope(second, message));
                }
                Outcome::Lost(cause) => {
                    self.stats.lost(&message, self.me, to, cause, driver.now());
                    mishaps.push(Step::Message(id, Fate::Lose(cause)));
                }
            }
        }
        mishaps
    }

    /// Records something that is no input to the node.
    pub(super) fn note(&mut self, step: Step, driver: &mut impl Driver<P::Message>) {
        if self.makes_records {
            let record = self.unfinished.insert(Record::new(driver.now(), Some(step)));
            self.feed.iter().for_each(|feed| feed.next_place().fill(self.me, record));
            self.write(1);
        }
    }

    /// Ends the record under way.
    #[inline]
    fn write(&mut self, events: usize) {
        if let (Some(journal), Some(record)) = (&mut self.journal, &mut self.unfinished) {
            journal.write(record, events);
            self.makes_records = self.feed.is_some() || !journal.is_full();
        }
        self.unfinished = None;
    }
}
