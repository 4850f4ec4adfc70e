//! Describes an [`Actor`] to the drivers.

use std::any::Any;
use std::fmt::{self, Debug};

use crate::actor::{Actor, BoxedMessage, Outbox, Property};
use crate::drivers::boxed::Boxed;
use crate::drivers::protocol::{Input, Observable, Protocol};
use crate::drivers::spec::{Family, Spec};
use crate::trace::Notice;

const ACTORS: Family = Family {
    fewest_processes: 1,
    milestone: None,
    no_recovery: Some("recovery starts a lock afresh, and would lose an actor's state"),
    uses_timeouts: false,
    early_timeouts: None,
    records_all: true,
};

pub(crate) const fn spec_of<A: Actor>() -> Spec {
    Spec {
        name: A::NAME,
        family: &ACTORS,
        supports: A::supports,
        survives: A::SURVIVES,
        build: |me, options| Boxed::new(ActorProcess(A::new(me, options.processes))),
        monitor: |_| Box::new(()),
        properties: || A::properties().into_iter().map(Property::erase).collect(),
        inputs: |me, processes| {
            A::inputs(me, processes).into_iter().map(BoxedMessage::new).collect()
        },
        rebase: |_, _| {},
    }
}

pub(super) fn state_of<A: Actor>(process: &dyn Observable) -> A {
    process.state().downcast_ref::<A>().expect("all actors of a system have one type").clone()
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct ActorProcess<A>(A);

impl<A: Actor> Protocol for ActorProcess<A> {
    type Message = A::Message;

    fn step(
        &mut self,
        input: Input<A::Message>,
        out: &mut Outbox<A::Message>,
        _: &mut Vec<Notice>,
    ) {
        let actor = &mut self.0;
        match input {
            Input::Start => actor.start(out),
            Input::Crash => *actor = actor.after_crash(A::new(out.me(), out.processes())),
            Input::Message(from, message) => actor.receive(from, message, out),
            Input::Timeout(timer) => actor.timeout(timer, out),
            Input::Command(_) => {}
        }
    }
}

impl<A: Actor> Observable for ActorProcess<A> {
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
