//! `dimex verify`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::output::print;
use super::{files, interrupt, known, values};
use crate::{AnyAlgorithm, Effort, Finding, ReportCard, Trace, Verdict};

/// The most steps of a failure that the JSON spells out. `--trace` saves all.
const LONGEST_STORY: usize = 1000;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// See `dimex list`
    #[arg(value_parser = values::algorithm)]
    algorithm: AnyAlgorithm,
    /// About how long it takes if nothing fails [default: 30s, or longer if the long run needs it]
    #[arg(long, value_name = "D", value_parser = values::duration)]
    time: Option<Duration>,
    /// About how many steps it takes, in place of a time: the same card on any machine
    #[arg(long, value_name = "K", conflicts_with = "time")]
    work: Option<u64>,
    /// The numbers of processes to try, such as 4,9 [default: those of 2 to 13 that it supports]
    #[arg(short = 'n', long, value_name = "N,..", value_delimiter = ',')]
    processes: Option<Vec<usize>>,
    /// The most MiB for one check
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    max_memory: u64,
    /// Seed of the random runs
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Make only the random run of this number, to repeat its failure
    #[arg(long, value_name = "NUMBER")]
    run: Option<u64>,
    /// Save the steps of the gravest failure, if there is one
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    files::check_writable(args.trace.as_deref())?;
    let effort = Effort::new()
        .seed(args.seed)
        .interrupt_on(interrupt::flag())
        .max_memory(args.max_memory.saturating_mul(1 << 20));
    let effort = args.time.into_iter().fold(effort, Effort::time);
    let effort = args.work.into_iter().fold(effort, Effort::work);
    let mut effort = args.processes.iter().cloned().fold(effort, Effort::processes);
    effort.only_run = args.run;
    let card = args.algorithm.verify(&effort)?;
    let program = known::program();
    print(if args.json {
        to_json(&card, &program).to_string()
    } else {
        card.to_text(Some(&program))
    })?;
    let counterexample = card.failure().and_then(|failure| failure.counterexample.as_ref());
    files::save_counterexample(args.trace.as_deref(), counterexample)?;
    Ok(card.verdict)
}

fn to_json(card: &ReportCard, program: &str) -> Value {
    let line = |finding: &Finding| {
        json!({
            "name": finding.name,
            "verdict": finding.verdict,
            "proved": finding.proved,
            "sampled": finding.sampled,
            "failed_at": finding.failed_at,
            "detail": finding.detail,
            "steps": finding.counterexample.as_ref().map(Trace::steps),
            "story": finding.counterexample.as_ref().map(end_of_story),
            "loop_after": finding.counterexample.as_ref().and_then(Trace::loop_after),
            "repeat": finding.repeat.as_ref().map(|repeat| format!("{program} {repeat}")),
        })
    };
    let reordering =
        Some(card.reordering.verdict).filter(|&verdict| verdict != Verdict::Inconclusive);
    json!({
        "algorithm": card.algorithm.name(),
        "verdict": card.verdict,
        "properties": card.properties.iter().map(line).collect::<Value>(),
        "interrupted": interrupt::has_come(),
        "caveats": card.caveats,
        "needs_fifo": reordering.map(|verdict| verdict != Verdict::Ok),
        "reordering": line(&card.reordering),
        "faults": card.faults.iter().map(line).collect::<Value>(),
        "rebase": card.rebase.as_ref().map(line),
        "long_runs": card.long_runs,
        "causal_order": card.causal_order,
        "messages_per_entry": card.messages_per_entry.map(|(processes, mean)| json!({ "processes": processes, "mean": mean })),
    })
}

fn end_of_story(trace: &Trace) -> Vec<String> {
    let mut story = trace.story();
    story.split_off(story.len().saturating_sub(LONGEST_STORY))
}
