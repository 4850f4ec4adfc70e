//! Handles and guards on real threads.

use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use dimex::algorithms::{Central, NoLock, RicartAgrawala};
use dimex::{
    Algorithm, AnyAlgorithm, Cluster, Error, Fault, Handle, Message, Outbox, ProcessId, Setup,
    Verdict, Workload,
};

use crate::support::*;

fn increment(handle: &Handle<u64>) {
    let mut guard = handle.lock().unwrap();
    let read = *guard.access().unwrap();
    thread::yield_now();
    *guard.access().unwrap() = read + 1;
}

fn pair<T: Send + 'static>(algorithm: AnyAlgorithm, value: T) -> (Cluster<T>, [Handle<T>; 2]) {
    let cluster = algorithm.start(&patient(2), value).unwrap();
    let handles = cluster.handles().try_into().unwrap();
    (cluster, handles)
}

#[test]
fn users_threads_keep_the_counter_exact_and_tokens_rising() {
    bounded(|| {
        for (algorithm, _) in correct_algorithms() {
            let cluster = algorithm.start(&patient(4), Vec::new()).unwrap();
            thread::scope(|scope| {
                for handle in cluster.handles() {
                    scope.spawn(move || {
                        for _ in 0..25 {
                            let mut guard = handle.lock().unwrap();
                            let token = guard.token();
                            guard.access().unwrap().push(token);
                        }
                    });
                }
            });
            let (tokens, report) = cluster.shutdown().unwrap();
            assert_eq!((tokens.len(), report.entries, report.overlaps), (100, 100, 0));
            assert!(tokens.is_sorted_by(|a, b| a < b), "{algorithm:?}: {tokens:?}");
        }
    });
}

#[test]
fn a_broken_algorithm_loses_a_real_update_and_the_report_names_both_holders() {
    bounded(|| {
        let (cluster, [first, second]) = pair(AnyAlgorithm::of::<NoLock>(), 0_u64);
        let mut guard = first.lock().unwrap();
        let read = *guard.access().unwrap();
        increment(&second);
        *guard.access().unwrap() = read + 1;
        drop(guard);
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!((counter, report.entries, report.verdict), (1, 2, Verdict::Overlap));
        let overlap = report.first_overlap.unwrap();
        assert_eq!((overlap.inside, overlap.entering), (0, 1));
    });
}

#[test]
fn an_acquire_that_timed_out_blocks_nobody() {
    bounded(|| {
        for (algorithm, _) in correct_algorithms() {
            let cluster = algorithm.start(&patient(3), 0).unwrap();
            let handles = cluster.handles();
            let guard = handles[0].lock().unwrap();
            assert!(matches!(handles[1].lock_timeout(ms(5)), Err(Error::Timeout)));
            drop(guard);
            [2, 0, 1].into_iter().for_each(|process| increment(&handles[process]));
            assert_eq!(cluster.shutdown().unwrap().0, 3, "{algorithm:?}");
        }
    });
}

#[test]
fn a_timeout_that_races_the_grant_neither_leaks_nor_doubles_it() {
    bounded(|| {
        let (cluster, handles) = pair(AnyAlgorithm::of::<RicartAgrawala>(), 0_u64);
        let race = |handle: &Handle<u64>| {
            let guards = (0..500).filter_map(|step| handle.lock_timeout(us(step % 100)).ok());
            guards.map(|mut guard| *guard.access().unwrap() += 1).count() as u64
        };
        let granted = thread::scope(|scope| {
            let other = scope.spawn(|| race(&handles[1]));
            race(&handles[0]) + other.join().unwrap()
        });
        handles.iter().for_each(increment);
        let (counter, report) = cluster.shutdown().unwrap();
        assert_eq!((counter, report.entries, report.overlaps), (granted + 2, granted + 2, 0));
    });
}

#[test]
fn threads_that_share_a_handle_take_turns() {
    bounded(|| {
        // With no algorithm to help, only the handle can keep them apart.
        let (cluster, [handle, _]) = pair(AnyAlgorithm::of::<NoLock>(), 0);
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| (0..50).for_each(|_| increment(&handle)));
            }
        });
        assert_eq!(cluster.shutdown().unwrap().0, 150);
    });
}

#[test]
fn a_panic_inside_releases_the_lock_and_tells_the_next_holder() {
    bounded(|| {
        let (cluster, [next, clumsy]) = pair(AnyAlgorithm::of::<Central>(), (0, 0));
        let half_an_update = move || {
            let mut guard = clumsy.lock().unwrap();
            guard.access().unwrap().0 += 1;
            panic!("between two fields");
        };
        assert!(thread::spawn(half_an_update).join().is_err());
        assert!(matches!(next.lock(), Err(Error::Poisoned(1))));
        next.repair(|fields| fields.1 = fields.0).unwrap();
        assert_eq!(*next.lock().unwrap().access().unwrap(), (1, 1));
        assert_eq!(cluster.shutdown().unwrap().1.poisoned_by, None);
    });
}

#[test]
fn every_call_returns_after_a_shutdown_or_a_drop() {
    bounded(|| {
        let ends: [fn(Cluster<Arc<()>>); 2] = [|cluster| drop(cluster.shutdown().unwrap()), drop];
        for end in ends {
            let value = Arc::new(());
            let (cluster, [holder, waiter]) = pair(named("ricart-agrawala"), Arc::clone(&value));
            let mut guard = holder.lock().unwrap();
            let about_to_wait = Barrier::new(2);
            thread::scope(|scope| {
                let waiting = scope.spawn(|| {
                    about_to_wait.wait();
                    waiter.lock().map(drop)
                });
                about_to_wait.wait();
                end(cluster);
                assert!(matches!(waiting.join().unwrap(), Err(Error::ShutDown)));
            });
            assert!(matches!(guard.access(), Err(Error::ShutDown)));
            drop(guard);
            assert!(matches!(holder.lock(), Err(Error::ShutDown)));
            assert_eq!(Arc::strong_count(&value), 1, "live handles keep the value alive");
        }
    });
}

/// Counts the threads that have stepped it and have not ended, and panics at process 1's request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Probe;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Silence {}

static ALIVE: std::sync::LazyLock<Arc<()>> = std::sync::LazyLock::new(Arc::default);
thread_local!(static THIS_THREAD: Arc<()> = Arc::clone(&ALIVE));

impl Message for Silence {
    fn kind(&self) -> &'static str {
        match *self {}
    }
}

impl Algorithm for Probe {
    const NAME: &'static str = "probe";
    type Message = Silence;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Silence>) {
        assert_eq!(thread::current().name(), Some(&*format!("dimex-{}", out.me())));
        match out.me() {
            1 => panic!("a bug in the algorithm"),
            2 => THIS_THREAD.with(|_| {}),
            _ => {}
        }
        out.enter();
    }

    fn receive(&mut self, _from: ProcessId, _message: Silence, _out: &mut Outbox<Silence>) {}

    fn release(&mut self, _out: &mut Outbox<Silence>) {}
}

#[test]
fn shutdown_leaves_no_thread() {
    bounded(|| {
        let cluster = patient(3).start::<Probe, _>(0).unwrap();
        increment(&cluster.handle(2).unwrap());
        assert_eq!(Arc::strong_count(&ALIVE), 2);
        cluster.shutdown().unwrap();
        assert_eq!(Arc::strong_count(&ALIVE), 1);
    });
}

#[test]
fn a_process_that_panics_is_named_to_its_callers() {
    bounded(|| {
        let (cluster, [_, doomed]) = pair(AnyAlgorithm::of::<Probe>(), 0);
        for _ in 0..2 {
            assert!(matches!(doomed.lock(), Err(Error::Crashed(1))));
        }
        let error = cluster.shutdown().unwrap_err();
        assert_eq!(error.to_string(), "process 1 panicked: a bug in the algorithm");
        let run = AnyAlgorithm::of::<Probe>().run(&patient(2), &Workload::new());
        assert!(matches!(run, Err(Error::Panicked { process: 1, .. })));
    });
}

#[test]
fn the_value_outlives_a_panic_of_the_algorithm() {
    bounded(|| {
        let (cluster, [sound, doomed]) = pair(AnyAlgorithm::of::<Probe>(), 0);
        increment(&sound);
        assert!(doomed.lock().is_err());
        let (value, report) = cluster.into_parts().unwrap();
        assert!(value == 1 && matches!(report, Err(Error::Panicked { process: 1, .. })));
    });
}

#[test]
fn a_process_that_crashes_is_named_to_its_callers() {
    bounded(|| {
        let (cluster, [holder, doomed]) = pair(named("central"), 0);
        let mut guard = holder.lock().unwrap();
        thread::scope(|scope| {
            let waiting = scope.spawn(|| doomed.lock().map(drop));
            cluster.inject(Fault::crash(1)).unwrap();
            assert!(matches!(waiting.join().unwrap(), Err(Error::Crashed(1))));
        });
        cluster.inject(Fault::crash(0)).unwrap();
        assert!(matches!(guard.access(), Err(Error::Crashed(0))));
    });
}

#[test]
fn a_caller_in_a_stuck_cluster_learns_whom_it_waits_for() {
    bounded(|| {
        let cluster = Setup::new().patience(ms(50)).start::<RicartAgrawala, _>(0).unwrap();
        cluster.inject(Fault::crash(3)).unwrap();
        let Err(Error::Stuck(waiter)) = cluster.handle(1).unwrap().lock() else { panic!() };
        assert!(waiter.process == 1 && waiter.waiting_for.contains(&3), "{waiter}");
    });
}

#[test]
fn bad_settings_are_errors_that_name_the_cause() {
    let cases = [
        (Setup::new().processes(0), "N = 0"),
        (Setup::new().processes(1_000_000), "1 to 2048"),
        (Setup::new().delay(ms(2)..ms(1)), "reversed"),
        (Setup::new().delay(ms(0)..Duration::MAX), "too long"),
        (Setup::new().loss(f64::NAN), "probability of loss"),
        (Setup::new().fault(dimex::When::Holding, Fault::crash(5)), "no process 5"),
    ];
    for (setup, cause) in cases {
        let error = setup.start::<Central, _>(()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let cluster = Setup::new().start::<Central, _>(()).unwrap();
    assert!(matches!(cluster.handle(5), Err(Error::Invalid(_))));
    assert!(cluster.handle(0).unwrap().lock_timeout(Duration::MAX).is_ok());
}
