//! The driver that takes one given step at a time: replay, shrinking and the making of traces.

mod execution;
mod in_flight;
mod recording;
mod replay;
mod settle;
mod shrink;

pub(crate) use execution::Execution;
pub use recording::Recording;
pub use replay::Replay;
pub(crate) use replay::replay;
pub(crate) use shrink::shrink;
