//! The guard's own files once more, beside a `sync` that loom sees.

#![allow(clippy::duplicate_mod, reason = "the second copy is the purpose")]

#[path = "../guard/access.rs"]
mod access;
#[path = "../guard/grant.rs"]
mod grant;
#[path = "../guard/handle.rs"]
mod handle;
#[path = "../guard/resource.rs"]
mod resource;

pub use access::{Access, Guard};
pub(crate) use grant::{Call, EntryResult, Line, Offer};
pub use handle::Handle;
pub(crate) use resource::{Gate, Pass, Resource, ResourceStats};

use super::sync;
// These hold no primitive, so both copies share them.
use crate::guard::{FencingToken, Holder, Occupancy};
