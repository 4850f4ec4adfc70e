//! The parts of a report that `run` and `commit` share.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::{AnyAlgorithm, Incident, Percentiles, Report, Trace, Verdict};
use anyhow::Result;
use serde_json::{Value, json};

use super::output::{print, short, warn};
use super::{failure, files, network};

pub(super) type Rows = Vec<[String; 2]>;

/// Prints the report, and only then does what is slow or may fail: the trace, and the shrinking.
pub(super) fn publish(
    args: &network::Args,
    algorithm: AnyAlgorithm,
    report: &Report,
    text: &str,
) -> Result<Verdict> {
    network::warn_of_ignored(report);
    // Where the two may share a pipe, the report is its last part.
    if args.trace_path().is_some_and(files::is_stream) {
        let saved = save_trace(args, report);
        print(text).and(saved)?;
    } else {
        print(text).and(save_trace(args, report))?;
    }
    if !args.json
        && let Some(steps) = failure::in_short(algorithm, report)?
    {
        print(format_args!("\n{steps}"))?;
    }
    Ok(report.verdict)
}

fn save_trace(args: &network::Args, report: &Report) -> Result<()> {
    let Some((path, recording)) = args.trace_path().zip(report.recording.as_ref()) else {
        return Ok(());
    };
    files::write(path, |file| recording.write(file))?;
    if !recording.is_complete() {
        warn(format_args!(
            "a trace holds {} events, so this one was cut short before the run ended",
            Trace::MAX_EVENTS
        ));
    }
    Ok(())
}

/// With what it rests on, so that nobody reads a plain `ok` where there is more to say.
pub(super) fn verdict(report: &Report) -> [String; 2] {
    let remark = match report {
        Report { interrupted: true, .. } => " (interrupted)",
        Report { caveats, .. } if !caveats.is_empty() => " (not checked in full)",
        _ => "",
    };
    row("verdict", format!("{}{remark}", report.verdict))
}

pub(super) fn row(label: &str, text: impl ToString) -> [String; 2] {
    [label.to_owned(), text.to_string()]
}

pub(super) fn messages(report: &Report, unit: &str) -> [String; 2] {
    let total = report.total_messages();
    if report.entries == 0 || total == 0 {
        return row("messages", total);
    }
    let each = |count: u64| format!("{:.2}", count as f64 / report.entries as f64);
    row(
        "messages",
        format!("{total}, or {} per {unit}: {}", each(total), by_kind(&report.messages, each)),
    )
}

/// What the links, faults and recovery added, if anything.
pub(super) fn network(report: &Report) -> Rows {
    let mut rows = Rows::new();
    if !report.control_messages.is_empty() {
        rows.push(row("control", by_kind(&report.control_messages, |count| count.to_string())));
    }
    if report.lost_messages + report.duplicated_messages > 0 {
        rows.push(row(
            "links",
            format!("{} lost, {} duplicated", report.lost_messages, report.duplicated_messages),
        ));
    }
    if !report.lateness.p50.is_zero() {
        rows.push(row(
            "delays",
            format!("never early; late by a median of {}", short(report.lateness.p50)),
        ));
    }
    rows.extend(faults(report));
    rows
}

fn faults(report: &Report) -> Option<[String; 2]> {
    let struck =
        report.faults.iter().map(|fault| format!("at {}, {}", short(fault.at), fault.what));
    let unstruck = Some(report.unstruck_faults).filter(|&unstruck| unstruck > 0);
    let unstruck = unstruck
        .map(|unstruck| format!("{unstruck} never struck: the run ended before the moment came"));
    let lines: Vec<_> = struck.chain(unstruck).collect();
    (!lines.is_empty()).then(|| row("faults", lines.join("\n")))
}

pub(super) fn speed(report: &Report, units: &str, args: &network::Args) -> [String; 2] {
    let time = if args.simulate { " of virtual time" } else { "" };
    row(
        "speed",
        format!(
            "{:.0} {units} per second, over {}{time}",
            per_second(report),
            short(report.elapsed)
        ),
    )
}

fn by_kind(counts: &BTreeMap<&str, u64>, show: impl Fn(u64) -> String) -> String {
    counts
        .iter()
        .map(|(kind, &count)| format!("{kind} {}", show(count)))
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn per_second(report: &Report) -> f64 {
    if report.elapsed.is_zero() {
        0.0
    } else {
        report.entries as f64 / report.elapsed.as_secs_f64()
    }
}

/// Adds the shared names to a command's own.
pub(super) fn json(args: &network::Args, report: &Report, mut own: Value) -> Value {
    let fault = |fault: &Incident| json!({ "time_ns": nanos(fault.at), "what": fault.what });
    let shared = [
        ("verdict", json!(report.verdict)),
        ("property", json!(report.property)),
        ("caveats", json!(report.caveats)),
        ("ignored", json!(report.ignored)),
        ("interrupted", json!(report.interrupted)),
        ("stuck", json!(report.stuck)),
        ("processes", json!(report.per_process.len())),
        ("seed", json!(args.seed)),
        ("simulated", json!(args.simulate)),
        ("elapsed_ns", json!(nanos(report.elapsed))),
        ("messages", json!(report.total_messages())),
        ("messages_by_kind", json!(report.messages)),
        ("control_messages", json!(report.control_messages.values().sum::<u64>())),
        ("control_messages_by_kind", json!(report.control_messages)),
        ("lost_messages", json!(report.lost_messages)),
        ("duplicated_messages", json!(report.duplicated_messages)),
        ("faults", report.faults.iter().map(fault).collect()),
        ("unstruck_faults", json!(report.unstruck_faults)),
        ("lateness_ns", percentiles(&report.lateness)),
    ];
    for (name, value) in shared {
        own[name] = value;
    }
    own
}

pub(super) fn percentiles(times: &Percentiles) -> Value {
    json!({ "p50": nanos(times.p50), "p90": nanos(times.p90), "p99": nanos(times.p99), "max": nanos(times.max) })
}

pub(super) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
