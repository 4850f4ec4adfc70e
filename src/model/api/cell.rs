//! Plain memory, on which a model finds data races.
//!
//! To create a cell is a write to it, so `new` cannot be `const`. For a static, use
//! [`lazy_static!`](crate::lazy_static!).

#![allow(unsafe_code, reason = "loom's signatures, which hand out raw pointers")]

use std::cmp::Ordering;
use std::panic::Location;
use std::{fmt, mem, ptr};

use crate::model::graph::{Site, Word};
use crate::model::runtime::{Kind, Object, Span, is_running};

const CELL: Kind = Kind::new("cell");

/// Like std's, but each access says whether it writes, and for how long it lasts.
pub struct UnsafeCell<T: ?Sized> {
    object: Object,
    value: std::cell::UnsafeCell<T>,
}

/// A pointer for reading an [`UnsafeCell`]. The read lasts until this is dropped.
#[derive(Debug)]
pub struct ConstPtr<T: ?Sized> {
    _access: Access,
    pointer: *const T,
}

/// A pointer for writing an [`UnsafeCell`]. The write lasts until this is dropped.
#[derive(Debug)]
pub struct MutPtr<T: ?Sized> {
    _access: Access,
    pointer: *mut T,
}

/// Like std's `Cell`.
#[derive(Debug)]
pub struct Cell<T>(UnsafeCell<T>);

#[derive(Debug)]
struct Access {
    word: Option<Word>,
    writes: bool,
    site: Site,
}

impl<T> UnsafeCell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let object = Object::new();
        if is_running()
            && let Some(word) = object.word(&CELL)
        {
            word.access(true, Span::Creates, Location::caller());
        }
        Self { object, value: value.into() }
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    /// Reads the value through a pointer, which must not leave `read`.
    #[track_caller]
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        self.get().with(read)
    }

    /// Writes the value through a pointer, which must not leave `write`.
    #[track_caller]
    pub fn with_mut<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        self.get_mut().with(write)
    }

    /// Begins a read.
    #[track_caller]
    pub fn get(&self) -> ConstPtr<T> {
        ConstPtr { _access: self.begin(false), pointer: self.value.get() }
    }

    /// Begins a write.
    #[track_caller]
    pub fn get_mut(&self) -> MutPtr<T> {
        MutPtr { _access: self.begin(true), pointer: self.value.get() }
    }

    #[track_caller]
    fn begin(&self, writes: bool) -> Access {
        let (word, site) = (self.object.word(&CELL), Location::caller());
        word.inspect(|word| word.access(writes, Span::Begins, site));
        Access { word, writes, site }
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        if let Some(word) = self.word.filter(|_| is_running()) {
            word.access(self.writes, Span::Ends, self.site);
        }
    }
}

impl<T: ?Sized> ConstPtr<T> {
    /// The value.
    ///
    /// # Safety
    ///
    /// As for dereferencing a `*const T`.
    pub unsafe fn deref(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*self.pointer }
    }

    /// Calls `read` with the pointer.
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        read(self.pointer)
    }
}

impl<T: ?Sized> MutPtr<T> {
    /// The value.
    ///
    /// # Safety
    ///
    /// As for dereferencing a `*mut T`.
    #[allow(clippy::mut_from_ref, reason = "it stands for a raw pointer")]
    pub unsafe fn deref(&self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.pointer }
    }

    /// Calls `write` with the pointer.
    pub fn with<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        write(self.pointer)
    }
}

// SAFETY, for each block here: a `Cell` is not `Sync`, and lends no reference to its value.
impl<T> Cell<T> {
    /// A cell that holds `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Reads the value.
    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.0.with(|value| unsafe { *value })
    }

    /// Writes the value.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.replace(value);
    }

    /// Writes the value, and returns the one before.
    #[track_caller]
    pub fn replace(&self, new: T) -> T {
        self.0.with_mut(|value| mem::replace(unsafe { &mut *value }, new))
    }

    /// Leaves the default in the value's place.
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// Exchanges the two values.
    #[track_caller]
    pub fn swap(&self, other: &Self) {
        if !ptr::eq(self, other) {
            let (mine, theirs) = (self.0.get_mut(), other.0.get_mut());
            unsafe { ptr::swap(mine.pointer, theirs.pointer) }
        }
    }

    /// The value, for its only owner.
    #[track_caller]
    pub fn get_mut(&mut self) -> &mut T {
        drop(self.0.begin(true));
        self.0.value.get_mut()
    }

    /// The value.
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

impl<T: ?Sized> fmt::Debug for UnsafeCell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnsafeCell").finish_non_exhaustive()
    }
}

super::sync::wraps_a_value!(UnsafeCell, Cell);

impl<T: Copy> Clone for Cell<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T: PartialEq + Copy> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq + Copy> Eq for Cell<T> {}

impl<T: PartialOrd + Copy> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.get().partial_cmp(&other.get())
    }
}

impl<T: Ord + Copy> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.get().cmp(&other.get())
    }
}
