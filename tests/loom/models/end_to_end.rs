//! Two processes run the shipped loop, each on a thread of its own, and users' threads lock.

use super::explore::Search::Large;
use super::poisoning::{panic_halfway, read};
use super::shutdown::was_in_time;
use super::timeouts::try_to_increment;
use super::{lock_and_increment, race, race_increments};
use crate::actor::ProcessId;
use crate::drivers::threads::ThreadGroup;
use crate::guard::ResourceStats;
use crate::lock::Algorithm;
use crate::lock::algorithms::{Central, RicartAgrawala};

/// Shuts down in one order only. The shutdown has a model of its own.
fn wind_up<T: Send + 'static>(group: ThreadGroup<T>) -> (T, ResourceStats) {
    loom::skip_branch();
    group.shutdown()
}

/// Lets the processes fall asleep, in one order only. Mail races each later sleep all the same.
fn start<A: Algorithm>() -> ThreadGroup<u64> {
    loom::stop_exploring();
    let group = ThreadGroup::start::<A>(0);
    loom::thread::yield_now();
    loom::explore();
    group
}

pub(super) fn count_to_two<A: Algorithm>(ours: ProcessId, theirs: ProcessId) {
    let group = start::<A>();
    race_increments(group.handle(ours), group.handle(theirs));
    let (counter, seen) = wind_up(group);
    assert_eq!(seen.occupancy.overlaps, 0, "an overlap");
    assert_eq!(counter, 2, "a lost update");
}

#[test]
fn central_excludes() {
    Large(2).assert_passes(|| count_to_two::<Central>(0, 1));
}

#[test]
fn ricart_agrawala_excludes() {
    Large(2).assert_passes(|| count_to_two::<RicartAgrawala>(0, 1));
}

#[test]
fn two_callers_at_one_process_take_turns() {
    Large(1).assert_passes(|| count_to_two::<Central>(0, 0));
}

#[test]
fn after_a_timeout_both_processes_still_enter() {
    Large(2).assert_outcomes([false, true], || {
        let group = start::<RicartAgrawala>();
        let was_granted = try_to_increment(&group.handle(0));
        lock_and_increment(&group.handle(1)).unwrap();
        lock_and_increment(&group.handle(0)).unwrap();
        assert_eq!(wind_up(group).0, 2 + u64::from(was_granted));
        was_granted
    });
}

#[test]
fn a_caller_that_races_the_shutdown_writes_or_is_told() {
    Large(2).assert_outcomes([(1, true), (0, false)], || {
        let group = ThreadGroup::start::<Central>(0);
        let handle = group.handle(1);
        race(|| group.shutdown().0, move || was_in_time(lock_and_increment(&handle)))
    });
}

#[test]
fn poison_reaches_the_other_process() {
    Large(1).assert_outcomes([Some((0, 0)), None], || {
        let group = ThreadGroup::start::<Central>((0, 0));
        let (culprit, reader) = (group.handle(0), group.handle(1));
        let (seen, ()) = race(|| read(&reader), move || panic_halfway(&culprit));
        wind_up(group);
        seen
    });
}
