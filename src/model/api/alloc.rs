//! Allocations that a model checks for leaks.

#![allow(unsafe_code, reason = "std's signatures")]

#[doc(no_inline)]
pub use std::alloc::Layout;
use std::panic::Location;

use crate::model::graph::Site;
use crate::model::runtime::context::{self, Allocation};
use crate::model::runtime::{Kind, is_running};

/// Like std's.
///
/// # Safety
///
/// As for [`std::alloc::alloc`].
#[track_caller]
pub unsafe fn alloc(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise.
    tracked(unsafe { std::alloc::alloc(layout) }, Location::caller())
}

/// Like std's.
///
/// # Safety
///
/// As for [`std::alloc::alloc_zeroed`].
#[track_caller]
pub unsafe fn alloc_zeroed(layout: Layout) -> *mut u8 {
    // SAFETY: the caller's promise.
    tracked(unsafe { std::alloc::alloc_zeroed(layout) }, Location::caller())
}

/// Like std's.
///
/// # Safety
///
/// As for [`std::alloc::dealloc`].
///
/// # Panics
///
/// In a model, if the memory is not from this module or has been freed.
#[track_caller]
pub unsafe fn dealloc(pointer: *mut u8, layout: Layout) {
    assert!(untrack(pointer.addr()), "this memory is freed twice, or is not from dimex's `alloc`");
    // SAFETY: the caller's promise.
    unsafe { std::alloc::dealloc(pointer, layout) }
}

/// A value that must be dropped before its execution ends.
#[derive(Debug)]
pub struct Track<T> {
    value: T,
    _token: Token,
}

/// The box gives it an address of its own.
#[derive(Debug)]
struct Token(Box<u8>);

impl<T> Track<T> {
    /// Starts to track `value`.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let mut token = Token(Box::new(0));
        tracked(&raw mut *token.0, Location::caller());
        Self { value, _token: token }
    }

    /// The value.
    pub fn get_ref(&self) -> &T {
        &self.value
    }

    /// The value, to change it.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }

    /// Ends the tracking.
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        untrack((&raw const *self.0).addr());
    }
}

fn tracked(pointer: *mut u8, site: Site) -> *mut u8 {
    if is_running() && !pointer.is_null() {
        context::with(|context| {
            let word = context.add_word(&const { Kind::bookkeeping("allocation") }, site, 0);
            context.allocations.insert(pointer.addr(), Allocation { word, is_contended: false });
        });
    }
    pointer
}

fn untrack(address: usize) -> bool {
    !is_running() || context::with(|context| context.allocations.remove(&address).is_some())
}
