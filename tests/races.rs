//! `dimex::races`, through its public API.
//!
//! On real threads, only races that fail always or never are judged: how often any other shows is
//! up to the machine.

mod races {
    mod gallery;
    mod interleavings;
    mod limits;
    mod orderings;
    mod real_threads;
    mod transcripts;
}

use dimex::races::{Builder, Exploration, Failure};

fn explore<S: 'static>(race: Builder<S>) -> Exploration {
    race.build().unwrap().explore()
}

#[track_caller]
fn failure_of<S: 'static>(race: Builder<S>) -> Failure {
    let exploration = explore(race);
    exploration.failure().unwrap_or_else(|| panic!("no failure: {exploration}")).clone()
}
