//! Any protocol behind one type, so that the simulator, the checker and the stepper are plain code
//! that is compiled once.

use std::any::Any;

use super::protocol::{Input, Member, Observable, Protocol};
use crate::actor::{BoxedMessage, Outbox, ProcessSet, Standing, Value, transparent};
use crate::trace::{Command, Notice};

pub(crate) struct Boxed(Box<dyn AnyProtocol>);

transparent!(Boxed);

type Out = Outbox<BoxedMessage>;

impl Boxed {
    pub(crate) fn new(protocol: impl Protocol) -> Self {
        Self(Box::new(protocol))
    }
}

impl Protocol for Boxed {
    type Message = BoxedMessage;

    fn step(&mut self, input: Input<BoxedMessage>, out: &mut Out, notices: &mut Vec<Notice>) {
        self.0.step_boxed(input, out, notices);
    }
}

impl Observable for Boxed {
    fn state(&self) -> &dyn Any {
        self.0.state()
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        self.0.state_mut()
    }

    fn standing(&self) -> Standing {
        self.0.standing()
    }

    fn awaited(&self) -> ProcessSet {
        self.0.awaited()
    }

    fn suspected(&self) -> ProcessSet {
        self.0.suspected()
    }

    fn commands(&self) -> Vec<Command> {
        self.0.commands()
    }

    fn notices_in_force(&self) -> Vec<Notice> {
        self.0.notices_in_force()
    }

    fn member(&self) -> Option<(u64, &dyn Member)> {
        self.0.member()
    }

    fn started_members(&self) -> Vec<Box<dyn Member>> {
        self.0.started_members()
    }
}

trait AnyProtocol: Observable + Value {
    fn duplicate(&self) -> Boxed;
    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Out, notices: &mut Vec<Notice>);
}

impl<P: Protocol> AnyProtocol for P {
    fn duplicate(&self) -> Boxed {
        Boxed::new(self.clone())
    }

    fn step_boxed(&mut self, input: Input<BoxedMessage>, out: &mut Out, notices: &mut Vec<Notice>) {
        let mut inner = out.nested();
        self.step(input.map(BoxedMessage::unbox), &mut inner, notices);
        out.absorb(inner, |to, message| (to, BoxedMessage::new(message)));
    }
}
