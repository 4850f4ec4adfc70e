//! A process's mailbox: a channel, and a bell to wake its owner.
//!
//! The channel is unbounded, since bounded ones can deadlock in a cycle. Posting and ringing are
//! separate, so that a sender can post a whole batch before the receiver wakes.

use std::sync::atomic::{AtomicBool, Ordering, fence};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

pub(super) struct Address<T> {
    sender: Sender<T>,
    bell: Arc<Bell>,
}

pub(super) struct Mailbox<T> {
    receiver: Receiver<T>,
    bell: Arc<Bell>,
}

#[derive(Default)]
struct Bell {
    is_asleep: AtomicBool,
    owner: OnceLock<Thread>,
}

pub(super) fn mailbox<T>() -> (Address<T>, Mailbox<T>) {
    let (sender, receiver) = crossbeam_channel::unbounded();
    let bell = Arc::new(Bell::default());
    (Address { sender, bell: Arc::clone(&bell) }, Mailbox { receiver, bell })
}

impl<T> Address<T> {
    /// Mail for a process that has stopped is dropped.
    #[inline]
    pub(super) fn post(&self, mail: T) {
        _ = self.sender.send(mail);
    }

    /// Wakes the owners of those mailboxes, if they sleep. It must follow every batch of posts.
    pub(super) fn ring<'a>(addresses: impl IntoIterator<Item = &'a Self>)
    where
        T: 'a,
    {
        // Pairs with the fence in `wait`: the owner sees the mail, or this thread sees it asleep.
        fence(Ordering::SeqCst);
        for Self { bell, .. } in addresses {
            if bell.is_asleep.load(Ordering::Relaxed)
                && bell.is_asleep.swap(false, Ordering::Acquire)
                && let Some(owner) = bell.owner.get()
            {
                owner.unpark();
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sender.is_empty()
    }
}

impl<T> Mailbox<T> {
    #[inline]
    pub(super) fn take(&self) -> Option<T> {
        self.receiver.try_recv().ok()
    }

    #[inline]
    pub(super) fn has_mail(&self) -> bool {
        !self.receiver.is_empty()
    }

    /// Sleeps until there is mail or the deadline has come. It may return sooner.
    pub(super) fn wait(&self, deadline: Option<Instant>) {
        self.bell.owner.get_or_init(thread::current);
        self.bell.is_asleep.store(true, Ordering::Release);
        fence(Ordering::SeqCst);
        if !self.has_mail() {
            match deadline {
                Some(deadline) => {
                    thread::park_timeout(deadline.saturating_duration_since(Instant::now()))
                }
                None => thread::park(),
            }
        }
        self.bell.is_asleep.store(false, Ordering::Relaxed);
    }
}
