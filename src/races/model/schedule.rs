//! Starts, stops and ends the threads of an execution, and says where loom may switch between them.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use loom::thread::JoinHandle;

use super::execution::{Finding, Observation, Phase, Place, Status, record, report, with};
use crate::races::program::{Program, State, thread_name};

/// In words. loom's default is too small for much unoptimised code.
pub(super) const STACK_SIZE: usize = 1 << 15;

/// Unwinds the threads of an execution that needs no judging.
struct Abandoned;

/// The first racing thread also runs the setup and the check, as loom's own has a small stack.
pub(super) fn start(program: Arc<Program>) {
    spawn(0, move || {
        let state = (program.setup)();
        let others: Vec<_> = (1..program.threads.len())
            .map(|me| {
                let (program, state) = (Arc::clone(&program), Arc::clone(&state));
                spawn(me, move || race(&program, &*state, me))
            })
            .collect();
        with(|execution| execution.phase = Phase::Racing);
        race(&program, &*state, 0);

        for other in others {
            turn(|| other.join()).expect("loom ends the search if a thread panics");
        }
        loom::explore();
        program.check(&*state);
        refuse_caught_panics();
        with(|execution| {
            execution.phase = Phase::Over;
            execution.totals.passed += 1;
        });
    });
}

fn spawn(me: usize, body: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
    let run = move || {
        let ended = panic::catch_unwind(AssertUnwindSafe(|| {
            resume(me);
            body();
        }));
        match ended {
            Err(payload) if !payload.is::<Abandoned>() => panic::resume_unwind(payload),
            _ => with(|execution| execution.is_in_loom = true),
        }
    };
    let thread = loom::thread::Builder::new().stack_size(STACK_SIZE).spawn(run);
    let thread = thread.expect("loom's spawn never fails");
    with(|execution| execution.threads[me].handle = Some(thread.thread().clone()));
    thread
}

fn race(program: &Program, state: &State, me: usize) {
    program.threads[me](state);
    stop(Status::Finished);
}

/// Runs one of loom's operations, before which it may switch threads.
pub(super) fn turn<T>(operation: impl FnOnce() -> T) -> T {
    refuse_caught_panics();
    let me = with(|execution| {
        execution.is_in_loom = true;
        execution.running
    });
    let result = operation();
    resume(me);
    result
}

/// Runs loom's operations as a part of the last turn, with no switch and no choice.
pub(super) fn same_turn<T>(operations: impl FnOnce() -> T) -> T {
    turn(|| {
        loom::stop_exploring();
        let result = operations();
        loom::explore();
        result
    })
}

fn resume(me: usize) {
    let phase = with(|execution| {
        (execution.running, execution.is_in_loom) = (me, false);
        execution.phase
    });
    if phase == Phase::Over {
        panic::resume_unwind(Box::new(Abandoned));
    }
}

/// A race that catches panics may have caught one that was to end the execution.
fn refuse_caught_panics() {
    if with(|e| e.has_missed_operation || e.finding.is_some() || e.phase == Phase::Over) {
        report(Finding::CutShort("the race went on after a panic; catch no panic".to_owned()));
    }
}

/// Stops this thread for good. It would go on if one of `reasons` ceased to hold.
pub(super) fn wait(action: String, at: Place, reasons: Vec<Observation>) -> ! {
    if let Some(who) = with(|execution| (execution.phase != Phase::Racing).then(|| execution.who()))
    {
        report(Finding::Failure(format!("stuck for ever: {who} {action}")));
    }
    record(action.clone(), Some(at));
    stop(Status::Waiting { action, reasons });
    unreachable!("an execution in which a thread waits is stuck or abandoned")
}

/// Returns once all threads have finished. The last one to stop judges the execution.
fn stop(status: Status) {
    refuse_caught_panics();
    let is_last = with(|execution| {
        execution.thread().status = status;
        execution.threads.iter().all(|thread| !matches!(thread.status, Status::Running))
    });
    if !is_last {
        return turn(loom::thread::park);
    }
    match waits_for_ever() {
        None => abandon(),
        Some(waits) if waits.is_empty() => {}
        Some(waits) => {
            report(Finding::Failure(format!("stuck for ever: {}", waits.join(", and "))))
        }
    }
    // loom would try other orders of the joins at the last turn. In this one it has no choice.
    turn(loom::thread::yield_now);
    loom::stop_exploring();
    wake_all(Phase::Checking);
}

/// What the stopped threads wait for, or `None` if one of them could go on by now.
fn waits_for_ever() -> Option<Vec<String>> {
    with(|execution| {
        let threads = execution.threads.iter().enumerate();
        let waits = threads.filter_map(|(id, thread)| match &thread.status {
            Status::Waiting { action, reasons } => Some(
                reasons
                    .iter()
                    .all(|holds| holds())
                    .then(|| format!("{} {action}", thread_name(id))),
            ),
            _ => None,
        });
        waits.collect()
    })
}

/// Leaves an execution that is impossible, or that another one stands for.
pub(super) fn abandon() -> ! {
    loom::skip_branch();
    wake_all(Phase::Over);
    panic::resume_unwind(Box::new(Abandoned))
}

fn wake_all(phase: Phase) {
    with(|execution| {
        execution.phase = phase;
        let handles = execution.threads.iter().filter_map(|thread| thread.handle.as_ref());
        handles.for_each(loom::thread::Thread::unpark);
    });
}
