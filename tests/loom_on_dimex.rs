//! The models of `tests/loom.rs`, from the same source, with `dimex::model` in loom's place.

#![allow(dead_code, unused_imports, reason = "the models use only part of the library")]

extern crate dimex as loom;

#[path = "loom/on_dimex/blocking.rs"]
mod blocking;
#[path = "loom/on_dimex/search.rs"]
mod search;

include!("loom/library.rs");
