//! Describes an [`Actor`] to the drivers.

use std::any::Any;
use std::fmt::{self, Debug};
use std::marker::PhantomData;

use crate::actor::{Actor, AnyProperty, BoxedMessage, Message, Outbox, ProcessId, Property};
use crate::drivers::boxed::Boxed;
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::spec::{Definition, Family, Options, Spec};
use crate::trace::{EventKind, Operation, Output, Role, Signature};

const ACTORS: Family = Family {
    fewest_processes: 1,
    milestone: None,
    no_recovery: Some("recovery starts a lock afresh, and would lose an actor's state"),
    uses_timeouts: false,
    early_timeouts: None,
    records_all: true,
};

/// A message from outside, which has no answer.
pub(super) const TELL: &Signature =
    &Signature { name: "tell", method: "receive", role: Role::Opening, has_message: true };

struct ActorsOf<A>(PhantomData<fn() -> A>);

pub(crate) const fn spec_of<A: Actor>() -> &'static Spec {
    const { &Spec::new(A::NAME, &ACTORS, A::SURVIVES, &ActorsOf::<A>(PhantomData)) }
}

impl<A: Actor> Definition for ActorsOf<A> {
    fn build(&self, me: ProcessId, options: &Options) -> Boxed {
        Boxed::new(ActorProcess(A::new(me, options.processes)))
    }

    fn supports(&self, processes: usize) -> bool {
        A::supports(processes)
    }

    fn properties(&self) -> Vec<AnyProperty> {
        A::properties().into_iter().map(Property::erase).collect()
    }

    fn inputs(&self, me: ProcessId, processes: usize) -> Vec<(&'static Signature, BoxedMessage)> {
        A::inputs(me, processes).into_iter().map(|one| (TELL, BoxedMessage::new(one))).collect()
    }
}

pub(super) fn state_of<A: Actor>(state: &dyn Any) -> A {
    state.downcast_ref::<A>().expect("all actors of a system have one type").clone()
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ActorProcess<A>(A);

impl<A: Actor> StateMachine for ActorProcess<A> {
    type Message = A::Message;

    fn step(
        &mut self,
        input: Input<A::Message>,
        out: &mut Outbox<A::Message>,
        _: &mut Vec<Output>,
    ) {
        let actor = &mut self.0;
        match input {
            Input::Start => actor.start(out),
            Input::Crash => *actor = actor.after_crash(A::new(out.me(), out.processes())),
            Input::Message(from, message) => actor.receive(from, message, out),
            Input::Timeout(timer) => actor.timeout(timer, out),
            Input::Invoke(_, Some(message)) => actor.receive(out.me(), message, out),
            Input::Invoke(_, None) => {}
        }
    }

    fn event_of(&self, operation: Operation, message: Option<&BoxedMessage>) -> EventKind {
        let message = message.expect("it has one");
        EventKind::Tell {
            input: operation.argument as usize,
            kind: message.kind().to_owned(),
            message: message.short_label(),
        }
    }

    fn state(&self) -> &dyn Any {
        &self.0
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        &mut self.0
    }
}

impl<A: Debug> Debug for ActorProcess<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
