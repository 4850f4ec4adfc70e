//! A series of transactions, on real threads or in the simulator.

use std::sync::Arc;

use parking_lot::Mutex;

use super::parties::{Issuer, Participant, Voter};
use crate::actor::ProcessId;
use crate::commit::Ledger;
use crate::drivers::boxed::Boxed;
use crate::drivers::process::{Client, Plan};
use crate::drivers::report::Report;
use crate::drivers::setup::Setup;
use crate::drivers::{Drive, simulator, threads};
use crate::error::{Result, require};
use crate::lock::MAX_ENTRIES;
use crate::trace::Monitor;

/// The end of a series of transactions.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome<P> {
    /// The participants, in the order given.
    pub participants: Vec<P>,
    /// Transactions that were committed.
    pub committed: u64,
    /// Transactions that were aborted.
    pub aborted: u64,
    /// The live processes that voted yes and cannot learn the decision.
    pub blocked: Vec<ProcessId>,
    /// The verdict and the figures. Its entries are the coordinator's decisions.
    pub report: Report,
}

/// Runs the transactions on real threads. The participants set the number of processes.
pub fn run<P: Participant>(
    setup: &Setup,
    transactions: u64,
    participants: Vec<P>,
) -> Result<Outcome<P>> {
    transact(setup, transactions, participants, &|plan| {
        threads::run(threads::launch::<Boxed>, plan)
    })
}

/// Runs the transactions in virtual time. The participants set the number of processes.
pub fn simulate<P: Participant>(
    setup: &Setup,
    transactions: u64,
    participants: Vec<P>,
) -> Result<Outcome<P>> {
    transact(setup, transactions, participants, &simulator::run)
}

fn transact<P: Participant>(
    setup: &Setup,
    transactions: u64,
    participants: Vec<P>,
    drive: Drive<'_>,
) -> Result<Outcome<P>> {
    let (setup, spec) = (&setup.clone().processes(participants.len() + 1), super::TWO_PHASE);
    setup.validate(spec)?;
    require!(
        (1..=MAX_ENTRIES).contains(&transactions),
        "a run cannot have {transactions} transactions; give 1 to {MAX_ENTRIES}"
    );
    let ledger = Arc::new(Mutex::new(Ledger::default()));
    let participants: Vec<_> =
        participants.into_iter().map(|participant| Arc::new(Mutex::new(participant))).collect();
    let mut clients: Vec<Box<dyn Client>> =
        vec![Box::new(Issuer::new(transactions, Arc::clone(&ledger)))];
    for participant in &participants {
        clients.push(Box::new(Voter::new(participant.clone(), Arc::clone(&ledger))));
    }
    let length = (setup.delay.end * 2).saturating_mul(transactions.try_into().unwrap_or(u32::MAX));
    let ending = drive(Plan::of_boxed(setup, spec, length, clients))?;

    let ledger = ledger.lock();
    let mut report = Report::new(setup, spec, ending, ledger.failure())?;
    let decided = report.entries;
    if decided < transactions {
        report.leave_unfinished(format!(
            "the coordinator decided only {decided} of {transactions} transactions"
        ));
    }
    Ok(Outcome {
        participants: participants
            .into_iter()
            .filter_map(Arc::into_inner)
            .map(Mutex::into_inner)
            .collect(),
        committed: ledger.count(true),
        aborted: ledger.count(false),
        blocked: report
            .stuck
            .iter()
            .flat_map(|stuck| &stuck.waiters)
            .map(|waiter| waiter.process)
            .collect(),
        report,
    })
}
