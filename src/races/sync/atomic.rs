//! Atomics and fences.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::Ordering;

use crossbeam_utils::CachePadded;

use crate::model::labels;
use crate::races::threads::count_operation;
use crate::sync::atomic;
pub use crate::sync::atomic::fence;

/// Like std's `AtomicBool`, with a name for the transcript.
pub type AtomicBool = Atomic<bool>;
/// Like std's `AtomicUsize`, with a name for the transcript.
pub type AtomicUsize = Atomic<usize>;

/// An [`AtomicBool`] or an [`AtomicUsize`]. It panics on the orderings on which std's does.
pub struct Atomic<T> {
    /// On a cache line of its own, so that its timing does not depend on what lies next to it.
    word: CachePadded<atomic::AtomicUsize>,
    value: PhantomData<T>,
}

/// What an [`Atomic`] can hold. Nothing outside can name it.
pub trait Value: Copy + fmt::Debug + Into<usize> {
    const IS_BOOL: bool;

    fn from_word(word: usize) -> Self;
}

impl Value for bool {
    const IS_BOOL: bool = true;

    fn from_word(word: usize) -> Self {
        word != 0
    }
}

impl Value for usize {
    const IS_BOOL: bool = false;

    fn from_word(word: usize) -> Self {
        word
    }
}

impl<T: Value> Atomic<T> {
    /// Call this in the race's setup.
    #[track_caller]
    pub fn new(name: &str, value: T) -> Self {
        let word = atomic::AtomicUsize::new(value.into());
        labels::name(word.word(), name);
        labels::show_as_bool(word.word().filter(|_| T::IS_BOOL));
        Self { word: CachePadded::new(word), value: PhantomData }
    }

    /// Reads the value. It may be stale, if `order` allows that.
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        count_operation();
        T::from_word(self.word.load(order))
    }

    /// Writes the value.
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        self.word.store(value.into(), order);
    }

    /// Writes the value and returns the one before, in one step.
    #[track_caller]
    pub fn swap(&self, value: T, order: Ordering) -> T {
        count_operation();
        T::from_word(self.word.swap(value.into(), order))
    }

    /// Writes `new` if the value is `current`, in one step, and returns the value before.
    ///
    /// # Errors
    /// The value, if it is not `current`. That read has the ordering `failure`.
    #[track_caller]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<T, T> {
        count_operation();
        let exchanged = self.word.compare_exchange(current.into(), new.into(), success, failure);
        exchanged.map(T::from_word).map_err(T::from_word)
    }
}

impl Atomic<usize> {
    /// Adds to the value and returns the one before, in one step. It wraps around.
    #[track_caller]
    pub fn fetch_add(&self, amount: usize, order: Ordering) -> usize {
        count_operation();
        self.word.fetch_add(amount, order)
    }

    /// Subtracts from the value and returns the one before, in one step. It wraps around.
    #[track_caller]
    pub fn fetch_sub(&self, amount: usize, order: Ordering) -> usize {
        self.fetch_add(amount.wrapping_neg(), order)
    }
}

impl<T: Value> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::from_word(self.word.peek()).fmt(f)
    }
}
