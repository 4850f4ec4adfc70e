//! Actors on threads of their own, which any thread can talk to.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::job::{conclude, plan};
use super::protocol::{ActorProcess, TELL, spec_of, state_of};
use crate::actor::{Actor, ProcessId};

use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{CHAOS_HORIZON, Fault, check_process, nanos};
use crate::drivers::process::{Backlog, Invocation, StallDetector};
use crate::drivers::report::{Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::threads::{Order, ThreadGroup, launch};
use crate::error::{Error, Result};

/// Running [actors](Actor), each with an OS thread and a mailbox. Start one with [`Setup::spawn`].
///
/// Threads can share it by reference or in an `Arc`. Dropping it stops and joins every actor.
/// If a handler [hangs](Error::Hung), its thread is left behind, with an error in the log.
///
/// Once an actor has panicked, every method fails with [`Panicked`](Error::Panicked).
/// That of [`shutdown`](Self::shutdown) has the steps that lead to it.
pub struct System<A> {
    group: ThreadGroup,
    backlog: Arc<Backlog>,
    setup: Setup,
    actors: PhantomData<fn() -> A>,
}

impl Setup {
    /// Starts an actor of type `A` for each process.
    pub fn spawn<A: Actor>(&self) -> Result<System<A>> {
        let plan = plan(self, spec_of::<A>(), Vec::new(), CHAOS_HORIZON)?;
        let backlog = Arc::clone(&plan.backlog);
        Ok(System {
            group: launch::<ActorProcess<A>>(plan)?,
            backlog,
            setup: self.clone(),
            actors: PhantomData,
        })
    }
}

impl<A: Actor> System<A> {
    /// Puts a message into an actor's mailbox, with no delay and no loss. It waits only while a
    /// tenth of the [message limit](Setup::message_limit) is on its way already.
    ///
    /// # Errors
    ///
    /// [`Crashed`](Error::Crashed) if the actor is down, and [`Invalid`](Error::Invalid) if there is
    /// none of that id. A message that a crash overtakes counts as lost in the report.
    /// [`Backlog`](Error::Backlog) if that wait outlasts the patience, and [`Storm`](Error::Storm)
    /// once the actors have been stopped at the limit.
    pub fn send(&self, to: ProcessId, message: A::Message) -> Result<()> {
        check_process(to, self.setup.processes)?;
        self.check_panic()?;
        if self.group.statuses.is_down(to) {
            return Err(Error::Crashed(to));
        }
        if let Err(error) = self.backlog.admit(|| self.patience()) {
            return self.group.supervisor.watch.wait_for_calls().and(Err(error));
        }
        self.group.remotes[to].invoke(Invocation { operation: TELL.with(0), message });
        Ok(())
    }

    /// A copy of an actor's state between two of its steps. Unless it is paused, it has by then
    /// taken all that this thread has [sent](Self::send) it.
    ///
    /// # Errors
    ///
    /// As for `send`, and [`Hung`](Error::Hung) if a handler does not return within the patience.
    pub fn state(&self, of: ProcessId) -> Result<A> {
        check_process(of, self.setup.processes)?;
        let (reply, answer) = crossbeam_channel::bounded(1);
        self.group.remotes[of]
            .order(Order::Visit(Box::new(move |state| _ = reply.send(state.map(state_of)))));
        let answer = self.group.supervisor.watch.wait_for(&answer);
        self.check_panic()?;
        answer?.ok_or(Error::ShutDown)?.ok_or(Error::Crashed(of))
    }

    /// Waits until no message is on its way, no timer runs and no planned fault is to come.
    ///
    /// # Errors
    ///
    /// [`NotQuiet`](Error::NotQuiet) after the [patience](Setup::patience), or
    /// [`Violated`](Error::Violated) if they have broken a property by then. The actors run on.
    /// [`Hung`](Error::Hung) if a handler does not return.
    /// [`Storm`](Error::Storm) if they were stopped at the [message limit](Setup::message_limit).
    pub fn wait_until_quiet(&self) -> Result<()> {
        let detector = StallDetector::new(nanos(self.patience()));
        match self.group.wait(detector, &self.setup.progress, &Interrupt::default())? {
            Stop::Stalled => {
                let broken = self.group.supervisor.broken();
                Err(broken.map_or(Error::NotQuiet(self.patience()), Error::Violated))
            }
            Stop::Quiet | Stop::Finished | Stop::Interrupted => {
                self.check_panic().and(self.backlog.storm().map_or(Ok(()), Err))
            }
        }
    }

    /// Causes a fault, and returns once it has struck.
    pub fn inject(&self, fault: Fault) -> Result<()> {
        self.group.inject(&fault)?;
        self.check_panic()
    }

    /// Stops and joins every actor, whatever is still on its way, and returns the final states.
    ///
    /// The report's verdict is that of the actors' [properties](Actor::properties) on this run.
    ///
    /// # Errors
    ///
    /// [`Hung`](Error::Hung) if a handler does not return within the patience.
    pub fn shutdown(self) -> Result<(Vec<A>, Report)> {
        conclude(&self.setup, self.group.finish(Stop::Finished)?)
    }

    fn check_panic(&self) -> Result<()> {
        let panic = self.group.statuses.panic().cloned();
        panic.map_or(Ok(()), |(process, message)| Err(Error::panicked(process, message)))
    }

    fn patience(&self) -> Duration {
        self.setup.patience_with(spec_of::<A>())
    }
}

impl<A: Actor> fmt::Debug for System<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("System")
            .field("actor", &A::NAME)
            .field("setup", &self.setup)
            .finish_non_exhaustive()
    }
}
