//! `dimex run`

use std::collections::BTreeSet;
use std::time::Duration;

use crate::catalogue::Kind;
use crate::{AnyAlgorithm, LongestWait, ProcessId, Report, Run, Verdict, Workload};
use anyhow::Result;
use serde_json::{Value, json};

use super::output::{count, short, table};
use super::summary::{self, Rows};
use super::{failure, files, known, network, progress, values};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// See `dimex list`
    #[arg(default_value = "ricart-agrawala", value_parser = values::algorithm)]
    algorithm: AnyAlgorithm,
    /// How many processes, 1 to 2048 [default: 5]
    #[arg(short = 'n', long, value_name = "N")]
    processes: Option<usize>,
    /// Entries for each active process, or how often an actor gets each input [default: 100, or 1]
    #[arg(long, value_name = "K")]
    entries: Option<u64>,
    /// The processes that want the lock, such as 0,2 [default: all]
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = values::process)]
    active: Option<Vec<ProcessId>>,
    /// The chance, 0 to 1, that an entry only reads
    #[arg(long, value_name = "P", default_value_t = 0.0)]
    reads: f64,
    /// Time inside the critical section
    #[arg(long, value_name = "D", default_value = "0", value_parser = values::duration)]
    hold: Duration,
    /// Time between critical sections
    #[arg(long, value_name = "D", default_value = "0", value_parser = values::duration)]
    think: Duration,
    /// Give up a wait after D, and try again
    #[arg(long, value_name = "D", value_parser = values::duration)]
    timeout: Option<Duration>,
    /// Do not judge the algorithm's own properties, to measure its speed alone
    #[arg(long)]
    no_properties: bool,
    #[command(flatten)]
    network: network::Args,
    #[command(flatten)]
    recovery: Recovery,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recovery")]
struct Recovery {
    /// Survive faults with resends, a failure detector and majority-agreed views
    #[arg(long)]
    recover: bool,
    /// Let a deposed holder reach the counter
    #[arg(long, requires = "recover")]
    no_fencing: bool,
    /// Wait for a receipt before sending again [default: 2ms, more with delays or a large N]
    #[arg(long, value_name = "D", value_parser = values::duration, requires = "recover")]
    resend_after: Option<Duration>,
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    let run = files::saving_panic(args.network.trace_path(), hammer(args))?;
    let text =
        if args.network.json { to_json(args, &run).to_string() } else { to_text(args, &run) };
    summary::publish(&args.network, args.algorithm, &run.report, &text)
}

fn hammer(args: &Args) -> Result<Run> {
    let setup = (args.network.setup()?)
        .processes(process_count(args))
        .recover(args.recovery.recover)
        .fencing(!args.recovery.no_fencing)
        .judge_properties(!args.no_properties)
        .on_progress(progress::bar(Some(planned_entries(args)), "entries"));
    let setup = args.recovery.resend_after.into_iter().fold(setup, crate::Setup::resend_after);
    let workload =
        Workload::new().entries(entries(args)).reads(args.reads).hold(args.hold).think(args.think);
    let workload = args.active.iter().cloned().fold(workload, Workload::active);
    let workload = args.timeout.into_iter().fold(workload, Workload::timeout);
    let drive = if args.network.simulate { AnyAlgorithm::simulate } else { AnyAlgorithm::run };
    Ok(drive(&args.algorithm, &setup, &workload)?)
}

fn process_count(args: &Args) -> usize {
    args.processes.unwrap_or_else(|| args.algorithm.spec.processes_by_default(5))
}

fn entries(args: &Args) -> u64 {
    args.entries.unwrap_or(if is_actor(args) { 1 } else { 100 })
}

fn planned_entries(args: &Args) -> u64 {
    let distinct = |active: &Vec<ProcessId>| BTreeSet::from_iter(active).len();
    entries(args).saturating_mul(args.active.as_ref().map_or(process_count(args), distinct) as u64)
}

fn to_json(args: &Args, run: &Run) -> Value {
    let report = &run.report;
    let per_process = report.per_process.iter().map(|process| {
        json!({
            "entries": process.entries,
            "sent": process.sent,
            "received": process.received,
            "mean_wait_ns": summary::nanos(process.mean_wait),
        })
    });
    let views = report.views.iter().map(|view| {
        json!({
            "epoch": view.epoch,
            "members": view.members,
            "started_ns": summary::nanos(view.started),
            "recovery_ns": view.recovery_time.map(summary::nanos),
        })
    });
    let longest_wait = report.longest_wait.map(|wait| {
        json!({ "process": wait.process, "time_ns": summary::nanos(wait.time), "passed": wait.passed })
    });
    let own = json!({
        "algorithm": args.algorithm.name(),
        "entries": report.entries,
        "counter": run.counter,
        "reads": run.reads,
        "lost_updates": run.lost_updates(),
        "overlaps": report.overlaps,
        "first_overlap": report.first_overlap,
        "refused": report.refused,
        "abandoned": report.abandoned,
        "entries_per_second": summary::per_second(report),
        "wait_ns": summary::percentiles(&report.wait),
        "overtaken": report.overtaken,
        "longest_wait": longest_wait,
        "per_process": per_process.collect::<Vec<_>>(),
        "views": views.collect::<Vec<_>>(),
    });
    summary::json(&args.network, report, own)
}

fn to_text(args: &Args, run: &Run) -> String {
    let report = &run.report;
    let rows = if is_actor(args) { actor_rows(report) } else { lock_rows(args, run) };
    let processes = count(process_count(args), "process", "processes");
    let network = args.network.describe(process_count(args));
    let title = format!("{}: {processes}, {network}", args.algorithm.name());
    let mut sections = vec![title, table(rows)];
    sections.extend(failure::of_run(report));
    if args.recovery.recover && report.verdict == Verdict::Stuck {
        let majority = process_count(args) / 2 + 1;
        sections
            .push(format!("Recovery needs a majority, here {majority}, that is up and connected."));
    }
    if report.verdict == Verdict::Ok
        && known::listing(args.algorithm).is_some_and(|listing| listing.claims.is_none())
    {
        let name = args.algorithm.name();
        sections.push(format!(
            "{name} is flawed, but this run missed the order that shows it. Try `--hold 1ms` with \
             a range of delays, or `dimex check {name}`."
        ));
    }
    sections.join("\n\n")
}

fn is_actor(args: &Args) -> bool {
    matches!(args.algorithm.kind, Kind::Actor)
}

fn actor_rows(report: &Report) -> Rows {
    let own = [summary::verdict(report), summary::messages(report, "entry")];
    own.into_iter().chain(summary::network(report)).collect()
}

fn lock_rows(args: &Args, run: &Run) -> Rows {
    let report = &run.report;
    let lost = count(run.lost_updates(), "lost update", "lost updates");
    let first = report.first_overlap.map(|first| format!("; first, {first}")).unwrap_or_default();
    let mut rows: Rows = vec![
        summary::verdict(report),
        summary::row(
            "counter",
            format!("{}, expected {}: {lost}", run.counter, report.entries - run.reads),
        ),
        summary::row("overlaps", format!("{}{first}", report.overlaps)),
    ];
    rows.extend(reads(args, run));
    if report.entries < planned_entries(args) {
        rows.push(summary::row(
            "entries",
            format!("{} of {}", report.entries, planned_entries(args)),
        ));
    }
    if args.recovery.recover {
        rows.push(summary::row(
            "refused",
            count(report.refused, "access of a deposed holder", "accesses of deposed holders"),
        ));
    }
    if args.timeout.is_some() {
        rows.push(summary::row("timeouts", report.abandoned));
    }
    rows.push(summary::messages(report, "entry"));
    rows.extend(theory(args));
    rows.extend(summary::network(report));
    if report.entries > 0 {
        rows.extend([
            waits(report),
            fairness(report),
            summary::speed(report, "entries", &args.network),
        ]);
    }
    rows.extend(views(report));
    rows
}

fn reads(args: &Args, run: &Run) -> Option<[String; 2]> {
    let do_share = args.algorithm.sharing().is_ok_and(|sharing| sharing.readers);
    let share = format!("{} of {}", run.reads, count(run.report.entries, "entry", "entries"));
    let text = match (args.reads > 0.0, do_share) {
        (true, true) => format!("{share}, which may be inside together"),
        (true, false) => format!("{share}, each with the whole lock"),
        (false, true) => "none; for some, give `--reads 0.5`".to_owned(),
        (false, false) => return None,
    };
    Some(summary::row("reads", text))
}

fn theory(args: &Args) -> Option<[String; 2]> {
    let claims = known::listing(args.algorithm)?.claims?;
    let figure = match (
        claims.messages_when_saturated(process_count(args)),
        claims.messages_under_light_load(process_count(args)),
    ) {
        (Some(messages), _) => format!("{messages:.2} per entry when all keep asking"),
        (None, messages) => format!("{:.2} per entry under light load", messages?),
    };
    Some(summary::row("theory", format!("{}: {figure}", claims.messages)))
}

fn waits(report: &Report) -> [String; 2] {
    let wait = report.wait;
    let [p50, p90, p99, max] = [wait.p50, wait.p90, wait.p99, wait.max].map(short);
    summary::row("wait", format!("p50 {p50}, p90 {p90}, p99 {p99}, max {max}"))
}

fn fairness(report: &Report) -> [String; 2] {
    let waits = || {
        report
            .per_process
            .iter()
            .filter(|process| process.entries > 0)
            .map(|process| process.mean_wait)
    };
    let [best, worst] = [waits().min(), waits().max()].map(|wait| short(wait.unwrap_or_default()));
    let overtaken = count(report.overtaken, "entry", "entries");
    let longest = report.longest_wait.map(|LongestWait { process, time, passed }| {
        let passed = count(passed, "later request", "later requests");
        format!(
            "\nthe longest wait was {}, of process {process}, which {passed} passed",
            short(time)
        )
    });
    summary::row(
        "fairness",
        format!(
            "mean wait by process {best} to {worst}; {overtaken} overtaken by a later request{}",
            longest.unwrap_or_default()
        ),
    )
}

fn views(report: &Report) -> Rows {
    let describe = |view: &crate::View| {
        let resumed =
            view.recovery_time.map(|time| format!("; entries resumed after {}", short(time)));
        let text = format!(
            "at {}, members {:?}{}",
            short(view.started),
            view.members,
            resumed.unwrap_or_default()
        );
        summary::row(&format!("view {}", view.epoch), text)
    };
    report.views.iter().map(describe).collect()
}
