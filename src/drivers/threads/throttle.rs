//! Keeps a crowd of waiting processes off the cores, when each has a thread of its own.
//!
//! Under load, a waiting process may get a message for every operation of every other, and send
//! nothing until its own turn. Switching to each of them for each message would take nearly all the
//! time. So such a listener needs a permit of a semaphore. Without one it sleeps while its mail
//! piles up, and then takes it in one batch.
//!
//! To the algorithm that is just a slow link. Nobody is kept waiting for long, since a listener
//! releases its permit as soon as it sends or runs out of mail.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use log::debug;
use parking_lot::{Condvar, Mutex};

use crate::actor::ProcessId;

/// Enough that the next few to be served are awake by their turn, even if ties change their order.
pub(super) const PERMITS: usize = 8;
/// Fewer messages in one silence cost less than the sleep that would save switching for them.
pub(super) const MANY_MESSAGES: usize = 32;
/// It ends a wait if the permits go to listeners that an unfair algorithm starves.
pub(super) const LONGEST_WAIT: Duration = Duration::from_millis(500);

/// A fair semaphore.
pub(super) struct Throttle {
    free_permits: Mutex<usize>,
    /// First in, first out, and never woken by chance.
    waiters: Condvar,
}

/// One process's use of the throttle. Dropping it releases the permit.
pub(super) struct Listener {
    process: ProcessId,
    throttle: Arc<Throttle>,
    /// Taken in the present silence, if there is one.
    messages: Option<usize>,
    /// The previous silence had many messages.
    needs_permit: bool,
    has_permit: bool,
}

impl Throttle {
    pub(super) fn new() -> Self {
        Self { free_permits: Mutex::new(PERMITS), waiters: Condvar::new() }
    }
}

impl Listener {
    pub(super) fn new(process: ProcessId, throttle: Arc<Throttle>) -> Self {
        Self { process, throttle, messages: None, needs_permit: false, has_permit: false }
    }

    pub(super) fn count(&mut self, messages: usize) {
        self.messages = self.messages.map(|earlier| earlier + messages);
    }

    /// The process has sent something, or no longer just waits.
    pub(super) fn end_silence(&mut self) {
        if let Some(messages) = self.messages.take() {
            self.needs_permit = messages >= MANY_MESSAGES;
        }
        self.release_permit();
    }

    /// The process has nothing to do but listen. At the start of a silence this may sleep.
    pub(super) fn fall_silent(&mut self) {
        if self.messages.is_none() {
            self.messages = Some(0);
            if self.needs_permit {
                self.acquire_permit();
            }
        }
    }

    fn acquire_permit(&mut self) {
        let mut free = self.throttle.free_permits.lock();
        if *free > 0 {
            (*free, self.has_permit) = (*free - 1, true);
            return;
        }
        self.has_permit = !self.throttle.waiters.wait_for(&mut free, LONGEST_WAIT).timed_out();
        drop(free);
        debug!("process {} was throttled, and now takes its mail in a batch", self.process);
    }

    pub(super) fn release_permit(&mut self) {
        if mem::take(&mut self.has_permit) {
            let mut free = self.throttle.free_permits.lock();
            // The permit goes straight to the first waiter, so that no newcomer can take it.
            *free += usize::from(!self.throttle.waiters.notify_one());
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.release_permit();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    fn after_messages(throttle: &Arc<Throttle>, messages: usize) -> Listener {
        let mut listener = Listener::new(0, Arc::clone(throttle));
        listener.fall_silent();
        listener.count(messages);
        listener.end_silence();
        listener.fall_silent();
        listener
    }

    #[test]
    fn only_a_process_with_many_messages_takes_a_permit() {
        let throttle = Arc::new(Throttle::new());
        assert!(!after_messages(&throttle, MANY_MESSAGES - 1).has_permit);
        assert!(after_messages(&throttle, MANY_MESSAGES).has_permit);
    }

    #[test]
    fn a_wait_ends_even_if_no_permit_comes_free() {
        let throttle = Arc::new(Throttle::new());
        let _owners: Vec<_> =
            (0..PERMITS).map(|_| after_messages(&throttle, MANY_MESSAGES)).collect();
        assert!(!after_messages(&throttle, MANY_MESSAGES).has_permit);
    }

    #[test]
    fn a_crowd_neither_loses_permits_nor_makes_new_ones() {
        let throttle = Arc::new(Throttle::new());
        let visit = || {
            let _listener = after_messages(&throttle, MANY_MESSAGES);
            thread::yield_now();
        };
        thread::scope(|scope| {
            for _ in 0..3 * PERMITS {
                scope.spawn(|| (0..20).for_each(|_| visit()));
            }
        });
        assert_eq!(*throttle.free_permits.lock(), PERMITS);
    }
}
