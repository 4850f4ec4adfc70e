//! A process in time: its node, with delayed messages, timers, faults, counting and a journal.
//!
//! Real threads and the simulator differ only in the [`Driver`] that they give it.

mod backlog;
mod client;
mod effects;
mod event_queue;
mod faults;
mod feed;
mod journal;
mod plan;
mod stall;
mod stats;
mod waits;

use std::sync::Arc;

pub(crate) use backlog::Backlog;
use backlog::Tally;
pub(crate) use client::{Activity, Client, Context};
use event_queue::{Due, EventQueue, earlier};
use faults::Schedule;
pub(crate) use feed::Feed;
pub(crate) use journal::{Journal, Record};
use log::debug;
pub(crate) use plan::Plan;
pub(crate) use stall::{StallDetector, Status};
pub(crate) use stats::{Stats, Times};
pub use waits::LongestWait;

use super::boxed::Boxed;
use super::network::{Fault, Links, Time};
use super::node::Node;
use super::protocol::{Input, Observable, Protocol};
use super::watch::Gauge;
use crate::actor::{BoxedMessage, Cut, LossCause, Message, Outbox, ProcessId, Waiter};
use crate::error::{Error, catch_message};
use crate::guard::Call;
use crate::trace::{Groups, MessageIds, Notice, Step};

/// The world around a process.
pub(crate) trait Driver<M> {
    const SHORTEST_TIMER: Time = 0;
    fn now(&mut self) -> Time;
    /// As `now`, but a reading since the latest mail will do, if it is at least `earliest`.
    fn about_now(&mut self, _earliest: Time) -> Time {
        self.now()
    }
    fn send(&mut self, to: ProcessId, envelope: Envelope<M>);
    /// Hands a fault of the network to every other process.
    fn spread(&mut self, from: ProcessId, fault: &Fault);
}

/// A message on its way.
#[derive(Clone, Debug)]
pub(crate) struct Envelope<M> {
    /// The receiver itself for a message from outside, which has no `id`.
    from: ProcessId,
    id: u64,
    /// It waits at its receiver until then. 0 is at once.
    due: Time,
    /// The sender's [`Context::carried`].
    carried: u64,
    message: M,
}

impl<M> Envelope<M> {
    pub(crate) fn is_delayed(&self) -> bool {
        self.due > 0
    }
}

pub(crate) struct Process<P: Protocol> {
    me: ProcessId,
    node: Node<P>,
    out: Outbox<P::Message>,
    notices: Vec<Notice>,
    client: Box<dyn Client>,
    queue: EventQueue<P::Message>,
    schedule: Schedule,
    links: Links,
    tally: Tally,
    ids: MessageIds,
    carried: u64,
    stats: Stats,
    gauge: Arc<Gauge>,
    journal: Option<Journal>,
    feed: Option<Arc<Feed>>,
    /// Whether there is a feed, or a journal with room.
    makes_records: bool,
    /// The record of the step under way, which a panic would leave here.
    unfinished: Option<Record>,
    panic: Option<String>,
}

/// What is left of a process when its run is over.
pub(crate) struct ProcessEnd {
    pub(crate) protocol: Box<dyn Observable>,
    pub(crate) panic: Option<String>,
    pub(crate) stats: Stats,
    pub(crate) completed: u64,
    pub(crate) waiter: Option<Waiter>,
    pub(crate) is_down: bool,
    pub(crate) unstruck_faults: usize,
    pub(crate) partitions: Vec<Groups>,
    pub(crate) cuts: Vec<Cut>,
    pub(crate) backlog: Arc<Backlog>,
    pub(crate) journal: Option<Journal>,
}

impl<P: Protocol> Process<P> {
    pub(crate) fn start(&mut self, driver: &mut impl Driver<P::Message>) {
        self.step(Input::Start, || None, driver);
        // A fault at time zero comes before any mail, however late this thread has started.
        while self.schedule.next_due() == Some(0) {
            self.act(driver);
        }
    }

    /// Takes a message from the mailbox, and delivers it at once if nothing is ahead of it.
    #[inline]
    pub(crate) fn accept(
        &mut self,
        envelope: Envelope<P::Message>,
        driver: &mut impl Driver<P::Message>,
    ) {
        if self.schedule.is_paused() || self.tally.is_storm() {
            self.set_aside(envelope, driver);
        } else if !envelope.is_delayed() && !self.queue.has_messages() {
            self.deliver(envelope, driver);
        } else {
            self.queue.hold(envelope);
        }
    }

    /// Delivers the messages that have no delay to wait out, unless the process is paused.
    pub(crate) fn take_undelayed(&mut self, driver: &mut impl Driver<P::Message>) {
        while self.next() == Some((0, Due::Message)) {
            self.act(driver);
        }
    }

    /// Takes a call from a user's thread, and acts on it before any later mail.
    pub(crate) fn call(&mut self, call: Call, driver: &mut impl Driver<P::Message>) {
        self.client.call(call);
        if self.is_down() {
            self.client.crashed();
        } else if self.client.due().is_some() && !self.schedule.is_paused() {
            self.serve_client(driver.now(), driver);
        }
    }

    /// The protocol has panicked, and must not be stepped again.
    pub(crate) fn fail(&mut self, panic: String) {
        self.gauge.clear();
        if let (Some(journal), Some(record)) = (&mut self.journal, self.unfinished.take()) {
            journal.write(record, 1);
        }
        self.panic = Some(panic);
        self.client.crashed();
    }

    /// Fails the calls of all who wait at this process.
    pub(crate) fn report_stuck(&mut self) {
        self.client.turn_away(&|| Error::Stuck(self.node.waiter(self.me)));
    }

    /// When there is next something to do without new mail.
    pub(crate) fn next_due(&self) -> Option<Time> {
        self.next().map(|(time, _)| time)
    }

    /// Whether it waits for the lock, and only mail can make it act.
    pub(crate) fn is_only_listening(&self) -> bool {
        self.node.is_waiting() && self.next().is_none()
    }

    /// Does the first thing that is due, and returns whether there was one.
    pub(crate) fn act(&mut self, driver: &mut impl Driver<P::Message>) -> bool {
        let Some((time, due)) = self.next() else { return false };
        let now = if due == Due::Client { driver.about_now(time) } else { driver.now() };
        if time > now {
            return false;
        }
        match due {
            Due::Fault => {
                let strike = self.schedule.take_next();
                self.undergo(strike, driver);
            }
            Due::Message => {
                let envelope = self.queue.take_message();
                self.stats.arrived(envelope.due, now);
                self.deliver(envelope, driver);
            }
            Due::Timer(timer) => {
                debug!("process {} times out ({timer})", self.me);
                self.queue.set_timer(timer, None);
                self.step(Input::Timeout(timer), || Some(Step::Timeout(timer.name.into())), driver);
            }
            Due::Client => self.serve_client(now, driver),
        }
        true
    }

    #[inline]
    pub(crate) fn status(&self) -> Status {
        let activity = self.client.activity(self.is_down() && !self.schedule.has_restart());
        Status {
            completed: self.client.completed(),
            is_down: self.is_down(),
            is_unfinished: activity != Activity::Finished,
            is_excused: (self.schedule.has_relief() && !self.tally.is_storm())
                || (activity == Activity::Busy && !self.is_down()),
        }
    }

    pub(crate) fn into_end(self) -> ProcessEnd {
        let is_down = self.is_down();
        let has_given_up = !is_down && self.client.is_retrying();
        let is_waiting = self.panic.is_none() && (self.node.is_waiting() || has_given_up);
        let waiter = catch_message(|| is_waiting.then(|| self.node.waiter(self.me)));
        ProcessEnd {
            panic: self.panic.or_else(|| waiter.clone().err()),
            waiter: waiter.unwrap_or(None),
            completed: self.client.completed(),
            is_down,
            unstruck_faults: self.schedule.unstruck(self.me),
            stats: self.stats,
            partitions: self.links.partitions,
            cuts: self.links.cuts,
            backlog: self.tally.backlog,
            journal: self.journal,
            protocol: Box::new(self.node.protocol),
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.node.is_down()
    }

    #[inline]
    fn next(&self) -> Option<(Time, Due)> {
        if self.tally.is_storm() {
            return None;
        }
        let fault = self.schedule.next_due().map(|time| (time, Due::Fault));
        if self.schedule.is_paused() {
            return fault;
        }
        let turn = self.client.due().filter(|_| !self.is_down()).map(|time| (time, Due::Client));
        if fault.is_none() && self.queue.is_empty() {
            return turn;
        }
        earlier(earlier(fault, self.queue.next()), turn)
    }

    #[inline]
    fn deliver(&mut self, envelope: Envelope<P::Message>, driver: &mut impl Driver<P::Message>) {
        let Envelope { from, id, carried, message, .. } = envelope;
        let is_from_outside = from == self.me;
        self.tally.add(-1);
        if self.is_down() {
            self.stats.lost(&message, from, self.me, LossCause::ReceiverCrashed, driver.now());
            if !is_from_outside {
                self.note(Step::Lose(id, LossCause::ReceiverCrashed), driver);
            }
            return;
        }
        debug!("process {} receives {message:?} from process {from}", self.me);
        self.carried = self.carried.max(carried);
        self.stats.received += u64::from(!is_from_outside && !message.is_control());
        let step = || Some(if is_from_outside { Step::Tell(0) } else { Step::Deliver(id) });
        self.step(Input::Message(from, message), step, driver);
    }

    fn serve_client(&mut self, now: Time, driver: &mut impl Driver<P::Message>) {
        let mut context =
            Context::new(self.me, now, &mut self.stats, &mut self.carried, &self.gauge);
        let Some(command) = self.client.turn(&self.node.protocol, &mut context) else { return };
        if let Some(note) = context.note {
            self.note(note, driver);
        }
        self.step(Input::Command(command), || Some(Step::Command(command)), driver);
    }
}

impl Process<Boxed> {
    pub(crate) fn protocol(&self) -> &dyn Observable {
        &self.node.protocol
    }

    /// Takes a message from outside, which is due at once.
    pub(crate) fn tell(&mut self, message: BoxedMessage) {
        self.queue.hold(Envelope { from: self.me, id: 0, due: 0, carried: 0, message });
    }
}
