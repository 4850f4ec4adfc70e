//! A participant: votes, and after a yes must wait for the decision, however long that takes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::protocol::{COORDINATOR, Message, RETRY_WINDOW};
use crate::actor::{Command, Input, Notice, Outbox, ProcessId, Timer};

const ASK: Timer = Timer::named("ask");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Participant {
    log: Log,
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
        Self { log: Log::default(), timeout }
    }

    pub(super) fn is_in_doubt(&self) -> bool {
        !self.log.in_doubt.is_empty()
    }

    pub(super) fn step(&mut self, input: Input<Message>, out: &mut Outbox<Message>) {
        match input {
            Input::Start | Input::Timeout(_) => self.ask_around(out),
            Input::Command(Command::Vote { transaction, yes }) => self.vote(transaction, yes, out),
            Input::Message(from, message) => self.receive(from, &message, out),
            Input::Crash | Input::Command(_) => {}
        }
    }

    fn receive(&mut self, from: ProcessId, message: &Message, out: &mut Outbox<Message>) {
        match *message {
            // An ABORT can overtake its PREPARE, which then must prepare nothing.
            Message::Prepare(transaction) if self.may_vote(transaction) => {
                out.notify(Notice::Prepare { transaction });
            }
            Message::Commit(transaction) | Message::Abort(transaction) => {
                self.decide(transaction, matches!(message, Message::Commit(_)), out);
                if from == COORDINATOR {
                    out.send(from, Message::Ack(transaction));
                }
            }
            Message::Ask(transaction) => {
                // Without this participant's yes there can be no commit, so it may settle things.
                self.vote(transaction, false, out);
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

    fn vote(&mut self, transaction: u64, yes: bool, out: &mut Outbox<Message>) {
        if !self.may_vote(transaction) {
            return;
        }
        if yes {
            if !self.is_in_doubt() {
                self.wait_for_decision(out);
            }
            self.log.in_doubt.insert(transaction);
            out.send(COORDINATOR, Message::Yes(transaction));
            out.notify(Notice::Voted);
        } else {
            self.decide(transaction, false, out);
            out.send(COORDINATOR, Message::No(transaction));
        }
    }

    fn decide(&mut self, transaction: u64, commit: bool, out: &mut Outbox<Message>) {
        if self.log.decisions.contains_key(&transaction) {
            return;
        }
        self.log.in_doubt.remove(&transaction);
        self.log.decisions.insert(transaction, commit);
        out.notify(Notice::Decide { transaction, commit });
        if self.is_in_doubt() {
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
