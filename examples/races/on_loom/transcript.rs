//! Who did what in the current loom execution.
//!
//! loom runs all of a model's threads on the calling thread, one at a time. So a std
//! thread-local is shared by them, is invisible to loom, and outlives a failed execution.

use std::cell::RefCell;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Step {
    pub thread: String,
    pub action: String,
}

thread_local! {
    static STEPS: RefCell<Vec<Step>> = const { RefCell::new(Vec::new()) };
    /// What each waiting thread waits for.
    static WAITS: RefCell<BTreeMap<String, String>> = const { RefCell::new(BTreeMap::new()) };
}

pub fn clear() {
    STEPS.take();
    WAITS.take();
}

/// Call this after the operation: loom may switch threads just before one, never just after.
pub fn record(action: String) {
    if let Some(thread) = racing_thread() {
        STEPS.with_borrow_mut(|steps| steps.push(Step { thread, action }));
    }
}

/// Runs an operation that may block. If it never returns, [`open_waits`] lists it.
pub fn waiting_for<T>(what: String, operation: impl FnOnce() -> T) -> T {
    let Some(thread) = racing_thread() else {
        return operation();
    };
    WAITS.with_borrow_mut(|waits| waits.insert(thread.clone(), what));
    let result = operation();
    WAITS.with_borrow_mut(|waits| waits.remove(&thread));
    result
}

pub fn steps() -> Vec<Step> {
    STEPS.with_borrow(Vec::clone)
}

pub fn open_waits() -> Vec<String> {
    WAITS.with_borrow(|waits| {
        waits.iter().map(|(thread, what)| format!("{thread} waits for {what}")).collect()
    })
}

/// The model's main thread has no name, which keeps the final check out of the transcript.
fn racing_thread() -> Option<String> {
    loom::thread::current().name().map(str::to_owned)
}
