//! The check that decisions never differ.

use std::collections::BTreeMap;

/// Stands outside two-phase commit, and compares what its processes decide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    decisions: BTreeMap<u64, bool>,
    pub(crate) is_split: bool,
}

impl Ledger {
    pub(crate) fn record(&mut self, transaction: u64, commit: bool) {
        self.is_split |= *self.decisions.entry(transaction).or_insert(commit) != commit;
    }

    pub(crate) fn count(&self, commit: bool) -> u64 {
        self.decisions.values().filter(|&&decision| decision == commit).count() as u64
    }
}
