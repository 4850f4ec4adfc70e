//! The driver that takes one given step at a time: by hand, from a trace, or to shrink one.

mod audit;
mod by_hand;
mod census;
mod execution;
mod in_flight;
mod intention;
mod lasso;
mod oracle;
mod past;
mod position;
mod reading;
mod recording;
mod replay;
mod settle;
mod shape;
mod shrink;
mod steps;
mod waiting;

pub use by_hand::{Choice, Stepper};
pub(crate) use census::Census;
pub(crate) use execution::Execution;
#[cfg(feature = "loom")]
pub(crate) use execution::NOMINAL_STEP;
pub(crate) use in_flight::InFlight;
pub(crate) use lasso::PASSES_TO_SHOW;
#[cfg(feature = "cli")]
pub(crate) use past::Past;
pub(crate) use position::Position;
pub use recording::Recording;
pub use replay::Replay;
pub(crate) use replay::{Dependence, replay};
pub(crate) use settle::{Look, Settled, settle};
pub(crate) use shape::Shape;
#[cfg(feature = "cli")]
pub(crate) use shrink::shrink_replayed;
pub(crate) use shrink::{ShrinkLimit, shrink, with_fewer_processes};
