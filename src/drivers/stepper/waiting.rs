//! What it means that processes wait at the end of a trace, which alone proves nothing.

use super::Execution;
use super::settle::{Look, Settled, settle};
use crate::actor::{LossCause, Phase, ProcessId, Verdict, name_processes};
use crate::error::Result;
use crate::trace::{EventKind, Role, Source, Step, Trace};

/// For each process, how far below the limit a recording may be when it is full.
const SLACK: usize = 256;

/// A verdict, and why it is less than sure, if it is.
pub(super) type Finding = (Verdict, Option<String>);

/// Tests a trace that says `stuck`. `execution` is at its end, after the [`retries`].
pub(super) fn test_stuck(execution: &mut Execution, trace: &Trace) -> Result<Finding> {
    let has = |is_it: fn(&EventKind) -> bool| trace.events().iter().any(|one| is_it(&one.kind));
    let is_lossy = has(|kind| matches!(kind, EventKind::Lose { cause: LossCause::Link, .. }));
    // Such a run never falls quiet, so its patience is all that can have ended it.
    let is_restless = trace.header().recover
        || has(|kind| matches!(kind, EventKind::Abandon | EventKind::Lose { .. }));
    let has_waiter = !execution.waiters().is_empty() || !trace.retrying().is_empty();
    // A user's thread may never invoke the operation that it owes.
    let may_keep = matches!(trace.header().source, Source::Threads | Source::Loom)
        && execution.nodes.iter().any(|node| node.phase() == Phase::Served);
    let before = execution.steps;
    let settled = settle(execution, Look::Thorough)?;
    let in_vain = format!("nobody was served in {} more steps", execution.steps - before);
    let (verdict, caveat) = match settled {
        Settled::Deadlocked | Settled::Looping => return Ok((Verdict::Stuck, None)),
        Settled::Served if has_waiter && may_keep => {
            (Verdict::Stuck, "they wait only for as long as the holder keeps its guard".into())
        }
        Settled::Served if !(has_waiter && is_restless && trace.is_of_run()) => {
            return Ok((Verdict::Ok, None));
        }
        Settled::Served if is_lossy => {
            (Verdict::Stuck, "they wait only for as long as the links go on losing messages".into())
        }
        Settled::Served => (
            Verdict::Inconclusive,
            "`stuck` is not confirmed: all are served later, so the patience was too short".into(),
        ),
        Settled::Waiting if trace.header().recover && !trace.header().oracle => {
            (Verdict::Stuck, format!("{in_vain}, but under recovery that is no proof"))
        }
        Settled::Waiting | Settled::Flooded => (
            Verdict::Inconclusive,
            format!("`stuck` is not confirmed: {in_vain}, but no state came round again"),
        ),
    };
    Ok((verdict, Some(caveat)))
}

/// Tests a trace that says `ok`, and does not say that it is less than a whole run.
pub(super) fn test_ok(execution: &mut Execution, trace: &Trace) -> Finding {
    let waiters = execution.waiters();
    if waiters.is_empty() {
        return (Verdict::Ok, None);
    }
    // A run's trace of version 1 does not say that the recording was full, perhaps just before a
    // restart, or that a cluster was shut down while callers waited.
    let is_full = trace.events().len() + SLACK * execution.nodes.len() > Trace::MAX_EVENTS;
    let is_deadlocked = execution.due().is_empty();
    let is_served = matches!(settle(execution, Look::Quick), Ok(Settled::Served));
    let is_refuted = match trace.header().source {
        Source::Threads | Source::Loom => false,
        Source::Simulator => is_deadlocked && !is_full,
        Source::Checker | Source::Shrinker => !is_served,
    };
    let (how, waiters) = (if is_full { "was cut short" } else { "ends" }, name_processes(&waiters));
    if is_refuted {
        return (Verdict::Stuck, None);
    } else if is_served {
        return (Verdict::Ok, Some(format!("the trace {how} with {waiters} waiting")));
    }
    let line = trace.line_of(trace.events().len() - 1);
    let caveat =
        format!("line {line} says `ok`, but the trace {how} with {waiters} waiting in vain");
    (Verdict::Inconclusive, Some(caveat))
}

/// The operations that a stuck run's callers were about to invoke again.
pub(super) fn retries(execution: &Execution, trace: &Trace) -> Vec<(ProcessId, Step)> {
    let opening = |process: ProcessId| {
        Some((process, Step::Invoke(execution.nodes[process].operation_in(Role::Opening)?)))
    };
    trace.retrying().iter().filter_map(opening).collect()
}
