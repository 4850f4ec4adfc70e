//! The clients of two-phase commit: one issues transactions, and the others call users' code.

use std::collections::BTreeSet;
use std::sync::Arc;

use log::info;
use parking_lot::Mutex;

use super::message::{BEGIN, NO, PREPARE, SETTLED, VOTED, YES};
use crate::commit::Ledger;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Time, When};
use crate::drivers::process::{Activity, Client, Context};
use crate::trace::{EventKind, Operation, Output};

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

/// What both sides do with an output.
fn account_for(output: &Output, ledger: &Mutex<Ledger>, context: &mut Context<'_>) {
    match *output {
        Output::Signal(VOTED) => return context.milestone = Some(When::Voted),
        Output::Event(EventKind::Decide { transaction, commit }) => {
            ledger.lock().record(transaction, commit)
        }
        _ => {}
    }
    info!("{}: process {}: {output:?}", context.stats.name, context.me);
    context.stats.latest_work = context.now;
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

    fn turn(
        &mut self,
        _process: &dyn StateMachine,
        _context: &mut Context<'_>,
    ) -> Option<Operation> {
        self.free_since.take().map(|_| BEGIN)
    }

    fn take(&mut self, output: &Output, context: &mut Context<'_>) {
        account_for(output, &self.ledger, context);
        match *output {
            Output::Event(EventKind::Decide { .. }) => {
                self.decided += 1;
                self.free_since = Some(context.now);
            }
            Output::Signal(SETTLED) => self.settled += 1,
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
    is_asked: bool,
    prepared: BTreeSet<u64>,
}

impl Voter {
    pub(super) fn new(
        participant: Arc<Mutex<dyn Participant>>,
        ledger: Arc<Mutex<Ledger>>,
    ) -> Self {
        Self { participant, ledger, is_asked: false, prepared: BTreeSet::new() }
    }
}

impl Client for Voter {
    fn due(&self) -> Option<Time> {
        self.is_asked.then_some(0)
    }

    fn turn(&mut self, process: &dyn StateMachine, context: &mut Context<'_>) -> Option<Operation> {
        let votes = process.operations();
        // There is a yes and a no for each transaction.
        self.is_asked = votes.len() > 2;
        let transaction = votes.first()?.argument;
        let prepare = || self.participant.lock().prepare(transaction);
        let yes = context.gauge.during(&"prepare", prepare);
        self.prepared.extend(yes.then_some(transaction));
        Some(if yes { YES } else { NO }.with(transaction))
    }

    fn take(&mut self, output: &Output, context: &mut Context<'_>) {
        account_for(output, &self.ledger, context);
        match *output {
            Output::Signal(PREPARE) => self.is_asked = true,
            Output::Event(EventKind::Decide { transaction, commit }) => {
                let (gauge, mut own) = (context.gauge, self.participant.lock());
                match (self.prepared.remove(&transaction), commit) {
                    (true, true) => gauge.during(&"commit", || own.commit(transaction)),
                    (true, false) => gauge.during(&"abort", || own.abort(transaction)),
                    (false, _) => {}
                }
            }
            _ => {}
        }
    }

    fn crashed(&mut self) {
        self.is_asked = false;
    }

    /// The coordinator keeps the run going until every participant has acknowledged.
    fn activity(&self, _is_gone: bool) -> Activity {
        Activity::Finished
    }

    fn completed(&self) -> u64 {
        0
    }
}
