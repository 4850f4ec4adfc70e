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

use crate::actor::Verdict;
use crate::drivers::spec::Spec;
use crate::error::Result;
use crate::trace::Trace;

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

pub(crate) fn check(spec: &Spec, bounds: &Bounds) -> Result<Check> {
    bounds.validate(spec)?;
    let mut model = Model::new(spec, bounds)?;
    // Two-phase commit is known to block, which must not end the search for a split decision.
    let first = search(&mut model, if spec.is_lock { Goal::AnyFailure } else { Goal::Violation })?;
    let (states, is_safe) = (first.states, first.verdict == Verdict::Ok);
    let mut outcome =
        if is_safe && !spec.is_lock { search(&mut model, Goal::AnyFailure)? } else { first };
    if outcome.path.is_some() && outcome.has_revisits {
        let shortest = search(&mut model, Goal::NearestFailure)?;
        if shortest.path.is_some() {
            outcome = shortest;
        }
    }
    let Outcome { verdict, path, .. } = outcome;
    let counterexample =
        path.map(|path| counterexample::trace(spec, &model, &path, verdict)).transpose()?;
    Ok(Check { verdict, states, counterexample, is_safe })
}
