//! The built-in jobs, which run on the processes' own threads or in the simulator.

pub mod commit;
mod counter;
mod hammer;
mod parties;

pub use counter::{Run, Workload};

use crate::error::Result;
use crate::process::Plan;
use crate::report::Ending;

/// Runs a plan to its end, on real threads or in the simulator.
pub(crate) type Drive<'a> = &'a dyn Fn(Plan<'_>) -> Result<Ending>;
