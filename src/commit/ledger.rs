//! The check that decisions never differ.

use std::collections::BTreeMap;

use crate::actor::{ProcessId, Verdict};
use crate::trace::{EventKind, Monitor};

/// Stands outside two-phase commit, and compares what its processes decide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    decisions: BTreeMap<u64, bool>,
    is_split: bool,
}

impl Ledger {
    pub(crate) fn record(&mut self, transaction: u64, commit: bool) {
        self.is_split |= *self.decisions.entry(transaction).or_insert(commit) != commit;
    }

    pub(crate) fn count(&self, commit: bool) -> u64 {
        self.decisions.values().filter(|&&decision| decision == commit).count() as u64
    }
}

impl Monitor for Ledger {
    fn observe(&mut self, _process: ProcessId, event: &mut EventKind) {
        if let EventKind::Decide { transaction, commit } = *event {
            self.record(transaction, commit);
        }
    }

    fn failure(&self) -> Option<Verdict> {
        self.is_split.then_some(Verdict::Inconsistent)
    }

    fn duplicate(&self) -> Box<dyn Monitor> {
        Box::new(self.clone())
    }
}
