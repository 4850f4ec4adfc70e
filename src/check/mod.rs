//! The driver that takes every order of events, breadth first.

mod bounds;
mod circling;
mod counterexample;
mod locals;
mod model;
mod search;

pub use bounds::Bounds;
use model::Model;
use search::{Goal, Outcome, search};

use crate::blueprint::Blueprint;
use crate::error::Result;
use crate::trace::Trace;
use crate::verdict::Verdict;

/// What a check found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// `Ok` only if every state within the bounds was explored.
    pub verdict: Verdict,
    /// How many different states were reached.
    pub states: u64,
    /// A shortest way to the failure, if there is one.
    pub counterexample: Option<Trace>,
    /// Whether every state was explored, and none had an overlap or a split decision.
    ///
    /// A lock's check ends at its first failure. That of two-phase commit goes on past blocking.
    pub is_safe: bool,
}

pub(crate) fn check(blueprint: &Blueprint, bounds: &Bounds) -> Result<Check> {
    bounds.validate(blueprint)?;
    let mut model = Model::new(blueprint, bounds)?;
    // Two-phase commit is known to block, which must not end the search for a split decision.
    let first =
        search(&mut model, if blueprint.is_lock { Goal::AnyFailure } else { Goal::Violation })?;
    let (states, is_safe) = (first.states, first.verdict == Verdict::Ok);
    let mut outcome =
        if is_safe && !blueprint.is_lock { search(&mut model, Goal::AnyFailure)? } else { first };
    if outcome.path.is_some() && outcome.has_revisits {
        let shortest = search(&mut model, Goal::NearestFailure)?;
        if shortest.path.is_some() {
            outcome = shortest;
        }
    }
    let Outcome { verdict, path, .. } = outcome;
    let counterexample =
        path.map(|path| counterexample::trace(blueprint, &model, &path, verdict)).transpose()?;
    Ok(Check { verdict, states, counterexample, is_safe })
}
