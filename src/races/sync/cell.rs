//! Plain memory.

use std::fmt;
use std::panic::Location;

use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;

use crate::races::model::{self, Handle};
use crate::races::threads::count_operation;

/// A variable that is neither atomic nor locked. Under loom, two accesses that nothing orders are
/// a data race if one of them writes, and the race fails.
///
/// On real threads each access is indivisible, since a true data race is undefined behaviour.
pub struct Cell<T> {
    real: CachePadded<AtomicCell<T>>,
    model: Handle<model::Cell>,
}

impl<T: Copy + fmt::Debug> Cell<T> {
    /// Call this in the race's setup.
    pub fn new(name: &str, value: T) -> Self {
        let model = Handle::new(|| model::Cell::new(name, format!("{value:?}")));
        Self { real: CachePadded::new(AtomicCell::new(value)), model }
    }

    /// Reads the value.
    #[track_caller]
    pub fn get(&self) -> T {
        count_operation();
        let value = self.real.load();
        if let Some(model) = self.model.get() {
            model.get(format!("{value:?}"), Location::caller());
        }
        value
    }

    /// Writes the value.
    #[track_caller]
    pub fn set(&self, value: T) {
        if let Some(model) = self.model.get() {
            model.set(format!("{value:?}"), Location::caller());
        }
        self.real.store(value);
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.load().fmt(f)
    }
}
