//! `dimex::races`, through its public API.
//!
//! On real threads, only races that fail always or never are judged: how often any other shows is
//! up to the machine.

mod gallery;
mod interleavings;
mod limits;
mod orderings;
mod pictures;
mod real_threads;
mod transcripts;

use dimex::races::{Builder, Exploration, Failure};

fn explore<S: 'static>(race: Builder<S>) -> Exploration {
    race.build().unwrap().explore()
}

#[track_caller]
fn failure_of<S: 'static>(race: Builder<S>) -> Failure {
    let exploration = explore(race);
    exploration.failure().unwrap_or_else(|| panic!("no failure: {exploration}")).clone()
}

/// The lines of a deadlock, without their places in the source.
fn waits(failure: Failure) -> Vec<String> {
    let waits = failure.symptom.strip_prefix("deadlock: no thread can go on\n").unwrap();
    let without_place = |wait: &str| {
        let (what, rest) = wait.split_once(" at tests").unwrap();
        format!("{what}{}", &rest[rest.find(',').unwrap_or(rest.len())..])
    };
    waits.lines().map(without_place).collect()
}
