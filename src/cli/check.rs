//! `dimex check`

use std::path::PathBuf;

use crate::{AnyAlgorithm, Bounds, Check, ProcessId, Trace, Verdict};
use anyhow::Result;
use serde_json::json;

use super::network::describe_links;
use super::output::{count, print, warn};
use super::{failure, files, progress, values};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// See `dimex list`; or two-phase-commit
    #[arg(value_parser = values::algorithm)]
    algorithm: AnyAlgorithm,
    /// How many processes [default: 3, or a coordinator and 3 participants]
    #[arg(short = 'n', long, value_name = "N")]
    processes: Option<usize>,
    /// Entries for each active process, or transactions
    #[arg(long, visible_alias = "transactions", value_name = "K", default_value_t = 1)]
    entries: u64,
    /// The processes that want the lock, such as 0,2 [default: all]
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = values::process)]
    active: Option<Vec<ProcessId>>,
    /// Let messages on a link overtake each other
    #[arg(long)]
    reorder: bool,
    /// How many messages may be lost
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    losses: u8,
    /// How many crashes there may be
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    crashes: u8,
    /// Let every crashed process restart in the end
    #[arg(long, requires = "crashes")]
    restarts: bool,
    /// How many timers may fire while messages are on their way [default: any, or 1 for two-phase-commit]
    #[arg(long, value_name = "COUNT")]
    early_timeouts: Option<u8>,
    /// Give up, as inconclusive, beyond this many states
    #[arg(long, value_name = "COUNT", default_value_t = 50_000_000)]
    max_states: u64,
    /// Give up, as inconclusive, beyond this many MiB
    #[arg(long, value_name = "MIB", default_value_t = 2048)]
    max_memory: u64,
    /// Save the counterexample, if there is one
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    fn is_commit(&self) -> bool {
        self.algorithm.name() == AnyAlgorithm::TWO_PHASE_COMMIT.name()
    }

    fn processes(&self) -> usize {
        self.processes.unwrap_or(if self.is_commit() { 4 } else { 3 })
    }

    fn bounds(&self) -> Bounds {
        let bounds = Bounds::new()
            .processes(self.processes())
            .entries(self.entries)
            .reorder(self.reorder)
            .losses(self.losses)
            .crashes(self.crashes)
            .restarts(self.restarts)
            .max_states(self.max_states)
            .max_memory(self.max_memory.saturating_mul(1 << 20))
            .on_progress(progress::bar(None, "states"));
        let bounds = self.active.iter().cloned().fold(bounds, Bounds::active);
        self.early_timeouts.into_iter().fold(bounds, Bounds::early_timeouts)
    }
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    files::check_writable(args.trace.as_deref())?;
    let check = args.algorithm.check(&args.bounds())?;
    match (&args.trace, &check.counterexample) {
        (Some(path), Some(trace)) => files::write(path, |file| trace.write(file))?,
        (Some(path), None) => {
            warn(format!("no counterexample, so {} was not written", path.display()))
        }
        (None, _) => {}
    }
    if args.json {
        print(json!({
            "algorithm": args.algorithm.name(),
            "processes": args.processes(),
            "verdict": check.verdict,
            "states": check.states,
            "safe": check.is_safe,
            "steps": check.counterexample.as_ref().map(Trace::steps),
            "story": check.counterexample.as_ref().map(Trace::story),
        }))?;
    } else {
        print(to_text(args, &check)?)?;
    }
    Ok(check.verdict)
}

fn to_text(args: &Args, check: &Check) -> Result<String> {
    let states = count(check.states, "state", "states");
    let mut sections = vec![title(args)];
    sections.push(match (&check.counterexample, check.verdict) {
        (Some(trace), verdict) => {
            let safe = if check.is_safe { ", none with a split decision" } else { "" };
            format!("{verdict}: a shortest failure has {} ({states}{safe})", count(trace.steps(), "step", "steps"))
        }
        (None, Verdict::Ok) if args.is_commit() => format!("ok: no split decision and nobody blocked, in all {states}"),
        (None, Verdict::Ok) => format!("ok: no overlap and nobody stuck, in all {states}"),
        (None, verdict) => format!(
            "{verdict}: no failure in the first {states}, and then a limit was reached.\n\
             Check fewer processes or entries, or raise --max-states ({}) and --max-memory ({} MiB).",
            args.max_states, args.max_memory
        ),
    });
    if let Some(trace) = &check.counterexample {
        sections.extend(failure::of_trace(trace, &args.algorithm.replay(trace)?));
    }
    Ok(sections.join("\n\n"))
}

fn title(args: &Args) -> String {
    let mut parts = vec![count(args.processes(), "process", "processes")];
    parts.push(match &args.active {
        _ if args.is_commit() => count(args.entries, "transaction", "transactions"),
        Some(active) => format!("{} each for {active:?}", count(args.entries, "entry", "entries")),
        None => format!("{} each", count(args.entries, "entry", "entries")),
    });
    parts.push(describe_links(args.reorder).to_owned());
    parts.extend(
        (args.losses > 0).then(|| format!("up to {}", count(args.losses, "loss", "losses"))),
    );
    parts.extend(
        (args.crashes > 0).then(|| format!("up to {}", count(args.crashes, "crash", "crashes"))),
    );
    format!("{}: {}", args.algorithm.name(), parts.join(", "))
}
