//! Turns a path through the model into a trace.

use super::locals::Cause;
use super::model::{Action, Edge, Model, State};
use crate::actor::{LossCause, ProcessId, Verdict};
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result};
use crate::trace::{Header, Source, Step, Trace};

pub(super) fn trace(
    spec: &Spec,
    model: &Model<'_>,
    path: &[Edge],
    verdict: Verdict,
) -> Result<Trace> {
    let header = Header {
        algorithm: spec.name.to_owned(),
        processes: model.bounds.processes,
        source: Source::Checker,
        reorder: model.bounds.reorder,
        recover: false,
        fencing: true,
        seed: None,
    };
    let mut execution = Execution::new(spec, header)?;
    let does_not_replay = || Error::impure(spec.name, "the counterexample does not replay");
    let mut state = model.first.clone();
    for &edge in path {
        let (process, step) = step_of(model, &state, edge, &execution)
            .filter(|(process, step)| execution.obstacle(*process, step).is_none())
            .ok_or_else(does_not_replay)?;
        execution.take_next(process, &step)?;
        state = model.state_after(&state, edge);
    }
    if verdict != Verdict::Stuck && execution.violation() != Some(verdict) {
        return Err(does_not_replay());
    }
    Ok(execution.into_trace(verdict))
}

fn step_of(
    model: &Model<'_>,
    state: &State,
    edge: Edge,
    execution: &Execution,
) -> Option<(ProcessId, Step)> {
    // The message at that place in the state: its link, and its id in the execution.
    let find = |place: u32| {
        let message = state[place as usize];
        let twins_ahead = model
            .messages(&state[..place as usize])
            .iter()
            .filter(|&&other| other == message)
            .count();
        let (from, to) = model.link(message);
        let on_link = execution.in_flight.on_link(from.into(), to.into());
        on_link
            .filter(|(_, flight)| flight.message == *model.locals.message(message))
            .nth(twins_ahead)
    };
    Some(match edge.action {
        Action::Deliver { place, .. } => {
            find(place).map(|(id, flight)| (flight.to, Step::Deliver(id)))?
        }
        Action::Lose { place, cause } => {
            let (id, flight) = find(place)?;
            (
                if cause == LossCause::ReceiverCrashed { flight.to } else { flight.from },
                Step::Lose(id, cause),
            )
        }
        Action::Own(transition) => {
            let process = ProcessId::from(edge.process);
            let step = match model.locals.transition(transition).cause {
                Cause::Command(command) => Step::Command(command),
                Cause::Timeout(index) => Step::Timeout(
                    execution.nodes[process].timers().get(usize::from(index))?.name.into(),
                ),
                Cause::Crash => Step::Crash,
                Cause::Start => Step::Restart,
                Cause::Delivery => return None,
            };
            (process, step)
        }
    })
}
