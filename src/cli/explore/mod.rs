//! `dimex explore`

mod exploration;
mod input;
mod view;

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::exploration::Exploration;
use self::input::Line;
use super::output::{count, print, warn};
use super::{failure, files, known, values};
use crate::catalogue::Kind;
use crate::drivers::watch::Watch;
use crate::{AnyAlgorithm, Bounds, Trace, Verdict};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = input::HELP)]
pub(super) struct Args {
    /// See `dimex list` [default: that of the trace]
    #[arg(value_parser = values::algorithm, required_unless_present = "from")]
    algorithm: Option<AnyAlgorithm>,
    /// How many processes, at most 64 [default: 3]
    #[arg(short = 'n', long, value_name = "N")]
    processes: Option<usize>,
    /// Let messages on a link overtake each other
    #[arg(long, conflicts_with = "from")]
    reorder: bool,
    /// Put recovery around the lock; suspicions and heartbeats are then steps to choose
    #[arg(long, conflicts_with = "from")]
    recover: bool,
    /// Start at the end of this trace; `undo` goes back through it
    #[arg(long, value_name = "TRACE")]
    from: Option<PathBuf>,
    /// Start after this many of its steps instead
    #[arg(long, value_name = "K", requires = "from")]
    step: Option<usize>,
    /// How often each process may still ask, in the search of `find`
    #[arg(long, value_name = "K", default_value_t = 1)]
    entries: u64,
    /// How long `find` may search
    #[arg(long, value_name = "D", default_value = "10s", value_parser = values::duration)]
    time: Duration,
    /// Time after which a handler counts as hung, at least 3s
    #[arg(long, value_name = "D", default_value = "3s", value_parser = values::duration)]
    patience: Duration,
    /// Save the steps when the input ends
    #[arg(long, value_name = "OUT")]
    trace: Option<PathBuf>,
}

/// The list of steps grows with the square.
const MOST_PROCESSES: usize = 64;

pub(super) fn main(args: Args) -> Result<Verdict> {
    Watch::new(0, args.patience).run(move || explore(&args))?
}

fn explore(args: &Args) -> Result<Verdict> {
    files::check_writable(args.trace.as_deref())?;
    let mut exploration = begin(args)?;
    let is_typed = io::stdin().is_terminal();
    if is_typed {
        print(input::HELP)?;
    }
    print(view::of(&exploration))?;
    // Looking for a byte-order mark would wait for more than a short first line.
    let input =
        DecodeReaderBytesBuilder::new().bom_sniffing(!is_typed).strip_bom(true).build(io::stdin());
    let mut mistakes = 0;
    for (number, line) in (1..).zip(BufReader::new(input).split(b'\n')) {
        let line = String::from_utf8_lossy(&line.context("cannot read the choices")?).into_owned();
        ensure!(
            !line.trim().contains('\r'),
            "line {number} has a CR within it; save the script with LF or CRLF at the end of each line"
        );
        let done = match Line::parse(&line) {
            Line::Blank => continue,
            Line::Quit => break,
            line => obey(line, &mut exploration),
        };
        if let Err(error) = done {
            mistakes += 1;
            warn(format_args!("line {number}: {error:#}{}", failure::of_error(&error)));
        }
        // Ctrl-C would lose what was typed.
        if let Some(path) = args.trace.as_ref().filter(|path| is_typed && !path.starts_with("/dev"))
        {
            save(path, &exploration.trace())?;
        }
    }
    let trace = exploration.trace();
    args.trace.iter().try_for_each(|path| save(path, &trace))?;
    print(view::conclusion(&exploration, &trace))?;
    ensure!(
        is_typed || mistakes == 0 || trace.verdict() != Verdict::Ok,
        "{} had no effect; see the warnings above",
        count(mistakes, "line", "lines")
    );
    Ok(trace.verdict())
}

fn begin(args: &Args) -> Result<Exploration> {
    let trace = args.from.as_deref().map(files::read_trace).transpose()?;
    let algorithm = match (args.algorithm, &trace) {
        (Some(algorithm), _) => algorithm,
        (None, Some(trace)) => known::find(&trace.header().algorithm)?,
        (None, None) => bail!("name an algorithm, or a trace with --from"),
    };
    let recorded = trace.as_ref().map(|trace| trace.header().processes);
    let processes =
        recorded.or(args.processes).unwrap_or_else(|| algorithm.spec.processes_by_default(3));
    ensure!(
        args.processes.is_none_or(|given| given == processes),
        "the trace has {processes} processes; leave -n out"
    );
    ensure!(
        processes <= MOST_PROCESSES,
        "{processes} processes are too many to step by hand; the limit is {MOST_PROCESSES}"
    );
    let reorder = trace.as_ref().map_or(args.reorder, |trace| trace.header().reorder);
    let bounds =
        Bounds::new().processes(processes).reorder(reorder).entries(args.entries).time(args.time);
    let Some(trace) = trace else {
        return Ok(Exploration::new(algorithm, bounds.recover(args.recover))?);
    };
    let (all, steps) = (trace.steps(), args.step.unwrap_or(trace.steps()));
    ensure!(
        steps <= all,
        "the trace has {}; give a --step from 0 to {all}",
        count(all, "step", "steps")
    );
    let mut exploration =
        Exploration::of(algorithm, bounds, trace).context("cannot start from the trace")?;
    exploration.undo(all - steps)?;
    Ok(exploration)
}

fn obey(line: Line<'_>, exploration: &mut Exploration) -> Result<()> {
    let earlier = exploration.now.clone();
    let before = earlier.steps;
    match line {
        Line::Help => return print(input::HELP),
        Line::Picture => return print(view::picture(exploration, &exploration.trace())),
        Line::Save(path) => return save(Path::new(path), &exploration.trace()),
        Line::Choice(words) => exploration.take(&input::choose(&words, exploration.choices())?)?,
        Line::Undo(steps) => {
            ensure!(before > 0, "there is no step to undo");
            exploration.undo(steps)?;
        }
        Line::Run(most) => {
            let is_actor = matches!(exploration.algorithm.kind, Kind::Actor);
            exploration.run(most, is_actor)?;
        }
        Line::Find => {
            let check = exploration.find()?;
            print(view::search(&check, before))?;
        }
        Line::Show | Line::Blank | Line::Quit => {}
    }
    for (number, sentence) in (before + 1..).zip(exploration.story_since(&earlier)) {
        print(format!("{number}. {}", crate::render::printable(&sentence)))?;
    }
    print(view::of(exploration))
}

fn save(path: &Path, trace: &Trace) -> Result<()> {
    files::write(path, |file| trace.write(file))
}
