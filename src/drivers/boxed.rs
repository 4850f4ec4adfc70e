//! Any protocol behind one type, so that the simulator, the checker, the stepper and recovery are
//! plain code that is compiled once.

use std::any::Any;

use super::machine::{Input, StateMachine};
use crate::actor::{BoxedMessage, Outbox, Phase, ProcessId, ProcessSet, cast, transparent};
use crate::trace::{EventKind, Operation, Output};

pub(crate) struct Boxed(Box<dyn Erased>);

transparent!(Boxed);

type Out = Outbox<BoxedMessage>;

impl Boxed {
    pub(crate) fn new(machine: impl StateMachine + Clone) -> Self {
        Self(Box::new(machine))
    }

    /// `P` is the type inside, or else this one.
    pub(crate) fn unbox<P: StateMachine>(self) -> P {
        cast(self).unwrap_or_else(|Self(machine)| {
            *(machine as Box<dyn Any>).downcast().expect("a protocol is launched as its own type")
        })
    }
}

impl StateMachine for Boxed {
    type Message = BoxedMessage;

    fn step(&mut self, input: Input<BoxedMessage>, out: &mut Out, outputs: &mut Vec<Output>) {
        self.0.step_boxed(input, out, outputs);
    }

    fn state(&self) -> &dyn Any {
        self.0.state()
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        self.0.state_mut()
    }

    fn phase(&self) -> Phase {
        self.0.phase()
    }

    fn operations(&self) -> Vec<Operation> {
        self.0.operations()
    }

    fn puts_off(&self, operation: Operation) -> bool {
        self.0.puts_off(operation)
    }

    fn event_of(&self, operation: Operation, message: Option<&BoxedMessage>) -> EventKind {
        self.0.event_of(operation, message)
    }

    fn events_in_force(&self) -> Vec<EventKind> {
        self.0.events_in_force()
    }

    fn is_obsolete(&self, message: &dyn Any) -> bool {
        self.0.is_obsolete(message)
    }

    fn awaited(&self) -> ProcessSet {
        self.0.awaited()
    }

    fn holder(&self, me: ProcessId) -> Option<ProcessId> {
        self.0.holder(me)
    }

    fn suspected(&self) -> ProcessSet {
        self.0.suspected()
    }

    fn epoch(&self) -> u64 {
        self.0.epoch()
    }
}

trait Erased: StateMachine {
    fn duplicate(&self) -> Boxed;
    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Out, outputs: &mut Vec<Output>);
}

impl<P: StateMachine + Clone> Erased for P {
    fn duplicate(&self) -> Boxed {
        Boxed::new(self.clone())
    }

    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Out, outputs: &mut Vec<Output>) {
        let mut inner = out.nested();
        self.step(input.map(BoxedMessage::unbox), &mut inner, outputs);
        out.absorb(inner, |to, message| (to, BoxedMessage::new(message)));
    }
}
