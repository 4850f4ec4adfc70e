//! Explains a failure in words, beside a lane for each process.

use std::time::Duration;

use crate::drivers::interrupt::Interrupt;
use crate::drivers::stepper::{ShrinkLimit, shrink};
use crate::drivers::watch::Watch;
use crate::render::{Diagram, Evidence};
use crate::{AnyAlgorithm, Error, Replay, Report, Stuck, Trace, Verdict};
use anyhow::Result;

use super::interrupt;
use super::output::{count, table};

/// A longer trace is not worth printing.
pub(super) const SHORT: usize = 40;
/// The events that a shrink may execute when nobody has asked for it.
const QUICK_SHRINK: usize = 1_000_000;
const LONGEST_PANIC: usize = 500;
/// With more processes than this, their states are left out.
const FEW_PROCESSES: usize = 16;

/// Why a run has failed, and what its verdict leaves open.
pub(super) fn of_run(report: &Report) -> Vec<String> {
    of_report(report, report.stuck.clone())
}

/// Two-phase commit sends again what is lost, so its latest losses are not why it is stuck.
pub(super) fn of_commit(report: &Report) -> Vec<String> {
    of_report(report, report.stuck.clone().map(|stuck| Stuck { lost: Vec::new(), ..stuck }))
}

fn of_report(report: &Report, stuck: Option<Stuck>) -> Vec<String> {
    let mut sections: Vec<String> = stuck.iter().map(diagnosis).collect();
    sections.extend(
        report.property.map(|name| format!("Violated: `{}` does not hold.", name.escape_debug())),
    );
    sections.extend(not_in_full(&report.caveats));
    sections
}

pub(super) fn not_in_full(caveats: &[String]) -> Option<String> {
    (!caveats.is_empty()).then(|| format!("Not checked in full: {}.", caveats.join("; ")))
}

/// A run's failure in a few steps, if it was recorded and is soon cut so far.
pub(super) fn in_short(algorithm: AnyAlgorithm, report: &Report) -> Result<Option<String>> {
    let has_failed = !matches!(report.verdict, Verdict::Ok | Verdict::Inconclusive);
    let Some(recording) = report.recording.as_ref().filter(|_| has_failed && !report.interrupted)
    else {
        return Ok(None);
    };
    let advice =
        || Ok(Some("To see it in a few steps, take a `--trace` to `replay --shrink`.".to_owned()));
    let trace = match recording.judge() {
        Ok(judgement) if judgement.events <= QUICK_SHRINK / 10 => recording.trace()?,
        Ok(_) | Err(Error::Io(_)) => return advice(),
        Err(error) => return Err(error.into()),
    };
    // The failure came after the end of the recording.
    if trace.verdict() == Verdict::Inconclusive {
        return advice();
    }
    let limit = ShrinkLimit { events: QUICK_SHRINK, interrupt: Interrupt::new(interrupt::flag()) };
    let is_stuck = trace.verdict() == Verdict::Stuck;
    let shrink = move || shrink(algorithm.spec, &trace, limit);
    let shrunk = match Watch::new(0, Duration::ZERO).run(shrink).flatten() {
        Err(hung @ Error::Hung(_)) => return Ok(Some(format!("While it is shrunk, {hung}."))),
        Err(Error::Trace { .. }) if is_stuck => {
            return Ok(Some("Given time they may have gone on. Raise `--patience`.".to_owned()));
        }
        shrunk => shrunk?,
    };
    if shrunk.steps() > SHORT {
        return advice();
    }
    let length = count(shrunk.steps(), "step", "steps");
    let caveat =
        if shrunk.verdict() == Verdict::Stuck { ", perhaps with another cause" } else { "" };
    Ok(Some(format!("The same kind of failure, shrunk to {length}{caveat}:\n\n{}", steps(&shrunk))))
}

/// What went wrong in a trace, its steps, and the processes' final states.
pub(super) fn of_trace(trace: &Trace, replay: &Replay) -> Vec<String> {
    let mut sections = vec![steps(trace)];
    if (1..=FEW_PROCESSES).contains(&replay.states.len()) {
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
    algorithm
        .into_iter()
        .fold(Diagram::of_failure(trace).control(true), Diagram::states)
        .to_string()
}

fn diagnosis(stuck: &Stuck) -> String {
    format!("Stuck:\n  {}", stuck.to_string().replace('\n', "\n  "))
}
