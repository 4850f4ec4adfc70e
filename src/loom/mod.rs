//! Check your own critical sections under [loom](https://docs.rs/loom/0.7), against the real guard.
//!
//! [`Handle`], [`Guard`] and [`Access`] are the source of the ordinary types, compiled a second
//! time against primitives that loom sees. [`Cluster`] stands in for the processes and their
//! algorithm. Add loom 0.7 to your own dev-dependencies, and use these inside `loom::model` only.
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
//! loom::model(|| {
//!     let cluster = Cluster::new(2, 0);
//!     let theirs = cluster.handle(1).unwrap();
//!     let other = loom::thread::spawn(move || increment(&theirs));
//!     increment(&cluster.handle(0).unwrap()).unwrap();
//!     other.join().unwrap().unwrap();
//!     assert_eq!(cluster.shutdown().unwrap().0, 2);
//! });
//! ```
//!
//! No time passes in a model: [`Handle::lock_timeout`] may give up at any moment, whatever its
//! duration.

mod arbiter;
mod cluster;
pub(crate) mod guard;
pub(crate) mod panics;
#[allow(dead_code)]
pub(crate) mod search;
pub(crate) mod sync;

pub use cluster::{Cluster, Flaw, Report};
pub use guard::{Access, Guard, Handle};
