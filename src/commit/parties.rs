//! The clients of two-phase commit: one issues transactions, and the others call users' code.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::actor::{Command, Notice};
use crate::commit::Ledger;
use crate::drivers::network::Time;
use crate::drivers::node::Phase;
use crate::drivers::process::{Activity, Client};

/// Your side of a transaction. The value counts as stable storage: an injected crash leaves it be.
///
/// `prepare` is called at most once for each transaction. After a yes, and only then, exactly one
/// of `commit` and `abort` follows, unless the participant ends blocked or down. Where messages are
/// lost or reordered, a later transaction may be prepared before that.
pub trait Participant: Send + 'static {
    /// Gets ready, and votes. After a yes it must be able to go either way.
    fn prepare(&mut self, transaction: u64) -> bool;
    /// Makes a prepared transaction take effect.
    fn commit(&mut self, transaction: u64);
    /// Undoes the preparation.
    fn abort(&mut self, transaction: u64);
}

pub(super) struct Issuer {
    ledger: Arc<Mutex<Ledger>>,
    transactions: u64,
    decided: u64,
    settled: u64,
    /// When the last transaction was decided, unless the next has begun.
    free_since: Option<Time>,
}

impl Issuer {
    pub(super) fn new(transactions: u64, ledger: Arc<Mutex<Ledger>>) -> Self {
        Self { ledger, transactions, decided: 0, settled: 0, free_since: Some(0) }
    }
}

impl Client for Issuer {
    fn due(&self) -> Option<Time> {
        self.free_since.filter(|_| self.decided < self.transactions)
    }

    fn turn(&mut self, _phase: Phase, _now: Time) -> Option<Command> {
        self.free_since.take().map(|_| Command::Begin)
    }

    fn noticed(&mut self, notice: &Notice, now: Time) {
        match *notice {
            Notice::Decide { transaction, commit } => {
                self.ledger.lock().record(transaction, commit);
                self.decided += 1;
                self.free_since = Some(now);
            }
            Notice::Settled => self.settled += 1,
            _ => {}
        }
    }

    fn crashed(&mut self) {}

    /// Even when the coordinator is gone, the run goes on to see who can do without it.
    fn activity(&self, _is_gone: bool) -> Activity {
        if self.settled == self.transactions { Activity::Finished } else { Activity::Waiting }
    }

    fn completed(&self) -> u64 {
        self.decided
    }
}

pub(super) struct Voter {
    participant: Arc<Mutex<dyn Participant>>,
    ledger: Arc<Mutex<Ledger>>,
    owes_vote: BTreeSet<u64>,
    prepared: BTreeSet<u64>,
}

impl Voter {
    pub(super) fn new(
        participant: Arc<Mutex<dyn Participant>>,
        ledger: Arc<Mutex<Ledger>>,
    ) -> Self {
        Self { participant, ledger, owes_vote: BTreeSet::new(), prepared: BTreeSet::new() }
    }
}

impl Client for Voter {
    fn due(&self) -> Option<Time> {
        self.owes_vote.first().map(|_| 0)
    }

    fn turn(&mut self, _phase: Phase, _now: Time) -> Option<Command> {
        let transaction = self.owes_vote.pop_first()?;
        let yes = self.participant.lock().prepare(transaction);
        self.prepared.extend(yes.then_some(transaction));
        Some(Command::Vote { transaction, yes })
    }

    fn noticed(&mut self, notice: &Notice, _now: Time) {
        match *notice {
            Notice::Prepare { transaction } => _ = self.owes_vote.insert(transaction),
            Notice::Decide { transaction, commit } => {
                self.ledger.lock().record(transaction, commit);
                self.owes_vote.remove(&transaction);
                match (self.prepared.remove(&transaction), commit) {
                    (true, true) => self.participant.lock().commit(transaction),
                    (true, false) => self.participant.lock().abort(transaction),
                    (false, _) => {}
                }
            }
            _ => {}
        }
    }

    fn crashed(&mut self) {
        self.owes_vote.clear();
    }

    /// The coordinator keeps the run going until every participant has acknowledged.
    fn activity(&self, _is_gone: bool) -> Activity {
        Activity::Finished
    }

    fn completed(&self) -> u64 {
        0
    }
}
