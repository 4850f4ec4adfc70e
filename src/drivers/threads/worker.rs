//! The loop that every thread of a run is in, whether it has one process or shares them all.

use std::sync::Arc;
use std::time::Instant;

use super::mail::Waker;
use super::task::{Task, Turn};
use crate::actor::ProcessSet;

/// Tells one worker whose turn it is.
pub(super) trait Scheduler: Send {
    /// Takes a task back after its turn, and wakes those to whom it has written.
    fn put_back(&mut self, task: Box<dyn Task>, turn: Turn, receivers: &ProcessSet);

    /// As `put_back`, for a task that has stopped.
    fn retire(&mut self, receivers: &ProcessSet);

    /// Waits for a task with something to do. `None` ends the worker.
    fn next(&mut self, start: Instant) -> Option<Box<dyn Task>>;
}

/// One for each thread, and what threads outside the run wake a process with.
pub(super) type Schedulers = (Vec<Box<dyn Scheduler>>, Arc<dyn Waker>);

/// Hands each task that has stopped to `end`.
pub(super) fn work(
    mut scheduler: Box<dyn Scheduler>,
    start: Instant,
    mut end: impl FnMut(Box<dyn Task>),
) {
    let mut receivers = ProcessSet::new();
    while let Some(mut task) = scheduler.next(start) {
        let turn = task.take_turn(start, &mut receivers);
        if turn == Turn::Stopped {
            scheduler.retire(&receivers);
            end(task);
        } else {
            scheduler.put_back(task, turn, &receivers);
        }
        receivers.clear();
    }
}
