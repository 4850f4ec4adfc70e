//! What all shared variables have in common: a name, a value, and threads that may spin on them.

use std::any::Any;
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;

use indexmap::IndexSet;

use super::execution::{Finding, Place, is_live, report, with};
use super::schedule;

/// Leads from a primitive to its counterpart under loom, which cannot leave loom's thread.
pub(in crate::races) struct Handle<M> {
    /// The execution, and an index into its variables.
    key: Option<(u64, usize)>,
    model: PhantomData<fn() -> M>,
}

impl<M: Any> Handle<M> {
    pub(in crate::races) fn new(model: impl FnOnce() -> M) -> Self {
        let key = is_live().then(|| {
            let model = Rc::new(model());
            with(|execution| {
                execution.variables.push(model);
                (execution.id, execution.variables.len() - 1)
            })
        });
        Self { key, model: PhantomData }
    }

    /// `None` on real threads.
    pub(in crate::races) fn get(&self) -> Option<Rc<M>> {
        if !is_live() {
            return None;
        }
        let model = with(|execution| {
            let (_, index) = self.key.filter(|(id, _)| *id == execution.id)?;
            Rc::clone(&execution.variables[index]).downcast().ok()
        });
        model.or_else(|| {
            let reason = "a variable outlives one execution; create it in the race's setup";
            report(Finding::CutShort(reason.to_owned()))
        })
    }
}

pub(super) struct Variable {
    pub(super) name: String,
    /// The newest value, as the transcript shows it.
    value: Rc<RefCell<String>>,
}

impl Variable {
    pub(super) fn new(name: &str, value: String) -> Self {
        Self { name: name.to_owned(), value: Rc::new(RefCell::new(value)) }
    }

    pub(super) fn observe(&self, seen: String) {
        let value = Rc::clone(&self.value);
        let is_unchanged = Box::new(move || *value.borrow() == seen);
        with(|execution| execution.thread().observations.push((self.name.clone(), is_unchanged)));
    }

    pub(super) fn assign(&self, value: String) {
        if self.value.replace(value) != *self.value.borrow() {
            with(|execution| execution.thread().changes += 1);
        }
    }
}

/// Looks once. A look that fails has changed nothing, so only the one that succeeds matters.
pub(in crate::races) fn spin_until(condition: impl Fn() -> bool, at: Place) {
    if !is_live() {
        return;
    }
    let (observed, changes, stale_reads) = with(|execution| {
        let thread = execution.thread();
        (thread.observations.len(), thread.changes, thread.stale_reads)
    });
    if condition() {
        return;
    }
    if with(|execution| execution.thread().changes) != changes {
        report(Finding::CutShort(format!(
            "the condition at {}:{} changed a variable and was false; \
             move the change out of `spin_until`",
            at.file(),
            at.line()
        )));
    }
    // loom also tries this look with the newest values.
    if with(|execution| execution.thread().stale_reads) != stale_reads {
        schedule::abandon();
    }
    let look = with(|execution| execution.thread().observations.split_off(observed));
    let (names, reasons): (IndexSet<_>, _) = look.into_iter().unzip();
    if names.is_empty() {
        report(Finding::CutShort(format!(
            "the condition at {}:{} reads none of the race's variables, and loom sees no others",
            at.file(),
            at.line()
        )));
    }
    schedule::wait(format!("spins on {}", Vec::from_iter(names).join(" and ")), at, reasons)
}
