//! What [`lazy_static!`](crate::lazy_static!) is made of.

use std::fmt;

use super::sync::LazyLock;
#[doc(no_inline)]
pub use super::thread::{AccessError, panicking, yield_now};
use crate::model::runtime::{context, is_running, refuse};

/// Like the macro of the crate `lazy_static`. Each execution of a model makes its own value.
#[macro_export]
macro_rules! lazy_static {
    ($($(#[$attribute:meta])* $visibility:vis static ref $name:ident: $type:ty = $value:expr;)*) => {$(
        #[allow(missing_copy_implementations, missing_debug_implementations, non_camel_case_types, dead_code)]
        $(#[$attribute])*
        $visibility struct $name {
            __private: (),
        }

        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        $visibility static $name: $name = $name { __private: () };

        impl ::core::ops::Deref for $name {
            type Target = $type;

            #[track_caller]
            fn deref(&self) -> &$type {
                static LAZY: $crate::lazy_static::Lazy<$type> = $crate::lazy_static::Lazy::new(|| $value);
                LAZY.get()
            }
        }
    )*};
}

/// A static that is made on its first use.
pub struct Lazy<T>(LazyLock<T>);

impl<T: 'static> Lazy<T> {
    #[doc(hidden)]
    #[track_caller]
    pub const fn new(make: fn() -> T) -> Self {
        Self(LazyLock::new(make))
    }

    /// The value. As in loom, a model must be done with it before its closure returns.
    #[track_caller]
    pub fn get(&'static self) -> &'static T {
        if is_running() && context::with(|context| context.has_returned) {
            refuse(
                "a `lazy_static!` is used after the closure has returned; join the thread"
                    .to_owned(),
            );
        }
        LazyLock::force(&self.0)
    }
}

impl<T> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lazy").finish_non_exhaustive()
    }
}
