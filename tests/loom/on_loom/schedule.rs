//! Calls into loom that are safe in a destructor.

use std::cell::Cell;

pub(crate) use crate::loom::panics::has_failed;

thread_local!(pub(crate) static IS_BOUNDED: Cell<bool> = const { Cell::new(false) });

/// Runs an operation of loom's, before which loom may switch to another thread.
pub(super) fn step(operation: impl FnOnce()) {
    if !has_failed() {
        operation();
    }
}

/// Runs an operation of loom's as part of the step before it.
///
/// That leaves out only schedules that others stand for. Those others may need more preemptions, so
/// under a bound it is a step of its own.
pub(super) fn extend_step(operation: impl FnOnce()) {
    if IS_BOUNDED.get() {
        return step(operation);
    }
    step(|| {
        loom::stop_exploring();
        operation();
        loom::explore();
    });
}
