//! Gives actors their messages from outside at the start, and runs them until they are quiet.

use std::time::Duration;

use super::Protocol;
use super::askers::Askers;
use super::process::{TELL, state_of};
use crate::actor::{Actor, BoxedMessage, ProcessId};
use crate::drivers::live_judge::Finding;
use crate::drivers::network::check_process;
use crate::drivers::process::{Invocation, Plan};
use crate::drivers::report::{Ending, Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::{Drive, simulator};
use crate::error::{Error, Result, catch_panic, require};
use crate::trace::Signature;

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
        Protocol::of_type().simulate(self, inputs)
    }
}

impl<A: Actor> Protocol<A> {
    /// As [`Setup::simulate`], for these actors.
    pub fn simulate(
        &self,
        setup: &Setup,
        inputs: impl IntoIterator<Item = (ProcessId, A::Message)>,
    ) -> Result<(Vec<A>, Report)> {
        let inputs = inputs
            .into_iter()
            .map(|(to, message)| (to, invocation((TELL, BoxedMessage::new(message)))));
        let spec = &self.spec();
        conclude(setup, spec, until_quiet(setup, spec, inputs.collect(), &simulator::run)?)
    }
}

/// Nobody waits for its return.
fn invocation(
    (signature, message): (&'static Signature, BoxedMessage),
) -> Invocation<BoxedMessage> {
    Invocation { operation: signature.with(0), message, caller: None }
}

/// Gives each active process each of its inputs and operations, so many `times`.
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
        .map(|(to, input)| (to, invocation(input)))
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
    Ok(Plan::new(setup, spec, length, |me| Askers::new(me, setup)).with_inputs(inputs))
}

pub(super) fn conclude<A: Actor>(
    setup: &Setup,
    spec: &Spec,
    ending: Ending,
) -> Result<(Vec<A>, Report)> {
    let states = ending.processes.iter().map(|process| state_of(process.machine.state())).collect();
    Ok((states, report(setup, spec, ending)?))
}

fn report(setup: &Setup, spec: &Spec, ending: Ending) -> Result<Report> {
    Report::new(setup, spec, ending, None)
}
