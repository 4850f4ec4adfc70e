//! loom checks the shipped source of the guard, the grant hand-off and the process loop.
//!
//! That source names its neighbours as `crate::…`, so this test is the library's lower layers over
//! again, compiled from the same files. Only `blocking`, `error`, `guard` and `threads` differ.

#![allow(dead_code, unused_imports, reason = "the models use only part of the library")]

#[path = "../src/actor/mod.rs"]
mod actor;
#[path = "../src/loom"]
mod loom {
    pub(crate) mod panics;
    pub(crate) mod search;
}
#[path = "../src/trace/mod.rs"]
mod trace;

#[path = "../src/drivers"]
mod drivers {
    pub(crate) mod boxed;
    pub(crate) mod handler;
    pub(crate) mod interrupt;
    pub(crate) mod machine;
    pub(crate) mod network;
    pub(crate) mod node;
    pub(crate) mod process;
    pub(crate) mod properties;
    pub(crate) mod setup;
    pub(crate) mod spec;
    #[path = "../../tests/loom/threads/mod.rs"]
    pub(crate) mod threads;
    pub(crate) mod watch;
}

#[path = "../src/lock"]
mod lock {
    pub(crate) mod admission;
    mod algorithm;
    pub(crate) mod algorithms;
    pub(crate) mod callers;
    pub(crate) mod operations;
    pub(crate) mod protocol;
    pub(crate) use algorithm::Algorithm;
}

#[path = "loom/sync/mod.rs"]
mod blocking;
#[path = "loom/error.rs"]
mod error;
#[path = "loom/guard.rs"]
mod guard;

#[path = "loom/arbiter.rs"]
mod arbiter;
#[path = "loom/cluster.rs"]
mod cluster;

#[path = "loom/models/mod.rs"]
#[warn(dead_code, unused_imports)]
mod models;
