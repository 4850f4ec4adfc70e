//! loom checks the shipped source of the guard, the grant hand-off and the process loop.
//!
//! That source names its neighbours as `crate::…`, so this test is the library's lower layers over
//! again, compiled from the same files. Only `error`, `guard` and `runtime` differ.

#![allow(dead_code, unused_imports, reason = "the models use only part of the library")]

#[path = "../src/algorithms/mod.rs"]
mod algorithms;
#[path = "../src/blueprint.rs"]
mod blueprint;
#[path = "../src/loom/mod.rs"]
mod loom;
#[path = "../src/network/mod.rs"]
mod network;
#[path = "../src/node.rs"]
mod node;
#[path = "../src/process/mod.rs"]
mod process;
#[path = "../src/protocol/mod.rs"]
mod protocol;
#[path = "../src/recovery/mod.rs"]
mod recovery;
#[path = "../src/setup.rs"]
mod setup;
#[path = "../src/trace/mod.rs"]
mod trace;
#[path = "../src/two_phase/mod.rs"]
mod two_phase;
#[path = "../src/verdict.rs"]
mod verdict;

#[path = "loom/error.rs"]
mod error;
#[path = "loom/guard.rs"]
mod guard;
#[path = "loom/runtime/mod.rs"]
mod runtime;

#[path = "loom/models/mod.rs"]
#[warn(dead_code, unused_imports)]
mod models;
