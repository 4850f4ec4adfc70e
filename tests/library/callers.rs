//! What users' threads are told when they cannot have the lock, and what a cluster tells of them.

use std::sync::Barrier;
use std::thread;

use dimex::algorithms::{Central, NoLock};
use dimex::render::{Diagram, Format};
use dimex::{AnyAlgorithm, Error, EventKind, Fault, Handle, Setup, Trace, Verdict};

use crate::support::*;

/// A cluster whose callers soon look for a deadlock.
fn impatient() -> Setup {
    Setup::new().processes(2).patience(ms(30))
}

#[test]
fn try_lock_always_takes_a_free_lock_and_never_waits_for_a_holder() {
    bounded(|| {
        for (algorithm, _) in correct_algorithms() {
            let cluster = algorithm.start(&patient(3).delay(us(0)..us(100)), ()).unwrap();
            let handles = cluster.handles();
            for handle in handles.iter().cycle().take(12) {
                let _guard = handle.try_lock().unwrap();
                for other in &handles {
                    assert!(matches!(other.try_lock(), Err(Error::WouldBlock)), "{algorithm:?}");
                }
            }
        }
    });
}

#[test]
fn of_callers_that_try_at_once_exactly_one_gets_the_lock() {
    bounded(|| {
        let cluster =
            named("ricart-agrawala").start(&patient(3).delay(us(0)..us(200)), ()).unwrap();
        let all = Barrier::new(3);
        let wins = |handle: Handle<()>| {
            let round = |_: &u32| {
                all.wait();
                let guard = handle.try_lock();
                all.wait();
                guard.is_ok()
            };
            (0..50).filter(round).count()
        };
        thread::scope(|scope| {
            let threads = cluster.handles().into_iter().map(|it| scope.spawn(|| wins(it)));
            let wins = Vec::from_iter(threads).into_iter().map(|thread| thread.join().unwrap());
            assert_eq!(wins.sum::<usize>(), 50);
        });
    });
}

#[test]
fn a_thread_that_locks_twice_is_told_where_it_did() {
    bounded(|| {
        for again in [0, 1] {
            let cluster = impatient().start::<Central, _>(0).unwrap();
            let handles = cluster.handles();
            let (guard, line) = (insist(|| handles[0].lock()).unwrap(), line!());
            let error = insist(|| handles[again].lock()).unwrap_err();
            // It looks just as if the guard had moved to a thread that has yet to use it.
            assert!(matches!(error, Error::NotReleased(_)), "{error}");
            let error = error.to_string();
            assert!(!error.contains("deadlock"), "{error}");
            let waits = format!("waits at {}:{} (process {again})", file!(), line + 1);
            let holds = format!("from {}:{line} (process 0), which it used last", file!());
            assert!(error.contains(&waits) && error.contains(&holds), "{error}");
            drop(guard);
            insist(|| handles[again].update(|value| *value += 1)).unwrap();
        }
    });
}

#[test]
fn a_lock_inside_an_update_is_surely_a_deadlock() {
    bounded(|| {
        let cluster = impatient().start::<Central, _>(0).unwrap();
        let handle = cluster.handle(0).unwrap();
        let inner = insist(|| handle.update(|_| insist(|| handle.lock()))).unwrap();
        assert!(matches!(inner, Err(Error::Deadlock(_))), "{inner:?}");
    });
}

#[test]
fn a_guard_that_has_moved_and_is_first_used_after_the_patience_is_waited_for() {
    bounded(|| {
        let cluster = Setup::new().processes(2).patience(ms(1000)).start::<Central, _>(0).unwrap();
        let handle = cluster.handle(0).unwrap();
        let mut guard = insist(|| handle.lock()).unwrap();
        thread::spawn(move || {
            thread::sleep(ms(1500));
            *guard.access().unwrap() = 1;
        });
        assert_eq!(insist(|| handle.update(|value| *value)).unwrap(), 1);
    });
}

#[test]
fn of_two_threads_that_lock_in_opposite_orders_one_is_told_and_the_other_goes_on() {
    bounded(|| {
        let [left, right] = [(); 2].map(|()| impatient().start::<Central, _>(()).unwrap());
        let both = Barrier::new(2);
        let lock_both = |first: Handle<()>, second: Handle<()>| {
            let _first = insist(|| first.lock()).unwrap();
            both.wait();
            insist(|| second.lock()).err().map(|error| error.to_string())
        };
        let errors = thread::scope(|scope| {
            let threads = [("ab", &left, &right, 0), ("ba", &right, &left, 1)];
            let threads = threads.map(|(name, first, second, process)| {
                let handles = (first.handle(process).unwrap(), second.handle(process).unwrap());
                let thread = thread::Builder::new().name(name.to_owned());
                thread.spawn_scoped(scope, move || lock_both(handles.0, handles.1)).unwrap()
            });
            threads.map(|thread| thread.join().unwrap())
        });
        let [error] = &Vec::from_iter(errors.into_iter().flatten())[..] else { panic!() };
        assert!(error.contains("`ab` waits") && error.contains("`ba` waits"), "{error}");
    });
}

#[test]
fn a_guard_that_is_in_use_on_another_thread_is_no_deadlock() {
    bounded(|| {
        let cluster = impatient().start::<Central, _>(0).unwrap();
        let handle = cluster.handle(0).unwrap();
        let mut guard = insist(|| handle.lock()).unwrap();
        let has_moved = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                *guard.access().unwrap() = 1;
                has_moved.wait();
                // Long enough for several looks.
                thread::sleep(ms(120));
                drop(guard);
            });
            has_moved.wait();
            assert_eq!(insist(|| handle.update(|value| *value)).unwrap(), 1);
        });
    });
}

#[test]
fn what_would_wait_for_the_callers_own_access_is_an_error() {
    bounded(|| {
        let cluster = patient(2).start::<NoLock, _>(0).unwrap();
        let [mut first, mut second] = [0, 1].map(|id| cluster.handle(id).unwrap().lock().unwrap());
        let (value, line) = (first.access().unwrap(), line!());
        let errors = [
            second.access().map(drop),
            cluster.inject(Fault::crash(0)),
            cluster.inject(Fault::crash(1)).and_then(|()| cluster.shutdown().map(drop)),
        ];
        for (error, deed) in errors.into_iter().zip(["again", "crashes", "shuts"]) {
            let Err(Error::Deadlock(text)) = error else { panic!("{error:?}") };
            assert!(text.contains(deed) && text.contains(&format!("{}:{line}", file!())), "{text}");
        }
        drop(value);
        assert!(matches!(first.access(), Err(Error::ShutDown)));
    });
}

#[test]
fn processes_enter_leave_and_crash_beside_a_live_access() {
    bounded(|| {
        let cluster = patient(2).start::<NoLock, _>(0).unwrap();
        let (clumsy, other) = (cluster.handle(0).unwrap(), cluster.handle(1).unwrap());
        let steps = Barrier::new(2);
        thread::scope(|scope| {
            let half_an_update = scope.spawn(|| {
                clumsy.update(|_| {
                    steps.wait();
                    steps.wait();
                    std::panic::resume_unwind(Box::new(()))
                })
            });
            steps.wait();
            drop(other.lock().unwrap());
            cluster.inject(Fault::crash(0)).unwrap();
            let mut guard = other.lock().unwrap();
            steps.wait();
            assert!(matches!(guard.access(), Err(Error::Poisoned(0))));
            assert!(half_an_update.join().is_err());
        });
    });
}

#[test]
fn guards_that_never_exist_together_do_not_overlap() {
    bounded(|| {
        let cluster = patient(3).record(usize::MAX).start::<NoLock, _>(()).unwrap();
        cluster.handles().iter().cycle().take(300).for_each(|handle| drop(handle.lock()));
        let report = cluster.shutdown().unwrap().1;
        assert_eq!((report.entries, report.overlaps), (300, 0));
        assert_eq!(report.recording.unwrap().trace().unwrap().verdict(), Verdict::Ok);
    });
}

#[test]
fn every_timeout_counts_as_abandoned() {
    bounded(|| {
        for waiter in [0, 1] {
            let cluster = patient(2).start::<Central, _>(()).unwrap();
            let _guard = cluster.handle(0).unwrap().lock().unwrap();
            assert!((0..10).all(|_| cluster.handle(waiter).unwrap().lock_timeout(us(50)).is_err()));
            assert_eq!(cluster.tally().abandoned, 10);
            assert_eq!(cluster.shutdown().unwrap().1.abandoned, 10);
        }
    });
}

#[test]
fn an_overlap_is_logged_and_counted_while_the_cluster_runs() {
    let is_logged = watch_log();
    bounded(move || {
        let cluster = patient(18).start::<NoLock, _>(()).unwrap();
        let _guards = [17, 16].map(|id| cluster.handle(id).unwrap().lock().unwrap());
        let tally = cluster.tally();
        assert_eq!((tally.overlaps, tally.holders), (1, vec![17, 16]));
        let overlap = tally.first_overlap.unwrap().to_string();
        assert!(is_logged(&overlap));
    });
}

#[test]
fn accesses_and_notes_are_in_the_trace_in_the_order_in_which_they_happened() {
    bounded(|| {
        let cluster = patient(2).record(1000).start::<NoLock, _>(100).unwrap();
        let [mut first, mut second] = [0, 1].map(|id| cluster.handle(id).unwrap().lock().unwrap());
        let read = *first.access().unwrap();
        *second.access().unwrap() -= 60;
        second.note("x".repeat(1000));
        *first.access().unwrap() = read - 10;
        first.note(format_args!("balance\n<{}>", read - 10));
        drop((first, second));
        let trace = cluster.shutdown().unwrap().1.recording.unwrap().trace().unwrap();
        let remarks = trace.events().iter().filter_map(|event| match &event.kind {
            EventKind::Access { writes, .. } => Some((event.process, usize::from(*writes))),
            EventKind::Note { text, .. } => Some((event.process, text.len())),
            _ => None,
        });
        assert_eq!(Vec::from_iter(remarks), [(0, 0), (1, 1), (1, 200), (0, 1), (0, 12)]);
        let text = Diagram::new(&trace).to_string();
        assert!(text.contains("process 1 writes") && text.contains("<90>"), "{text}");
        assert!(Diagram::new(&trace).render(Format::Svg).unwrap().contains("&lt;90&gt;"));

        let mut file = Vec::new();
        trace.write(&mut file).unwrap();
        let (read_back, no_lock) = (Trace::read(&file[..]).unwrap(), AnyAlgorithm::of::<NoLock>());
        assert_eq!(no_lock.replay(&read_back).unwrap().verdict, Verdict::Overlap);
        assert_eq!(no_lock.shrink(&read_back).unwrap().steps(), 2);
    });
}
