//! The flags that say which system a check explores.

use super::network::describe_links;
use super::output::count;
use super::values;
use crate::catalogue::Kind;
use crate::{AnyAlgorithm, Bounds, ProcessId};

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// How many processes [default: 3, or a coordinator and 3 participants]
    #[arg(short = 'n', long, value_name = "N")]
    processes: Option<usize>,
    /// Entries for each active process, or transactions, or how often an actor gets each input
    #[arg(long, visible_alias = "transactions", value_name = "K", default_value_t = 1)]
    entries: u64,
    /// The processes that want the lock or get inputs, such as 0,2 [default: all]
    #[arg(long, value_name = "IDS", value_delimiter = ',', value_parser = values::process)]
    active: Option<Vec<ProcessId>>,
    /// Let messages on a link overtake each other
    #[arg(long)]
    reorder: bool,
    /// Let any message that was ever sent arrive at any time, again or never; it checks safety alone
    #[arg(long, conflicts_with_all = ["losses", "duplicates", "early_timeouts"])]
    pub(super) message_set: bool,
    /// How many messages may be lost
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    losses: u8,
    /// How many messages may arrive twice; the copy can be late only with --reorder
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    duplicates: u8,
    /// How many callers may give up waiting
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    abandons: u8,
    /// How many crashes there may be
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    crashes: u8,
    /// Let every crashed process restart in the end
    #[arg(long, requires = "crashes")]
    restarts: bool,
    /// How often the network may split in two; each partition heals in the end
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    partitions: u8,
    /// How often one link may fail, one way or both; each cut is mended in the end
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    cuts: u8,
    /// Check the lock under recovery, and recovery with it
    #[arg(long)]
    pub(super) recover: bool,
    /// How often recovery may act on a wrong suspicion, as after a pause
    #[arg(long, value_name = "COUNT", default_value_t = 0, requires = "recover")]
    suspicions: u8,
    /// Let a deposed holder use the resource, so that it counts as an overlap
    #[arg(long, requires = "recover")]
    no_fencing: bool,
    /// How many timers may fire while messages are on their way [default: any, but 1 for two-phase-commit and 0 for recovery's own]
    #[arg(long, value_name = "COUNT")]
    early_timeouts: Option<u8>,
}

impl Args {
    pub(super) fn bounds(&self, algorithm: AnyAlgorithm) -> Bounds {
        let usual = if matches!(algorithm.kind, Kind::Commit) { 4 } else { 3 };
        let bounds = Bounds::new()
            .processes(self.processes.unwrap_or_else(|| algorithm.spec.processes_by_default(usual)))
            .entries(self.entries)
            .reorder(self.reorder)
            .message_set(self.message_set)
            .losses(self.losses)
            .duplicates(self.duplicates)
            .abandons(self.abandons)
            .crashes(self.crashes)
            .restarts(self.restarts)
            .partitions(self.partitions)
            .cuts(self.cuts)
            .recover(self.recover)
            .suspicions(self.suspicions)
            .fencing(!self.no_fencing);
        let bounds = self.active.iter().cloned().fold(bounds, Bounds::active);
        self.early_timeouts.into_iter().fold(bounds, Bounds::early_timeouts)
    }

    /// Such as `3 processes, 1 entry each, FIFO links`.
    pub(super) fn describe(&self, algorithm: AnyAlgorithm, is_unbounded: bool) -> String {
        let work = |one, many| {
            if is_unbounded {
                format!("any number of {many}")
            } else {
                count(self.entries, one, many)
            }
        };
        let work = match algorithm.kind {
            Kind::Lock(_) => work("entry", "entries") + " each",
            Kind::Commit => work("transaction", "transactions"),
            Kind::Actor => format!("each input {}", work("time", "times")),
        };
        let active =
            self.active.as_ref().map(|active| format!(" for {active:?}")).unwrap_or_default();
        let mut parts = vec![
            count(self.bounds(algorithm).processes, "process", "processes"),
            work + &active,
            describe_links(self.reorder, self.message_set).to_owned(),
        ];
        let budgets = [
            (self.losses, "loss", "losses"),
            (self.duplicates, "duplicate", "duplicates"),
            (self.abandons, "abandoned request", "abandoned requests"),
            (self.crashes, "crash", "crashes"),
            (self.partitions, "partition", "partitions"),
            (self.cuts, "cut", "cuts"),
            (self.suspicions, "wrong suspicion", "wrong suspicions"),
        ];
        let recovery = if self.no_fencing { "recovery without fencing" } else { "recovery" };
        parts.extend(self.recover.then(|| recovery.to_owned()));
        for (budget, one, many) in budgets.into_iter().filter(|&(budget, ..)| budget > 0) {
            parts.push(format!("up to {}", count(budget, one, many)));
        }
        let early = self.early_timeouts.map(|most| count(most, "early timeout", "early timeouts"));
        parts.extend(early.map(|most| format!("up to {most}")));
        parts.join(", ")
    }
}
