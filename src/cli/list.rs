//! `dimex list`

use crate::{Listing, Verdict, catalogue};
use anyhow::Result;
use serde_json::{Value, json};

use super::known;
use super::output::{print, table};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn main(args: &Args) -> Result<Verdict> {
    if args.json {
        let own = known::own().iter().map(|own| json!({ "name": own.name(), "own": true }));
        print(json!({ "algorithms": Vec::from_iter(catalogue().iter().map(to_json).chain(own)) }))?;
    } else {
        print(to_text())?;
    }
    Ok(Verdict::Ok)
}

fn to_json(Listing { algorithm, summary, claims, .. }: &Listing) -> Value {
    json!({
        "name": algorithm.name(),
        "own": false,
        "flawed": claims.is_none(),
        "summary": summary,
        "family": claims.map(|claims| claims.family),
        "needs_fifo": claims.map(|claims| claims.needs_fifo),
        "messages_per_entry": claims.map(|claims| claims.messages),
        "hand_over": claims.map(|claims| claims.hand_over),
    })
}

fn to_text() -> String {
    let mut correct = vec![["NAME", "IDEA", "MESSAGES PER ENTRY", "HAND-OVER", "LINKS"]];
    let mut flawed = vec![["NAME", "MISTAKE"]];
    for Listing { algorithm, summary, claims, .. } in catalogue() {
        match claims {
            Some(claims) => {
                let links = if claims.needs_fifo { "FIFO" } else { "any" };
                correct.push([algorithm.name(), summary, claims.messages, claims.hand_over, links]);
            }
            None => flawed.push([algorithm.name(), summary]),
        }
    }
    let own = match table(known::own().iter().map(|own| [own.name()])) {
        _ if known::own().is_empty() => String::new(),
        names => format!("\n\nYour own; try `{} verify NAME`\n{names}", known::program()),
    };
    format!(
        "Algorithms (N processes, K in a quorum, T one message delay)\n{}\n\n\
         Without --recover, each assumes that no message is lost and no process crashes.\n\n\
         Flawed on purpose; try `dimex check NAME`\n{}\n\n\
         For two-phase-commit, see `dimex commit`; `dimex check` takes it too,\n\
         and the flawed two-phase-commit-impatient.{own}",
        table(correct),
        table(flawed)
    )
}
