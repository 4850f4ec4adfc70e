//! A participant: votes, and after a yes must wait for the decision, however long that takes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::message::{COORDINATOR, Message, NO, PREPARE, RETRY_WINDOW, VOTED, YES};
use crate::actor::{Outbox, ProcessId, Timer};
use crate::drivers::machine::Input;
use crate::trace::{EventKind, Operation, Output};

const ASK: Timer = Timer::named("ask");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Participant {
    log: Log,
    /// The transactions on which its application has yet to vote.
    asked: BTreeSet<u64>,
    timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Log {
    /// Voted yes, and not yet decided.
    in_doubt: BTreeSet<u64>,
    /// Whether each decided transaction was committed.
    decisions: BTreeMap<u64, bool>,
}

impl Participant {
    pub(super) fn new(timeout: Duration) -> Self {
        Self { log: Log::default(), asked: BTreeSet::new(), timeout }
    }

    /// The oldest transaction on which it has voted yes, and has no decision.
    pub(super) fn doubt(&self) -> Option<u64> {
        self.log.in_doubt.first().copied()
    }

    pub(super) fn operations(&self) -> Vec<Operation> {
        let votes = |&transaction| [YES.with(transaction), NO.with(transaction)];
        self.asked.iter().flat_map(votes).collect()
    }

    pub(super) fn decisions(&self) -> Vec<(u64, bool)> {
        self.log.decisions.clone().into_iter().collect()
    }

    pub(super) fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        match input {
            Input::Start | Input::Timeout(_) => self.ask_around(out),
            Input::Invoke(vote, _) => self.vote(vote.argument, vote.signature == YES, out, outputs),
            Input::Message(from, message) => self.receive(from, &message, out, outputs),
            Input::Crash => self.asked.clear(),
        }
    }

    fn receive(
        &mut self,
        from: ProcessId,
        message: &Message,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        match *message {
            // An ABORT can overtake its PREPARE, which then must prepare nothing.
            Message::Prepare(transaction) if self.may_vote(transaction) => {
                self.asked.insert(transaction);
                outputs.push(Output::Signal(PREPARE));
            }
            Message::Commit(transaction) | Message::Abort(transaction) => {
                self.decide(transaction, matches!(message, Message::Commit(_)), out, outputs);
                if from == COORDINATOR {
                    out.send(from, Message::Ack(transaction));
                }
            }
            Message::Ask(transaction) => {
                // Without this participant's yes there can be no commit, so it may settle things.
                self.vote(transaction, false, out, outputs);
                if let Some(&commit) = self.log.decisions.get(&transaction) {
                    out.send(from, Message::decision(transaction, commit));
                }
            }
            _ => {}
        }
    }

    fn may_vote(&self, transaction: u64) -> bool {
        !self.log.in_doubt.contains(&transaction) && !self.log.decisions.contains_key(&transaction)
    }

    fn vote(
        &mut self,
        transaction: u64,
        yes: bool,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        if !self.may_vote(transaction) {
            return;
        }
        if yes {
            if self.doubt().is_none() {
                self.wait_for_decision(out);
            }
            self.asked.remove(&transaction);
            self.log.in_doubt.insert(transaction);
            out.send(COORDINATOR, Message::Yes(transaction));
            outputs.push(Output::Signal(VOTED));
        } else {
            self.decide(transaction, false, out, outputs);
            out.send(COORDINATOR, Message::No(transaction));
        }
    }

    pub(super) fn decide(
        &mut self,
        transaction: u64,
        commit: bool,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        if self.log.decisions.contains_key(&transaction) {
            return;
        }
        self.asked.remove(&transaction);
        self.log.in_doubt.remove(&transaction);
        self.log.decisions.insert(transaction, commit);
        outputs.push(Output::Event(EventKind::Decide { transaction, commit }));
        if self.doubt().is_some() {
            self.wait_for_decision(out);
        } else {
            out.cancel_timer(ASK);
        }
    }

    fn ask_around(&self, out: &mut Outbox<Message>) {
        for &transaction in self.log.in_doubt.iter().take(RETRY_WINDOW) {
            out.broadcast(Message::Ask(transaction));
            self.wait_for_decision(out);
        }
    }

    fn wait_for_decision(&self, out: &mut Outbox<Message>) {
        // Longer than the coordinator's timeout, whose ABORT would make the question needless.
        out.set_timer(ASK, self.timeout * 2);
    }
}
