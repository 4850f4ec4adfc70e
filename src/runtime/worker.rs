//! The loop that a process's thread runs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_utils::sync::WaitGroup;

use super::board::Board;
use super::mailbox::{Address, Mailbox};
use super::waiting_room::{Listener, WaitingRoom};
use crate::error::{Error, Result, catch_panic};
use crate::guard::sync::linger;
use crate::guard::{Call, Line};
use crate::network::{Fault, Time, nanos};
use crate::process::{Driver, Envelope, Process, Remains, Status};
use crate::protocol::{ProcessId, ProcessSet, Protocol};

/// The most mail that a process takes before it looks at its timers again.
const MAIL_PER_ROUND: usize = 1024;
/// The most rounds that a busy process makes before it wakes those to whom it has written.
const ROUNDS_PER_RING: usize = 4;

pub(super) enum Mail<M> {
    Message(Envelope<M>),
    Order(Order),
}

/// Mail that is not from a peer's algorithm.
pub(super) enum Order {
    Call(Call),
    /// The wait group is dropped once the fault has struck.
    Suffer(Box<Fault>, WaitGroup),
    ReportStuck,
    Stop,
}

/// A process as other threads reach it, whatever its messages are.
pub(super) trait Remote: Line {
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

pub(super) type Addresses<M> = Arc<[Arc<Address<Mail<M>>>]>;

pub(super) struct Worker<P: Protocol> {
    pub(super) me: ProcessId,
    pub(super) process: Process<P>,
    pub(super) mailbox: Mailbox<Mail<P::Message>>,
    pub(super) addresses: Addresses<P::Message>,
    pub(super) board: Arc<Board>,
}

/// The [`Driver`] of real time and real mailboxes.
struct Post<M> {
    start: Instant,
    addresses: Addresses<M>,
    to_ring: ProcessSet,
}

impl<M: Send> Driver<M> for Post<M> {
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

impl<M> Post<M> {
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
    pub(super) fn run(mut self, start: Instant, room: &WaitingRoom) -> Result<Remains> {
        let mut post =
            Post { start, addresses: Arc::clone(&self.addresses), to_ring: ProcessSet::new() };
        match catch_panic(self.me, || self.serve(&mut post, &mut room.listener())) {
            Ok(()) => catch_panic(self.me, || self.process.into_remains()),
            Err(panic) => {
                post.ring();
                self.board.show_panic();
                self.turn_all_away();
                Err(panic)
            }
        }
    }

    fn serve(&mut self, post: &mut Post<P::Message>, listener: &mut Listener<'_>) {
        self.process.start(post);
        loop {
            let mut has_acted = true;
            for _ in 0..ROUNDS_PER_RING {
                if !self.take_mail(post, listener) {
                    return;
                }
                has_acted = self.process.act(post);
                if !has_acted {
                    break;
                }
            }
            if post.ring() || !self.process.is_only_listening() {
                listener.end_silence();
            }
            self.board.show(self.me, self.process.status());
            if !has_acted {
                self.wait(post.start, listener);
            }
        }
    }

    /// Returns whether to go on.
    fn take_mail(&mut self, post: &mut Post<P::Message>, listener: &mut Listener<'_>) -> bool {
        for _ in 0..MAIL_PER_ROUND {
            match self.mailbox.take() {
                None => break,
                Some(Mail::Message(envelope)) => {
                    if !envelope.is_delayed() {
                        listener.count_letter();
                    }
                    self.process.accept(envelope, post);
                }
                Some(Mail::Order(Order::Call(call))) => self.process.call(call, post),
                Some(Mail::Order(Order::Suffer(fault, _struck))) => {
                    self.process.inject(&fault, post)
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
        if linger(deadline, || self.mailbox.has_mail()) {
            return;
        }
        listener.give_up_seat();
        match deadline {
            Some(_) => self.mailbox.wait(deadline),
            None => self.board.rest(self.me, || self.mailbox.wait(None)),
        }
    }

    /// After a panic the thread stays, so that every caller learns which process has failed.
    fn turn_all_away(&mut self) {
        self.process.fail();
        self.board.show(self.me, Status::default());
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
