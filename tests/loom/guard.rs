//! The shipped guard, without its tests.

#[path = "../../src/guard/access.rs"]
mod access;
#[path = "../../src/guard/connection.rs"]
mod connection;
#[path = "../../src/guard/deadlock.rs"]
mod deadlock;
#[path = "../../src/guard/endpoint.rs"]
mod endpoint;
#[path = "../../src/guard/grant.rs"]
mod grant;
#[path = "../../src/guard/guards.rs"]
mod guards;
#[path = "../../src/guard/handle.rs"]
mod handle;
#[path = "../../src/guard/occupancy.rs"]
mod occupancy;
#[path = "../../src/guard/read.rs"]
mod read;
#[path = "../../src/guard/remarks.rs"]
mod remarks;
#[path = "../../src/guard/resource.rs"]
mod resource;
#[path = "../../src/guard/stats.rs"]
mod stats;
#[path = "../../src/guard/value.rs"]
mod value;

pub use access::{Access, Guard};
pub(crate) use connection::Connection;
pub(crate) use endpoint::{Endpoint, EntryResult, Purpose, Site, Wait};
pub(crate) use grant::{Call, Line, Offer};
pub use handle::Handle;
pub use occupancy::FencingToken;
pub(crate) use occupancy::{Holder, Mode, Occupancy, Sharing};
pub use read::{ReadAccess, ReadGuard};
pub(crate) use resource::{Gate, Resource};
pub(crate) use stats::{Pass, ResourceStats, Usage};
pub(crate) use value::Value;
