//! Actors on real threads, from their start to their shutdown.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::Protocol;
use super::address::{Address, Shared};
use super::job::{conclude, plan};
use super::process::ActorProcess;
use crate::actor::{Actor, ProcessId};
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::{CHAOS_HORIZON, Fault, check_process, nanos};
use crate::drivers::process::StallDetector;
use crate::drivers::report::{Report, Stop};
use crate::drivers::setup::Setup;
use crate::drivers::spec::Spec;
use crate::drivers::threads::{ThreadGroup, launch};
use crate::error::{Error, Result};

/// Running [actors](Actor), each with a mailbox and by default an OS thread. Start one with [`Setup::spawn`] or
/// [`Protocol::spawn`].
///
/// Threads can share it by reference, or each take an [`Address`]. Dropping it stops and joins every actor.
/// If a handler [hangs](Error::Hung), its thread is left behind, with an error in the log.
///
/// Once an actor has panicked, every method fails with [`Panicked`](Error::Panicked).
/// That of [`shutdown`](Self::shutdown) has the steps that lead to it.
pub struct System<A> {
    // Fields drop in this order: first the actors are told to stop, and then their threads are joined.
    shared: Aborting,
    group: ThreadGroup,
    addresses: Vec<Address<A>>,
    setup: Setup,
    spec: Spec,
}

/// Dropping it stops the actors after the steps that are under way.
struct Aborting(Arc<Shared>);

impl Setup {
    /// Starts an actor of type `A` for each process.
    pub fn spawn<A: Actor>(&self) -> Result<System<A>> {
        Protocol::of_type().spawn(self)
    }
}

impl<A: Actor> Protocol<A> {
    /// Starts an actor for each process.
    pub fn spawn(&self, setup: &Setup) -> Result<System<A>> {
        let spec = self.spec();
        let plan = plan(setup, &spec, Vec::new(), CHAOS_HORIZON)?;
        let backlog = Arc::clone(&plan.backlog);
        let group = launch::<ActorProcess<A>>(plan)?;
        let (statuses, watch) = (Arc::clone(&group.statuses), Arc::clone(&group.supervisor.watch));
        let shared =
            Arc::new(Shared { statuses, backlog, watch, patience: setup.patience_with(&spec) });
        let address = |(id, remote)| Address::new(id, remote, Arc::clone(&shared));
        let addresses = group.remotes.iter().cloned().enumerate().map(address).collect();
        Ok(System { shared: Aborting(shared), group, addresses, setup: setup.clone(), spec })
    }
}

impl<A: Actor> System<A> {
    /// The address of one actor. It is [`Invalid`](Error::Invalid) if there is none of that id, here and in
    /// the methods below.
    pub fn address(&self, of: ProcessId) -> Result<Address<A>> {
        self.at(of).cloned()
    }

    /// See [`Address::send`].
    pub fn send(&self, to: ProcessId, message: A::Message) -> Result<()> {
        self.at(to)?.send(message)
    }

    /// See [`Address::ask`].
    pub fn ask(
        &self,
        to: ProcessId,
        operation: A::Message,
        timeout: Duration,
    ) -> Result<A::Message> {
        self.at(to)?.ask(operation, timeout)
    }

    /// See [`Address::state`].
    pub fn state(&self, of: ProcessId) -> Result<A> {
        self.at(of)?.state()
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
        match self.group.wait(self.stall_detector(), &self.setup.progress, &Interrupt::default())? {
            Stop::Stalled => {
                let broken = self.group.supervisor.broken();
                Err(broken.map_or(Error::NotQuiet(self.shared.0.patience), Error::Violated))
            }
            Stop::Quiet | Stop::Finished | Stop::Interrupted => self.shared.0.check(),
        }
    }

    /// Causes a fault, and returns once it has struck.
    pub fn inject(&self, fault: Fault) -> Result<()> {
        self.group.inject(&fault)?;
        self.shared.0.check_panic()
    }

    /// Stops each actor after the step that it is in, joins it, and returns the final states. The report
    /// counts the messages from outside that are left [unhandled](Report::unhandled).
    ///
    /// Its verdict is that of the actors' [properties](Actor::properties) on this run.
    ///
    /// # Errors
    ///
    /// [`Hung`](Error::Hung) if a handler does not return within the patience.
    pub fn shutdown(self) -> Result<(Vec<A>, Report)> {
        let accepted = self.shared.0.backlog.close();
        self.stop(accepted)
    }

    /// Takes no more from outside, lets the actors handle what they have and all the messages that
    /// follow from it, and then [shuts down](Self::shutdown). It waits for no timer.
    ///
    /// If messages still go round a whole [patience](Setup::patience) after the last from outside was taken, it
    /// shuts down all the same, and the report has a [caveat](Report::caveats).
    pub fn finish(self) -> Result<(Vec<A>, Report)> {
        let accepted = self.shared.0.backlog.close();
        let is_drained = self.group.drain(accepted, self.stall_detector());
        let (states, mut report) = self.stop(accepted)?;
        if !is_drained? {
            report
                .caveats
                .push("messages were still on their way when the patience ran out".to_owned());
        }
        Ok((states, report))
    }

    fn stop(self, accepted: u64) -> Result<(Vec<A>, Report)> {
        drop(self.shared);
        let ending = self.group.finish(Stop::Finished)?;
        let unhandled =
            accepted - ending.processes.iter().map(|one| one.stats.handled).sum::<u64>();
        let (states, mut report) = conclude(&self.setup, &self.spec, ending)?;
        report.caveats.extend(
            (unhandled > 0).then(|| {
                format!("{unhandled} of {accepted} messages from outside were not handled")
            }),
        );
        Ok((states, Report { unhandled, ..report }))
    }

    #[inline]
    fn at(&self, id: ProcessId) -> Result<&Address<A>> {
        check_process(id, self.addresses.len()).map(|()| &self.addresses[id])
    }

    fn stall_detector(&self) -> StallDetector {
        StallDetector::new(nanos(self.shared.0.patience))
    }
}

impl Drop for Aborting {
    fn drop(&mut self) {
        self.0.backlog.close();
        self.0.statuses.abort();
    }
}

impl<A> fmt::Debug for System<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("System")
            .field("actor", &self.spec.name)
            .field("setup", &self.setup)
            .finish_non_exhaustive()
    }
}
