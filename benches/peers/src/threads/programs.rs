//! Small threaded programs. This one source is compiled for each checker, as `super::checker`.
//!
//! `ainc`, `binc`, `casrot` and `readers` are named after the programs of GenMC's tests.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use super::checker::sync::Mutex;
use super::checker::sync::atomic::AtomicUsize;
use super::checker::thread;

pub fn named(name: &str) -> Option<fn(usize)> {
    Some(match name {
        "ainc" => |n| each(n, AtomicUsize::new(0), |x, _| _ = x.fetch_add(1, Relaxed)),
        "binc" => |n| {
            let atomics = [0, 0].map(AtomicUsize::new);
            each(n, atomics, |both, _| both.iter().for_each(|x| _ = x.fetch_add(1, Relaxed)));
        },
        "casrot" => |n| {
            each(n, AtomicUsize::new(0), |x, me| {
                _ = x.compare_exchange(me, me + 1, Relaxed, Relaxed);
            });
        },
        "readers" => |n| {
            each(n + 1, AtomicUsize::new(0), move |x, me| match me == n {
                true => x.store(1, Release),
                false => _ = x.load(Acquire),
            });
        },
        "lockinc" => |n| each(n, Mutex::new(0), |count, _| *count.lock().unwrap() += 1),
        "lockloop" => |n| {
            each(3, Mutex::new(0), move |count, _| {
                (0..n).for_each(|_| *count.lock().unwrap() += 1);
            });
        },
        "seqcst" => |n| {
            each(4, [0, 0].map(AtomicUsize::new), move |[x, y], _| {
                (0..n).for_each(|_| y.store(x.fetch_add(1, SeqCst) + y.load(SeqCst), SeqCst));
            });
        },
        _ => return None,
    })
}

/// Spawns the threads, and joins them.
fn each<S: Send + Sync + 'static>(
    threads: usize,
    shared: S,
    work: impl Fn(&S, usize) + Copy + Send + 'static,
) {
    let shared = Arc::new(shared);
    let spawn = |me| {
        let shared = Arc::clone(&shared);
        thread::spawn(move || work(&shared, me))
    };
    let handles: Vec<_> = (0..threads).map(spawn).collect();
    handles.into_iter().for_each(|handle| handle.join().unwrap());
}
