//! Messages from outside. No process sends them, so executing a trace again cannot make them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::{Operation, Signature};
use crate::actor::{BoxedMessage, ProcessId};

type Tables = FxHashMap<ProcessId, IndexSet<(&'static Signature, BoxedMessage)>>;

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

    /// The operations that bring the messages of `process`.
    pub(crate) fn operations(&self, process: ProcessId) -> Vec<Operation> {
        let tables = self.tables();
        let all = tables.get(&process).into_iter().flatten().zip(0..);
        all.map(|((signature, _), number)| signature.with(number)).collect()
    }

    pub(crate) fn number(
        &self,
        process: ProcessId,
        input: (&'static Signature, BoxedMessage),
    ) -> Operation {
        input.0.with(self.tables().entry(process).or_default().insert_full(input).0 as u64)
    }

    pub(crate) fn get(
        &self,
        process: ProcessId,
        number: usize,
    ) -> Option<(Operation, BoxedMessage)> {
        let (signature, message) = self.tables().get(&process)?.get_index(number)?.clone();
        Some((signature.with(number as u64), message))
    }

    /// The message that comes with `operation`, if one does.
    pub(crate) fn message(&self, process: ProcessId, operation: Operation) -> Option<BoxedMessage> {
        let (listed, message) = self.get(process, operation.input()?)?;
        (listed == operation).then_some(message)
    }

    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
