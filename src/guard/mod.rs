//! The shared resource and the way to it: [`Handle`], the grant hand-off, [`Guard`].
//!
//! The algorithm alone gives exclusion. Nothing here depends on it for memory safety, and nothing
//! here covers for it when it is wrong.
//!
//! These files take their primitives, and [`spin_wait`], from [`sync`] only, so that loom can check
//! this very source.

mod access;
mod grant;
mod handle;
mod occupancy;
mod resource;
mod spin_wait;
pub(crate) mod sync;

pub use access::{Access, Guard};
pub(crate) use grant::{Call, EntryResult, Line, Offer};
pub use handle::Handle;
pub use occupancy::FencingToken;
pub(crate) use occupancy::{Holder, MayShare, Occupancy};
pub(crate) use resource::{Gate, Pass, Resource, ResourceStats};
