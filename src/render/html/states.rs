//! Each process's state after each of its steps, found by a replay.

use crate::catalogue::AnyAlgorithm;
use crate::drivers::stepper;
use crate::drivers::stepper::Execution;
use crate::error::{Result, catch_panic};
use crate::render::label::{abridge, printable};
use crate::trace::Trace;

/// The steps share this many characters, so a long trace has its states cut shorter.
const BUDGET_CHARS: usize = 40_000_000;
const MAX_STATE_CHARS: usize = 4000;

pub(super) struct States {
    /// Each process's state once it has started.
    pub(super) initial: Vec<String>,
    /// For each step, the state of the process that takes it.
    pub(super) after_step: Vec<String>,
}

pub(super) fn replay(algorithm: AnyAlgorithm, trace: &Trace) -> Result<States> {
    let processes = trace.header().processes;
    let limit = (BUDGET_CHARS / (trace.steps() + processes)).min(MAX_STATE_CHARS);
    let describe = |execution: &Execution, process: usize| {
        let state = catch_panic(process, || format!("{:?}", execution.nodes[process].protocol))?;
        Ok(printable(&abridge(&state, limit)))
    };
    let mut after_step = Vec::new();
    stepper::replay(&algorithm.spec, trace, &mut |index, execution| {
        let event = &trace.events()[index];
        if event.kind.is_step() {
            after_step.push(describe(execution, event.process));
        }
    })?;
    let start = Execution::of(&algorithm.spec, trace)?;
    Ok(States {
        initial: (0..processes).map(|process| describe(&start, process)).collect::<Result<_>>()?,
        after_step: after_step.into_iter().collect::<Result<_>>()?,
    })
}
