//! Calls the protocol's own renaming, and words the error if its claim of symmetry is wrong.

use crate::actor::history::Entry;
use crate::actor::{BoxedMessage, Caller, Renaming};
use crate::drivers::handler::Call;
use crate::drivers::spec::{AnySymmetry, Spec};
use crate::error::{Error, Result};

pub(super) struct Orbits {
    pub(super) spec: Spec,
    pub(super) symmetry: AnySymmetry,
    /// So many transitions have been held against their images.
    pub(super) tested: usize,
}

impl Orbits {
    pub(super) fn message(&self, message: BoxedMessage, swap: Renaming) -> Result<BoxedMessage> {
        self.call(|| (self.symmetry.message)(message, swap))
    }

    pub(super) fn entry(
        &self,
        entry: &Entry<BoxedMessage>,
        swap: Renaming,
    ) -> Result<Entry<BoxedMessage>> {
        let caller = Caller { process: swap.of(entry.caller().process), ..entry.caller() };
        Ok(match entry.clone() {
            Entry::Invoke(_, operation) => Entry::Invoke(caller, self.message(operation, swap)?),
            Entry::Return(_, answer) => Entry::Return(caller, self.message(answer, swap)?),
            Entry::Lose(_) => Entry::Lose(caller),
        })
    }

    pub(super) fn call<T>(&self, rename: impl FnOnce() -> T) -> Result<T> {
        Call::Method("symmetry", 0).run(|| self.spec.call("symmetry", rename))
    }
}

pub(super) fn wrong_symmetry(spec: &Spec, swap: impl Into<Option<Renaming>>, how: &str) -> Error {
    let which = swap.into().map(|Renaming(one, other)| format!("processes {one} and {other}"));
    let which = which.unwrap_or("some processes".to_owned());
    Error::Invalid(format!(
        "{which} of {} are not interchangeable: {how}. Rename every id in states and \
         messages, or leave these out of its symmetry",
        spec.name
    ))
}
