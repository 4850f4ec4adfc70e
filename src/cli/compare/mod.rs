//! `dimex compare`

// Measuring.
mod bench;
mod crash;
mod fairness;
mod load;
mod pairs;
mod row;
mod throughput;
mod visits;

// Showing.
#[cfg(feature = "plots")]
mod figures;
mod format;
#[cfg(feature = "plots")]
mod page;
#[cfg(feature = "plots")]
mod plot;
mod sheets;
mod spreadsheet;
mod text;

use std::path::PathBuf;

use crate::{AnyAlgorithm, Claims, Verdict, catalogue};
use anyhow::{Result, ensure};
use clap::builder::RangedU64ValueParser;

use self::bench::{Bench, Violation};
use self::format::Format;
use self::row::{Comparison, Row};
use crate::cli::output::{print, warn};
use crate::cli::{files, interrupt, known, progress, values};

/// The crash experiments take about N³ messages.
const MOST_PROCESSES: u64 = 64;
/// The trace of a run must fit in memory.
const MOST_ENTRIES: u64 = 5000;

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Args {
    /// The algorithms to measure; see `dimex list` [default: all correct ones, and your own]
    #[arg(value_name = "ALGORITHM", value_delimiter = ',', value_parser = values::algorithm)]
    algorithms: Vec<AnyAlgorithm>,
    /// The numbers of processes, each from 2 to 64
    #[arg(
        short = 'n',
        long,
        value_name = "N,..",
        value_delimiter = ',',
        default_value = "3,7,13,21",
        value_parser = RangedU64ValueParser::<usize>::new().range(2..=MOST_PROCESSES)
    )]
    processes: Vec<usize>,
    /// Entries to measure in each simulated run, of all processes together; at most 5000
    #[arg(
        long,
        value_name = "COUNT",
        default_value_t = 400,
        value_parser = clap::value_parser!(u64).range(1..=MOST_ENTRIES)
    )]
    samples: u64,
    /// Seed of all random choices
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
    /// Leave out real threads, so that the seed fixes every figure
    #[arg(long)]
    simulate: bool,
    /// Also write a page with plots (.html), the plots alone (.svg), or the figures (.csv, .json, .txt)
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn main(args: &Args) -> Result<Verdict> {
    let format = args.output.as_deref().map(Format::of).transpose()?;
    files::check_writable(args.output.as_deref())?;
    let comparison = match measure(args) {
        Ok(comparison) => comparison,
        Err(error) => {
            let violation = error.downcast::<Violation>()?;
            warn(&violation);
            return Ok(violation.verdict);
        }
    };
    let text = if args.json { Format::Json } else { Format::Text }.render(&comparison)?;
    let printed = print(text.trim_end());
    match args.output.as_ref().zip(format) {
        // A plot or a spreadsheet has no place to say that it is only a part.
        Some((path, _)) if comparison.interrupted => {
            warn(format_args!("interrupted, so {} was not written", path.display()))
        }
        Some((path, format)) => {
            let contents = format.render(&comparison)?;
            files::write(path, |file| Ok(file.write_all(contents.as_bytes())?))?;
        }
        None => {}
    }
    printed.map(|()| Verdict::Ok)
}

fn measure(args: &Args) -> Result<Comparison> {
    let algorithms = choose(&args.algorithms)?;
    let mut sizes = args.processes.clone();
    sizes.sort_unstable();
    sizes.dedup();
    let show_progress = progress::bar(Some((sizes.len() * algorithms.len()) as u64), "rows");
    let mut rows = Vec::new();
    let mut interrupted = false;
    'rows: for &processes in &sizes {
        for &(algorithm, claims) in &algorithms {
            let bench = Bench { algorithm, processes, samples: args.samples, seed: args.seed };
            let row = Row::measure(&bench, claims.as_ref(), !args.simulate);
            interrupted = interrupt::has_come();
            if interrupted {
                break 'rows;
            }
            rows.push(row?);
            show_progress(rows.len() as u64);
        }
    }
    Ok(Comparison { seed: args.seed, samples: args.samples, processes: sizes, rows, interrupted })
}

/// The locks that are named, or else the correct built-in ones and the caller's own. Those make no
/// claims, and come last.
fn choose(named: &[AnyAlgorithm]) -> Result<Vec<(AnyAlgorithm, Option<Claims>)>> {
    let is_hidden = |algorithm| known::listing(algorithm).is_none();
    let built_in = catalogue().iter().filter(|it| it.claims.is_some() && !is_hidden(it.algorithm));
    let own = known::own().iter().filter(|own| own.sharing().is_ok()).map(|&own| (own, None));
    let mut locks: Vec<_> = built_in.map(|it| (it.algorithm, it.claims)).chain(own).collect();
    for name in named.iter().map(AnyAlgorithm::name) {
        ensure!(
            locks.iter().any(|(algorithm, _)| algorithm.name() == name),
            "{name} is not a correct lock, so it has no cost to compare; try `{} check {name}`",
            known::program()
        );
    }
    if !named.is_empty() {
        locks.retain(|(algorithm, _)| named.iter().any(|one| one.name() == algorithm.name()));
    }
    Ok(locks)
}
