//! From an execution that fails to a short story, and to the orderings that would mend it.

mod cause;
mod failure;
mod names;
mod reorder;
mod repair;
mod simplify;
mod story;
mod symptom;

pub(crate) use failure::tell;
pub(crate) use repair::repair;
pub(crate) use simplify::simplify;
pub(crate) use story::Cast;
