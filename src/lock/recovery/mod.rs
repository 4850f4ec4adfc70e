//! Protocols that wrap an algorithm so that it survives loss, crashes and partitions. Pure.
//!
//! [`Recovering`] agrees on views, with the help of a failure [`detector`]. In each view it runs a
//! fresh instance of the algorithm over fresh [`reliable`] links.

mod detector;
mod instance;
mod membership;
mod reliable;

use std::fmt;
use std::time::Duration;

pub(crate) use membership::Recovering;

/// How long a process waits before it suspects that something is lost.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Timeouts {
    /// The silence after which a peer is suspected.
    pub(crate) suspect: Duration,
    /// The wait for an acknowledgement before a message is sent again.
    pub(crate) resend: Duration,
}

/// Shows no lengths. States are shown from a replay, where the trace says when each timer fires.
impl fmt::Debug for Timeouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
