//! `dimex check`

use std::path::PathBuf;
use std::time::Duration;

use crate::{AnyAlgorithm, Bounds, Check, Trace, Verdict};
use anyhow::Result;
use serde_json::json;

use super::output::{count, print};
use super::{bounds, failure, files, interrupt, progress, values};
use crate::catalogue::Kind;
use crate::drivers::spec::Options;
use crate::system::takes_operations;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// See `dimex list`; or two-phase-commit
    #[arg(value_parser = values::algorithm)]
    algorithm: AnyAlgorithm,
    #[command(flatten)]
    system: bounds::Args,
    /// Let processes ask without end, and look for one that waits for ever while others enter
    #[arg(long, conflicts_with_all = ["entries", "safety", "message_set"])]
    starvation: bool,
    /// Look only for states that must never be, and not for waits that never end
    #[arg(long)]
    safety: bool,
    /// Count states once that differ only by renaming interchangeable processes
    #[arg(long)]
    symmetry: bool,
    /// Explore only the states that so many steps can reach
    #[arg(long, value_name = "STEPS")]
    depth: Option<u32>,
    /// Give up, as inconclusive, after D
    #[arg(long, value_name = "D", value_parser = values::duration)]
    time: Option<Duration>,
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
    fn bounds(&self) -> Bounds {
        let bounds = (self.system.bounds(self.algorithm))
            .starvation(self.starvation)
            .safety(self.is_for_safety())
            .symmetry(self.symmetry)
            .max_states(self.max_states)
            .max_memory(self.max_memory.saturating_mul(1 << 20))
            .interrupt_on(interrupt::flag())
            .on_progress(progress::bar(None, "states"));
        let bounds = self.depth.into_iter().fold(bounds, Bounds::depth);
        self.time.into_iter().fold(bounds, Bounds::time)
    }

    fn is_for_safety(&self) -> bool {
        self.safety || self.system.message_set
    }
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    files::check_writable(args.trace.as_deref())?;
    let check = args.algorithm.check(&args.bounds()).map_err(Into::into);
    let check = files::saving_panic(args.trace.as_deref(), check)?;
    if args.json {
        print(json!({
            "algorithm": args.algorithm.name(),
            "processes": args.bounds().processes,
            "verdict": check.verdict,
            "interrupted": interrupt::has_come(),
            "states": check.states,
            "property": check.property,
            "loop_after": check.counterexample.as_ref().and_then(Trace::loop_after),
            "caveats": check.caveats,
            "cut_by": check.cut_by,
            "safe": check.is_safe,
            "steps": check.counterexample.as_ref().map(Trace::steps),
            "story": check.counterexample.as_ref().map(Trace::story),
        }))?;
    } else {
        print(to_text(args, &check)?)?;
    }
    files::save_counterexample(args.trace.as_deref(), check.counterexample.as_ref())?;
    Ok(check.verdict)
}

fn to_text(args: &Args, check: &Check) -> Result<String> {
    let mut states = count(check.states, "state", "states");
    if !check.cut_by.is_empty() {
        states += &format!(" within {}", check.cut_by.join(" and "));
    }
    let title = format!(
        "{}: {}{}",
        args.algorithm.name(),
        args.system.describe(args.algorithm, args.starvation),
        if args.symmetry { ", with symmetry" } else { "" }
    );
    let headline = match (&check.counterexample, check.property) {
        (Some(trace), _) => {
            let safe = match args.algorithm.kind {
                Kind::Lock(_) if check.is_safe => ", none with an overlap",
                Kind::Commit if check.is_safe => ", none with a split decision",
                _ => "",
            };
            let steps = count(trace.steps(), "step", "steps");
            match trace.loop_after() {
                Some(way_in) => format!(
                    "a way in and a loop have {way_in} + {} steps ({states})",
                    trace.steps() - way_in
                ),
                None if !check.is_shortest => format!("a run fails after {steps}"),
                None => format!("a shortest failure has {steps} ({states}{safe})"),
            }
        }
        (None, Some(name)) => format!("`{}` holds in none of the {states}", name.escape_debug()),
        (None, None) if check.verdict == Verdict::Ok => what_holds(args, &states)?,
        (None, None) if !check.caveats.is_empty() => format!("no failure in {states}"),
        (None, None) if interrupt::has_come() => {
            format!("no failure in the first {states}, and then the check was interrupted")
        }
        (None, None) => format!(
            "no failure in the first {states}, and then a limit was reached.\n{}",
            remedy(args)
        ),
    };
    let mut sections = vec![title, format!("{}: {headline}", check.verdict)];
    sections.extend(check.caveats.iter().map(|caveat| format!("Mind: {caveat}.")));
    if let Some(trace) = &check.counterexample {
        sections.extend(failure::of_trace(trace, &args.algorithm.replay(trace)?));
    }
    Ok(sections.join("\n\n"))
}

/// Says what was checked, and what a reader might take to have been.
fn what_holds(args: &Args, states: &str) -> Result<String> {
    let spec = args.algorithm.spec;
    let options = Options::of(&args.bounds().header(spec));
    let properties = spec.checked_properties_under(&options)?;
    let is_asked = takes_operations(spec, [args.bounds().processes]);
    let rules = match (args.algorithm.kind, args.is_for_safety()) {
        (Kind::Lock(_), true) => "no overlap",
        (Kind::Lock(_), false) if args.starvation => "no overlap, nobody stuck and nobody starving",
        (Kind::Lock(_), false) => "no overlap and nobody stuck",
        (Kind::Commit, true) => "no split decision",
        (Kind::Commit, false) => "no split decision and nobody blocked",
        (Kind::Actor, false) if is_asked => {
            "every call is answered, no property fails and no handler panics"
        }
        (Kind::Actor, _) if properties.is_empty() => "only that no handler panics or is impure",
        (Kind::Actor, _) => "no property fails and no handler panics",
    };
    let mut lines = vec![format!("{rules}, in all {states}")];
    let (sometimes, leads_to) = (properties.sometimes(), properties.leads_to());
    for (heading, set) in [
        ("In every state", properties.always()),
        ("In at least one state", sometimes),
        ("In the end, after each trigger", if args.is_for_safety() { 0 } else { leads_to }),
    ] {
        let names =
            Vec::from_iter(properties.names(set).map(|it| format!("`{}`", it.escape_debug())));
        lines.extend((!names.is_empty()).then(|| format!("{heading}: {}.", names.join(", "))));
    }
    let fence = "A holder that is fenced off is no overlap.";
    lines.extend((options.recover && options.fencing).then(|| fence.to_owned()));
    let links =
        "Links are taken to be perfect; `--losses`, `--duplicates` or `--reorder` checks them too.";
    lines.extend(options.perfect_links.then(|| links.to_owned()));
    lines.extend(
        match args.algorithm.kind {
            _ if args.system.message_set => Some("Progress was not checked, since a message may never arrive."),
            _ if args.safety => Some("Progress was not checked; leave out `--safety` for that."),
            Kind::Lock(_) if !args.starvation => {
                Some("No fair loop is a livelock. Starvation takes `--starvation`.")
            }
            Kind::Actor if properties.is_empty() && !is_asked => {
                Some("The actor states no property, so nothing else was checked. See `Actor::properties`.")
            }
            _ => None,
        }
        .map(str::to_owned),
    );
    Ok(lines.join("\n"))
}

fn remedy(args: &Args) -> String {
    let time = args.time.map(|time| format!("--time ({time:?}), ")).unwrap_or_default();
    let limits = format!(
        "raise {time}--max-states ({}) and --max-memory ({} MiB)",
        args.max_states, args.max_memory
    );
    if args.starvation {
        format!(
            "Freedom from starvation is not established. Clocks and counters have no end of states, unless\n\
             `Algorithm::rebase` shifts them down. If it does, check fewer processes, or {limits}.\n\
             `verify` searches for starvation without it."
        )
    } else {
        format!("Check fewer processes or entries, or {limits}.")
    }
}
