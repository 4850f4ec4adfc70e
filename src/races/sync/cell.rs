//! Plain memory.

use std::fmt;

use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;

use crate::model::labels::{self, Plain};
use crate::races::threads::count_operation;

/// A variable that is neither atomic nor locked. In a search, two accesses that nothing orders are
/// a data race if one of them writes, and the race fails.
///
/// On real threads each access is indivisible, since a true data race is undefined behaviour.
pub struct Cell<T> {
    real: CachePadded<AtomicCell<T>>,
    plain: Plain,
}

impl<T: Copy + fmt::Debug> Cell<T> {
    /// Call this in the race's setup.
    #[track_caller]
    pub fn new(name: &str, value: T) -> Self {
        Self { real: CachePadded::new(AtomicCell::new(value)), plain: Plain::new(name) }
    }

    /// Reads the value.
    #[track_caller]
    pub fn get(&self) -> T {
        count_operation();
        self.plain.access(false);
        let value = self.real.load();
        labels::detail(|| format!(" = {value:?}"));
        value
    }

    /// Writes the value.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.plain.access(true);
        labels::detail(|| format!(" = {value:?}"));
        self.real.store(value);
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.real.load().fmt(f)
    }
}
