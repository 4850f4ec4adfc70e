//! Who waits for an answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ProcessId;

/// Stands for one [`ask`](crate::Address::ask). Keep it, in the state or in messages, until you
/// [reply](crate::Outbox::reply) to it.
///
/// It prints as `call 3 at 1`. No two calls of a run are equal, even across a crash.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// The actor that was asked, and that alone can reply.
    pub process: ProcessId,
    /// How many calls that actor had taken before.
    pub number: u64,
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "call {} at {}", self.number, self.process)
    }
}
