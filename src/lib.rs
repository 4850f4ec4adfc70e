//! Concurrency that can be checked. Bring your own lock, actor or threads, run them for real, check
//! every order, and get the shortest picture of what goes wrong.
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
//! | write and run an actor | [`Actor`], [`System`], [`Address`] |
//! | configure your actors | [`Protocol`] |
//! | learn whether an algorithm is right | [`AnyAlgorithm::verify`] |
//! | give your algorithm the command line | `dimex::cli`, with the feature `cli` |
//! | say what must hold | [`Property`] |
//! | ask whether your actors are linearizable | [`history`] |
//! | choose each step yourself | [`Stepper`] |
//! | run transactions | [`commit`] |
//! | check ordinary threaded code, or a loom suite | `dimex::model`, with the feature `model` |
//! | check your own critical sections under loom | `dimex::loom`, with the feature `loom` |
//! | study a race between threads | `dimex::races`, with the feature `loom` |
//!
//! These features are on by default. To build less, set `default-features = false` and name some:
//!
//! | Feature | Gives |
//! |---|---|
//! | `model` | The checker of threads: `dimex::model`, and loom's paths such as `dimex::sync` |
//! | `distributed` | Locks, actors and commit, with their drivers, traces and pictures |
//! | `loom` | Both of those, and `dimex::loom`, `dimex::races` and the command `races` |
//! | `cli` | `distributed`, and the command line |
//! | `plots` | `cli`, and the plots of the command `compare` |

// The unit tests share code with those that use the public API.
#[cfg(test)]
extern crate self as dimex;

// The layers, from the bottom up. No group imports from a later one.
#[cfg(any(feature = "distributed", feature = "model"))]
mod style;

#[cfg(feature = "distributed")]
mod actor;

#[cfg(feature = "distributed")]
mod trace;

#[cfg(feature = "distributed")]
mod blocking;
#[cfg(feature = "distributed")]
mod error;

#[cfg(feature = "distributed")]
mod trace_file;

#[cfg(feature = "distributed")]
mod guard;

#[cfg(feature = "distributed")]
mod drivers;

#[cfg(feature = "distributed")]
pub mod commit;
#[cfg(feature = "distributed")]
mod lock;
#[cfg(feature = "distributed")]
mod system;

#[cfg(feature = "distributed")]
mod catalogue;

#[cfg(feature = "distributed")]
pub mod render;

#[cfg(feature = "model")]
pub mod model;

#[cfg(feature = "loom")]
pub mod loom;

#[cfg(feature = "loom")]
pub mod races;
#[cfg(feature = "distributed")]
mod verify;

#[cfg(feature = "cli")]
pub mod cli;

#[cfg(feature = "distributed")]
pub use self::{
    actor::{
        Action, Actor, Caller, Cut, Effect, FaultKind, LamportClock, LossCause, LostMessage,
        MAX_PROCESSES, Message, Outbox, Overlap, ProcessId, ProcessSet, Property, Renaming, Stuck,
        Symmetry, Timer, Timestamp, Verdict, Waiter, World, history, shift_down,
    },
    catalogue::{AnyAlgorithm, Claims, Listing, catalogue},
    drivers::bounds::Bounds,
    drivers::checker::Check,
    drivers::network::{Fault, When},
    drivers::process::LongestWait,
    drivers::report::{Incident, Percentiles, ProcessReport, Report, View},
    drivers::sampler::LongRun,
    drivers::setup::Setup,
    drivers::stepper::{Choice, Recording, Replay, Stepper},
    error::{Error, Leftover, Result},
    guard::{Access, FencingToken, Guard, Handle, ReadAccess, ReadGuard},
    lock::{Algorithm, Cluster, Run, Tally, Workload, algorithms},
    system::{Address, Protocol, System},
    trace::{Coverage, Event, EventKind, Header, Source, Trace},
    verify::{CausalOrder, Effort, Extent, Finding, ReportCard, Sampling},
};
#[cfg(feature = "model")]
#[doc(inline)]
pub use model::{
    MAX_THREADS,
    api::{alloc, cell, future, hint, lazy_static, sync, thread},
    explore, model, skip_branch, stop_exploring,
};

/// The manual's Rust code runs as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/your-own.md")]
    struct YourOwn;
    #[doc = include_str!("../docs/actors.md")]
    struct Actors;
    #[doc = include_str!("../docs/histories.md")]
    struct Histories;
    #[doc = include_str!("../docs/protocols.md")]
    struct Protocols;
    #[doc = include_str!("../docs/diagrams.md")]
    struct Diagrams;
    #[doc = include_str!("../docs/guards.md")]
    struct Guards;
    #[doc = include_str!("../docs/model.md")]
    struct Model;
    #[doc = include_str!("../docs/loom.md")]
    struct Loom;
    #[doc = include_str!("../docs/races.md")]
    struct Races;
}
