//! Like `std::sync`.

mod arc;
pub mod atomic;
mod barrier;
mod condvar;
mod count;
mod lock;
#[cfg(feature = "loom")]
pub(crate) mod monitor;
pub mod mpsc;
mod mutex;
mod notify;
mod once;
mod rwlock;
pub(super) mod token;

#[doc(no_inline)]
pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use arc::{Arc, Weak};
pub use barrier::{Barrier, BarrierWaitResult};
pub use condvar::{Condvar, WaitTimeoutResult};
pub use mutex::{Mutex, MutexGuard};
pub use notify::Notify;
pub use once::{LazyLock, Once, OnceLock};
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};

/// `Default` and `From`, by `new(value)`. A derived one would not tell where it is called.
macro_rules! wraps_a_value {
    ($($wrapper:ident),*) => {$(
        impl<T: Default> Default for $wrapper<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $wrapper<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }
    )*};
}

/// `Default`, by `new()`.
macro_rules! has_a_default {
    ($type:ident $(<$parameter:ident>)?) => {
        impl$(<$parameter>)? Default for $type$(<$parameter>)? {
            #[track_caller]
            fn default() -> Self {
                Self::new()
            }
        }
    };
}

pub(super) use {has_a_default, wraps_a_value};
