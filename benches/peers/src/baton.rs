//! The limit for a thread per process: a bare baton goes round the threads, with no algorithm.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::machine::{Counter, increment};

/// Each thread parks until it has the baton, and then unparks the next.
pub fn run(processes: usize, laps: u64, counter: &Counter) -> Duration {
    let (holder, ready) = (&AtomicUsize::new(0), &Barrier::new(processes + 1));
    let threads = &OnceLock::<Vec<Thread>>::new();
    let runner = |me: usize| {
        let next = (me + 1) % processes;
        let successor = &threads.wait()[next];
        ready.wait();
        for _ in 0..laps {
            while holder.load(Ordering::Acquire) != me {
                thread::park();
            }
            increment(counter);
            holder.store(next, Ordering::Release);
            successor.unpark();
        }
        Instant::now()
    };
    thread::scope(|scope| {
        let runners: Vec<_> = (0..processes).map(|me| scope.spawn(move || runner(me))).collect();
        threads.get_or_init(|| runners.iter().map(|runner| runner.thread().clone()).collect());
        let start = Instant::now();
        ready.wait();
        let ends = runners.into_iter().map(|runner| runner.join().expect("no runner panics"));
        ends.max().map_or(Duration::ZERO, |end| end - start)
    })
}
