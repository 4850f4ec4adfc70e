//! Runs a model under loom.

use crate::blocking::IS_BOUNDED;
use crate::loom::search::{Cause, End, Limits};
use crate::models::Search;

/// Returns how many schedules ran, or why one failed.
pub(crate) fn run(
    search: Search,
    model: impl Fn() + Send + Sync + 'static,
) -> Result<usize, String> {
    let preemptions = match search {
        Search::Exhaustive => None,
        Search::Preemptions(bound) | Search::Large(bound) => Some(bound),
    };
    IS_BOUNDED.set(preemptions.is_some());
    let search = Limits { preemptions, ..Limits::default() }.search(model);
    match search.end {
        End::Complete => Ok(search.executions),
        End::Failed(Cause::Deadlock) => Err("deadlock".to_owned()),
        End::Failed(Cause::Panic { message, .. }) => Err(message),
        end => panic!("no verdict: {end:?}"),
    }
}
