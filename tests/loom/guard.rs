//! Gives the process loop the copy of the guard that loom sees.

#[path = "../../src/guard/occupancy.rs"]
mod occupancy;

pub use occupancy::FencingToken;
pub(crate) use occupancy::{Holder, Occupancy};

pub(crate) use crate::loom::guard::*;
pub(crate) use crate::loom::sync;
