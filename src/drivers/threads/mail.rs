//! What a process finds in its mailbox, and how threads outside the run put it there.

use std::any::Any;
use std::sync::Arc;

use super::sync::Sender;
use crate::actor::ProcessId;
use crate::drivers::network::Fault;
use crate::drivers::process::{Envelope, Invocation};

pub(super) enum Mail<M> {
    Message(Envelope<M>),
    Invoke(Invocation<M>),
    Order(Order),
}

/// Mail that is not from a peer's algorithm.
pub(crate) enum Order {
    /// For the process's [client](crate::drivers::process::Client::call).
    Call(Box<dyn Any + Send>),
    /// The sender is dropped once the fault has struck.
    Suffer(Box<Fault>, Option<crossbeam_channel::Sender<()>>),
    /// Runs between two steps. It is given the state, unless the process is down.
    Visit(Visit),
    ReportStuck,
    Stop,
}

type Visit = Box<dyn FnOnce(Option<&dyn Any>) + Send>;

/// The sending end of a mailbox, whatever its messages are.
pub(super) trait Address: Any + Send + Sync {
    /// Mail for a process that has stopped is dropped.
    fn post(&self, order: Order);
    fn has_mail(&self) -> bool;
}

impl<M: Send + 'static> Address for Sender<Mail<M>> {
    fn post(&self, order: Order) {
        _ = self.send(Mail::Order(order));
    }

    fn has_mail(&self) -> bool {
        !self.is_empty()
    }
}

/// Gets a process a turn, after mail has been posted to it.
pub(super) trait Waker: Send + Sync {
    fn wake(&self, process: ProcessId);
}

/// A process as threads outside the run reach it.
pub(crate) struct Remote {
    process: ProcessId,
    address: Box<dyn Address>,
    waker: Arc<dyn Waker>,
}

impl Remote {
    pub(super) fn for_each(
        addresses: Vec<Box<dyn Address>>,
        waker: &Arc<dyn Waker>,
    ) -> impl Iterator<Item = Arc<Self>> {
        let remote = |(process, address)| Self { process, address, waker: Arc::clone(waker) };
        addresses.into_iter().enumerate().map(remote).map(Arc::new)
    }

    pub(super) fn has_mail(&self) -> bool {
        self.address.has_mail()
    }

    /// `M` is the type of message that the process was launched with.
    #[inline]
    pub(crate) fn invoke<M: 'static>(&self, invocation: Invocation<M>) {
        let sender = (&*self.address as &dyn Any).downcast_ref::<Sender<Mail<M>>>();
        _ = sender.expect("it is the process's own type").send(Mail::Invoke(invocation));
        self.waker.wake(self.process);
    }

    pub(crate) fn order(&self, order: Order) {
        self.address.post(order);
        self.waker.wake(self.process);
    }
}
