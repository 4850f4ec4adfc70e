//! Locks as actors: the algorithms, recovery around them, and the two ways to use one.

// Pure.
mod algorithm;
pub mod algorithms;
pub(crate) mod operations;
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
mod workload;

pub use algorithm::Algorithm;
pub use cluster::Cluster;
pub use counter::Run;
pub(crate) use spec::{launch, sharing_of, spec_of};
pub use tally::Tally;
pub(crate) use workload::MAX_ENTRIES;
pub use workload::Workload;
