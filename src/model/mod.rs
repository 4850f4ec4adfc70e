//! Checks ordinary threaded code on every execution that the language allows.
//!
//! Take threads and what they share from [`thread`](crate::thread), [`sync`](crate::sync) and
//! [`cell`](crate::cell) in place of std's, and put the test in a closure:
//!
//! ```
//! use dimex::sync::atomic::{AtomicUsize, Ordering::Relaxed};
//! use dimex::thread;
//!
//! dimex::model(|| {
//!     let count = AtomicUsize::new(0);
//!     thread::scope(|scope| {
//!         scope.spawn(|| count.fetch_add(1, Relaxed));
//!         scope.spawn(|| count.fetch_add(1, Relaxed));
//!     });
//!     assert_eq!(count.load(Relaxed), 2);
//! });
//! ```
//!
//! The paths and signatures are loom's, and std's where std has more. Outside a model the same types
//! run on real threads.
//!
//! # What a pass means
//!
//! An exhaustive pass says that no execution has a panic, a data race, a deadlock, a wait that never
//! ends or a leak. The executions are those of C++20's memory model, which is Rust's, without load
//! buffering: no read sees a write that depends on it through program order and other reads. Each
//! has at most [`spurious`](Builder::spurious) spurious events, and a timeout may come at any time.
//! A loop that has done and read the same twice, and then keeps doing so, is a wait.

mod failure;
mod graph;

mod runtime;

mod search;

mod explain;

pub(crate) mod api;
mod builder;
mod exploration;
mod hammer;
#[cfg(feature = "loom")]
pub(crate) mod labels;

pub use builder::Builder;
#[cfg(feature = "loom")]
pub(crate) use explain::Cast;
pub use exploration::{Bound, Coverage, Exploration};
pub use failure::{Blame, Failure, FailureKind, Step};
pub use hammer::Tally;
#[cfg(feature = "distributed")]
pub(crate) use runtime::is_running;
#[cfg(feature = "loom")]
pub(crate) use runtime::quietly;

/// The most threads of a model, unless [`Builder::max_threads`] says otherwise.
pub const MAX_THREADS: usize = 256;

/// Runs `model` once for each of its executions. It is short for `Builder::new().check(model)`.
///
/// # Panics
///
/// With the story of an execution that fails.
#[track_caller]
pub fn model<F: Fn() + Sync + Send + 'static>(model: F) {
    Builder::new().check(model);
}

/// From here on the search tries every choice again.
pub fn explore() {
    runtime::set_exploring(true);
}

/// Until [`explore`] is called, the search takes the first choice at each step and tries no other.
pub fn stop_exploring() {
    runtime::set_exploring(false);
}

/// Tries no other choice in the rest of this execution.
pub fn skip_branch() {
    runtime::set_exploring(false);
}
