//! Brings the steps of all processes, in one order, to the thread that judges properties.
//!
//! A step joins the feed before any other process can act on its messages, so the order is causal.

use std::collections::VecDeque;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Record;
use crate::actor::ProcessId;
use crate::drivers::watch::LOOK_EVERY;

/// With so many steps unjudged, processes wait. That bounds the memory of a run of any length.
const CAPACITY: usize = 4096;
/// The judge takes up to so many at a time, and is woken only for as many.
const BATCH: usize = 512;

#[derive(Default)]
pub(crate) struct Feed {
    queue: Mutex<Queue>,
    has_room: Condvar,
    has_batch: Condvar,
}

#[derive(Default)]
struct Queue {
    steps: VecDeque<(ProcessId, Record)>,
    count: u64,
    is_closed: bool,
}

/// The next place in the order, held. No other process gets one until this is filled.
pub(super) struct Place<'a> {
    queue: MutexGuard<'a, Queue>,
    has_batch: &'a Condvar,
}

impl Feed {
    pub(super) fn next_place(&self) -> Place<'_> {
        let mut queue = self.queue.lock();
        self.has_room.wait_while(&mut queue, |queue| queue.is_full());
        Place { queue, has_batch: &self.has_batch }
    }

    /// Waits for the next steps, and adds them to `batch`. Returns false once there are no more.
    pub(crate) fn take(&self, batch: &mut Vec<(ProcessId, Record)>) -> bool {
        let mut queue = self.queue.lock();
        if queue.steps.len() < BATCH && !queue.is_closed {
            self.has_batch.wait_for(&mut queue, LOOK_EVERY);
        }
        let count = queue.steps.len().min(BATCH);
        batch.extend(queue.steps.drain(..count));
        self.has_room.notify_all();
        count > 0 || !queue.is_closed
    }

    /// Later steps still get their rank, but go no further.
    pub(crate) fn close(&self) {
        self.queue.lock().is_closed = true;
        self.has_room.notify_all();
        self.has_batch.notify_one();
    }

    /// Whether the processes have to wait for the judge.
    pub(crate) fn is_full(&self) -> bool {
        self.queue.lock().is_full()
    }
}

impl Queue {
    fn is_full(&self) -> bool {
        self.steps.len() >= CAPACITY && !self.is_closed
    }
}

impl Place<'_> {
    /// Gives the record its rank, and passes it on.
    pub(super) fn fill(mut self, process: ProcessId, record: &mut Record) {
        let queue = &mut *self.queue;
        queue.count += 1;
        record.rank = queue.count;
        if !queue.is_closed {
            queue.steps.push_back((process, record.clone()));
            if queue.steps.len() == BATCH {
                self.has_batch.notify_one();
            }
        }
    }
}
