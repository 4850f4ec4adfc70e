//! Gives actors their messages from outside at the start, and runs them until they are quiet.

use std::time::Duration;

use super::protocol::{TELL, spec_of, state_of};
use crate::actor::{Actor, BoxedMessage, ProcessId};
use crate::drivers::live_judge::Finding;
use crate::drivers::machine::StateMachine;
use crate::drivers::network::{Time, check_process};
use crate::drivers::process::{Activity, Client, Context, Invocation, Plan};
use crate::drivers::report::{Ending, Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::{Drive, simulator};
use crate::error::{Error, Result, catch_panic, require};

use crate::trace::Operation;

/// They all wait in memory at the start.
const MAX_INPUTS: u64 = 1_000_000;

type Inputs = Vec<(ProcessId, Invocation<BoxedMessage>)>;

impl Setup {
    /// Runs actors of type `A` in virtual time until they are quiet. One seed gives one run.
    ///
    /// Each of `inputs` comes from outside at the start. It returns the final states.
    ///
    /// # Errors
    ///
    /// [`NotQuiet`](Error::NotQuiet) if the [patience](Self::patience) runs out with no property broken,
    /// [`Panicked`](Error::Panicked) with the steps that lead to a panic, and [`Hung`](Error::Hung).
    pub fn simulate<A: Actor>(
        &self,
        inputs: impl IntoIterator<Item = (ProcessId, A::Message)>,
    ) -> Result<(Vec<A>, Report)> {
        let inputs = inputs.into_iter().map(|(to, message)| {
            (to, Invocation { operation: TELL.with(0), message: BoxedMessage::new(message) })
        });
        let ending = until_quiet(self, spec_of::<A>(), inputs.collect(), &simulator::run)?;
        conclude(self, ending)
    }
}

/// Gives each active process each of its [inputs](Actor::inputs), so many `times`.
pub(crate) fn run_inputs(
    setup: &Setup,
    spec: &Spec,
    active: &[ProcessId],
    times: u64,
    drive: Drive<'_>,
) -> Result<Report> {
    let mut once = Vec::new();
    for &process in active {
        let own = catch_panic(process, || spec.inputs(process, setup.processes))?;
        once.extend(own.into_iter().map(|input| (process, input)));
    }
    let total = times.saturating_mul(once.len() as u64);
    require!(
        total <= MAX_INPUTS,
        "that is {total} messages from outside; the limit is {MAX_INPUTS}"
    );
    let inputs = once
        .iter()
        .cycle()
        .take(total as usize)
        .cloned()
        .map(|(to, (signature, message))| {
            (to, Invocation { operation: signature.with(0), message })
        })
        .collect();
    report(setup, spec, until_quiet(setup, spec, inputs, drive)?)
}

fn until_quiet(setup: &Setup, spec: &Spec, inputs: Inputs, drive: Drive<'_>) -> Result<Ending> {
    // Chaos has no better guess at the length of the run than one lap of a ring.
    let length = setup.delay.end.saturating_mul(u32::try_from(setup.processes).unwrap_or(0));
    let ending = drive(plan(setup, spec, inputs, length)?)?;
    // A failure says more than that they are busy.
    let has_failed = matches!(ending.finding, Some(Ok(Finding::Broken(..)) | Err(_)));
    if ending.stop == Stop::Stalled && !has_failed {
        return Err(Error::NotQuiet(setup.patience_with(spec)));
    }
    Ok(ending)
}

pub(super) fn plan<'a>(
    setup: &'a Setup,
    spec: &Spec,
    inputs: Inputs,
    length: Duration,
) -> Result<Plan<'a>> {
    setup.validate(spec)?;
    inputs.iter().try_for_each(|(to, _)| check_process(*to, setup.processes))?;
    Ok(Plan::new(setup, spec, length, |_| NoClient).with_inputs(inputs))
}

pub(super) fn conclude<A: Actor>(setup: &Setup, ending: Ending) -> Result<(Vec<A>, Report)> {
    let states = ending.processes.iter().map(|process| state_of(process.machine.state())).collect();
    Ok((states, report(setup, spec_of::<A>(), ending)?))
}

fn report(setup: &Setup, spec: &Spec, ending: Ending) -> Result<Report> {
    Report::new(setup, spec, ending, None)
}

/// An actor has no application on top. Since this never finishes, a run lasts until it is quiet.
struct NoClient;

impl Client for NoClient {
    fn due(&self) -> Option<Time> {
        None
    }

    fn turn(
        &mut self,
        _process: &dyn StateMachine,
        _context: &mut Context<'_>,
    ) -> Option<Operation> {
        None
    }

    fn crashed(&mut self) {}

    fn activity(&self, _is_gone: bool) -> Activity {
        Activity::Waiting
    }

    fn completed(&self) -> u64 {
        0
    }
}
