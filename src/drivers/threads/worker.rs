//! The loop that a process's thread runs.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::sync::WaitGroup;

use super::mailbox::{Address, Mailbox};
use super::status_table::StatusTable;
use super::throttle::{Listener, Throttle};
use crate::actor::{ProcessId, ProcessSet};
use crate::drivers::network::{Fault, Time, nanos};
use crate::drivers::process::{Driver, Envelope, Process, ProcessEnd, Status};
use crate::drivers::protocol::Protocol;
use crate::error::{Error, catch_message};
use crate::guard::sync::spin_wait;
use crate::guard::{Call, Line};

/// The most mail that a process takes before it looks at its timers again.
const MAIL_PER_ROUND: usize = 1024;
/// The most rounds that a busy process makes before it wakes those to whom it has written.
const ROUNDS_PER_RING: usize = 4;

pub(crate) enum Mail<M> {
    Message(Envelope<M>),
    Order(Order),
}

/// Mail that is not from a peer's algorithm.
pub(crate) enum Order {
    Call(Call),
    /// The wait group is dropped once the fault has struck.
    Suffer(Box<Fault>, WaitGroup),
    /// Runs on the process's thread, between two steps. It is given the [`Process`].
    Visit(Visit),
    ReportStuck,
    Stop,
}

type Visit = Box<dyn FnOnce(&mut dyn Any) + Send>;

/// A process as other threads reach it, whatever its messages are.
pub(crate) trait Remote: Line {
    fn order(&self, order: Order);
    fn has_mail(&self) -> bool;
}

impl<M: Send> Remote for Address<Mail<M>> {
    fn order(&self, order: Order) {
        self.post(Mail::Order(order));
        Self::ring([self]);
    }

    fn has_mail(&self) -> bool {
        !self.is_empty()
    }
}

impl<M: Send> Line for Address<Mail<M>> {
    fn call(&self, call: Call) {
        self.order(Order::Call(call));
    }
}

pub(crate) type Addresses<M> = Arc<[Arc<Address<Mail<M>>>]>;

pub(crate) struct Worker<P: Protocol> {
    pub(crate) me: ProcessId,
    pub(crate) process: Process<P>,
    pub(crate) mailbox: Mailbox<Mail<P::Message>>,
    pub(crate) addresses: Addresses<P::Message>,
    pub(crate) statuses: Arc<StatusTable>,
}

/// The [`Driver`] of real time and real mailboxes.
struct RealTime<M> {
    start: Instant,
    addresses: Addresses<M>,
    to_ring: ProcessSet,
}

impl<M: Send> Driver<M> for RealTime<M> {
    #[inline]
    fn now(&mut self) -> Time {
        nanos(self.start.elapsed())
    }

    #[inline]
    fn send(&mut self, to: ProcessId, envelope: Envelope<M>) {
        self.addresses[to].post(Mail::Message(envelope));
        self.to_ring.insert(to);
    }

    fn spread(&mut self, from: ProcessId, fault: &Fault) {
        for (_, address) in self.addresses.iter().enumerate().filter(|(to, _)| *to != from) {
            address.order(Order::Suffer(Box::new(fault.clone()), WaitGroup::new()));
        }
    }
}

impl<M> RealTime<M> {
    /// Returns whether there was anyone to wake.
    fn ring(&mut self) -> bool {
        let has_sent = !self.to_ring.is_empty();
        if has_sent {
            Address::ring(self.to_ring.iter().map(|to| &*self.addresses[to]));
            self.to_ring.clear();
        }
        has_sent
    }
}

impl<P: Protocol> Worker<P> {
    /// Serves the mailbox until it is told to stop.
    pub(crate) fn run(mut self, start: Instant, throttle: &Throttle) -> ProcessEnd {
        let mut driver =
            RealTime { start, addresses: Arc::clone(&self.addresses), to_ring: ProcessSet::new() };
        if let Err(panic) = catch_message(|| self.serve(&mut driver, &mut throttle.listener())) {
            driver.ring();
            self.statuses.show_panic(self.me, &panic);
            self.process.fail(panic);
            self.turn_all_away();
        }
        self.process.into_end()
    }

    fn serve(&mut self, driver: &mut RealTime<P::Message>, listener: &mut Listener<'_>) {
        self.process.start(driver);
        loop {
            let mut has_acted = true;
            for _ in 0..ROUNDS_PER_RING {
                if !self.take_mail(driver, listener) {
                    return;
                }
                has_acted = self.process.act(driver);
                if !has_acted {
                    break;
                }
            }
            if driver.ring() || !self.process.is_only_listening() {
                listener.end_silence();
            }
            self.statuses.show(self.me, self.process.status());
            if !has_acted {
                self.wait(driver.start, listener);
            }
        }
    }

    /// Returns whether to go on.
    fn take_mail(
        &mut self,
        driver: &mut RealTime<P::Message>,
        listener: &mut Listener<'_>,
    ) -> bool {
        for _ in 0..MAIL_PER_ROUND {
            match self.mailbox.take() {
                None => break,
                Some(Mail::Message(envelope)) => {
                    if !envelope.is_delayed() {
                        listener.count_letter();
                    }
                    self.process.accept(envelope, driver);
                }
                Some(Mail::Order(Order::Call(call))) => self.process.call(call, driver),
                Some(Mail::Order(Order::Suffer(fault, _struck))) => {
                    self.process.inject(&fault, driver);
                    self.statuses.show(self.me, self.process.status());
                }
                Some(Mail::Order(Order::Visit(visit))) => {
                    visit(&mut self.process);
                    self.process.take_undelayed(driver);
                }
                Some(Mail::Order(Order::ReportStuck)) => self.process.report_stuck(),
                Some(Mail::Order(Order::Stop)) => return false,
            }
        }
        true
    }

    fn wait(&self, start: Instant, listener: &mut Listener<'_>) {
        if self.process.is_only_listening() {
            listener.fall_silent();
        }
        let deadline =
            self.process.next_due().and_then(|due| start.checked_add(Duration::from_nanos(due)));
        if spin_wait(deadline, || self.mailbox.has_mail()) {
            return;
        }
        listener.give_up_seat();
        match deadline {
            Some(_) => self.mailbox.wait(deadline),
            None => self.statuses.rest(self.me, || self.mailbox.wait(None)),
        }
    }

    /// After a panic the thread stays, so that every caller learns which process has failed.
    fn turn_all_away(&mut self) {
        self.statuses.show(self.me, Status::default());
        loop {
            match self.mailbox.take() {
                None => self.mailbox.wait(None),
                Some(Mail::Order(Order::Call(Call::Acquire(offer)))) => {
                    _ = offer.answer(Err(Error::Crashed(self.me)))
                }
                Some(Mail::Order(Order::Stop)) => return,
                Some(_) => {}
            }
        }
    }
}
