//! The ways to step the same processes: real threads, the simulator, the checker, the sampler and
//! the stepper.
//!
//! They know a protocol only by its [`Spec`](spec::Spec) and the [`StateMachine`](machine::StateMachine) trait.

// What they step.
pub(crate) mod boxed;
pub(crate) mod machine;
pub(crate) mod node;
pub(crate) mod properties;
pub(crate) mod spec;

// What real threads and the simulator share.
pub(crate) mod live_judge;
pub(crate) mod network;
pub(crate) mod process;
pub(crate) mod report;
pub(crate) mod setup;
pub(crate) mod supervisor;
pub(crate) mod watch;

// What the checker and the stepper share.
pub(crate) mod bounds;
pub(crate) mod choices;
pub(crate) mod handler;
pub(crate) mod interrupt;
pub(crate) mod quota;

pub(crate) mod checker;
pub(crate) mod sampler;
pub(crate) mod simulator;
pub(crate) mod stepper;
pub(crate) mod threads;

/// Runs a plan to its end, on real threads or in the simulator.
pub(crate) type Drive<'a> = &'a dyn Fn(process::Plan<'_>) -> crate::error::Result<report::Ending>;
