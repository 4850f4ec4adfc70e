//! The source of the ordinary handle, guard and access once more, as types of their own.

#![allow(clippy::duplicate_mod, reason = "the second copy is the purpose")]

#[path = "../guard/access.rs"]
mod access;
#[path = "../guard/handle.rs"]
mod handle;
#[path = "../guard/read.rs"]
mod read;

pub use access::{Access, Guard};
pub use handle::Handle;
pub use read::{ReadAccess, ReadGuard};

/// Lets a model run code that is written for a real cluster.
impl<T> From<Handle<T>> for crate::guard::Handle<T> {
    fn from(handle: Handle<T>) -> Self {
        Self(handle.0)
    }
}
