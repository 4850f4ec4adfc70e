//! Runs a model under `dimex::model`.

use dimex::model::{Builder, FailureKind};

use crate::models::Search;

const SAMPLES: usize = 300;

/// Returns how many executions ran, or why one failed.
pub(crate) fn run(
    search: Search,
    model: impl Fn() + Send + Sync + 'static,
) -> Result<usize, String> {
    let mut builder = Builder::new();
    // Unoptimised, a whole search of the bounded models takes a minute.
    match search {
        Search::Preemptions(bound) if cfg!(debug_assertions) => {
            builder.preemption_bound = Some(bound)
        }
        Search::Exhaustive | Search::Preemptions(_) => {}
        Search::Large(_) => builder.samples = Some(SAMPLES),
    }
    let exploration = builder.explore(model);
    let Some(failure) = exploration.failure else {
        println!("{exploration}");
        return Ok(exploration.executions);
    };
    Err(if failure.kind == FailureKind::Deadlock { "deadlock".to_owned() } else { failure.symptom })
}
