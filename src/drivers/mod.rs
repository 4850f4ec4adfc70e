//! Four ways to step the same processes: real threads, the simulator, the checker and the stepper.

pub(crate) mod network;
pub(crate) mod node;
pub(crate) mod process;
pub(crate) mod report;
pub(crate) mod setup;
pub(crate) mod spec;

pub(crate) mod checker;
pub(crate) mod simulator;
pub(crate) mod stepper;
pub(crate) mod threads;

/// Runs a plan to its end, on real threads or in the simulator.
pub(crate) type Drive<'a> = &'a dyn Fn(process::Plan<'_>) -> crate::error::Result<report::Ending>;
