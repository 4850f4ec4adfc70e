//! The coordinator: asks for votes, decides, and repeats the decision until all have it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::message::{BEGIN, Message, RETRY_WINDOW, SETTLED, VOTED};
use crate::actor::{Outbox, ProcessId, ProcessSet, Renaming, Timer};
use crate::drivers::machine::Input;
use crate::trace::{EventKind, Operation, Output};

const DECIDE: Timer = Timer::named("decide");
const REPEAT: Timer = Timer::named("repeat decisions");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Coordinator {
    log: Log,
    /// Who has not yet voted on the open transaction.
    awaiting: ProcessSet,
    timeout: Duration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Log {
    /// Whether each decided transaction was committed. The index is its number.
    decisions: Vec<bool>,
    /// Whether the next transaction has begun.
    is_open: bool,
    unacknowledged: BTreeMap<u64, ProcessSet>,
}

impl Coordinator {
    pub(super) fn new(timeout: Duration) -> Self {
        Self { log: Log::default(), awaiting: ProcessSet::new(), timeout }
    }

    pub(super) fn rename(&mut self, renaming: Renaming) {
        renaming.set(&mut self.awaiting);
        self.log.unacknowledged.values_mut().for_each(|set| renaming.set(set));
    }

    pub(super) fn step(
        &mut self,
        input: Input<Message>,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        match input {
            Input::Start => {
                self.repeat_decisions(out);
                // The votes went with the crash, and nobody can have committed.
                self.decide(false, out, outputs);
            }
            Input::Crash => self.awaiting.clear(),
            Input::Invoke(BEGIN, _) if !self.log.is_open => {
                self.log.is_open = true;
                self.awaiting.extend(out.peers());
                out.broadcast(Message::Prepare(self.next()));
                out.set_timer(DECIDE, self.timeout);
            }
            Input::Invoke(..) => {}
            Input::Message(from, message) => self.receive(from, &message, out, outputs),
            Input::Timeout(DECIDE) => self.decide(self.awaiting.is_empty(), out, outputs),
            Input::Timeout(_) => self.repeat_decisions(out),
        }
    }

    pub(super) fn operations(&self) -> Vec<Operation> {
        Vec::from_iter((!self.log.is_open).then_some(BEGIN))
    }

    pub(super) fn decisions(&self) -> Vec<(u64, bool)> {
        (0..).zip(self.log.decisions.iter().copied()).collect()
    }

    /// The first transaction that has no decision.
    fn next(&self) -> u64 {
        self.log.decisions.len() as u64
    }

    fn receive(
        &mut self,
        from: ProcessId,
        message: &Message,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        match *message {
            Message::Yes(transaction) if transaction == self.next() => {
                let was_awaited = self.awaiting.remove(from);
                if was_awaited && self.awaiting.is_empty() {
                    outputs.push(Output::Signal(VOTED));
                    // Deciding is a step of its own, so a crash can come just before it.
                    out.set_timer(DECIDE, Duration::ZERO);
                }
            }
            Message::No(transaction) if transaction == self.next() => {
                self.decide(false, out, outputs)
            }
            Message::Ack(transaction) => self.acknowledge(from, transaction, out, outputs),
            Message::Ask(transaction) => {
                if let Some(&commit) = self.log.decisions.get(transaction as usize) {
                    out.send(from, Message::decision(transaction, commit));
                }
            }
            _ => {}
        }
    }

    fn decide(&mut self, commit: bool, out: &mut Outbox<Message>, outputs: &mut Vec<Output>) {
        if !self.log.is_open {
            return;
        }
        let transaction = self.next();
        if self.log.unacknowledged.is_empty() {
            out.set_timer(REPEAT, self.timeout);
        }
        self.log.is_open = false;
        self.log.decisions.push(commit);
        self.log.unacknowledged.insert(transaction, out.peers().collect());
        self.awaiting.clear();
        out.cancel_timer(DECIDE);
        outputs.push(Output::Event(EventKind::Decide { transaction, commit }));
        out.broadcast(Message::decision(transaction, commit));
    }

    fn acknowledge(
        &mut self,
        from: ProcessId,
        transaction: u64,
        out: &mut Outbox<Message>,
        outputs: &mut Vec<Output>,
    ) {
        let Some(missing) = self.log.unacknowledged.get_mut(&transaction) else { return };
        missing.remove(from);
        if missing.is_empty() {
            self.log.unacknowledged.remove(&transaction);
            outputs.push(Output::Signal(SETTLED));
            if self.log.unacknowledged.is_empty() {
                out.cancel_timer(REPEAT);
            } else {
                out.set_timer(REPEAT, self.timeout);
            }
        }
    }

    fn repeat_decisions(&self, out: &mut Outbox<Message>) {
        for (&transaction, missing) in self.log.unacknowledged.iter().take(RETRY_WINDOW) {
            let commit = self.log.decisions[transaction as usize];
            out.multicast(missing.iter(), Message::decision(transaction, commit));
            out.set_timer(REPEAT, self.timeout);
        }
    }
}
