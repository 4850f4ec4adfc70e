//! The way of users' threads to one running actor.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::askers::GiveUp;
use super::process::{ASK, TELL, state_of};
use crate::actor::{Actor, BoxedMessage, ProcessId};
use crate::drivers::process::{Backlog, Invocation};
use crate::drivers::threads::{Order, Remote, StatusTable};
use crate::drivers::watch::{LOOK_EVERY, Watch};
use crate::error::{Error, Result};
use crate::guard::hand_off;

/// One actor of a [`System`](crate::System). Clone it, and send it to any thread.
///
/// It stays good through a crash and a restart. It keeps nothing running: once the system is gone,
/// every call is [`ShutDown`](Error::ShutDown). Once any actor has panicked, every call is
/// [`Panicked`](Error::Panicked).
pub struct Address<A> {
    id: ProcessId,
    remote: Arc<Remote>,
    shared: Arc<Shared>,
    actor: PhantomData<fn() -> A>,
}

/// What all addresses of a system have in common.
pub(super) struct Shared {
    pub(super) statuses: Arc<StatusTable>,
    pub(super) backlog: Arc<Backlog>,
    pub(super) watch: Arc<Watch>,
    pub(super) patience: Duration,
}

impl Shared {
    #[inline]
    pub(super) fn check_panic(&self) -> Result<()> {
        self.statuses
            .panic()
            .map_or(Ok(()), |(process, message)| Err(Error::panicked(*process, message.clone())))
    }

    /// Fails if the actors have stopped by themselves.
    #[inline]
    pub(super) fn check(&self) -> Result<()> {
        self.check_panic()?;
        self.backlog.storm().map_or(Ok(()), Err)
    }
}

impl<A: Actor> Address<A> {
    pub(super) fn new(id: ProcessId, remote: Arc<Remote>, shared: Arc<Shared>) -> Self {
        Self { id, remote, shared, actor: PhantomData }
    }

    /// The actor's id.
    pub fn id(&self) -> ProcessId {
        self.id
    }

    /// Puts a message into the actor's mailbox, with no delay and no loss. It waits only while a
    /// tenth of the [message limit](crate::Setup::message_limit) is on its way already.
    ///
    /// # Errors
    ///
    /// [`Crashed`](Error::Crashed) if the actor is down. A message that a crash or the shutdown overtakes
    /// counts as [unhandled](crate::Report::unhandled). [`Backlog`](Error::Backlog) if that wait outlasts
    /// the patience, and [`Storm`](Error::Storm) once the actors have been stopped at the limit.
    pub fn send(&self, message: A::Message) -> Result<()> {
        match self.admit(self.shared.patience) {
            // A handler that hangs is the cause.
            Err(full @ Error::Backlog(_)) => {
                return self.shared.watch.wait_for_calls().and(Err(full));
            }
            admitted => admitted?,
        }
        self.remote.invoke(Invocation { operation: TELL.with(0), message, caller: None });
        Ok(())
    }

    /// Has the actor [`invoke`](Actor::invoke) the operation, after all that this thread has sent it, and waits
    /// for its [reply](crate::Outbox::reply).
    ///
    /// # Errors
    ///
    /// [`NoAnswer`](Error::NoAnswer) after `timeout`, [`Crashed`](Error::Crashed) or [`ShutDown`](Error::ShutDown) if
    /// that comes first, [`Hung`](Error::Hung) if a handler does not return within the patience, and those of
    /// [`send`](Self::send). The operation may have taken effect all the same, or yet do so.
    pub fn ask(&self, operation: A::Message, timeout: Duration) -> Result<A::Message> {
        let (shared, mut now) = (&self.shared, Instant::now());
        let deadline = now.checked_add(timeout);
        self.admit(timeout.min(shared.patience))?;
        let (offer, claim) = hand_off::<BoxedMessage>();
        let caller = Some(Box::new(offer) as _);
        self.remote.invoke(Invocation { operation: ASK.with(0), message: operation, caller });
        let answer = loop {
            let look = now + LOOK_EVERY;
            if let Some(answer) = claim.wait(Some(deadline.map_or(look, |end| end.min(look)))) {
                break answer;
            }
            now = Instant::now();
            let is_late = deadline.is_some_and(|end| now >= end);
            let failure = shared.check().and_then(|()| shared.watch.look()).err();
            if let Some(why) = failure.or(is_late.then_some(Error::NoAnswer(self.id))) {
                let answer = claim.withdraw(why);
                self.remote.order(Order::Call(Box::new(GiveUp)));
                break answer;
            }
        };
        answer.map(BoxedMessage::unbox).or_else(|error| shared.check_panic().and(Err(error)))
    }

    /// A copy of the actor's state between two of its steps. Unless it is paused, it has by then
    /// taken all that this thread has sent it.
    ///
    /// # Errors
    ///
    /// [`Crashed`](Error::Crashed) if the actor is down, and [`Hung`](Error::Hung) if a handler does not return within the patience.
    pub fn state(&self) -> Result<A> {
        let (reply, answer) = crossbeam_channel::bounded(1);
        self.remote.order(Order::Visit(Box::new(move |state| _ = reply.send(state.map(state_of)))));
        let answer = self.shared.watch.wait_for(&answer);
        self.shared.check_panic()?;
        answer?.ok_or(Error::ShutDown)?.ok_or(Error::Crashed(self.id))
    }

    #[inline]
    fn admit(&self, patience: Duration) -> Result<()> {
        let Shared { statuses, backlog, .. } = &*self.shared;
        backlog.admit(patience, || {
            self.shared.check()?;
            if statuses.is_down(self.id) && !statuses.is_aborted() {
                Err(Error::Crashed(self.id))
            } else {
                Ok(())
            }
        })
    }
}

impl<A> Clone for Address<A> {
    fn clone(&self) -> Self {
        Self { remote: Arc::clone(&self.remote), shared: Arc::clone(&self.shared), ..*self }
    }
}

impl<A> fmt::Debug for Address<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Address").field(&self.id).finish()
    }
}
