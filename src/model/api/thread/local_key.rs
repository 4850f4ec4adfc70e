//! Thread-locals. All threads of a model share std's.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::{error, fmt, ptr};

use crate::model::runtime::{context, is_running};

/// Like std's, but each thread of a model has its own value.
#[macro_export]
macro_rules! thread_local {
    () => {};
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = const $value:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!($(#[$attribute])* $visibility static $name: $type = ($value) $(; $($rest)*)?);
    };
    ($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $value:expr $(; $($rest:tt)*)?) => {
        $(#[$attribute])*
        $visibility static $name: $crate::thread::LocalKey<$type> = {
            #[allow(unused_parens, unused_braces)]
            fn __make() -> $type {
                $value
            }
            ::std::thread_local!(static __REAL: $type = __make());
            $crate::thread::LocalKey::new(__make, &__REAL)
        };
        $($crate::thread_local!($($rest)*);)?
    };
}

/// A value of which each thread has its own. [`thread_local!`](crate::thread_local!) makes one.
pub struct LocalKey<T: 'static> {
    make: fn() -> T,
    real: &'static std::thread::LocalKey<T>,
}

/// A thread-local is used while or after it is destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccessError;

impl<T> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(make: fn() -> T, real: &'static std::thread::LocalKey<T>) -> Self {
        Self { make, real }
    }

    /// Calls `work` with this thread's value.
    ///
    /// # Panics
    ///
    /// If the value is being destroyed, or has been.
    #[track_caller]
    pub fn with<F: FnOnce(&T) -> R, R>(&'static self, work: F) -> R {
        self.try_with(work).expect("a thread-local is not used once it is destroyed")
    }

    /// Like [`with`](Self::with), but with an error in place of the panic.
    pub fn try_with<F: FnOnce(&T) -> R, R>(&'static self, work: F) -> Result<R, AccessError> {
        if !is_running() {
            return self.real.try_with(work).map_err(|_| AccessError);
        }
        let key = ptr::from_ref(self).addr();
        let known = context::with(|it| it.me().locals.iter().find(|local| local.0 == key).cloned());
        let value = known.map_or_else(
            || {
                let value: Rc<dyn Any> = Rc::new((self.make)());
                context::with(|it| it.me().locals.push((key, Some(Rc::clone(&value)))));
                Some(value)
            },
            |(_, value)| value,
        );
        Ok(work(value.as_deref().and_then(<dyn Any>::downcast_ref).ok_or(AccessError)?))
    }
}

impl<T> LocalKey<Cell<T>> {
    /// Reads the value.
    pub fn get(&'static self) -> T
    where
        T: Copy,
    {
        self.with(Cell::get)
    }

    /// Writes the value.
    pub fn set(&'static self, value: T) {
        self.replace(value);
    }

    /// Writes the value, and returns the one before.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    /// Leaves the default in the value's place.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(Cell::take)
    }
}

impl<T> LocalKey<RefCell<T>> {
    /// Calls `read` with the value.
    pub fn with_borrow<F: FnOnce(&T) -> R, R>(&'static self, read: F) -> R {
        self.with(|cell| read(&cell.borrow()))
    }

    /// Calls `write` with the value.
    pub fn with_borrow_mut<F: FnOnce(&mut T) -> R, R>(&'static self, write: F) -> R {
        self.with(|cell| write(&mut cell.borrow_mut()))
    }

    /// Writes the value.
    pub fn set(&'static self, value: T) {
        self.replace(value);
    }

    /// Writes the value, and returns the one before.
    pub fn replace(&'static self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    /// Leaves the default in the value's place.
    pub fn take(&'static self) -> T
    where
        T: Default,
    {
        self.with(RefCell::take)
    }
}

impl<T> fmt::Debug for LocalKey<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalKey").finish_non_exhaustive()
    }
}

impl fmt::Display for AccessError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the thread-local is already destroyed")
    }
}

impl error::Error for AccessError {}
