//! An [`Actor`] as the drivers step it.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::sync::Arc;

use crate::actor::{Actor, BoxedMessage, Caller, Constant, Message, Outbox, Phase, ProcessId};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output, Role, Signature};

/// A message from outside, which has no answer.
pub(super) const TELL: &Signature =
    &Signature { name: "tell", method: "receive", role: Role::Opening, has_message: true };
pub(super) const ASK: &Signature = &Signature { name: "ask", method: "invoke", ..*TELL };
/// The caller stops waiting. The argument is the number of its call.
pub(super) const WITHDRAW: &Signature = &Signature::new("withdraw", Role::Withdrawal);

/// The signal that a call has got the next number.
pub(super) const NUMBERED: &str = "numbered";

/// Makes the first state of an actor, of so many.
pub(super) type Constructor<A> = Arc<dyn Fn(ProcessId, usize) -> A + Send + Sync>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ActorProcess<A> {
    actor: A,
    /// How many there have been. A crash leaves it, so that a late reply finds no other caller.
    calls: u64,
    /// Those whose callers wait.
    open: BTreeSet<u64>,
    new: Constant<Constructor<A>>,
    /// Otherwise its messages to itself arrive within the step, as in traces of revision 0.
    mails_itself: bool,
}

impl<A: Actor> ActorProcess<A> {
    pub(super) fn new(actor: A, new: Constructor<A>, mails_itself: bool) -> Self {
        Self { actor, calls: 0, open: BTreeSet::new(), new: Constant(new), mails_itself }
    }
}

pub(super) fn state_of<A: Actor>(state: &dyn Any) -> A {
    state.downcast_ref::<A>().expect("all actors of a system have one type").clone()
}

impl<A: Actor> StateMachine for ActorProcess<A> {
    type Message = A::Message;

    #[inline]
    fn step(
        &mut self,
        input: Input<A::Message>,
        out: &mut Outbox<A::Message>,
        outputs: &mut Vec<Output>,
    ) {
        let (actor, me) = (&mut self.actor, out.me());
        match input {
            Input::Start => actor.start(out),
            Input::Crash => {
                *actor = actor.after_crash(self.new.0(me, out.processes()));
                self.open.clear();
            }
            Input::Message(from, message) => actor.receive(from, message, out),
            Input::Timeout(timer) => actor.timeout(timer, out),
            Input::Invoke(Operation { signature: TELL, .. }, Some(message)) => {
                actor.receive(me, message, out)
            }
            Input::Invoke(_, Some(operation)) => {
                let caller = Caller { process: me, number: self.calls };
                self.calls += 1;
                self.open.insert(caller.number);
                outputs.push(Output::Signal(NUMBERED));
                actor.invoke(caller, operation, out);
            }
            Input::Invoke(withdrawal, None) => _ = self.open.remove(&withdrawal.argument),
        }
        if !out.replies.is_empty() {
            let awaited =
                out.replies.drain(..).filter(|(caller, _)| self.open.remove(&caller.number));
            outputs.extend(
                awaited.map(|(caller, answer)| {
                    Output::Return(caller.number, BoxedMessage::new(answer))
                }),
            );
        }
        while self.mails_itself
            && let Some(message) = out.to_self.pop_front()
        {
            out.sends.push((me, message));
        }
    }

    fn state(&self) -> &dyn Any {
        &self.actor
    }

    fn state_mut(&mut self) -> &mut dyn Any {
        &mut self.actor
    }

    fn phase(&self) -> Phase {
        if self.open.is_empty() { Phase::Idle } else { Phase::Waiting }
    }

    fn operations(&self) -> Vec<Operation> {
        self.open.iter().map(|&call| WITHDRAW.with(call)).collect()
    }

    fn event_of(&self, operation: Operation, message: Option<&BoxedMessage>) -> EventKind {
        let Some(message) = message else {
            return EventKind::Withdraw { call: operation.argument };
        };
        let (input, kind, message) =
            (operation.argument as usize, message.kind().to_owned(), message.short_label());
        match operation.signature {
            TELL => EventKind::Tell { input, kind, message },
            _ => EventKind::Invoke { call: self.calls, input, kind, message },
        }
    }
}

/// Shows the actor alone, as its author knows it.
impl<A: Debug> Debug for ActorProcess<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.actor.fmt(f)
    }
}
