//! A laboratory for races between threads. Write a small shared-memory program once, and get its
//! failure rate on real threads and its failing execution from [`model`](mod@crate::model).
//!
//! ```
//! use std::{sync::atomic::Ordering::SeqCst, time::Duration};
//! use dimex::races::{AtomicUsize, Race};
//!
//! let race = Race::builder(|| AtomicUsize::new("counter", 0))
//!     .threads(2, |counter, _| counter.store(counter.load(SeqCst) + 1, SeqCst))
//!     .check(|counter| assert_eq!(counter.load(SeqCst), 2, "an update was lost"))
//!     .build()?;
//!
//! println!("{}", race.hammer(Duration::from_millis(50))?);
//! let exploration = race.explore();
//! println!("{exploration}");
//! assert!(exploration.failure().is_some());
//! # Ok::<(), dimex::Error>(())
//! ```
//!
//! The threads must share nothing but this module's types, since the search sees no others, and must do
//! the same whenever they read the same values. They wait with [`spin_until`], a lock or a
//! [`Condvar`], never in a loop of their own. [`Race::explore`] says what a pass covers.

mod program;
mod results;

mod threads;

mod race;
mod sync;

mod gallery;

pub use gallery::{Example, gallery};
pub use race::{Builder, Race};
pub use results::Exploration;
pub use sync::{
    Atomic, AtomicBool, AtomicUsize, Cell, Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard,
    RwLockWriteGuard, fence, spin_until,
};

pub use crate::model::{Blame, Failure, Step, Tally};
