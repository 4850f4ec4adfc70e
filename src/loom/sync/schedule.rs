//! Calls into loom that are safe in a destructor.

pub(crate) use crate::loom::panics::has_failed;

/// Runs an operation of loom's, before which loom may switch to another thread.
pub(super) fn step(operation: impl FnOnce()) {
    if !has_failed() {
        operation();
    }
}

/// Runs an operation of loom's as part of the step before it.
pub(super) fn extend_step(operation: impl FnOnce()) {
    step(|| {
        loom::stop_exploring();
        operation();
        loom::explore();
    });
}
