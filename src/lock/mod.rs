//! Locks: the algorithms, recovery around them, and the two ways to use one.

pub mod algorithms;
pub(crate) mod callers;
mod cluster;
mod counter;
mod hammer;
pub(crate) mod recovery;

pub use cluster::Cluster;
pub(crate) use counter::MAX_ENTRIES;
pub use counter::{Run, Workload};
