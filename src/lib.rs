//! Distributed mutual exclusion: write an algorithm once, run it on real threads, check it on
//! every message order, and turn a race seen once into a short trace that replays every time.
//!
//! ```
//! use std::{thread, time::Duration};
//! use dimex::{Cluster, algorithms::RicartAgrawala};
//!
//! let cluster = Cluster::builder()
//!     .processes(3)
//!     .delay(Duration::ZERO..Duration::from_millis(1))
//!     .start::<RicartAgrawala, _>(0_u64)?;
//! thread::scope(|scope| {
//!     for handle in cluster.handles() {
//!         scope.spawn(move || *handle.lock().unwrap().access().unwrap() += 1);
//!     }
//! });
//! let (counter, report) = cluster.shutdown()?;
//! assert_eq!((counter, report.overlaps), (3, 0));
//! # Ok::<(), dimex::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | lock from your own threads | [`Cluster`], [`Handle`], [`Guard`] |
//! | run, simulate, check, replay or shrink | [`AnyAlgorithm`] |
//! | inject delays and faults, and recover | [`Setup`], [`Fault`] |
//! | draw a trace | [`render`] |
//! | write an algorithm | [`Algorithm`], and the source of [`algorithms`] |
//! | run transactions | [`commit`] |
//! | check your own critical sections under loom | `dimex::loom`, with the feature `loom` |

// The layers, from the bottom up. No group imports from a later one.
mod protocol;

pub mod algorithms;
mod recovery;
mod two_phase;

mod blueprint;
mod error;
mod guard;
mod network;
mod node;
mod process;
mod report;
mod setup;
mod trace;
mod verdict;

mod check;
mod runtime;
mod sim;

mod any_algorithm;
mod catalogue;
mod workload;

#[cfg(feature = "loom")]
pub mod loom;
pub mod render;

pub use any_algorithm::AnyAlgorithm;
pub use catalogue::{Claims, Listing, catalogue};
pub use check::{Bounds, Check};
pub use error::{Error, Result};
pub use guard::{Access, FencingToken, Guard, Handle};
pub use network::{Fault, When};
pub use protocol::{
    Algorithm, Effect, LamportClock, MAX_PROCESSES, Message, Outbox, ProcessId, ProcessSet, Timer,
    Timestamp,
};
pub use report::{Incident, Percentiles, ProcessReport, Report, View};
pub use runtime::Cluster;
pub use setup::Setup;
pub use sim::Replay;
pub use trace::{Event, EventKind, Header, Recording, Source, Trace};
pub use verdict::{LossCause, LostMessage, Overlap, Stuck, Verdict, Waiter};
pub use workload::{Run, Workload, commit};

/// The manual's Rust code runs as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/your-own.md")]
    struct YourOwn;
    #[doc = include_str!("../docs/diagrams.md")]
    struct Diagrams;
    #[doc = include_str!("../docs/loom.md")]
    struct Loom;
}
