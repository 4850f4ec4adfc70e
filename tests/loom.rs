//! loom checks the shipped source of the guard, the grant hand-off and the process loop.

#![allow(dead_code, unused_imports, reason = "the models use only part of the library")]

#[path = "../src/loom"]
mod loom {
    pub(crate) mod panics;
    pub(crate) mod search;
}

#[path = "loom/on_loom/blocking.rs"]
mod blocking;
#[path = "loom/on_loom/search.rs"]
mod search;

include!("loom/library.rs");
