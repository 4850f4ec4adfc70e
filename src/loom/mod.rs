//! Check your own critical sections under [loom](https://docs.rs/loom/0.7), which runs a small test
//! once for each schedule of its threads.
//!
//! [`Cluster`] stands in for the processes, with an ideal lock or a real algorithm. [`model`] tells
//! the story of a schedule that fails. Add loom 0.7 to your own dev-dependencies for its threads. The
//! same cluster works in a [`dimex::model`](fn@crate::model), with dimex's threads.
//!
//! ```
//! use dimex::loom::{Cluster, Handle};
//!
//! fn increment(handle: &Handle<u64>) -> dimex::Result<()> {
//!     let mut guard = handle.lock()?;
//!     let read = *guard.access()?;
//!     *guard.access()? = read + 1;
//!     Ok(())
//! }
//!
//! dimex::loom::model(|| {
//!     let cluster = Cluster::new(2, 0);
//!     let theirs = cluster.handle(1).unwrap();
//!     let other = loom::thread::spawn(move || increment(&theirs));
//!     increment(&cluster.handle(0).unwrap()).unwrap();
//!     other.join().unwrap().unwrap();
//!     assert_eq!(cluster.shutdown().unwrap().0, 2);
//! });
//! ```
//!
//! No time passes in a model: [`Handle::lock_timeout`] gives up whenever it meets a holder, and
//! only then, whatever its duration.

// loom itself.
pub(crate) mod panics;
mod schedule;
pub(crate) mod search;
mod yields;

// A cluster in a model.
mod cluster;
mod engine;
mod guard;
mod lock;
mod orders;
mod retries;
mod state;

// What a failure tells.
mod exploration;
mod model;
mod picture;
mod story;
mod transcript;

pub use cluster::{Cluster, Flaw, Report};
pub use exploration::{Exploration, Failure};
pub use guard::{Access, Guard, Handle, ReadAccess, ReadGuard};
pub use model::{Model, model};
