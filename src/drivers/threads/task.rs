//! A process with its mailbox, as a worker runs it: one turn at a time.
//!
//! Mailboxes are unbounded, since bounded ones can deadlock in a cycle.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use super::mail::{Address, Mail, Order};
use super::status_table::StatusTable;
use super::sync::{Receiver, Sender, unbounded};
use crate::actor::{ProcessId, ProcessSet};
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Fault, Time, nanos};
use crate::drivers::process::{Driver, Envelope, Invocation, Process, ProcessEnd, Status};
use crate::error::catch_message;

/// The most mail that a process takes before it looks at its timers again.
const MAIL_PER_ROUND: usize = 1024;
/// It is odd, so that a process that only opens and closes ends some of its turns between the two.
/// Otherwise those that share a thread would hide each other's races.
const ROUNDS_PER_TURN: usize = 3;

pub(super) trait Task: Send {
    fn id(&self) -> ProcessId;

    /// Takes mail and does what is due. It wakes nobody, but adds to `receivers`.
    fn take_turn(&mut self, start: Instant, receivers: &mut ProcessSet) -> Turn;

    fn has_mail(&self) -> bool;

    /// Whether it waits to return, and only mail can make it act.
    fn is_only_listening(&self) -> bool;

    fn into_end(self: Box<Self>) -> ProcessEnd;
}

/// How a turn has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    /// There is more to do.
    Busy,
    /// Nothing is left to do before new mail or that time.
    Idle {
        until: Option<Time>,
        /// How many undelayed messages the turn took. The throttle goes by it.
        messages: usize,
    },
    Stopped,
}

/// A task for each process, and the address of its mailbox.
pub(super) type Tasks = (Vec<Box<dyn Task>>, Vec<Box<dyn Address>>);

pub(super) fn tasks<P: StateMachine>(
    processes: Vec<Process<P>>,
    statuses: &Arc<StatusTable>,
) -> Tasks {
    let (senders, mailboxes): (Vec<_>, Vec<_>) = processes.iter().map(|_| unbounded()).unzip();
    let senders: Arc<[_]> = senders.into();
    let (mut tasks, mut addresses): Tasks = Tasks::default();
    let mut mailboxes = mailboxes.into_iter();
    for process in processes {
        let (me, mailbox) = (tasks.len(), mailboxes.next().expect("each has one"));
        addresses.push(Box::new(senders[me].clone()));
        let (senders, statuses) = (Arc::clone(&senders), Arc::clone(statuses));
        let state = RunState::New;
        tasks.push(Box::new(ProcessTask { me, state, process, mailbox, senders, statuses }));
    }
    (tasks, addresses)
}

struct ProcessTask<P: StateMachine> {
    me: ProcessId,
    state: RunState,
    process: Process<P>,
    mailbox: Receiver<Mail<P::Message>>,
    senders: Arc<[Sender<Mail<P::Message>>]>,
    statuses: Arc<StatusTable>,
}

#[derive(Clone, Copy, PartialEq)]
enum RunState {
    New,
    Running,
    Panicked,
}

/// The [`Driver`] of real time and real mailboxes.
struct RealTime<'a, M> {
    start: Instant,
    /// The latest reading of the clock, unless mail has been taken since.
    reading: Option<Time>,
    senders: &'a [Sender<Mail<M>>],
    receivers: &'a mut ProcessSet,
}

impl<M> RealTime<'_, M> {
    #[inline(always)]
    fn post(&mut self, to: ProcessId, mail: Mail<M>) {
        // Mail for a process that has stopped is dropped.
        _ = self.senders[to].send(mail);
        self.receivers.insert(to);
    }
}

impl<M> Driver<M> for RealTime<'_, M> {
    #[inline]
    fn now(&mut self) -> Time {
        *self.reading.insert(nanos(self.start.elapsed()))
    }

    #[inline]
    fn about_now(&mut self, earliest: Time) -> Time {
        self.reading.filter(|&time| time >= earliest).unwrap_or_else(|| self.now())
    }

    // Inlined, it builds the mail in place. To copy an envelope just after writing it stalls the core.
    #[inline(always)]
    fn send(&mut self, to: ProcessId, envelope: Envelope<M>) {
        self.post(to, Mail::Message(envelope));
    }

    fn spread(&mut self, from: ProcessId, fault: &Fault) {
        for to in (0..self.senders.len()).filter(|&to| to != from) {
            self.post(to, Mail::Order(Order::Suffer(Box::new(fault.clone()), None)));
        }
    }
}

impl<P: StateMachine> Task for ProcessTask<P> {
    fn id(&self) -> ProcessId {
        self.me
    }

    fn take_turn(&mut self, start: Instant, receivers: &mut ProcessSet) -> Turn {
        self.statuses.show_rest(self.me, false, true);
        let turn = catch_message(|| match self.state {
            RunState::New | RunState::Running => self.serve(start, receivers),
            RunState::Panicked => self.turn_all_away(start, receivers),
        });
        let turn = turn.unwrap_or_else(|panic| self.fail(panic));
        let is_over = matches!(turn, Turn::Idle { until: None, .. });
        let is_resting = is_over || (turn != Turn::Busy && !self.process.holds_mail());
        self.statuses.show_rest(self.me, is_resting, !is_over);
        turn
    }

    fn has_mail(&self) -> bool {
        !self.mailbox.is_empty()
    }

    fn is_only_listening(&self) -> bool {
        self.state == RunState::Running && self.process.is_only_listening()
    }

    fn into_end(self: Box<Self>) -> ProcessEnd {
        self.process.into_end()
    }
}

impl<P: StateMachine> ProcessTask<P> {
    fn serve(&mut self, start: Instant, receivers: &mut ProcessSet) -> Turn {
        let Self { me, process, statuses, .. } = self;
        let driver = &mut RealTime { start, reading: None, senders: &self.senders, receivers };
        if self.state == RunState::New {
            self.state = RunState::Running;
            process.start(driver);
        }
        let (mut turn, mut messages) = (Turn::Busy, 0);
        for _ in 0..ROUNDS_PER_TURN {
            for _ in 0..MAIL_PER_ROUND {
                if statuses.is_aborted() {
                    return Turn::Stopped;
                }
                // Asking first spares the fence with which `try_recv` finds a channel empty.
                if self.mailbox.is_empty() {
                    break;
                }
                driver.reading = None;
                match self.mailbox.try_recv() {
                    Err(_) => break,
                    Ok(Mail::Message(envelope)) => {
                        messages += usize::from(!envelope.is_delayed());
                        process.accept(envelope, driver);
                    }
                    Ok(Mail::Invoke(invocation)) => process.invoke(invocation, driver),
                    Ok(Mail::Order(Order::Call(call))) => process.call(call, driver),
                    Ok(Mail::Order(Order::Suffer(fault, _struck))) => {
                        process.inject(&fault, driver);
                        statuses.show(*me, process.status());
                    }
                    Ok(Mail::Order(Order::Visit(visit))) => {
                        process.catch_up(usize::MAX, driver);
                        visit(process.state());
                    }
                    Ok(Mail::Order(Order::ReportStuck)) => process.report_stuck(),
                    Ok(Mail::Order(Order::Stop)) => return Turn::Stopped,
                }
            }
            if let ControlFlow::Break(until) = process.act(driver) {
                turn = Turn::Idle { until, messages };
                break;
            }
        }
        statuses.show(*me, process.status());
        turn
    }

    #[cold]
    fn fail(&mut self, panic: String) -> Turn {
        self.state = RunState::Panicked;
        self.statuses.show_panic(self.me, &panic);
        self.process.fail(panic);
        self.statuses.show(self.me, Status::default());
        Turn::Busy
    }

    /// After a panic the task stays, so that every caller learns which process has failed.
    fn turn_all_away(&mut self, start: Instant, receivers: &mut ProcessSet) -> Turn {
        let driver = &mut RealTime { start, reading: None, senders: &self.senders, receivers };
        while let Ok(mail) = self.mailbox.try_recv() {
            match mail {
                Mail::Order(Order::Call(call))
                | Mail::Invoke(Invocation { caller: Some(call), .. }) => {
                    self.process.call(call, driver)
                }
                Mail::Order(Order::Stop) => return Turn::Stopped,
                _ => {}
            }
        }
        Turn::Idle { until: None, messages: 0 }
    }
}
