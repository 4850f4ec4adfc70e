//! The shipped pool on two threads, with tasks so simple that loom can afford many schedules.

use std::sync::Arc;
use std::time::Instant;

use loom::thread::{self, JoinHandle};

use super::mail::Waker;
use super::sync::{Mutex, Receiver, Sender, unbounded};
use super::task::{Task, Turn};
use super::{pool, worker};
use crate::actor::{ProcessId, ProcessSet};
use crate::blocking::Condvar;
use crate::drivers::process::ProcessEnd;

pub(crate) enum Job {
    /// Send the inner job to that process.
    Pass(ProcessId, Box<Job>),
    /// Do the inner job when a timer fires.
    Delay(Box<Job>),
    Open(Latch),
    /// Keep the thread until the latch is open.
    Block(Latch),
    Stop,
}

/// Opens once, and tells on which of the pool's threads.
#[derive(Clone)]
pub(crate) struct Latch(Arc<(Mutex<Option<usize>>, Condvar)>);

pub(crate) struct Relays {
    senders: Vec<Sender<Job>>,
    waker: Arc<dyn Waker>,
    threads: Vec<JoinHandle<()>>,
}

struct Relay {
    me: ProcessId,
    mailbox: Receiver<Job>,
    senders: Vec<Sender<Job>>,
    delayed: Option<Job>,
}

loom::thread_local!(static THREAD: std::cell::Cell<usize> = 0.into());

impl Latch {
    pub(crate) fn new() -> Self {
        Self(Arc::new((Mutex::new(None), Condvar::default())))
    }

    pub(crate) fn wait(&self) -> usize {
        let mut opener = self.0.0.lock();
        loop {
            match *opener {
                Some(thread) => return thread,
                None => (opener, _) = self.0.1.wait(opener, None),
            }
        }
    }

    fn open(&self) {
        *self.0.0.lock() = Some(THREAD.with(|thread| thread.get()));
        self.0.1.notify_one();
    }
}

impl Relays {
    pub(crate) fn start(processes: usize) -> Self {
        let (senders, mailboxes): (Vec<_>, Vec<_>) = (0..processes).map(|_| unbounded()).unzip();
        let relay = |(me, mailbox)| {
            Box::new(Relay { me, mailbox, senders: senders.clone(), delayed: None }) as _
        };
        let tasks = mailboxes.into_iter().enumerate().map(relay).collect();
        let (schedulers, waker) = pool::schedulers(tasks, 2);
        let start = Instant::now();
        let spawn = |(number, scheduler)| {
            thread::spawn(move || {
                THREAD.with(|thread| thread.set(number));
                worker::work(scheduler, start, drop);
            })
        };
        Self { senders, waker, threads: schedulers.into_iter().enumerate().map(spawn).collect() }
    }

    pub(crate) fn send(&self, to: ProcessId, job: Job) {
        self.senders[to].send(job);
        self.waker.wake(to);
    }

    pub(crate) fn stop(self) {
        (0..self.senders.len()).for_each(|process| self.send(process, Job::Stop));
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}

impl Task for Relay {
    fn id(&self) -> ProcessId {
        self.me
    }

    fn take_turn(&mut self, _start: Instant, receivers: &mut ProcessSet) -> Turn {
        match self.delayed.take().or_else(|| self.mailbox.try_recv().ok()) {
            None => {}
            Some(Job::Pass(to, job)) => {
                self.senders[to].send(*job);
                receivers.insert(to);
            }
            Some(Job::Delay(job)) => self.delayed = Some(*job),
            Some(Job::Open(latch)) => latch.open(),
            Some(Job::Block(latch)) => _ = latch.wait(),
            Some(Job::Stop) => return Turn::Stopped,
        }
        // A time that has passed in every schedule, so that none depends on the clock.
        Turn::Idle { until: self.delayed.is_some().then_some(1), messages: 0 }
    }

    fn has_mail(&self) -> bool {
        !self.mailbox.is_empty()
    }

    fn is_only_listening(&self) -> bool {
        false
    }

    fn into_end(self: Box<Self>) -> ProcessEnd {
        unreachable!("the models take no ends")
    }
}
