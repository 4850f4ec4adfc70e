//! `dimex replay`

use std::path::PathBuf;
use std::time::Duration;

use crate::drivers::interrupt::Interrupt;
use crate::drivers::stepper::{ShrinkLimit, shrink_replayed};
use crate::drivers::watch::Watch;
use crate::trace::echo;
use crate::{AnyAlgorithm, Trace, Verdict};
use anyhow::{Context, Result};
use serde_json::json;

use super::output::{count, print};
use super::{failure, files, interrupt, known, values};

#[derive(clap::Args)]
pub(super) struct Args {
    /// A file from `--trace`
    trace: PathBuf,
    /// Cut a failing trace to a few steps, and write those
    #[arg(long, value_name = "OUT")]
    shrink: Option<PathBuf>,
    /// Time after which a handler counts as hung, at least 3s
    #[arg(long, value_name = "D", default_value = "3s", value_parser = values::duration)]
    patience: Duration,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn main(args: Args) -> Result<Verdict> {
    Watch::new(0, args.patience).run(move || replay(&args))?
}

fn replay(args: &Args) -> Result<Verdict> {
    files::check_differs(args.shrink.as_deref(), &args.trace)?;
    files::check_writable(args.shrink.as_deref())?;
    let mut trace = files::read_trace(&args.trace)?;
    let recorded_steps = trace.steps();
    let cannot_replay = || format!("cannot replay {}", args.trace.display());
    let algorithm = algorithm_of(&trace).with_context(cannot_replay)?;
    // Up to here there is nothing to keep, so Ctrl-C simply ends the program.
    let mut replay = algorithm.replay(&trace).with_context(cannot_replay)?;
    if let Some(path) = &args.shrink {
        let limit = ShrinkLimit::until(Interrupt::new(interrupt::flag()));
        let shrunk = shrink_replayed(algorithm.spec, &trace, &replay, limit)
            .with_context(|| format!("cannot shrink {}", args.trace.display()))?;
        files::write(path, |file| shrunk.write(file))?;
        if shrunk.events() != trace.events() {
            replay = algorithm.replay(&shrunk).with_context(cannot_replay)?;
        }
        trace = shrunk;
    }
    let is_interrupted = interrupt::has_come();
    if args.json {
        print(json!({
            "algorithm": algorithm.name(),
            "verdict": replay.verdict,
            "caveats": replay.caveats,
            "cut_short": trace.coverage().cut_short,
            "interrupted": is_interrupted || trace.coverage().interrupted,
            "steps": trace.steps(),
            "recorded_steps": recorded_steps,
            "first_overlap": replay.overlap,
            "stuck": replay.stuck,
            "property": replay.property,
            "loop_after": trace.loop_after(),
        }))?;
        return Ok(replay.verdict);
    }
    let processes = count(trace.header().processes, "process", "processes");
    let shrunk =
        args.shrink.as_ref().map(|_| format!(", shrunk from {recorded_steps}")).unwrap_or_default();
    let steps = count(trace.steps(), "step", "steps");
    let until = if is_interrupted { " until it was interrupted" } else { "" };
    let can_execute = algorithm.spec.can_execute(trace.header());
    let verb = if can_execute { "replayed" } else { "read" };
    let mut sections = vec![
        format!("{}: {processes}", algorithm.name()),
        format!("{}: {verb} {steps}{shrunk}{until}", replay.verdict),
    ];
    sections.extend(failure::not_in_full(&replay.caveats));
    if trace.steps() <= failure::SHORT {
        sections.extend(failure::of_trace(&trace, &replay));
    } else {
        sections.extend(failure::finding(&trace, &replay));
        let can_shrink = !matches!(replay.verdict, Verdict::Ok | Verdict::Inconclusive)
            && args.shrink.is_none()
            && can_execute;
        sections
            .extend(can_shrink.then(|| "Add `--shrink FILE` to see it in a few steps.".to_owned()));
    }
    print(sections.join("\n\n"))?;
    Ok(replay.verdict)
}

fn algorithm_of(trace: &Trace) -> Result<AnyAlgorithm> {
    let name = &trace.header().algorithm;
    known::find(name).ok().with_context(|| {
        format!(
            "line 1: `{}` is not built in; replay it with the program that has it, as `dimex new` makes",
            echo(name)
        )
    })
}
