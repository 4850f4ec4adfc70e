//! The hand-off of processes between the threads that they share. A lost wake-up is a deadlock.

use super::explore::Search::Large;
use super::lock_and_increment;
use crate::drivers::threads::ThreadGroup;
use crate::drivers::threads::relays::{Job, Latch, Relays};
use crate::lock::algorithms::Central;

/// Lets the threads run out of work, in one order only.
fn start() -> Relays {
    loom::stop_exploring();
    let relays = Relays::start(2);
    loom::thread::yield_now();
    loom::explore();
    relays
}

/// The shutdown has a model of its own.
fn wind_up(relays: Relays) {
    loom::skip_branch();
    relays.stop();
}

#[test]
fn mail_between_processes_is_taken_on_either_thread() {
    Large(2).assert_outcomes([0, 1], || {
        let (relays, done) = (start(), Latch::new());
        relays.send(0, Job::Pass(1, Job::Open(done.clone()).into()));
        let thread = done.wait();
        wind_up(relays);
        thread
    });
}

#[test]
fn a_timer_fires_on_either_thread() {
    Large(2).assert_outcomes([0, 1], || {
        let (relays, done) = (start(), Latch::new());
        relays.send(0, Job::Delay(Job::Open(done.clone()).into()));
        let thread = done.wait();
        wind_up(relays);
        thread
    });
}

#[test]
fn a_process_that_blocks_its_thread_holds_up_no_other() {
    Large(2).assert_passes(|| {
        let (relays, gate, done) = (start(), Latch::new(), Latch::new());
        relays.send(0, Job::Block(gate.clone()));
        relays.send(1, Job::Open(gate));
        relays.send(0, Job::Open(done.clone()));
        done.wait();
        wind_up(relays);
    });
}

#[test]
fn every_thread_ends_with_the_last_process() {
    Large(1).assert_passes(|| Relays::start(2).stop());
}

#[test]
fn real_processes_serve_a_caller_on_shared_threads() {
    Large(1).assert_passes(|| {
        loom::stop_exploring();
        let group = ThreadGroup::sharing::<Central>(2, 0);
        loom::thread::yield_now();
        loom::explore();
        [1, 0].into_iter().for_each(|id| lock_and_increment(&group.handle(id)).unwrap());
        loom::skip_branch();
        assert_eq!(group.shutdown().0, 2);
    });
}
