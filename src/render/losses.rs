//! The messages that never arrived, and which of them a waiter may have needed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::label::{argument, printable};
use crate::actor::{LossCause, ProcessId, Stuck, name_processes};
use crate::trace::{EventKind, Trace};

#[derive(Clone, Copy)]
struct Sent<'a> {
    from: ProcessId,
    to: ProcessId,
    kind: &'a str,
    label: &'a str,
    /// The place of its loss among the events, and the cause. Without one it is still on its way.
    loss: Option<(usize, LossCause)>,
}

/// Without control messages, and without those that have arrived as a copy or a resend.
pub(super) struct Undelivered<'a> {
    /// In the order of their losses.
    messages: Vec<Sent<'a>>,
    links: FxHashSet<(ProcessId, ProcessId)>,
}

impl<'a> Undelivered<'a> {
    pub(super) fn of(trace: &'a Trace) -> Self {
        // Elsewhere the same words on the same link may be another message.
        let has_resends = trace.header().recover || coordinator(trace).is_some();
        let (mut open, mut arrived) = (FxHashMap::default(), FxHashSet::default());
        for (place, event) in trace.events().iter().enumerate() {
            match event.kind {
                EventKind::Send { to, id, ref kind, ref message, control } => {
                    let sent = Sent { from: event.process, to, kind, label: message, loss: None };
                    open.insert(id, (sent, control));
                }
                EventKind::Receive { id, .. } => {
                    let sent = open.remove(&id).filter(|_| has_resends);
                    arrived.extend(sent.map(|(it, _)| (it.from, it.to, it.label)));
                }
                EventKind::Lose { id, cause } => {
                    open.entry(id).and_modify(|(sent, _)| sent.loss = Some((place, cause)));
                }
                _ => {}
            }
        }
        let mut messages: Vec<Sent> = open
            .into_values()
            .filter(|(it, control)| !control && !arrived.contains(&(it.from, it.to, it.label)))
            .map(|(sent, _)| sent)
            .collect();
        messages.sort_by_key(|sent| sent.loss.map(|(place, _)| place));
        Self { links: messages.iter().map(|sent| (sent.from, sent.to)).collect(), messages }
    }

    /// In either direction.
    pub(super) fn is_between(&self, one: ProcessId, other: ProcessId) -> bool {
        self.links.contains(&(one, other)) || self.links.contains(&(other, one))
    }
}

#[derive(PartialEq)]
pub(super) struct Loss {
    what: String,
    from: ProcessId,
    to: ProcessId,
    pub(super) cause: LossCause,
}

impl Loss {
    /// Whether only the addressees differ.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (&self.what, self.from, self.cause) == (&other.what, other.from, other.cause)
    }

    /// One sentence for one or more that are alike.
    pub(super) fn in_words(alike: &[Self]) -> String {
        let Self { what, from, cause, .. } = &alike[0];
        let to = name_processes(&Vec::from_iter(alike.iter().map(|loss| loss.to)));
        format!("{what} from process {from} to {to} was lost {cause}")
    }
}

/// The first few losses that may be to blame.
///
/// In two-phase commit that can only be the decision of a transaction that is in doubt.
pub(super) fn blame(trace: &Trace) -> Vec<Loss> {
    let doubts = coordinator(trace).map(|_| doubts(trace));
    let mut blamed = Vec::new();
    for Sent { from, to, kind, label, loss } in Undelivered::of(trace).messages {
        let Some((_, cause)) = loss.filter(|_| blamed.len() < Stuck::SHOWN) else { continue };
        let transaction = argument(label).and_then(|number| number.parse().ok());
        let what = match (&doubts, transaction) {
            (None, _) => printable(kind),
            (Some(doubts), Some(transaction))
                if matches!(kind, "COMMIT" | "ABORT")
                    && doubts.get(&to).is_some_and(|it| it.contains(&transaction)) =>
            {
                format!("{kind} of transaction {transaction}")
            }
            _ => continue,
        };
        let loss = Loss { what, from, to, cause };
        blamed.extend((!blamed.contains(&loss)).then_some(loss));
    }
    blamed
}

/// The transactions on which each process has voted yes, and knows no decision in the end.
pub(super) fn doubts(trace: &Trace) -> BTreeMap<ProcessId, BTreeSet<u64>> {
    let (mut doubts, mut decided) = (BTreeMap::<_, BTreeSet<_>>::new(), FxHashSet::default());
    for event in trace.events() {
        match event.kind {
            // An abort can come before the vote.
            EventKind::Vote { transaction, yes: true }
                if !decided.contains(&(event.process, transaction)) =>
            {
                doubts.entry(event.process).or_default().insert(transaction);
            }
            EventKind::Decide { transaction, .. } => {
                doubts.entry(event.process).or_default().remove(&transaction);
                decided.insert((event.process, transaction));
            }
            _ => {}
        }
    }
    doubts
}

/// The process that begins transactions, if any does.
pub(super) fn coordinator(trace: &Trace) -> Option<ProcessId> {
    trace.events().iter().find(|event| event.kind == EventKind::Begin).map(|event| event.process)
}
