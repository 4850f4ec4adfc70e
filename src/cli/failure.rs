//! Explains a failure in words, beside a lane for each process.

use crate::render::{Diagram, Evidence};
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
    Some(Evidence::of(replay).finding(trace).join("\n  ")).filter(|finding| !finding.is_empty())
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
    let algorithm = super::known::find(&trace.header().algorithm);
    algorithm.into_iter().fold(Diagram::new(trace).control(true), Diagram::states).to_string()
}

fn diagnosis(stuck: &Stuck) -> String {
    format!("Stuck:\n  {}", stuck.to_string().replace('\n', "\n  "))
}
