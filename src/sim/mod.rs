//! The driver with one thread and virtual time: seeded runs, replay and shrinking.

mod replay;
mod settle;
mod shrink;
mod simulator;

pub use replay::Replay;
pub(crate) use replay::replay;
pub(crate) use shrink::shrink;
pub(crate) use simulator::run;
