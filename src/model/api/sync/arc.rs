//! Shared ownership, which a model checks for leaks.

#![allow(
    unsafe_code,
    reason = "std's signatures for raw pointers, and a move out of a `Drop` type"
)]

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::panic::Location;
use std::pin::Pin;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::{fmt, ptr, sync};

use super::count::{Count, STRONG, WEAK};
use crate::model::runtime::Kind;

/// Like std's. It does not coerce to `Arc<dyn Trait>`; use [`from_std`](Self::from_std) for that.
pub struct Arc<T: ?Sized> {
    count: Option<Count>,
    real: sync::Arc<T>,
}

/// Like std's.
pub struct Weak<T: ?Sized> {
    count: Option<Count>,
    real: sync::Weak<T>,
}

/// It lies in the allocation even if the value has no size.
fn address<T: ?Sized>(value: *const T) -> usize {
    value.cast::<u8>().addr() - 1
}

impl<T> Arc<T> {
    /// The first owner of `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::from_std(sync::Arc::new(value))
    }

    /// Like [`new`](Self::new), and pinned.
    #[track_caller]
    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: a shared value never moves, and `Pin` hides the ways to take it out.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    /// The value, if this is its only owner.
    ///
    /// # Errors
    ///
    /// This owner, if there is another.
    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        let take = |old, _| (old % WEAK == STRONG).then(|| old - STRONG);
        if this.count().is_some_and(|count| !count.try_change(Acquire, take)) {
            return Err(this);
        }
        let (count, address) = (this.count(), address(Self::as_ptr(&this)));
        let value = sync::Arc::try_unwrap(this.into_real()).map_err(|real| Self { count, real })?;
        count.inspect(|count| count.forget(address));
        Ok(value)
    }

    /// Gives up this owner, and returns the value if it was the last.
    pub fn into_inner(this: Self) -> Option<T> {
        let this = ManuallyDrop::new(this);
        this.let_go();
        sync::Arc::into_inner(ManuallyDrop::into_inner(this).into_real())
    }

    /// The value, or a clone of it if there is another owner.
    pub fn unwrap_or_clone(this: Self) -> T
    where
        T: Clone,
    {
        Self::try_unwrap(this).unwrap_or_else(|shared| T::clone(&shared))
    }

    /// The value, which is cloned first if it is shared.
    #[track_caller]
    pub fn make_mut(this: &mut Self) -> &mut T
    where
        T: Clone,
    {
        if Self::get_mut(this).is_none() {
            *this = Self::new(T::clone(this));
        }
        sync::Arc::get_mut(&mut this.real).expect("it has no other owner")
    }

    fn into_real(self) -> sync::Arc<T> {
        // SAFETY: `self` is neither used nor dropped afterwards.
        unsafe { ptr::read(&ManuallyDrop::new(self).real) }
    }
}

impl<T: ?Sized> Arc<T> {
    /// Takes over one of std's.
    ///
    /// # Panics
    ///
    /// If that has another owner.
    #[track_caller]
    pub fn from_std(mut real: sync::Arc<T>) -> Self {
        assert!(
            sync::Arc::get_mut(&mut real).is_some(),
            "`from_std` needs an `Arc` with one owner"
        );
        let count = Count::new(&const { Kind::bookkeeping("Arc") }, Location::caller());
        count.inspect(|count| count.register(address(sync::Arc::as_ptr(&real))));
        Self { count, real }
    }

    /// The value, if nothing else refers to it.
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        let seen = this.count().and_then(|count| count.look(Acquire));
        sync::Arc::get_mut(&mut this.real).filter(|_| seen.is_none_or(|seen| seen == STRONG))
    }

    /// How many owners there are.
    pub fn strong_count(this: &Self) -> usize {
        let seen = this.count().and_then(|count| count.look(Relaxed));
        seen.map_or_else(|| sync::Arc::strong_count(&this.real), |seen| (seen % WEAK) as usize)
    }

    /// How many [`Weak`]s there are.
    pub fn weak_count(this: &Self) -> usize {
        let seen = this.count().and_then(|count| count.look(Relaxed));
        seen.map_or_else(|| sync::Arc::weak_count(&this.real), |seen| (seen / WEAK) as usize)
    }

    /// A reference that does not keep the value alive.
    pub fn downgrade(this: &Self) -> Weak<T> {
        this.count().inspect(|count| count.add(WEAK));
        Weak { count: this.count, real: sync::Arc::downgrade(&this.real) }
    }

    /// Whether the two own the same value.
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        sync::Arc::ptr_eq(&this.real, &other.real)
    }

    /// The value's address.
    pub fn as_ptr(this: &Self) -> *const T {
        sync::Arc::as_ptr(&this.real)
    }

    /// Turns this owner into a pointer.
    pub fn into_raw(this: Self) -> *const T {
        Self::as_ptr(&ManuallyDrop::new(this))
    }

    /// Turns a pointer back into an owner.
    ///
    /// # Safety
    ///
    /// As for std's.
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self { count: Count::at(address(pointer)), real: unsafe { sync::Arc::from_raw(pointer) } }
    }

    /// Adds an owner.
    ///
    /// # Safety
    ///
    /// As for std's.
    pub unsafe fn increment_strong_count(pointer: *const T) {
        // SAFETY: the caller's promise.
        let this = ManuallyDrop::new(unsafe { Self::from_raw(pointer) });
        let _ = ManuallyDrop::clone(&this);
    }

    /// Drops an owner.
    ///
    /// # Safety
    ///
    /// As for std's.
    pub unsafe fn decrement_strong_count(pointer: *const T) {
        // SAFETY: the caller's promise.
        drop(unsafe { Self::from_raw(pointer) });
    }

    fn count(&self) -> Option<Count> {
        Count::current(self.count)
    }

    fn let_go(&self) {
        if let Some(count) = self.count()
            && count.subtract(STRONG, || sync::Arc::strong_count(&self.real) == 1)
        {
            count.forget(address(Self::as_ptr(self)));
        }
    }
}

impl<T> Weak<T> {
    /// One that refers to nothing.
    pub const fn new() -> Self {
        Self { count: None, real: sync::Weak::new() }
    }
}

impl<T: ?Sized> Weak<T> {
    /// A new owner, unless the last one is gone.
    pub fn upgrade(&self) -> Option<Arc<T>> {
        let add = |old, _| (old % WEAK != 0).then_some(old + STRONG);
        let is_alive =
            Count::current(self.count).is_none_or(|count| count.try_change(Acquire, add));
        Some(Arc { count: self.count, real: is_alive.then(|| self.real.upgrade())?? })
    }

    /// How many owners there are.
    pub fn strong_count(&self) -> usize {
        let seen = Count::current(self.count).and_then(|count| count.look(Relaxed));
        seen.map_or_else(|| self.real.strong_count(), |seen| (seen % WEAK) as usize)
    }

    /// Whether the two refer to the same value.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        self.real.ptr_eq(&other.real)
    }
}

impl<T: ?Sized> Clone for Arc<T> {
    fn clone(&self) -> Self {
        self.count().inspect(|count| count.add(STRONG));
        Self { count: self.count, real: sync::Arc::clone(&self.real) }
    }
}

impl<T: ?Sized> Clone for Weak<T> {
    fn clone(&self) -> Self {
        Count::current(self.count).inspect(|count| count.add(WEAK));
        Self { count: self.count, real: self.real.clone() }
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        self.let_go();
    }
}

impl<T: ?Sized> Drop for Weak<T> {
    fn drop(&mut self) {
        Count::current(self.count).map(|count| count.subtract(WEAK, || false));
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.real
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Borrow<T> for Arc<T> {
    fn borrow(&self) -> &T {
        self
    }
}

super::wraps_a_value!(Arc);
super::has_a_default!(Weak<T>);

impl<T: ?Sized + PartialEq> PartialEq for Arc<T> {
    fn eq(&self, other: &Self) -> bool {
        self.real == other.real
    }
}

impl<T: ?Sized + Eq> Eq for Arc<T> {}

impl<T: ?Sized + PartialOrd> PartialOrd for Arc<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.real.partial_cmp(&other.real)
    }
}

impl<T: ?Sized + Ord> Ord for Arc<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.real.cmp(&other.real)
    }
}

impl<T: ?Sized + Hash> Hash for Arc<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.real.hash(state);
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl<T: ?Sized + fmt::Display> fmt::Display for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}

impl<T: ?Sized> fmt::Debug for Weak<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.fmt(f)
    }
}
