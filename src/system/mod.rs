//! Users' own actors: on real threads, in the simulator, and as the drivers see them.

mod job;
mod protocol;
mod running;

pub(crate) use job::run_inputs;
pub(crate) use protocol::spec_of;
pub use running::System;
