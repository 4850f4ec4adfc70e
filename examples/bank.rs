//! Transfers between shards under two-phase commit. Processes crash, and no money is made or lost.
//!
//! `cargo run --example bank`

use std::collections::BTreeMap;
use std::time::Duration;

use dimex::commit::{self, Outcome, Participant};
use dimex::{Fault, Result, Setup, When};

const SHARDS: u64 = 3;
const OPENING_BALANCE: i64 = 100;
const TRANSFERS: u64 = 60;

struct Shard {
    id: u64,
    balance: i64,
    /// What each prepared transfer will add to the balance.
    pending: BTreeMap<u64, i64>,
}

impl Shard {
    /// Every shard can work out a transfer from its number. A real one would look it up.
    fn share_of(&self, transfer: u64) -> i64 {
        let payer = transfer % SHARDS;
        let payee = (payer + 1 + transfer / 7 % (SHARDS - 1)) % SHARDS;
        let amount = (transfer * 37 % 120) as i64;
        amount * (i64::from(self.id == payee) - i64::from(self.id == payer))
    }

    /// Money that is promised to one transfer cannot be promised to another.
    fn available(&self) -> i64 {
        self.balance + self.pending.values().filter(|&&change| change < 0).sum::<i64>()
    }
}

impl Participant for Shard {
    fn prepare(&mut self, transfer: u64) -> bool {
        let change = self.share_of(transfer);
        let is_covered = self.available() + change >= 0;
        if is_covered {
            self.pending.insert(transfer, change);
        }
        is_covered
    }

    fn commit(&mut self, transfer: u64) {
        self.balance += self.pending.remove(&transfer).expect("it was prepared");
    }

    fn abort(&mut self, transfer: u64) {
        self.pending.remove(&transfer);
    }
}

fn transfer_through_crashes() -> Result<Outcome<Shard>> {
    let ms = Duration::from_millis;
    let setup = Setup::new()
        .delay(ms(0)..ms(1))
        .fault(When::Voted, Fault::crash(0).lasting(ms(50)))
        .fault(When::Voted, Fault::crash(2).lasting(ms(80)))
        .fault(When::At(ms(250)), Fault::crash(1).lasting(ms(30)));
    let open = |id| Shard { id, balance: OPENING_BALANCE, pending: BTreeMap::new() };
    commit::run(&setup, TRANSFERS, (0..SHARDS).map(open).collect())
}

fn balances(outcome: &Outcome<Shard>) -> Vec<i64> {
    outcome.participants.iter().map(|shard| shard.balance).collect()
}

fn main() -> Result<()> {
    let outcome = transfer_through_crashes()?;
    let (balances, before) = (balances(&outcome), OPENING_BALANCE * SHARDS as i64);
    println!("The coordinator and two shards crashed and restarted: {}", outcome.report.verdict);
    println!("{} transfers committed, and {} aborted", outcome.committed, outcome.aborted);
    println!("Balances {balances:?}: {} in all, and {before} before", balances.iter().sum::<i64>());
    Ok(())
}

#[test]
fn the_total_is_conserved_and_nobody_is_overdrawn() -> Result<()> {
    let outcome = transfer_through_crashes()?;
    assert_eq!(outcome.committed + outcome.aborted, TRANSFERS);
    assert_eq!(balances(&outcome).iter().sum::<i64>(), OPENING_BALANCE * SHARDS as i64);
    assert!(balances(&outcome).iter().all(|&balance| balance >= 0));
    Ok(())
}
