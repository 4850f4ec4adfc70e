//! Messages from outside. No process sends them, so executing a trace again cannot make them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::actor::{BoxedMessage, ProcessId};

type Tables = FxHashMap<ProcessId, IndexSet<BoxedMessage>>;

/// Numbers each process's messages from outside. Clones share the numbers, which never change.
///
/// The mutex is std's, which leaves a [`Trace`](super::Trace) `RefUnwindSafe`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs(Arc<Mutex<Tables>>);

impl Inputs {
    /// Unlike a clone, it goes on by itself.
    pub(crate) fn copy(&self) -> Self {
        Self(Arc::new(Mutex::new(self.tables().clone())))
    }

    pub(crate) fn count(&self, process: ProcessId) -> usize {
        self.tables().get(&process).map_or(0, IndexSet::len)
    }

    pub(crate) fn number(&self, process: ProcessId, message: BoxedMessage) -> usize {
        self.tables().entry(process).or_default().insert_full(message).0
    }

    pub(crate) fn get(&self, process: ProcessId, number: usize) -> Option<BoxedMessage> {
        self.tables().get(&process)?.get_index(number).cloned()
    }

    pub(crate) fn position(
        &self,
        process: ProcessId,
        is_wanted: impl Fn(&BoxedMessage) -> bool,
    ) -> Option<usize> {
        self.tables().get(&process)?.iter().position(is_wanted)
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
