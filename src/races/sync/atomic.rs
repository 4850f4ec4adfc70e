//! Atomics and fences.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::atomic::{self, Ordering, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::races::model::{self, Handle};
use crate::races::threads::count_operation;

/// Like std's `AtomicBool`, with a name for the transcript.
pub type AtomicBool = Atomic<bool>;
/// Like std's `AtomicUsize`, with a name for the transcript.
pub type AtomicUsize = Atomic<usize>;

/// An [`AtomicBool`] or an [`AtomicUsize`]. It panics on the orderings on which std's does.
pub struct Atomic<T> {
    /// On a cache line of its own, so that its timing does not depend on what lies next to it.
    /// Under loom it follows the newest write.
    real: CachePadded<atomic::AtomicUsize>,
    model: Handle<model::Atomic>,
    value: PhantomData<T>,
}

/// What an [`Atomic`] can hold. Nothing outside can name it.
pub trait Value: Copy + fmt::Debug + Into<usize> {
    fn from_word(word: usize) -> Self;
}

impl Value for bool {
    fn from_word(word: usize) -> Self {
        word != 0
    }
}

impl Value for usize {
    fn from_word(word: usize) -> Self {
        word
    }
}

impl<T: Value> Atomic<T> {
    /// Call this in the race's setup.
    pub fn new(name: &str, value: T) -> Self {
        let show = |word| format!("{:?}", T::from_word(word));
        Self {
            real: CachePadded::new(atomic::AtomicUsize::new(value.into())),
            model: Handle::new(|| model::Atomic::new(name, value.into(), show)),
            value: PhantomData,
        }
    }

    /// Reads the value. Under loom it may be stale, if `order` allows that.
    #[track_caller]
    pub fn load(&self, order: Ordering) -> T {
        count_operation();
        let newest = self.real.load(order);
        T::from_word(match self.model.get() {
            Some(model) => model.load(order, Location::caller()),
            None => newest,
        })
    }

    /// Writes the value.
    #[track_caller]
    pub fn store(&self, value: T, order: Ordering) {
        if let Some(model) = self.model.get() {
            model.store(value.into(), order, Location::caller());
        }
        self.real.store(value.into(), order);
    }

    /// Writes the value and returns the one before, in one step.
    #[track_caller]
    pub fn swap(&self, value: T, order: Ordering) -> T {
        self.update(|_| Some(value.into()), (order, Relaxed));
        T::from_word(self.real.swap(value.into(), order))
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
        let (current, new) = (current.into(), new.into());
        self.update(|word| (word == current).then_some(new), (success, failure));
        let exchanged = self.real.compare_exchange(current, new, success, failure);
        exchanged.map(T::from_word).map_err(T::from_word)
    }

    /// Tells loom of a read-modify-write. It sees the newest write, as the real one then does.
    #[track_caller]
    fn update(&self, change: impl FnOnce(usize) -> Option<usize>, orders: (Ordering, Ordering)) {
        count_operation();
        if let Some(model) = self.model.get() {
            model.update(change, orders, Location::caller());
        }
    }
}

impl Atomic<usize> {
    /// Adds to the value and returns the one before, in one step. It wraps around.
    #[track_caller]
    pub fn fetch_add(&self, amount: usize, order: Ordering) -> usize {
        self.update(|word| Some(word.wrapping_add(amount)), (order, Relaxed));
        self.real.fetch_add(amount, order)
    }

    /// Subtracts from the value and returns the one before, in one step. It wraps around.
    #[track_caller]
    pub fn fetch_sub(&self, amount: usize, order: Ordering) -> usize {
        self.fetch_add(amount.wrapping_neg(), order)
    }
}

impl<T: Value> fmt::Debug for Atomic<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::from_word(self.real.load(Relaxed)).fmt(f)
    }
}

/// Like std's `fence`.
///
/// # Panics
/// If `order` is `Relaxed`.
#[track_caller]
pub fn fence(order: Ordering) {
    atomic::fence(order);
    model::fence(order, Location::caller());
}
