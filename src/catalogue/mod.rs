//! Algorithms as values, and the list of those that are built in.

mod any_algorithm;
mod built_in;
mod long_run;

pub use any_algorithm::AnyAlgorithm;
pub(crate) use any_algorithm::Kind;
pub use built_in::{Claims, Listing, catalogue};
