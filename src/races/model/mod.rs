//! Runs a race under loom, one execution after another, until one fails or none is left.
//!
//! No thread ever waits here. One that finds a lock held, or its condition false, stops for good,
//! and the others go on. If they then do what it waited for, the execution is abandoned, since loom
//! also tries the one in which it looks later. If not, it is stuck. So a spin wait costs one look,
//! and wakes nobody, which to loom would order memory.

mod atomic;
mod cell;
mod coherence;
mod execution;
mod locks;
mod schedule;
mod variable;

use std::sync::Arc;
use std::{panic, thread};

pub(super) use self::atomic::{Atomic, fence};
pub(super) use self::cell::Cell;
pub(super) use self::execution::is_running;
use self::execution::{Execution, Finding, MAX_STEPS, Totals};
pub(super) use self::locks::{Condvar, Hold, Lock};
pub(super) use self::variable::{Handle, spin_until};
use super::program::Program;
use super::results::Exploration;
use crate::error::Error;
use crate::loom::search::{Cause, End, Limits};

/// More than any one step takes.
const BRANCHES_PER_STEP: usize = 16;

/// The search gets a thread of its own, since it takes any panic on its thread for the race's.
pub(super) fn explore(program: &Arc<Program>, max_executions: usize) -> Exploration {
    let program = Arc::clone(program);
    match thread::Builder::new().spawn(move || search_twice(&program, max_executions)) {
        Ok(searcher) => searcher.join().unwrap_or_else(|bug| panic::resume_unwind(bug)),
        Err(refusal) => Exploration::CutShort {
            executions: 0,
            reason: Error::ThreadRefused(refusal).to_string(),
        },
    }
}

fn search_twice(program: &Arc<Program>, max_executions: usize) -> Exploration {
    // Plain interleavings come first. A stale read in a transcript is then part of the cause.
    match search(program, max_executions, false) {
        (Exploration::Passed { .. }, totals) if totals.skipped_stale_read => {
            search(program, max_executions, true).0
        }
        (exploration, _) => exploration,
    }
}

fn search(
    program: &Arc<Program>,
    max_executions: usize,
    allows_stale_reads: bool,
) -> (Exploration, Totals) {
    let branches = MAX_STEPS * BRANCHES_PER_STEP;
    let limits = Limits { executions: Some(max_executions), branches, ..Limits::default() };
    let program = Arc::clone(program);
    let end = limits.search(move || {
        Execution::begin(program.threads.len(), allows_stale_reads);
        schedule::start(Arc::clone(&program));
    });
    let last = Execution::take();
    let totals = last.as_ref().map(|last| last.totals).unwrap_or_default();
    let executions = totals.passed;
    let cut_short = |reason| Exploration::CutShort { executions, reason };

    let exploration = match (end.end, last) {
        (End::Complete, _) if executions > 0 => Exploration::Passed { executions },
        (End::Complete, _) => cut_short("no execution ran to its end".to_owned()),
        (End::Failed(cause), Some(mut last)) => match diagnose(&mut last, cause) {
            Finding::Failure(symptom) => {
                Exploration::Failed { executions: executions + 1, failure: last.failure(symptom) }
            }
            Finding::CutShort(reason) => cut_short(reason),
        },
        _ => cut_short(format!(
            "executions are left after the limit of {max_executions}; \
             make the race smaller, or raise `max_executions`"
        )),
    };
    (exploration, totals)
}

fn diagnose(execution: &mut Execution, cause: Cause) -> Finding {
    match (execution.finding.take(), cause) {
        (Some(finding), _) => finding,
        (None, Cause::Panic { message, location: None })
            if message.contains("stack overflowed") =>
        {
            let kibibytes = schedule::STACK_SIZE * size_of::<usize>() / 1024;
            Finding::CutShort(format!(
                "{} needs more than {kibibytes} KiB of stack",
                execution.who()
            ))
        }
        (None, Cause::Panic { message, .. }) if execution.is_in_loom => {
            Finding::CutShort(format!("loom gave up: {message}"))
        }
        (None, Cause::Panic { message, location }) => {
            let (who, notes) = (execution.who(), execution.notes.concat());
            let place = location.map(|at| format!(" at {at}")).unwrap_or_default();
            Finding::Failure(format!("{message}\n({who} panicked{place}){notes}"))
        }
        (None, Cause::Diverged) => Finding::CutShort(
            "the race took other steps on the same schedule; make it deterministic".to_owned(),
        ),
        (None, Cause::Deadlock | Cause::Endless) => Finding::CutShort(
            "loom could not end an execution; use no types of loom's own in a race".to_owned(),
        ),
    }
}
