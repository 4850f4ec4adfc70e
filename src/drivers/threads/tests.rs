//! The throttle as the dedicated scheduler uses it. One thread takes every turn, since in a real
//! run the kernel decides whether the permits ever run out.

use std::time::Instant;

use super::dedicated::schedulers;
use super::task::{Task, Turn};
use super::throttle::{LONGEST_WAIT, MANY_MESSAGES, PERMITS};
use super::worker::Scheduler;
use crate::actor::{ProcessId, ProcessSet};
use crate::drivers::process::ProcessEnd;

/// Waits to return, and never runs out of mail.
struct Waiter(ProcessId);

impl Task for Waiter {
    fn id(&self) -> ProcessId {
        self.0
    }

    fn take_turn(&mut self, _: Instant, _: &mut ProcessSet) -> Turn {
        Turn::Idle { until: None, messages: MANY_MESSAGES }
    }

    fn has_mail(&self) -> bool {
        true
    }

    fn is_only_listening(&self) -> bool {
        true
    }

    fn into_end(self: Box<Self>) -> ProcessEnd {
        unreachable!("it never stops")
    }
}

/// A silence with many messages, and then a turn that sends and starts the next silence.
fn listen_and_send(scheduler: &mut dyn Scheduler) {
    let start = Instant::now();
    for mut receivers in [ProcessSet::new(), ProcessSet::from_iter([0])] {
        let mut task = scheduler.next(start).unwrap();
        let turn = task.take_turn(start, &mut receivers);
        scheduler.put_back(task, turn, &receivers);
    }
}

#[test]
fn a_waiter_that_finds_no_permit_sleeps_and_then_gets_its_turn() {
    let waiters = (0..=PERMITS).map(|id| Box::new(Waiter(id)) as _).collect();
    let (mut schedulers, _waker) = schedulers(waiters);
    let (last, owners) = schedulers.split_last_mut().unwrap();
    owners.iter_mut().for_each(|owner| listen_and_send(&mut **owner));
    let start = Instant::now();
    listen_and_send(&mut **last);
    // A lower bound, which no load can break.
    assert!(start.elapsed() >= LONGEST_WAIT, "it was not throttled");
    assert_eq!(last.next(start).unwrap().id(), PERMITS);
}
