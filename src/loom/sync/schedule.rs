//! Calls into loom that are safe in a destructor.
//!
//! When a schedule fails, loom unwinds its threads, and each call into loom from then on panics.
//! A guard that is dropped on the way would so abort the program, and every other test with it.

use std::cell::Cell;
use std::sync::Once;
use std::{panic, thread};

thread_local! {
    static IS_PROBING: Cell<bool> = const { Cell::new(false) };
}

/// Runs an operation of loom's, before which loom may switch to another thread.
pub(super) fn step(operation: impl FnOnce()) {
    if !thread::panicking() {
        silence_probes();
    }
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

/// Whether loom has given up the schedule. A panic alone does not tell, since the model may catch
/// it and go on. The only way to ask is to see whether a call into loom panics too.
pub(crate) fn has_failed() -> bool {
    if !thread::panicking() {
        return false;
    }
    IS_PROBING.set(true);
    let probe = panic::catch_unwind(loom::thread::current);
    IS_PROBING.set(false);
    probe.is_err()
}

/// Keeps the probes' panics from burying the real failure. Other panics still print.
///
/// The hook cannot be set during a panic, so this must come earlier.
fn silence_probes() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_PROBING.get() {
                print(info);
            }
        }));
    });
}
