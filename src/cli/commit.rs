//! `dimex commit`

use crate::commit::{self, Outcome, Participant};
use crate::{AnyAlgorithm, MAX_PROCESSES, Verdict};
use anyhow::{Result, ensure};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use serde_json::json;

use super::output::{count, table};
use super::summary::{self, row};
use super::{failure, files, network, progress, values};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub(super) struct Args {
    /// How many processes: process 0 coordinates, and the others take part
    #[arg(short = 'n', long, value_name = "N", default_value_t = 4)]
    processes: usize,
    /// How many transactions
    #[arg(long, value_name = "K", default_value_t = 20)]
    transactions: u64,
    /// Probability that a participant votes no
    #[arg(long, value_name = "P", default_value = "0", value_parser = values::probability)]
    vote_no: f64,
    /// Taken only to say why it does not apply
    #[arg(long, hide = true)]
    recover: bool,
    #[command(flatten)]
    network: network::Args,
}

/// Votes at random, and has nothing to commit.
struct Gambler {
    rng: Pcg64Mcg,
    vote_no: f64,
}

impl Participant for Gambler {
    fn prepare(&mut self, _transaction: u64) -> bool {
        !self.rng.random_bool(self.vote_no)
    }

    fn commit(&mut self, _transaction: u64) {}

    fn abort(&mut self, _transaction: u64) {}
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    let outcome = files::saving_panic(args.network.trace_path(), transact(args))?;
    let text = if args.network.json {
        let own = json!({
            "committed": outcome.committed,
            "aborted": outcome.aborted,
            "undecided": undecided(args, &outcome),
            "blocked": outcome.blocked,
        });
        summary::json(&args.network, &outcome.report, own).to_string()
    } else {
        to_text(args, &outcome)
    };
    summary::publish(&args.network, AnyAlgorithm::TWO_PHASE_COMMIT, &outcome.report, &text)
}

fn transact(args: &Args) -> Result<Outcome<Gambler>> {
    let processes = args.processes;
    ensure!(
        (2..=MAX_PROCESSES).contains(&processes),
        "two-phase commit cannot have N = {processes}; give 2 to {MAX_PROCESSES}"
    );
    let setup = args
        .network
        .setup()?
        .recover(args.recover)
        .on_progress(progress::bar(Some(args.transactions), "transactions"));
    let mut seeds = Pcg64Mcg::seed_from_u64(args.network.seed);
    let gamblers = (1..processes)
        .map(|_| Gambler { rng: Pcg64Mcg::from_rng(&mut seeds), vote_no: args.vote_no });
    let drive = if args.network.simulate { commit::simulate } else { commit::run };
    Ok(drive(&setup, args.transactions, gamblers.collect())?)
}

fn undecided(args: &Args, outcome: &Outcome<Gambler>) -> u64 {
    args.transactions.saturating_sub(outcome.committed + outcome.aborted)
}

fn to_text(args: &Args, outcome: &Outcome<Gambler>) -> String {
    let Outcome { committed, aborted, blocked, report, .. } = outcome;
    let undecided = undecided(args, outcome);
    let mut rows = vec![
        summary::verdict(report),
        row(
            "transactions",
            format!(
                "{committed} committed, {aborted} aborted, {undecided} undecided or never begun"
            ),
        ),
        row(
            "blocked",
            if blocked.is_empty() { "nobody".to_owned() } else { format!("{blocked:?}") },
        ),
        summary::messages(report, "transaction"),
        row("theory", format!("4 for each participant: {}", 4 * (args.processes - 1))),
    ];
    rows.extend(summary::network(report));
    rows.extend(
        (report.entries > 0).then(|| summary::speed(report, "transactions", &args.network)),
    );
    let participants = count(args.processes - 1, "participant", "participants");
    let network = args.network.describe(args.processes);
    let title = format!("two-phase-commit: a coordinator and {participants}, {network}");
    let mut sections = vec![title, table(rows)];
    sections.extend(failure::of_commit(report));
    sections.join("\n\n")
}
