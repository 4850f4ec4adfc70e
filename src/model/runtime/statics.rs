//! Statics outlive an execution, so each execution gives those that it uses their first value again.

#![allow(unsafe_code, reason = "std's `const fn new` takes a value that need not be `Clone`")]

use std::collections::BTreeMap;
use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Acquire, Ordering::Release};
use std::{ptr, slice};

use findshlibs::{Segment, SharedLibrary, TargetSharedLibrary};
use parking_lot::Mutex;

use super::context::{self, Erased};
use super::coroutine::is_running;
use super::trial;

/// Held by the execution that is using the statics.
static IN_USE: Mutex<()> = Mutex::new(());
/// By address.
static FIRST_VALUES: Mutex<BTreeMap<usize, Box<[MaybeUninit<u8>]>>> = Mutex::new(BTreeMap::new());

/// Whether the value lies in the program's own image, and not on a stack or the heap.
pub(super) fn contains<T>(value: &T) -> bool {
    static IMAGE: LazyLock<Range<usize>> = LazyLock::new(|| {
        let mut image = 0..0;
        TargetSharedLibrary::each(|library| {
            let addresses =
                library.actual_load_addr().0..library.actual_load_addr().0 + library.len();
            let ours = findshlibs::Avma(ptr::from_ref(&IN_USE).addr());
            if library.segments().any(|it| it.is_load() && it.contains_avma(library, ours)) {
                image = addresses;
            }
        });
        image
    });
    IMAGE.contains(&ptr::from_ref(value).addr())
}

/// Waits until no other execution uses a static, and keeps it so until this one ends.
pub(super) fn claim() {
    if context::with(|context| context.statics_lock.is_none()) {
        let lock = IN_USE.lock();
        context::with(|context| context.statics_lock = Some(lock));
    }
}

/// For real threads: the first of them to find another `tag` resets the static.
pub(super) fn reset_once(current: &AtomicU64, tag: u64, reset: &dyn Fn() -> bool) {
    if current.load(Acquire) != tag {
        let _alone = IN_USE.lock();
        if current.load(Acquire) != tag {
            reset();
            current.store(tag, Release);
        }
    }
}

/// Gives a static the value that it had on the first such call. Returns false if it cannot.
pub(crate) fn restore<T: ?Sized>(value: &mut T) -> bool {
    let (size, start) = (mem::size_of_val(value), ptr::from_mut(value).cast::<MaybeUninit<u8>>());
    // SAFETY: these are the bytes of `value`, which is borrowed exclusively.
    let bytes = unsafe { slice::from_raw_parts_mut(start, size) };
    let mut first_values = FIRST_VALUES.lock();
    match first_values.get(&start.addr()) {
        // What it owned at first may have been freed since.
        Some(_) if mem::needs_drop::<T>() => return size == 0,
        // They are those of an earlier value of this very static, which owned nothing.
        Some(first) if first.len() == size => bytes.copy_from_slice(first),
        _ => _ = first_values.insert(start.addr(), bytes.into()),
    }
    true
}

/// What stands for the static `original` in this execution or trial. It starts as the default.
///
/// An execution frees it at its end, to find leaks. As in loom, a reference must not be kept longer.
pub(crate) fn stand_in<T: Default>(original: &T) -> &T {
    let free = |address| {
        // SAFETY: it is the box that is made below, and the execution has ended.
        drop(unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<T>(address)) });
    };
    let make = || Box::into_raw(Box::<T>::default()).expose_provenance();
    let key = ptr::from_ref(original).addr();
    let address = if !contains(original) {
        None
    } else if is_running() {
        context::with(|it| {
            Some(it.statics.entry(key).or_insert_with(|| Erased { address: make(), free }).address)
        })
    } else {
        trial::stand_in(key, make)
    };
    // SAFETY: a static has one type, so the box under its address is a `T`. A trial never frees it.
    address.map_or(original, |address| unsafe { &*ptr::with_exposed_provenance(address) })
}

/// Like [`restore`], for the value of an atomic.
pub(crate) fn first_value<T>(atomic: &T, now: u64) -> u64 {
    static FIRST: Mutex<BTreeMap<usize, u64>> = Mutex::new(BTreeMap::new());
    *FIRST.lock().entry(ptr::from_ref(atomic).addr()).or_insert(now)
}
