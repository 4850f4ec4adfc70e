//! Locks as actors: the algorithms, recovery around them, and the two ways to use one.

// Pure.
mod algorithm;
pub mod algorithms;
mod protocol;
mod recovery;

// On top of the drivers.
mod admission;
mod callers;
mod cluster;
mod counter;
mod hammer;
mod spec;
mod tally;

pub use algorithm::Algorithm;
pub use cluster::Cluster;
pub(crate) use counter::MAX_ENTRIES;
pub use counter::{Run, Workload};
pub(crate) use spec::LockSpec;
pub use tally::Tally;
