//! Processes that share a few threads do all that those with a thread each do.

use std::collections::HashSet;
use std::sync::{Barrier, Mutex};
use std::thread::{self, ThreadId};

use dimex::algorithms::RicartAgrawala;
use dimex::{Actor, Error, Fault, Message, Outbox, ProcessId, Setup, Verdict, When, Workload};

use crate::support::*;

fn shared(processes: usize) -> Setup {
    patient(processes).threads(2)
}

#[test]
fn the_counter_is_exact_on_any_number_of_threads() {
    for (algorithm, _) in correct_algorithms() {
        for (processes, threads, delay) in [(1, 2, 0), (5, 1, 200), (5, 2, 0), (16, 3, 200)] {
            let setup = patient(processes).threads(threads).delay(us(0)..us(delay));
            let run = algorithm.run(&setup, &Workload::new().entries(5)).unwrap();
            assert_exact(&run, processes as u64 * 5, &format!("{algorithm:?}, {setup:?}"));
        }
    }
}

#[test]
fn without_a_lock_even_one_thread_loses_updates() {
    let run = named("no-lock").run(&patient(2).threads(1), &Workload::new()).unwrap();
    assert_eq!(run.report.verdict, Verdict::Overlap);
    assert!(run.lost_updates() > 0);
}

#[test]
fn recovery_outlives_a_crash_and_the_trace_replays() {
    let setup = shared(3).recover(true).fault(When::Holding, Fault::crash(0).lasting(ms(300)));
    let algorithm = named("central");
    let run = algorithm.run(&setup.record(usize::MAX), &Workload::new().entries(5)).unwrap();
    assert_exact(&run, 15, "central");
    assert!(!run.report.views.is_empty());
    let trace = run.report.recording.unwrap().trace().unwrap();
    assert_eq!(algorithm.replay(&trace).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_run_in_which_nothing_is_left_to_happen_is_stuck_at_once() {
    bounded(|| {
        let setup = shared(3).patience(2 * AGES).fault(When::Holding, Fault::crash(0));
        let run = named("central").run(&setup, &Workload::new().entries(1000)).unwrap();
        assert_eq!(run.report.verdict, Verdict::Stuck);
    });
}

#[test]
fn a_caller_that_waits_for_a_crashed_process_is_told() {
    bounded(|| {
        let cluster = shared(3).patience(ms(50)).start::<RicartAgrawala, _>(()).unwrap();
        cluster.inject(Fault::crash(2)).unwrap();
        assert!(matches!(cluster.handle(0).unwrap().lock(), Err(Error::Stuck(_))));
    });
}

#[test]
fn users_threads_keep_the_counter_exact() {
    bounded(|| {
        let cluster = shared(5).start::<RicartAgrawala, _>(0).unwrap();
        thread::scope(|scope| {
            for handle in cluster.handles() {
                scope.spawn(move || {
                    for _ in 0..50 {
                        let mut guard = handle.lock().unwrap();
                        let read = *guard.access().unwrap();
                        *guard.access().unwrap() = read + 1;
                    }
                });
            }
        });
        assert_eq!(cluster.shutdown().unwrap().0, 250);
    });
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Errand {
    /// Tell everyone else to meet.
    Summon,
    /// Stay in the handler until another actor is in its own.
    Meet,
    Panic,
}

impl Message for Errand {
    fn kind(&self) -> &'static str {
        "ERRAND"
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Runner;

static MEETING: Barrier = Barrier::new(2);
static MET_ON: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

impl Actor for Runner {
    const NAME: &'static str = "runner";
    type Message = Errand;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn receive(&mut self, _from: ProcessId, errand: Errand, out: &mut Outbox<Errand>) {
        match errand {
            Errand::Summon => out.broadcast(Errand::Meet),
            Errand::Meet => {
                MEETING.wait();
                MET_ON.lock().unwrap().push(thread::current().id());
            }
            Errand::Panic => panic!("as asked"),
        }
    }
}

#[test]
fn handlers_run_at_once_on_just_so_many_threads() {
    bounded(|| {
        // The replay of a recording would meet nobody.
        let system = shared(9).record(0).spawn::<Runner>().unwrap();
        system.wait_until_quiet().unwrap();
        system.send(0, Errand::Summon).unwrap();
        system.wait_until_quiet().unwrap();
        let threads = MET_ON.lock().unwrap();
        assert_eq!((threads.len(), HashSet::<_>::from_iter(threads.iter()).len()), (8, 2));
    });
}

#[test]
fn a_panic_is_laid_at_its_process_and_spares_the_thread() {
    bounded(|| {
        let system = patient(3).threads(1).spawn::<Runner>().unwrap();
        system.send(2, Errand::Panic).unwrap();
        assert!(matches!(system.wait_until_quiet(), Err(Error::Panicked { process: 2, .. })));
        assert!(matches!(system.shutdown(), Err(Error::Panicked { process: 2, .. })));
    });
}
