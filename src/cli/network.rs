//! The flags that `run` and `commit` share: links, faults, the seed and the trace.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Fault, ProcessId, Report, Setup, Trace, When};
use anyhow::Result;

use super::{files, interrupt, output, values};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Delay of each message: a time such as 0 or 100us, or a range
    #[arg(long, value_name = "D|A..B", default_value = "0..1ms", value_parser = values::delay)]
    delay: Range<Duration>,
    /// Let messages on a link overtake each other
    #[arg(long)]
    reorder: bool,
    /// Also bring one message in four again, long after
    #[arg(long)]
    message_set: bool,
    /// Seed of all random choices [default: a new one each time]
    #[arg(long, value_name = "S", default_value_t = new_seed(), hide_default_value = true)]
    pub seed: u64,
    /// Run in virtual time on one thread
    #[arg(long)]
    pub simulate: bool,
    /// Let the processes share K threads: faster, but fewer races show [default: one for each]
    #[arg(long, value_name = "K", conflicts_with = "simulate")]
    threads: Option<usize>,
    /// Record the run
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    faults: Faults,
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Faults (WHEN is a time, or `holding` in a run, or `voted` in a commit)"
)]
struct Faults {
    /// Probability that a message is lost
    #[arg(long, value_name = "P", default_value = "0", value_parser = values::probability)]
    loss: f64,
    /// Probability that a message arrives twice
    #[arg(long, value_name = "P", default_value = "0", value_parser = values::probability)]
    duplicate: f64,
    /// Crash a process; with +D it restarts after D
    #[arg(long, value_name = "ID@WHEN[+D]", value_parser = values::crash)]
    crash: Vec<(When, Fault)>,
    /// Restart a crashed process
    #[arg(long, value_name = "ID@TIME", value_parser = values::restart)]
    restart: Vec<(When, Fault)>,
    /// Pause a process for D
    #[arg(long, value_name = "ID@WHEN+D", value_parser = values::pause)]
    pause: Vec<(When, Fault)>,
    /// Split the network, as in 0,1/2,3,4@20ms; with +D it heals after D
    #[arg(long, value_name = "GROUPS@WHEN[+D]", value_parser = values::partition)]
    partition: Vec<(When, Fault)>,
    /// Cut one link, as in 0-1@20ms, or 0to1@20ms for one way; with +D it is mended after D
    #[arg(long, value_name = "LINK@WHEN[+D]", value_parser = values::cut)]
    cut: Vec<(When, Fault)>,
    /// Add D to the delay of every message to or from a process; several add up
    #[arg(long, value_name = "ID=D", value_parser = values::slow)]
    slow: Vec<(ProcessId, Duration)>,
    /// Draw a schedule of faults from the seed, all healed in the end
    #[arg(long)]
    chaos: bool,
    /// Like --chaos, and also cuts, and links and processes that fail again and again
    #[arg(long)]
    wide_chaos: bool,
    /// Silence after which a process is suspected [default: 120ms, more with delays or a large N]
    #[arg(long, value_name = "D", value_parser = values::duration)]
    suspect_after: Option<Duration>,
    /// Time without progress after which the run is stuck [default: a few seconds]
    #[arg(long, value_name = "D", value_parser = values::duration)]
    patience: Option<Duration>,
    /// Messages on their way at which the run is stopped [default: a million, more with a large N]
    #[arg(long, value_name = "K")]
    message_limit: Option<usize>,
}

/// Short enough to type again.
fn new_seed() -> u64 {
    RandomState::new().hash_one(()) % 1_000_000
}

impl Args {
    pub fn setup(&self) -> Result<Setup> {
        files::check_writable(self.trace.as_deref())?;
        let Faults {
            loss,
            duplicate,
            crash,
            restart,
            pause,
            partition,
            cut,
            slow,
            chaos,
            wide_chaos,
            message_limit,
            suspect_after,
            patience,
        } = &self.faults;
        let mut setup = Setup::new()
            .delay(self.delay.clone())
            .reorder(self.reorder)
            .message_set(self.message_set)
            .seed(self.seed)
            .loss(*loss)
            .duplication(*duplicate)
            .interrupt_on(interrupt::flag())
            .chaos(*chaos)
            .wide_chaos(*wide_chaos);
        if self.trace.is_some() {
            files::check_temporary()?;
            setup = setup.record(Trace::MAX_EVENTS);
        }
        for (when, fault) in [crash, restart, pause, partition, cut].into_iter().flatten() {
            setup = setup.fault(*when, fault.clone());
        }
        setup = slow.iter().fold(setup, |setup, &(process, extra)| setup.slow(process, extra));
        setup = message_limit.iter().copied().fold(setup, Setup::message_limit);
        setup = self.threads.into_iter().fold(setup, Setup::threads);
        setup = suspect_after.iter().copied().fold(setup, Setup::suspect_after);
        Ok(patience.iter().copied().fold(setup, Setup::patience))
    }

    pub fn trace_path(&self) -> Option<&Path> {
        self.trace.as_deref()
    }

    /// Such as `on real threads, delay 0ns..1ms, FIFO links, seed 7`.
    pub fn describe(&self, processes: usize) -> String {
        let driver = match self.threads.map(|threads| threads.min(processes)) {
            _ if self.simulate => "simulated".to_owned(),
            None => "on real threads".to_owned(),
            Some(threads) => format!("sharing {}", output::count(threads, "thread", "threads")),
        };
        let delay = match self.delay {
            Range { end: Duration::ZERO, .. } => "no delay".to_owned(),
            Range { start: Duration::ZERO, end } => format!("delay 0..{end:?}"),
            Range { start, end } if start == end => format!("delay {end:?}"),
            Range { start, end } => format!("delay {start:?}..{end:?}"),
        };
        let slow =
            self.faults.slow.iter().map(|(id, extra)| format!(", process {id} slow by {extra:?}"));
        let delay = delay + &slow.collect::<String>();
        format!(
            "{driver}, {delay}, {}, seed {}",
            describe_links(self.reorder, self.message_set),
            self.seed
        )
    }
}

/// Tells of each flag that had no effect.
pub(super) fn warn_of_ignored(report: &Report) {
    report.ignored.iter().for_each(output::warn);
}

pub(super) fn describe_links(reorder: bool, message_set: bool) -> &'static str {
    match (message_set, reorder) {
        (true, _) => "a set of messages",
        (false, true) => "reordering links",
        (false, false) => "FIFO links",
    }
}
