//! Users' own actors: on real threads, in the simulator, and as the drivers see them.

mod address;
mod askers;
mod initiative;
mod job;
mod process;
mod protocol;
mod running;

pub use address::Address;
pub(crate) use job::run_inputs;
pub use protocol::Protocol;
pub(crate) use protocol::{spec_of, takes_operations};
pub use running::System;
