//! The three ways to check threads, each through its public API.

mod loom_cluster;
mod model;
mod races;
