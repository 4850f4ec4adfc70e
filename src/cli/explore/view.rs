//! What is shown between two choices, and at the end.

use super::exploration::{Exploration, is_fault};
use crate::actor::Phase;
use crate::cli::failure;
use crate::cli::output::{count, table};
use crate::render::{Diagram, printable};
use crate::{Check, Choice, Message, Trace, Verdict};

const FAULTS_PER_ROW: usize = 3;

pub(super) fn of(exploration: &Exploration) -> String {
    let now = &exploration.now;
    let processes = now.nodes.iter().zip(now.states()).enumerate().map(|(id, (node, state))| {
        let doing = match node.phase() {
            Phase::Idle => "",
            Phase::Waiting => "waiting",
            Phase::Served => "inside",
            Phase::Down => "down",
        };
        [format!("P{id}"), doing.to_owned(), printable(&state)]
    });
    let messages = now.in_flight.copies().map(|flight| {
        [format!("P{} -> P{}", flight.from, flight.to), printable(&flight.message.label())]
    });
    let failure = Some(exploration.verdict()).filter(|&verdict| verdict != Verdict::Ok);
    let failure = failure.map(|verdict| format!(", {verdict}")).unwrap_or_default();
    let mut lines =
        vec![format!("\nAfter {}{failure}:", count(now.steps, "step", "steps")), table(processes)];
    lines
        .extend((!now.in_flight.is_empty()).then(|| format!("On their way:\n{}", table(messages))));
    lines.push(choices(&exploration.choices()) + "\n");
    lines.join("\n")
}

pub(super) fn choices(choices: &[Choice]) -> String {
    let numbered = (1..)
        .zip(choices)
        .map(|(number, choice)| format!("{number:>2}  {}", printable(&choice.to_string())));
    let numbered: Vec<String> = numbered.collect();
    let (steps, faults) = numbered.split_at(choices.partition_point(|choice| !is_fault(choice)));
    let steps = if steps.is_empty() { "  none".to_owned() } else { table(steps.chunks(1)) };
    format!("Steps:\n{steps}\nFaults:\n{}", table(faults.chunks(FAULTS_PER_ROW)))
}

/// What `find` came to, after so many steps `before`.
pub(super) fn search(check: &Check, before: usize) -> String {
    let states = count(check.states, "state", "states");
    match &check.counterexample {
        Some(trace) => format!(
            "{}: {} from here",
            check.verdict,
            count(trace.steps().saturating_sub(before), "step", "steps")
        ),
        None if check.verdict == Verdict::Ok => {
            format!(
                "No failure can follow without a further fault or more --entries, in all {states}."
            )
        }
        None => {
            format!("No failure in the first {states}, and then a limit was reached; raise --time.")
        }
    }
}

pub(super) fn picture(exploration: &Exploration, trace: &Trace) -> String {
    Diagram::new(trace).states(exploration.algorithm).to_string()
}

pub(super) fn conclusion(exploration: &Exploration, trace: &Trace) -> String {
    let steps = count(trace.steps(), "step", "steps");
    let mut sections = vec![match trace.verdict() {
        Verdict::Ok => format!("ok: nothing has failed so far, after {steps}"),
        verdict => format!("{verdict}: after {steps}"),
    }];
    sections
        .extend((1..=failure::SHORT).contains(&trace.steps()).then(|| picture(exploration, trace)));
    sections.join("\n\n")
}
