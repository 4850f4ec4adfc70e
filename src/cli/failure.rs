//! Explains a failure in words, beside a lane for each process.

use crate::render::Diagram;
use crate::{AnyAlgorithm, Error, Replay, Report, Stuck, Trace, Verdict};
use anyhow::Result;

use super::output::{count, table};

/// A longer trace is not worth printing.
pub(super) const SHORT: usize = 40;
const LONGEST_PANIC: usize = 500;
/// With more processes than this, their states are left out.
const FEW_PROCESSES: usize = 16;

/// Why a run is stuck, and its failure in a few steps if it was recorded and can be cut so far.
pub(super) fn of_run(algorithm: AnyAlgorithm, report: &Report) -> Result<Vec<String>> {
    let mut sections: Vec<String> = report.stuck.iter().map(diagnosis).collect();
    sections.extend(
        report.property.map(|name| format!("Violated: `{}` does not hold.", name.escape_debug())),
    );
    sections.extend(report.caveats.iter().map(|caveat| format!("Not checked in full: {caveat}.")));
    if let Some(recording) =
        report.recording.as_ref().filter(|_| !report.interrupted && report.verdict != Verdict::Ok)
    {
        sections.extend(in_short(algorithm, &recording.trace()?)?);
    }
    Ok(sections)
}

fn in_short(algorithm: AnyAlgorithm, trace: &Trace) -> Result<Option<String>> {
    // The failure came after the end of the recording.
    if trace.verdict() == Verdict::Ok {
        return Ok(None);
    }
    let shrunk = match algorithm.shrink(trace) {
        Err(Error::Trace { .. }) if trace.verdict() == Verdict::Stuck => {
            return Ok(Some("Given time they would have gone on. Raise `--patience`.".to_owned()));
        }
        shrunk => shrunk?,
    };
    let length = count(shrunk.steps(), "step", "steps");
    let caveat =
        if shrunk.verdict() == Verdict::Stuck { ", perhaps with another cause" } else { "" };
    Ok((shrunk.steps() <= SHORT).then(|| {
        format!("The same kind of failure, shrunk to {length}{caveat}:\n\n{}", steps(&shrunk))
    }))
}

/// What went wrong in a trace, its steps, and the processes' final states.
pub(super) fn of_trace(trace: &Trace, replay: &Replay) -> Vec<String> {
    let mut sections = vec![steps(trace)];
    sections.extend(finding(trace, replay));
    if replay.states.len() <= FEW_PROCESSES {
        let states = replay
            .states
            .iter()
            .enumerate()
            .map(|(id, state)| [format!("process {id}"), state.clone()]);
        sections.push(format!("Final states:\n{}", table(states)));
    }
    sections
}

pub(super) fn finding(trace: &Trace, replay: &Replay) -> Option<String> {
    let round = trace.loop_after().map(|way_in| match (way_in + 1, trace.steps()) {
        (first, last) if first == last => format!("step {last} can repeat for ever"),
        (first, last) => format!("steps {first} to {last} can repeat for ever"),
    });
    let waiters = replay.stuck.iter().flat_map(|stuck| &stuck.waiters);
    let waiters = waiters.map(|waiter| format!("\n  {waiter}")).collect::<String>();
    let property = replay.property.unwrap_or_default().escape_debug();
    Some(match (replay.verdict, round) {
        (Verdict::Overlap, _) => format!("Overlap: {}.", replay.overlap?),
        (Verdict::Stuck, _) => diagnosis(replay.stuck.as_ref()?),
        (Verdict::Inconsistent, _) => {
            "Inconsistent: one transaction was both committed and aborted.".to_owned()
        }
        (Verdict::Livelock, Some(round)) => {
            format!("Livelock: {round}, and nobody enters.{waiters}")
        }
        (Verdict::Starvation, Some(round)) => {
            format!("Starvation: {round}, and others enter each time.{waiters}")
        }
        (Verdict::Violated, Some(round)) => {
            format!("Violated: `{property}` gets no response, as {round}.")
        }
        (Verdict::Violated, None) => format!("Violated: `{property}` does not hold."),
        (Verdict::Panicked, _) => format!("Panicked in the last step: {}", replay.panic.as_ref()?),
        _ => return None,
    })
}

/// The trace that comes with a panic.
pub(super) fn trace_in(error: &anyhow::Error) -> Option<&Trace> {
    match error.downcast_ref()? {
        Error::Panicked { trace, .. } => trace.as_deref(),
        _ => None,
    }
}

/// What follows an error's own text: the steps that lead to a panic.
pub(super) fn of_error(error: &anyhow::Error) -> String {
    let trace = trace_in(error).filter(|trace| trace.steps() <= LONGEST_PANIC);
    trace.map_or_else(String::new, |trace| {
        format!("\n\nThe steps that lead to it:\n\n{}", steps(trace))
    })
}

fn steps(trace: &Trace) -> String {
    Diagram::new(trace).upkeep(true).to_string()
}

fn diagnosis(stuck: &Stuck) -> String {
    format!("Stuck:\n  {}", stuck.to_string().replace('\n', "\n  "))
}
