//! Two-phase commit among your own participants, on real threads or in the simulator.
//!
//! Process 0 coordinates transactions 0, 1, 2 and so on, and begins each once it has decided the
//! one before. Participant `i` is process `i + 1`.
//!
//! ```
//! use dimex::Setup;
//! use dimex::commit::{self, Participant};
//!
//! #[derive(Default)]
//! struct EvenOnly(Vec<u64>);
//!
//! impl Participant for EvenOnly {
//!     fn prepare(&mut self, transaction: u64) -> bool {
//!         transaction % 2 == 0
//!     }
//!     fn commit(&mut self, transaction: u64) {
//!         self.0.push(transaction);
//!     }
//!     fn abort(&mut self, _transaction: u64) {}
//! }
//!
//! let participants = vec![EvenOnly::default(), EvenOnly::default()];
//! let outcome = commit::simulate(&Setup::new(), 5, participants)?;
//! assert_eq!((outcome.committed, outcome.aborted), (3, 2));
//! assert_eq!(outcome.participants[1].0, [0, 2, 4]);
//! # Ok::<(), dimex::Error>(())
//! ```

use std::sync::Arc;

use parking_lot::Mutex;

use super::Drive;
use super::counter::MAX_ENTRIES;
pub use super::parties::Participant;
use super::parties::{Issuer, Voter};
use crate::blueprint::Blueprint;
use crate::error::{Result, require};
use crate::guard::Resource;
use crate::process::{Client, Plan};
use crate::protocol::ProcessId;
use crate::report::Report;
use crate::setup::Setup;
use crate::two_phase::Ledger;
use crate::{runtime, sim};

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
    transact(setup, transactions, participants, &|plan| runtime::run(runtime::launch_boxed, plan))
}

/// Runs the transactions in virtual time. The participants set the number of processes.
pub fn simulate<P: Participant>(
    setup: &Setup,
    transactions: u64,
    participants: Vec<P>,
) -> Result<Outcome<P>> {
    transact(setup, transactions, participants, &sim::run)
}

fn transact<P: Participant>(
    setup: &Setup,
    transactions: u64,
    participants: Vec<P>,
    drive: Drive<'_>,
) -> Result<Outcome<P>> {
    let (setup, blueprint) =
        (&setup.clone().processes(participants.len() + 1), Blueprint::TWO_PHASE_COMMIT);
    setup.validate(&blueprint)?;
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
    let no_resource = Arc::new(Resource::new((), false));
    let faults = setup.all_faults(&blueprint, length);
    let ending = drive(Plan { setup, blueprint, faults, gate: no_resource.clone(), clients })?;

    let ledger = ledger.lock();
    let report = Report::new(setup, blueprint, ending, &no_resource.close()?.1, ledger.is_split);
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
