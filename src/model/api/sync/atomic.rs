//! Like `std::sync::atomic`. In a model a read may see any write that the language allows.

#![allow(unsafe_code, reason = "loom's signature of `unsync_load`")]

use std::panic::Location;
use std::sync::atomic as real;
pub use std::sync::atomic::Ordering;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
#[doc(no_inline)]
pub use std::sync::atomic::compiler_fence;
use std::{fmt, ptr};

use crate::model::graph::{Op, Otherwise, Request, Word, Words};
use crate::model::runtime::{Kind, Object, Span, Values, is_running, statics};

/// Like std's.
///
/// # Panics
///
/// If `order` is `Relaxed`.
#[track_caller]
pub fn fence(order: Ordering) {
    real::fence(order);
    if is_running() {
        run(Request { order, ..Request::new(Op::Fence) });
    }
}

/// The old name of [`spin_loop`](crate::hint::spin_loop).
#[track_caller]
pub fn spin_loop_hint() {
    crate::model::api::hint::spin_loop();
}

/// Returns the value read, and whether it has written.
#[track_caller]
fn run(request: Request) -> (u64, bool) {
    let answer = Request { words: None, ..request }.at(Location::caller()).run();
    (answer.value, answer.has_written)
}

/// What an atomic holds.
trait Value: Copy {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

impl Value for bool {
    fn to_word(self) -> u64 {
        self.into()
    }

    fn from_word(word: u64) -> Self {
        word != 0
    }
}

impl<T> Value for *mut T {
    fn to_word(self) -> u64 {
        self.expose_provenance() as u64
    }

    fn from_word(word: u64) -> Self {
        ptr::with_exposed_provenance_mut(word as usize)
    }
}

/// An atomic with what all have in common.
macro_rules! atomic {
    ($name:ident $(<$parameter:ident>)?, $value:ty, $zero:expr, $values:expr) => {
        /// Like std's.
        pub struct $name$(<$parameter>)? {
            object: Object,
            /// In a model it keeps the initial value.
            real: real::$name$(<$parameter>)?,
        }

        impl$(<$parameter>)? $name$(<$parameter>)? {
            /// An atomic that holds `value`.
            #[track_caller]
            pub const fn new(value: $value) -> Self {
                Self { object: Object::new(), real: real::$name::new(value) }
            }

            /// Reads the value.
            #[track_caller]
            pub fn load(&self, order: Ordering) -> $value {
                match (self.word(), self.real.load(order)) {
                    (Some(word), _) => Value::from_word(run(word.load(order)).0),
                    (None, value) => value,
                }
            }

            /// Writes the value.
            #[track_caller]
            pub fn store(&self, value: $value, order: Ordering) {
                let Some(word) = self.word() else { return self.real.store(value, order) };
                // It panics on the orderings that a store cannot have.
                real::$name::new(value).store(value, order);
                run(word.store(value.to_word(), order));
            }

            /// Writes `new` if the value is `current`, and returns the value before.
            ///
            /// # Errors
            ///
            /// The value, if it is not `current`. That is a load with the ordering `failure`.
            #[track_caller]
            pub fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                match self.word() {
                    Some(word) => exchange(word, [current, new], [success, failure], Otherwise::Fails),
                    None => self.real.compare_exchange(current, new, success, failure),
                }
            }

            /// Like [`compare_exchange`](Self::compare_exchange).
            ///
            /// # Errors
            ///
            /// It may also fail for no reason.
            #[track_caller]
            pub fn compare_exchange_weak(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                match self.word() {
                    Some(word) => exchange(word, [current, new], [success, failure], Otherwise::FailsWeakly),
                    None => self.real.compare_exchange_weak(current, new, success, failure),
                }
            }

            /// The old form of [`compare_exchange`](Self::compare_exchange).
            #[track_caller]
            pub fn compare_and_swap(&self, current: $value, new: $value, order: Ordering) -> $value {
                let failure = match order {
                    Release => Relaxed,
                    AcqRel => Acquire,
                    order => order,
                };
                self.compare_exchange(current, new, order, failure).unwrap_or_else(|seen| seen)
            }

            /// Loads the value and exchanges it for what `change` makes of it, until that succeeds.
            ///
            /// # Errors
            ///
            /// The value for which `change` has returned `None`.
            #[track_caller]
            pub fn try_update(
                &self,
                success: Ordering,
                failure: Ordering,
                mut change: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                let mut seen = self.load(failure);
                loop {
                    match self.compare_exchange(seen, change(seen).ok_or(seen)?, success, failure) {
                        Ok(before) => return Ok(before),
                        Err(newer) => seen = newer,
                    }
                }
            }

            /// The old name of [`try_update`](Self::try_update).
            ///
            /// # Errors
            ///
            /// The value for which `change` has returned `None`.
            #[track_caller]
            pub fn fetch_update<F: FnMut($value) -> Option<$value>>(
                &self,
                success: Ordering,
                failure: Ordering,
                change: F,
            ) -> Result<$value, $value> {
                self.try_update(success, failure, change)
            }

            /// Like [`try_update`](Self::try_update), with a change that is never refused.
            #[track_caller]
            pub fn update(&self, success: Ordering, failure: Ordering, mut change: impl FnMut($value) -> $value) -> $value {
                self.try_update(success, failure, |it| Some(change(it))).unwrap_or_else(|seen| seen)
            }

            /// Reads the value as plain memory.
            ///
            /// # Safety
            ///
            /// No write may race with it. A model checks that.
            #[track_caller]
            pub unsafe fn unsync_load(&self) -> $value {
                self.plain(false)
            }

            /// The value.
            #[track_caller]
            pub fn into_inner(self) -> $value {
                self.plain(false)
            }

            /// Calls `change` with the value, for its only owner.
            #[track_caller]
            pub fn with_mut<R>(&mut self, change: impl FnOnce(&mut $value) -> R) -> R {
                let Some(word) = self.word() else { return change(self.real.get_mut()) };
                let before = self.plain(true);
                let mut value = before;
                let result = change(&mut value);
                if value != before {
                    let words = &const { Words::done("changes {}") };
                    word.store(value.to_word(), Relaxed).at(Location::caller()).told(words).run();
                }
                result
            }

            /// The value, for its only owner.
            #[track_caller]
            pub fn get_mut(&mut self) -> &mut $value {
                *self.real.get_mut() = self.plain(true);
                self.object.renew();
                self.real.get_mut()
            }

            #[track_caller]
            fn plain(&self, writes: bool) -> $value {
                let Some(word) = self.word() else { return self.real.load(Relaxed) };
                word.access(writes, Span::OfAtomic, Location::caller());
                Value::from_word(word.newest_value())
            }

            /// The newest value, with no step of a model.
            pub(crate) fn peek(&self) -> $value {
                let newest = is_running().then(|| self.word()).flatten().map(Word::newest_value);
                newest.map_or_else(|| self.real.load(Relaxed), Value::from_word)
            }

            pub(crate) fn word(&self) -> Option<Word> {
                let now = || self.real.load(Relaxed).to_word();
                let word = self.object.word_or_reset(&const { Kind { noun: "atomic", values: $values } }, &|| {
                    self.real.store(Value::from_word(statics::first_value(self, now())), Relaxed);
                    true
                })?;
                Some(Word { initial: now(), ..word })
            }

            updates!($value, swap: |_old, new| new);
        }

        impl$(<$parameter>)? Default for $name$(<$parameter>)? {
            #[track_caller]
            fn default() -> Self {
                Self::new($zero)
            }
        }

        impl$(<$parameter>)? From<$value> for $name$(<$parameter>)? {
            #[track_caller]
            fn from(value: $value) -> Self {
                Self::new(value)
            }
        }

        impl$(<$parameter>)? fmt::Debug for $name$(<$parameter>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.peek().fmt(f)
            }
        }
    };
}

/// Read-modify-writes that cannot fail.
macro_rules! updates {
    ($value:ty, $($method:ident: |$old:ident, $operand:ident| $new:expr),*) => {$(
        /// Like std's: changes the value in one step, and returns the one before.
        #[track_caller]
        pub fn $method(&self, value: $value, order: Ordering) -> $value {
            let Some(word) = self.word() else { return self.real.$method(value, order) };
            let update = word.update(order, [value.to_word(), 0], |old, [operand, _]| {
                let ($old, $operand) = (<$value>::from_word(old), <$value>::from_word(operand));
                Some($new.to_word())
            });
            Value::from_word(run(Request { failure_order: order, ..update }).0)
        }
    )*};
}

macro_rules! bitwise {
    ($value:ty) => {
        updates!($value,
            fetch_and: |old, mask| old & mask,
            fetch_nand: |old, mask| !(old & mask),
            fetch_or: |old, mask| old | mask,
            fetch_xor: |old, mask| old ^ mask
        );
    };
}

macro_rules! integers {
    ($($name:ident: $value:ty),*) => {$(
        impl Value for $value {
            fn to_word(self) -> u64 {
                self as u64
            }

            fn from_word(word: u64) -> Self {
                word as Self
            }
        }

        atomic!($name, $value, 0, Values::Shown(|word| <$value>::from_word(word).to_string()));

        impl $name {
            bitwise!($value);
            updates!($value,
                fetch_add: |old, amount| old.wrapping_add(amount),
                fetch_sub: |old, amount| old.wrapping_sub(amount),
                fetch_max: |old, other| old.max(other),
                fetch_min: |old, other| old.min(other)
            );
        }
    )*};
}

integers!(AtomicU8: u8, AtomicU16: u16, AtomicU32: u32, AtomicU64: u64, AtomicUsize: usize);
integers!(AtomicI8: i8, AtomicI16: i16, AtomicI32: i32, AtomicI64: i64, AtomicIsize: isize);
atomic!(AtomicPtr<T>, *mut T, ptr::null_mut(), Values::Addresses);
atomic!(AtomicBool, bool, false, Values::Shown(|word| (word != 0).to_string()));

impl AtomicBool {
    bitwise!(bool);

    /// Like std's: negates the value in one step, and returns the one before.
    #[track_caller]
    pub fn fetch_not(&self, order: Ordering) -> bool {
        self.fetch_xor(true, order)
    }
}

#[track_caller]
fn exchange<T: Value>(
    word: Word,
    values: [T; 2],
    [success, failure]: [Ordering; 2],
    otherwise: Otherwise,
) -> Result<T, T> {
    assert!(!matches!(failure, Release | AcqRel), "an exchange that fails cannot be {failure:?}");
    let update = word.update(success, values.map(T::to_word), |old, [current, new]| {
        (old == current).then_some(new)
    });
    match run(Request { failure_order: failure, ..update.otherwise(otherwise) }) {
        (before, true) => Ok(T::from_word(before)),
        (seen, false) => Err(T::from_word(seen)),
    }
}
