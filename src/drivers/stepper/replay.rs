//! Re-executes a trace, and holds each of its lines against the algorithm.

use super::settle::{Settled, settle};
use crate::actor::{LossCause, Overlap, ProcessSet, Stuck, Verdict};
use crate::drivers::node::Node;
use crate::drivers::setup::check_process_count;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result, require};
use crate::trace::{Event, EventKind, Trace};

/// What the state machines did when they were given a trace's steps.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The verdict, worked out anew.
    pub verdict: Verdict,
    /// The first overlap, if there was one.
    pub overlap: Option<Overlap>,
    /// The diagnosis, if the verdict is stuck.
    pub stuck: Option<Stuck>,
    /// Each process's final state, as its `Debug` form.
    pub states: Vec<String>,
}

/// Calls `observe` after each step, with the index of the step's first event.
pub(crate) fn replay(
    spec: &Spec,
    trace: &Trace,
    observe: &mut dyn FnMut(usize, &Execution),
) -> Result<Replay> {
    let name = &trace.header().algorithm;
    require!(
        name == spec.name,
        "the trace is of `{}`, not of `{}`; replay it with its own algorithm",
        name.escape_debug(),
        spec.name
    );
    check_process_count(trace.header().processes, spec)?;
    let mut execution = Execution::new(spec, trace.header().clone())?;
    let disagree = |index: usize, problem: String| Error::Trace {
        line: trace.line_of(index),
        problem: format!("the trace and {name} disagree: {problem}"),
    };
    for (index, event) in trace.events().iter().enumerate() {
        if execution.events.is_empty() {
            let Some(step) = event.kind.step() else {
                if matches!(event.kind, EventKind::End { .. }) {
                    break;
                }
                return Err(disagree(index, format!("the algorithm does not do {}", quote(event))));
            };
            if let Some(obstacle) = execution.obstacle(event.process, &step) {
                return Err(disagree(
                    index,
                    format!("{} cannot happen, as {obstacle}", quote(event)),
                ));
            }
            execution.take(event.process, event.time_ns, &step)?;
            observe(index, &execution);
        }
        if let Some(own) = execution.events.pop_front()
            && (own.process, &own.kind) != (event.process, &event.kind)
        {
            return Err(disagree(
                index,
                format!("the algorithm does {}, not {}", quote(&own), quote(event)),
            ));
        }
    }
    let replay = conclude(execution, trace)?;
    if replay.verdict != trace.verdict() {
        let mut problem =
            format!("the steps come to `{}`, not `{}`", replay.verdict, trace.verdict());
        if trace.verdict() == Verdict::Stuck {
            problem += "; the run's patience may have been too short";
        }
        return Err(disagree(trace.events().len() - 1, problem));
    }
    Ok(replay)
}

fn conclude(mut execution: Execution, trace: &Trace) -> Result<Replay> {
    let states = execution.nodes.iter().map(|node| format!("{:?}", node.protocol)).collect();
    let (overlap, violation) = (execution.occupancy.first_overlap, execution.violation());
    let diagnosis = execution.diagnosis();
    // Waiters at the end of a trace prove nothing: a run may simply have been shut down.
    let is_stuck = violation.is_none()
        && trace.verdict() == Verdict::Stuck
        && can_be_stuck(&mut execution, trace)?;
    let verdict = violation.unwrap_or(if is_stuck { Verdict::Stuck } else { Verdict::Ok });
    Ok(Replay { verdict, overlap, stuck: is_stuck.then_some(diagnosis), states })
}

fn can_be_stuck(execution: &mut Execution, trace: &Trace) -> Result<bool> {
    // Where callers try again or links fail, a run ends by its patience, which a trace cannot prove.
    let (mut is_by_patience, mut retrying) = (trace.header().recover, ProcessSet::new());
    for event in trace.events() {
        match event.kind {
            EventKind::Abandon | EventKind::Refused => {
                is_by_patience = true;
                retrying.insert(event.process);
            }
            EventKind::Enter { .. } => _ = retrying.remove(event.process),
            EventKind::Lose { cause: LossCause::Link | LossCause::Partition, .. } => {
                is_by_patience = true
            }
            _ => {}
        }
    }
    if is_by_patience {
        return Ok(!retrying.is_empty() || execution.nodes.iter().any(Node::is_waiting));
    }
    Ok(settle(execution)? != Settled::Served)
}

fn quote(event: &Event) -> String {
    let kind = serde_json::to_string(&event.kind).expect("an event is plain data");
    format!("{kind} at process {}", event.process)
}
