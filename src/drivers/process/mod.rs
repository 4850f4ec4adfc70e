//! A process in time: its node, with delayed messages, timers, faults, counting and a journal.
//!
//! Real threads and the simulator differ only in the [`Driver`] that they give it.

mod backlog;
mod client;
mod effects;
mod envelope;
mod event_queue;
mod faults;
mod feed;
mod journal;
mod plan;
mod schedule;
mod stall;
mod stats;
mod waits;

use std::any::Any;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;

use backlog::Account;
pub(crate) use backlog::Backlog;
pub(crate) use client::{Activity, Client, Context};
pub(crate) use envelope::{Driver, Envelope, Invocation};
use event_queue::{Due, EventQueue, earlier};
pub(crate) use feed::Feed;
pub(crate) use journal::{Journal, Record};
use log::debug;
pub(crate) use plan::Plan;
use schedule::Schedule;
pub(crate) use stall::{StallDetector, Status};
pub(crate) use stats::{Stats, Times};
pub use waits::LongestWait;

use super::machine::{Input, StateMachine};
use super::network::{Barriers, Links, Time};
use super::node::Node;
use super::watch::Gauge;
use crate::actor::{LossCause, Message, Outbox, ProcessId, Waiter};
use crate::error::{Error, catch_message};
use crate::trace::{Fate, MessageIds, Output, Step};

/// What a paused process keeps, if its peers send again whatever is lost.
const PAUSED_MAILBOX: usize = 4096;

pub(crate) struct Process<P: StateMachine> {
    me: ProcessId,
    node: Node<P>,
    out: Outbox<P::Message>,
    outputs: Vec<Output>,
    client: Box<dyn Client>,
    queue: EventQueue<P::Message>,
    /// Those from outside that wait for their turn, oldest first.
    invocations: VecDeque<Invocation<P::Message>>,
    /// Those that the protocol has put off, oldest first.
    put_off: VecDeque<Invocation<P::Message>>,
    schedule: Schedule,
    links: Links,
    account: Account,
    ids: MessageIds,
    clock: u64,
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
    pub(crate) machine: Box<dyn StateMachine>,
    pub(crate) panic: Option<String>,
    pub(crate) stats: Stats,
    pub(crate) completed: u64,
    pub(crate) waiter: Option<Waiter>,
    pub(crate) is_down: bool,
    pub(crate) unstruck_faults: usize,
    pub(crate) barriers: Barriers,
    pub(crate) backlog: Arc<Backlog>,
    pub(crate) journal: Option<Journal>,
}

impl<P: StateMachine> Process<P> {
    pub(crate) fn start(&mut self, driver: &mut impl Driver<P::Message>) {
        self.step(Input::Start, || None, driver);
        // A fault at time zero comes before any mail, however late this thread has started.
        while self.schedule.next_due() == Some(0) {
            _ = self.act(driver);
        }
    }

    /// Takes a message from the mailbox, and delivers it at once if nothing is ahead of it.
    #[inline]
    pub(crate) fn accept(
        &mut self,
        envelope: Envelope<P::Message>,
        driver: &mut impl Driver<P::Message>,
    ) {
        if self.schedule.is_paused() || self.account.is_storm() {
            self.set_aside(envelope, driver);
        } else if !envelope.is_delayed() && !self.queue.has_undelayed() {
            self.deliver(envelope, driver);
        } else {
            self.queue.hold(envelope);
        }
    }

    /// Keeps a message for a process that takes no steps. Heartbeats would pile up for as long as
    /// a pause lasts, so a full mailbox drops them, as a socket's buffer does.
    fn set_aside(&mut self, envelope: Envelope<P::Message>, driver: &mut impl Driver<P::Message>) {
        let may_drop = self.account.peers_resend && self.schedule.is_paused();
        if !may_drop || self.queue.len() < PAUSED_MAILBOX {
            return self.queue.hold(envelope);
        }
        let Envelope { from, id, message, .. } = envelope;
        self.account.add(-1);
        self.stats.lost(&message, from, self.me, LossCause::Overflow, driver.now());
        self.note(Step::Message(id, Fate::Lose(LossCause::Overflow)), driver);
    }

    /// Takes an operation from outside, and invokes it at once if nothing is ahead of it.
    #[inline]
    pub(crate) fn invoke(
        &mut self,
        invocation: Invocation<P::Message>,
        driver: &mut impl Driver<P::Message>,
    ) {
        if self.invocations.is_empty() && !self.schedule.is_paused() && !self.account.is_storm() {
            return self.begin(invocation, driver);
        }
        self.invocations.push_back(invocation);
        // Two for one, so that it catches up and yet goes on looking at its mailbox.
        self.catch_up(2, driver);
    }

    /// Invokes at `most` so many of the operations that have waited, unless the process is paused.
    pub(crate) fn catch_up(&mut self, most: usize, driver: &mut impl Driver<P::Message>) {
        for _ in 0..most.min(self.invocations.len()) {
            if self.next() == Some((0, Due::Invocation)) {
                _ = self.act(driver);
            }
        }
    }

    /// `None` while it is down.
    pub(crate) fn state(&self) -> Option<&dyn Any> {
        (!self.is_down()).then(|| self.node.machine.state())
    }

    /// Takes a call from a user's thread, and acts on it before any later mail.
    pub(crate) fn call(&mut self, call: Box<dyn Any + Send>, driver: &mut impl Driver<P::Message>) {
        self.client.call(call);
        if self.is_down() || self.panic.is_some() {
            self.client.crashed();
        } else if self.client.due().is_some() && !self.schedule.is_paused() {
            self.serve_client(driver.now(), driver);
        }
    }

    /// The protocol has panicked, and must not be stepped again.
    pub(crate) fn fail(&mut self, panic: String) {
        self.gauge.clear();
        if let (Some(journal), Some(record)) = (&mut self.journal, &mut self.unfinished.take()) {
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

    /// Whether it waits to return, and only mail can make it act.
    pub(crate) fn is_only_listening(&self) -> bool {
        self.next().is_none() && !self.client.is_concurrent() && self.node.is_waiting()
    }

    /// Whether it holds a message or an operation, as opposed to timers and faults alone.
    pub(crate) fn holds_mail(&self) -> bool {
        self.queue.has_messages() || !self.invocations.is_empty()
    }

    /// Does the first thing that is due. If there is none, it breaks with the [next time](Self::next_due).
    #[inline]
    pub(crate) fn act(
        &mut self,
        driver: &mut impl Driver<P::Message>,
    ) -> ControlFlow<Option<Time>> {
        let Some((time, due)) = self.next() else { return ControlFlow::Break(None) };
        let now = if due == Due::Client { driver.about_now(time) } else { driver.now() };
        if time > now {
            return ControlFlow::Break(Some(time));
        }
        match due {
            Due::Fault => {
                let strike = self.schedule.take_next();
                self.undergo(strike, driver);
            }
            Due::Invocation if self.can_catch_up() => {
                let invocation = self.put_off.pop_front().expect("one is due");
                self.begin_now(invocation, driver);
            }
            Due::Invocation => {
                let invocation = self.invocations.pop_front().expect("one is due");
                self.begin(invocation, driver);
            }
            Due::Message => {
                let envelope = self.queue.take_message();
                if envelope.from != self.me {
                    self.stats.arrived(envelope.due, now);
                }
                self.deliver(envelope, driver);
            }
            Due::Timer(timer) => {
                debug!("{}: process {} times out ({timer})", self.stats.name, self.me);
                self.queue.set_timer(timer, None);
                self.step(Input::Timeout(timer), || Some(Step::Timeout(timer)), driver);
            }
            Due::Client => self.serve_client(now, driver),
        }
        ControlFlow::Continue(())
    }

    #[inline]
    pub(crate) fn status(&self) -> Status {
        let activity = self.client.activity(self.is_down() && !self.schedule.has_restart());
        Status {
            completed: self.client.completed(),
            taken: self.stats.handled + self.stats.refused,
            is_down: self.is_down(),
            is_unfinished: activity != Activity::Finished,
            is_excused: (self.schedule.has_relief() && !self.account.is_storm())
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
            barriers: self.links.barriers,
            backlog: self.account.backlog,
            journal: self.journal,
            machine: Box::new(self.node.machine),
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.node.is_down()
    }

    #[inline(always)]
    fn next(&self) -> Option<(Time, Due)> {
        if self.account.is_storm() {
            return None;
        }
        let fault = self.schedule.next_due().map(|time| (time, Due::Fault));
        if self.schedule.is_paused() {
            return fault;
        }
        let turn = self.client.due().filter(|_| !self.is_down()).map(|time| (time, Due::Client));
        if !self.invocations.is_empty() || self.can_catch_up() {
            return earlier(fault, Some((0, Due::Invocation)));
        } else if fault.is_none() && self.queue.is_empty() {
            return turn;
        }
        earlier(earlier(fault, self.queue.next()), turn)
    }

    #[inline(always)]
    fn deliver(&mut self, envelope: Envelope<P::Message>, driver: &mut impl Driver<P::Message>) {
        let Envelope { from, id, clock, message, .. } = envelope;

        self.account.add(-1);
        if self.is_down() {
            self.stats.lost(&message, from, self.me, LossCause::ReceiverCrashed, driver.now());
            return self.note(Step::Message(id, Fate::Lose(LossCause::ReceiverCrashed)), driver);
        }
        debug!("{}: process {} receives {message:?} from process {from}", self.stats.name, self.me);
        self.clock = self.clock.max(clock);
        self.stats.received += u64::from(from != self.me && !message.is_control());
        self.step(Input::Message(from, message), || Some(Step::Message(id, Fate::Deliver)), driver);
    }

    /// Whether the protocol now takes an operation that it has put off.
    #[inline]
    fn can_catch_up(&self) -> bool {
        self.put_off.front().is_some_and(|first| !self.node.machine.puts_off(first.operation))
    }

    #[inline]
    fn begin(&mut self, invocation: Invocation<P::Message>, driver: &mut impl Driver<P::Message>) {
        let is_behind =
            |first: &Invocation<_>| first.operation.signature == invocation.operation.signature;
        if self.node.machine.puts_off(invocation.operation)
            || self.put_off.front().is_some_and(is_behind)
        {
            return self.put_off.push_back(invocation);
        }
        self.begin_now(invocation, driver);
    }

    #[inline]
    fn begin_now(
        &mut self,
        invocation: Invocation<P::Message>,
        driver: &mut impl Driver<P::Message>,
    ) {
        let Invocation { operation, message, caller } = invocation;
        self.account.add(-1);
        if let Some(caller) = caller {
            self.client.call(caller);
        }
        if self.is_down() {
            self.client.crashed();
            self.stats.refused += 1;
            return self.stats.lost(
                &message,
                self.me,
                self.me,
                LossCause::ReceiverCrashed,
                driver.now(),
            );
        }
        self.stats.handled += 1;
        debug!("{}: process {} receives {message:?} from outside", self.stats.name, self.me);
        self.step(
            Input::Invoke(operation, Some(message)),
            || Some(Step::Invoke(operation)),
            driver,
        );
    }

    fn serve_client(&mut self, now: Time, driver: &mut impl Driver<P::Message>) {
        let mut context = Context::new(self.me, now, &mut self.stats, &mut self.clock, &self.gauge);
        let Some(operation) = self.client.turn(&self.node.machine, &mut context) else { return };
        if let Some(note) = context.note {
            self.note(note, driver);
        }
        self.step(Input::Invoke(operation, None), || Some(Step::Invoke(operation)), driver);
    }
}
