//! The mailbox's contract, on loom's primitives.
//!
//! Posting wakes nobody, here as there, so a process loop that forgets to ring deadlocks.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use crate::guard::sync::{Condvar, Mutex};

pub(super) struct Address<T>(Arc<Shared<T>>);

pub(super) struct Mailbox<T>(Arc<Shared<T>>);

struct Shared<T> {
    /// `None` once the owner has stopped.
    queue: Mutex<Option<VecDeque<T>>>,
    bell: Condvar,
}

pub(super) fn mailbox<T>() -> (Address<T>, Mailbox<T>) {
    let queue = Mutex::new(Some(VecDeque::new()));
    let shared = Arc::new(Shared { queue, bell: Condvar::default() });
    (Address(Arc::clone(&shared)), Mailbox(shared))
}

impl<T> Address<T> {
    /// Mail for a process that has stopped is dropped.
    pub(super) fn post(&self, mail: T) {
        if let Some(queue) = &mut *self.0.queue.lock() {
            queue.push_back(mail);
        }
    }

    pub(super) fn ring<'a>(addresses: impl IntoIterator<Item = &'a Self>)
    where
        T: 'a,
    {
        addresses.into_iter().for_each(|address| address.0.bell.notify_one());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.queue.lock().as_ref().is_none_or(VecDeque::is_empty)
    }
}

impl<T> Mailbox<T> {
    pub(super) fn take(&self) -> Option<T> {
        self.0.queue.lock().as_mut()?.pop_front()
    }

    pub(super) fn has_mail(&self) -> bool {
        self.0.queue.lock().as_ref().is_some_and(|queue| !queue.is_empty())
    }

    pub(super) fn wait(&self, deadline: Option<Instant>) {
        assert!(deadline.is_none(), "a model must not depend on the clock");
        let queue = self.0.queue.lock();
        if queue.as_ref().is_some_and(VecDeque::is_empty) {
            self.0.bell.wait(queue, None);
        }
    }
}

impl<T> Drop for Mailbox<T> {
    /// Drops the unread mail, as the channel does.
    fn drop(&mut self) {
        let unread = self.0.queue.lock().take();
        drop(unread);
    }
}
