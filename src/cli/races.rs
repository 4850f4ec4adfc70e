//! `dimex races`

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::output::{print, table, warn};
use super::{files, interrupt, values};
use crate::Verdict;
use crate::races::{Example, Exploration, Failure, Race, Tally, gallery};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The race to show step by step [default: all, in a table]
    #[arg(value_parser = example)]
    name: Option<Example>,
    /// How long each form runs on real threads; 0 for the search alone
    #[arg(long, value_name = "D", default_value = "200ms", value_parser = values::duration)]
    time: Duration,
    /// Draw the failing execution
    #[arg(long, value_name = "FILE", requires = "name")]
    svg: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn example(name: &str) -> Result<Example, String> {
    let (gallery, wanted) = (gallery(), name.trim().to_lowercase().replace('_', "-"));
    gallery.iter().find(|example| example.name == wanted).cloned().ok_or_else(|| {
        let names: Vec<_> = gallery.iter().map(|example| example.name).collect();
        format!("there is no such race; choose from {}", names.join(", "))
    })
}

struct Study {
    example: Example,
    broken: Findings,
    mended: Findings,
}

struct Findings {
    threads: Option<Tally>,
    search: Exploration,
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    if let Some(extension) = args.svg.as_ref().and_then(|path| path.extension()) {
        ensure!(
            extension.eq_ignore_ascii_case("svg"),
            "--svg writes no .{}; end the name in .svg",
            extension.display()
        );
    }
    files::check_writable(args.svg.as_deref())?;
    let examples = args.name.clone().map_or_else(gallery, |example| vec![example]);
    let (is_interrupted, mut studies) = (interrupt::flag(), Vec::new());
    for example in examples {
        studies.push(Study::new(example, args.time)?);
        if is_interrupted.load(Ordering::Relaxed) {
            warn("interrupted, so these are the trials and the races so far");
            break;
        }
    }

    if args.json {
        print(json!({ "races": studies.iter().map(Study::to_json).collect::<Vec<_>>() }))?;
    } else if args.name.is_some() {
        print(studies[0].to_text())?;
    } else {
        print(overview(&studies))?;
    }
    if let Some(path) = &args.svg {
        let failure = studies[0].broken.search.failure().context("no failure was found to draw")?;
        let Example { name, flaw, .. } = studies[0].example;
        let picture = failure.to_svg_under(&format!("{name}, broken: {flaw}"));
        files::write(path, |file| Ok(file.write_all(picture.as_bytes())?))?;
    }
    // The broken forms fail on purpose.
    Ok(if studies.iter().all(Study::is_as_told) { Verdict::Ok } else { Verdict::Inconclusive })
}

fn overview(studies: &[Study]) -> String {
    let heading = ["NAME", "FLAW", "BROKEN: THREADS", "SEARCH", "MENDED: THREADS", "SEARCH"];
    let rows = studies.iter().map(|Study { example, broken, mended }| {
        let about = [example.name, example.flaw].map(str::to_owned);
        [about, broken.to_cells(), mended.to_cells()].concat()
    });
    format!(
        "{}\n\nTHREADS is the share of trials that failed on real threads.\n\
         `dimex races NAME` shows a failure step by step, and names the repair.",
        table([heading.map(str::to_owned).to_vec()].into_iter().chain(rows))
    )
}

impl Study {
    fn new(example: Example, time: Duration) -> Result<Self> {
        let (broken, mended) =
            (Findings::new(&example.broken, time)?, Findings::new(&example.mended, time)?);
        Ok(Self { example, broken, mended })
    }

    fn is_as_told(&self) -> bool {
        self.broken.search.failure().is_some()
            && matches!(self.mended.search, Exploration::Passed { .. })
            && self.mended.threads.as_ref().is_none_or(|tally| tally.failures == 0)
    }

    fn to_text(&self) -> String {
        let Example { flaw, repair, .. } = self.example;
        let (broken, mended) = (self.broken.to_text(), self.mended.to_text());
        format!("Broken: {flaw}\n{broken}\n\nMended: {repair}\n{mended}")
    }

    fn to_json(&self) -> Value {
        json!({
            "name": self.example.name,
            "flaw": self.example.flaw,
            "repair": self.example.repair,
            "broken": self.broken.to_json(),
            "mended": self.mended.to_json(),
        })
    }
}

impl Findings {
    fn new(race: &Race, time: Duration) -> Result<Self> {
        let threads = (!time.is_zero()).then(|| hammer(race, time)).transpose()?;
        Ok(Self { threads, search: race.explore() })
    }

    fn verdict(&self) -> &'static str {
        match self.search {
            Exploration::Passed { .. } => "ok",
            Exploration::Failed { .. } => "failed",
            Exploration::CutShort { .. } => "inconclusive",
        }
    }

    fn to_cells(&self) -> [String; 2] {
        let threads = match self.threads {
            None => "-".to_owned(),
            Some(Tally { trials, failures: 0, .. }) => format!("0 of {trials}"),
            Some(Tally { trials, failures, .. }) => {
                format!("{:.3}%", 100.0 * failures as f64 / trials as f64)
            }
        };
        [threads, self.verdict().to_owned()]
    }

    fn to_text(&self) -> String {
        let threads = self.threads.as_ref().map(|tally| format!("  real threads: {tally}\n"));
        format!("{}  search:       {}", threads.unwrap_or_default(), self.search)
    }

    fn to_json(&self) -> Value {
        let threads = self.threads.as_ref();
        json!({
            "threads": threads.map(|tally| json!({ "trials": tally.trials, "failures": tally.failures })),
            "loom": {
                "verdict": self.verdict(),
                "executions": self.search.executions(),
                "failure": self.search.failure().map(failure_to_json),
            },
        })
    }
}

/// Hammers in short rounds, between which Ctrl-C is noticed.
fn hammer(race: &Race, time: Duration) -> Result<Tally> {
    const ROUND: Duration = Duration::from_millis(200);
    let (start, mut all) = (Instant::now(), Tally::default());
    loop {
        let Tally { trials, failures, called_off } =
            race.hammer(time.saturating_sub(start.elapsed()).min(ROUND))?;
        all = Tally { trials: all.trials + trials, failures: all.failures + failures, called_off };
        if called_off || start.elapsed() >= time || interrupt::has_come() {
            return Ok(all);
        }
    }
}

fn failure_to_json(failure: &Failure) -> Value {
    let steps = failure.steps.iter().map(|step| {
        json!({
            "thread": step.thread,
            "action": step.action,
            "reads_from": step.reads_from,
            "misses": step.misses,
            "file": step.location.map(|at| at.file()),
            "line": step.location.map(|at| at.line()),
        })
    });
    json!({ "symptom": failure.symptom, "cause": failure.cause, "notes": failure.notes, "steps": steps.collect::<Vec<_>>() })
}
