//! A model is cheap, and still misses nothing.

use std::env;
use std::panic::{self, AssertUnwindSafe};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use dimex::Error;
use dimex::loom::{Cluster, Flaw, Model};
use loom::sync::Mutex;
use loom::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::loom_cluster::{count_with, failure_of, in_parallel, increment, outcomes};

fn executions(model: impl Fn() + Send + Sync + 'static) -> usize {
    let exploration = Model::new().check(model);
    assert!(exploration.is_exhaustive(), "{exploration}");
    exploration.executions
}

#[test]
fn a_model_takes_at_most_twenty_times_the_executions_of_looms_own_mutex() {
    for (threads, entries) in [(2, 2), (3, 1)] {
        let ours = executions(move || {
            let cluster = Cluster::new(threads, 0);
            let work = cluster.handles().into_iter().map(|handle| (handle, entries)).collect();
            in_parallel(work, |(handle, entries)| (0..*entries).for_each(|_| increment(handle)));
            assert_eq!(cluster.shutdown().unwrap().0, threads as u64 * entries);
        });
        let looms = executions(move || {
            let work = vec![(Arc::new(Mutex::new(0)), entries); threads];
            in_parallel(work, |(it, entries)| (0..*entries).for_each(|_| *it.lock().unwrap() += 1));
        });
        println!("{threads} threads, {entries} entries each: {ours} against {looms}");
        assert!(ours <= 20 * looms);
    }
}

#[test]
fn a_search_that_is_cut_short_does_not_pass() {
    let count = || count_with(Cluster::new(2, 0), increment);
    for model in [Model::new().max_executions(2), Model::new().time(Duration::ZERO)] {
        let exploration = model.check(count);
        assert!(!exploration.is_exhaustive() && exploration.to_string().contains("cut short"));
        assert!(panic::catch_unwind(AssertUnwindSafe(|| exploration.assert_ok())).is_err());
    }
    let bounded = Model::new().preemptions(1).check(count);
    assert!(!bounded.is_exhaustive() && bounded.to_string().contains("preemption bound of 1"));
}

#[test]
fn a_search_is_exhaustive_only_with_all_orders_and_says_what_a_yield_left_out() {
    for (entries, all_orders) in [(1, 2), (3, 20)] {
        for yielder in [None, Some(0), Some(1)] {
            let (orders, exploration) = outcomes(move || {
                let cluster = Cluster::new(2, Vec::new());
                let work = cluster.handles().into_iter().map(|it| (it, yielder, entries)).collect();
                in_parallel(work, |&(ref handle, yielder, entries)| {
                    if yielder == Some(handle.process()) {
                        loom::thread::yield_now();
                    }
                    for _ in 0..entries {
                        handle.update(|order| order.push(handle.process())).unwrap();
                    }
                });
                cluster.shutdown().unwrap().0
            });
            assert!(orders.len() == all_orders || !exploration.is_exhaustive(), "{yielder:?}");
            assert_eq!(exploration.is_exhaustive(), yielder.is_none());
            assert_eq!(exploration.to_string().contains("`yield_now`"), yielder.is_some());
        }
    }
}

#[test]
fn a_sixth_thread_is_told_the_limit() {
    let failure = failure_of(|| (0..5).for_each(|_| drop(loom::thread::spawn(|| {}))));
    let story = failure.to_string();
    assert!(story.contains("loom has 5") && story.contains("spawn fewer"), "{story}");
    assert!(!story.contains("assertion"), "{story}");
}

#[test]
fn a_variable_that_loom_cannot_read_is_named_with_the_remedy() {
    let run = |name, value| {
        let mut this_program = Command::new(env::current_exe().unwrap());
        let ended = this_program.arg("a_sixth_thread").env(name, value).output().unwrap();
        (ended.status.success(), String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap())
    };
    let (has_passed, said) = run("LOOM_MAX_BRANCHES", "x");
    assert!(!has_passed && said.contains(r#"LOOM_MAX_BRANCHES is "x""#), "{said}");
    assert!(said.contains("unset it"), "{said}");
    assert!(run("LOOM_CHECKPOINT_INTERVAL", "0").0);
}

/// What one thread of a program does.
#[derive(Clone, Copy, Debug)]
enum Part {
    Lock,
    TryLock,
    DeposeAndLock,
    ShutDown,
}

/// Returns what each thread saw.
fn run(cluster: Cluster<u64>, parts: [Part; 2]) -> Vec<String> {
    let handles = cluster.handles();
    let cluster = Arc::new(std::sync::Mutex::new(Some(Arc::new(cluster))));
    let threads = handles.into_iter().zip(parts).map(|work| (work, Arc::clone(&cluster)));
    in_parallel(threads.collect(), |((handle, part), cluster)| {
        let guard = match part {
            Part::Lock => handle.lock(),
            Part::TryLock => handle.try_lock(),
            Part::DeposeAndLock => {
                let cluster = cluster.lock().unwrap().clone().unwrap();
                cluster.depose_holder();
                handle.lock()
            }
            Part::ShutDown => {
                let cluster = cluster.lock().unwrap().take().and_then(Arc::into_inner);
                return cluster.unwrap().shutdown().unwrap().0.to_string();
            }
        };
        let seen = guard.map(|mut guard| {
            let read = guard.access().map(|value| *value).ok()?;
            Some((read, guard.access().map(|mut value| *value = read + 1).is_ok()))
        });
        format!("{seen:?}")
    })
}

/// Once two guards have existed together, every access is tried in every order.
fn contested(cluster: Cluster<u64>) -> Cluster<u64> {
    let _stale = cluster.handle(0).unwrap().lock().unwrap();
    cluster.depose_holder();
    drop(cluster.handle(1).unwrap().lock());
    cluster
}

#[test]
fn to_take_the_accesses_of_a_lone_guard_for_independent_loses_no_outcome() {
    use Part::*;
    let programs = [
        (None, [Lock, TryLock], 3),
        (None, [Lock, ShutDown], 4),
        (None, [Lock, DeposeAndLock], 4),
        (Some(Flaw::NoFencing), [Lock, DeposeAndLock], 3),
        (Some(Flaw::NoExclusion), [Lock, Lock], 3),
    ];
    for (flaw, [one, other], count) in programs {
        let new =
            move || flaw.map_or_else(|| Cluster::new(2, 0), |it| Cluster::with_flaw(2, 0, it));
        for parts in [[one, other], [other, one]] {
            let found = outcomes(move || run(new(), parts)).0;
            assert_eq!(found, outcomes(move || run(contested(new()), parts)).0);
            assert_eq!(found.len(), count, "{parts:?}: {found:?}");
        }
    }
}

#[test]
fn a_shutdown_returns_a_transfer_whole_or_says_that_it_is_not() {
    let (values, _) = outcomes(|| {
        let cluster = Cluster::new(1, (100, 0));
        let handle = cluster.handle(0).unwrap();
        let transfer = loom::thread::spawn(move || -> dimex::Result<()> {
            let mut guard = handle.lock()?;
            guard.access()?.0 -= 30;
            guard.access()?.1 += 30;
            Ok(())
        });
        let value = cluster.shutdown().unwrap().0;
        (value, transfer.join().unwrap().is_ok())
    });
    assert_eq!(values, [((100, 0), false), ((70, 30), true)].into());
    dimex::loom::model(|| {
        let cluster = Cluster::new(1, (100, 0));
        let mut guard = cluster.handle(0).unwrap().lock().unwrap();
        guard.access().unwrap().0 -= 30;
        let Err(Error::HalfUpdated { value, .. }) = cluster.shutdown() else { panic!() };
        assert_eq!(value.into_inner(), Some((70, 0)));
        assert!(matches!(guard.access(), Err(Error::ShutDown)));
    });
}

#[test]
fn the_next_holder_sees_all_that_the_last_one_wrote() {
    let (places, _) = outcomes(|| {
        let (cluster, visits) = (Cluster::new(2, ()), Arc::new(AtomicUsize::new(0)));
        let work = cluster.handles().into_iter().map(|it| (it, Arc::clone(&visits))).collect();
        in_parallel(work, |(handle, visits)| {
            let _guard = handle.lock().unwrap();
            let place = visits.load(Relaxed);
            visits.store(place + 1, Relaxed);
            place
        })
    });
    assert_eq!(places, [vec![0, 1], vec![1, 0]].into());
}

#[test]
fn an_access_waits_for_another_threads_and_is_refused_beside_its_own() {
    dimex::loom::model(|| {
        let cluster = Cluster::with_flaw(2, AtomicUsize::new(0), Flaw::NoExclusion);
        in_parallel(cluster.handles(), |handle| {
            handle.update(|value| value.store(value.load(Relaxed) + 1, Relaxed)).unwrap()
        });
        let mut guards = Vec::from_iter(cluster.handles().iter().map(|it| it.lock().unwrap()));
        let [first, second] = &mut guards[..] else { unreachable!() };
        let value = first.access().unwrap();
        assert_eq!(value.load(Relaxed), 2);
        assert!(matches!(second.access(), Err(Error::Deadlock(_))));
        assert!(matches!(cluster.shutdown(), Err(Error::Deadlock(_))));
    });
}

#[test]
fn a_panic_that_the_model_catches_poisons_the_lock_until_it_is_repaired() {
    let (seen, _) = outcomes(|| {
        let cluster = Cluster::new(2, 0);
        let seen = in_parallel(cluster.handles(), |handle| {
            if handle.process() == 0 {
                return handle.update(|value| *value).ok();
            }
            let halfway = || handle.update(|_| panic::resume_unwind(Box::new(())));
            assert!(panic::catch_unwind(AssertUnwindSafe(halfway)).is_err());
            handle.repair(|value| *value = 1).map(|()| None).unwrap()
        });
        seen[0]
    });
    assert_eq!(seen, [Some(0), None, Some(1)].into());
}

#[test]
fn a_wait_for_the_lock_leaves_an_unpark_to_the_model() {
    dimex::loom::model(|| {
        let cluster = Cluster::new(2, ());
        let (guard, theirs) = (cluster.handle(0).unwrap().lock(), cluster.handle(1).unwrap());
        let other = loom::thread::spawn(move || {
            drop(theirs.lock());
            loom::thread::park();
        });
        other.thread().unpark();
        loom::thread::yield_now();
        loom::thread::yield_now();
        drop(guard);
        other.join().unwrap();
    });
}
