//! What only a replay can tell: whom each process waits for and suspects, and its state.

use std::borrow::Cow;

use super::label::{abridge, printable};
use crate::actor::{Phase, ProcessId, ProcessSet};
use crate::catalogue::AnyAlgorithm;
use crate::drivers::machine::StateMachine;
use crate::drivers::stepper::{self, Execution, Replay};
use crate::error::{Result, catch_panic};
use crate::trace::{Event, EventKind, Trace};

/// The steps share this many characters, so a long trace has its states cut shorter.
const BUDGET_CHARS: usize = 40_000_000;
const MAX_STATE_CHARS: usize = 4000;

pub(super) struct Replayed<'a> {
    /// The trace, with its messages as the algorithm words them today.
    pub(super) trace: Cow<'a, Trace>,
    pub(super) outcome: Replay,
    /// In the order of their steps.
    pub(super) suspicions: Vec<Suspicion>,
    /// Each process's state once it has started, if states were asked for.
    pub(super) initial: Vec<State>,
    /// For each step, the state of the process that takes it, if states were asked for.
    pub(super) after_step: Vec<State>,
}

/// In one step, a process changes its mind about who has failed.
pub(super) struct Suspicion {
    pub(super) step: usize,
    pub(super) accused: Vec<ProcessId>,
    pub(super) cleared: Vec<ProcessId>,
}

pub(super) struct State {
    pub(super) text: String,
    pub(super) awaited: Vec<ProcessId>,
}

impl<'a> Replayed<'a> {
    pub(super) fn new(
        algorithm: AnyAlgorithm,
        original: &'a Trace,
        with_states: bool,
    ) -> Result<Self> {
        let processes = original.header().processes;
        let limit = (BUDGET_CHARS / (original.steps() + processes)).min(MAX_STATE_CHARS);
        let mut trace = Cow::Borrowed(original);
        let (mut suspects, mut suspicions) = (vec![ProcessSet::new(); processes], Vec::new());
        let mut after_step = Vec::new();
        let outcome = stepper::replay(algorithm.spec, original, &mut |index, execution| {
            let Event { process, kind, .. } = &original.events()[index];
            reword(&mut trace, index, execution);
            let node = &execution.nodes[*process];
            let now = node.machine.suspected();
            let before = std::mem::replace(&mut suspects[*process], now.clone());
            // To forget a suspicion in a crash is no change of mind.
            if before != now && !node.is_down() {
                let (accused, cleared) = (without(&now, &before), without(&before, &now));
                suspicions.push(Suspicion { step: execution.steps, accused, cleared });
            }
            if with_states && kind.is_step() {
                after_step.push(State::of(execution, *process, limit));
            }
        })?;
        let start = Execution::of(algorithm.spec, original)?;
        reword(&mut trace, 0, &start);
        let initial = (0..processes).filter(|_| with_states).map(|id| State::of(&start, id, limit));
        Ok(Self {
            trace,
            outcome,
            suspicions,
            initial: initial.collect::<Result<_>>()?,
            after_step: after_step.into_iter().collect::<Result<_>>()?,
        })
    }
}

impl State {
    fn of(execution: &Execution, process: ProcessId, limit: usize) -> Result<Self> {
        let node = &execution.nodes[process];
        catch_panic(process, || Self {
            text: printable(&abridge(&format!("{:?}", node.machine), limit)),
            awaited: match node.phase() {
                Phase::Waiting => node.waiter(process).waiting_for,
                _ => Vec::new(),
            },
        })
    }
}

/// Takes the labels from the events that `execution` has just made, which begin at `first`.
fn reword(trace: &mut Cow<Trace>, first: usize, execution: &Execution) {
    for (index, own) in (first..).zip(&execution.events) {
        let is_send = matches!(own.kind, EventKind::Send { .. });
        if is_send && trace.events().get(index).is_some_and(|stored| stored.kind != own.kind) {
            trace.to_mut().events[index].kind = own.kind.clone();
        }
    }
}

fn without(all: &ProcessSet, others: &ProcessSet) -> Vec<ProcessId> {
    all.iter().filter(|&process| !others.contains(process)).collect()
}
