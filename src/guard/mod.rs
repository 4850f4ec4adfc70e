//! The shared resource and the way to it: [`Handle`], the grant hand-off, [`Guard`].
//!
//! The algorithm alone gives exclusion. Nothing here depends on it for memory safety, and `lock`
//! does not cover for it when it is wrong.
//!
//! These files take their primitives from [`blocking`](crate::blocking) only, so that loom can check
//! this very source.

// What users hold, over any endpoint.
mod access;
mod endpoint;
mod handle;
mod read;
mod value;

// The rules.
mod occupancy;
mod stats;

// The endpoint of a real cluster.
mod connection;
mod deadlock;
mod grant;
mod guards;
mod remarks;
mod resource;

pub use access::{Access, Guard};
pub(crate) use connection::Connection;
pub(crate) use endpoint::{Endpoint, EntryResult, Purpose, Site, Wait};
pub(crate) use grant::{Call, Line, Offer, hand_off};
pub use handle::Handle;
pub use occupancy::FencingToken;
pub(crate) use occupancy::{Holder, Mode, Occupancy, Sharing};
pub use read::{ReadAccess, ReadGuard};
pub(crate) use resource::{Gate, Resource};
pub(crate) use stats::{Pass, ResourceStats, Usage};
pub(crate) use value::Value;
