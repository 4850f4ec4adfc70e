//! The workers' primitives, as loom sees them.
//!
//! Sending wakes nobody, here as there, so a worker that forgets to wake a receiver deadlocks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

pub(super) use loom::sync::atomic::AtomicU64;

use loom::sync::atomic::Ordering::AcqRel;
use loom::thread::{self, Thread};

use crate::blocking::{self, MutexGuard, has_failed};
pub(super) use crate::blocking::{Mutex, spin_wait};

/// Each use is one step to loom, where a mutex would be two.
struct Atomic<T>(AtomicU64, parking_lot::Mutex<T>);

impl<T> Atomic<T> {
    fn new(value: T) -> Arc<Self> {
        Arc::new(Self(AtomicU64::new(0), value.into()))
    }

    fn get(&self) -> parking_lot::MutexGuard<'_, T> {
        if !has_failed() {
            self.0.fetch_add(1, AcqRel);
        }
        self.1.lock()
    }
}

/// `None` once the receiver is gone.
type Queue<T> = Arc<Atomic<Option<VecDeque<T>>>>;

pub(super) struct Sender<T>(Queue<T>);

pub(super) struct Receiver<T>(Sender<T>);

pub(super) fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    let sender = Sender(Atomic::new(Some(VecDeque::new())));
    (sender.clone(), Receiver(sender))
}

impl<T> Sender<T> {
    pub(super) fn send(&self, mail: T) -> Option<()> {
        let mut mail = Some(mail);
        // Undelivered mail is dropped after the queue is let go, since that may take steps.
        let mut queue = self.0.get();
        queue.as_mut().map(|queue| queue.push_back(mail.take().unwrap()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.get().as_ref().is_none_or(VecDeque::is_empty)
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Receiver<T> {
    pub(super) fn try_recv(&self) -> Result<T, ()> {
        self.0.0.get().as_mut().and_then(VecDeque::pop_front).ok_or(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> Drop for Receiver<T> {
    /// Drops the unread mail, as the channel does.
    fn drop(&mut self) {
        let unread = self.0.0.get().take();
        drop(unread);
    }
}

pub(super) struct Parker(Unparker);

/// Holds the token that ends the next park, and the thread if it is parked.
#[derive(Clone)]
pub(super) struct Unparker(Arc<Atomic<(bool, Option<Thread>)>>);

impl Parker {
    pub(super) fn new() -> Self {
        Self(Unparker(Atomic::new((false, None))))
    }

    pub(super) fn unparker(&self) -> &Unparker {
        &self.0
    }

    pub(super) fn park(&self) {
        loop {
            let mut state = self.0.0.get();
            if std::mem::take(&mut state.0) {
                return;
            }
            state.1 = Some(thread::current());
            drop(state);
            thread::park();
        }
    }

    pub(super) fn park_deadline(&self, _deadline: Instant) {
        unreachable!("a model must not depend on the clock");
    }
}

impl Unparker {
    pub(super) fn unpark(&self) {
        let (_, parked) = std::mem::replace(&mut *self.0.get(), (true, None));
        if let Some(thread) = parked.filter(|_| !has_failed()) {
            thread.unpark();
        }
    }
}

/// The pool waits with a deadline again and again while another thread works.
#[derive(Default)]
pub(super) struct Condvar(blocking::Condvar);

impl Condvar {
    pub(super) fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        match deadline {
            None => self.0.wait(guard, None),
            Some(_) => self.0.poll(guard),
        }
    }

    pub(super) fn notify_one(&self) {
        self.0.notify_one();
    }
}
