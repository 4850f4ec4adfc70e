// The shipped source names its neighbours as `crate::…`, so this is the library's lower layers over
// again, compiled from the same files. Only `blocking`, `error`, `guard` and `threads` differ.

#[path = "../../src/actor/mod.rs"]
mod actor;
#[path = "../../src/trace/mod.rs"]
mod trace;

#[path = "../../src/drivers"]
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

#[path = "../../src/lock"]
mod lock {
    pub(crate) mod admission;
    mod algorithm;
    pub(crate) mod algorithms;
    pub(crate) mod callers;
    pub(crate) mod operations;
    pub(crate) mod protocol;
    pub(crate) use algorithm::Algorithm;
}

mod error;
mod guard;

mod arbiter;
mod cluster;

#[warn(dead_code, unused_imports)]
mod models;
