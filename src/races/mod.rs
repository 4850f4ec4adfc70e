//! A laboratory for races between threads. Write a small shared-memory program once, and get its
//! failure rate on real threads and its failing interleaving under [loom](https://docs.rs/loom/0.7).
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
//! The threads must share nothing but this module's types, since loom sees no others, and must do
//! the same whenever they read the same values. They wait with [`spin_until`], a lock or a
//! [`Condvar`], never in a loop of their own. [`Race::explore`] says what a pass covers.

mod failure;
mod program;
mod results;
mod sleepers;
mod svg;

mod model;
mod threads;

mod race;
mod sync;

mod gallery;

pub use failure::{Failure, Step};
pub use gallery::{Example, gallery};
pub use race::{Builder, Race};
pub use results::{Exploration, Tally};
pub use sync::{
    Atomic, AtomicBool, AtomicUsize, Cell, Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard,
    RwLockWriteGuard, fence, spin_until,
};
