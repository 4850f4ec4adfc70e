//! An [`Actor`] as the drivers step it.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};
use std::fmt::{self, Debug};
use std::mem;
use std::sync::Arc;

use crate::actor::{
    Action, Actor, BoxedMessage, Caller, Constant, Message, Outbox, Phase, ProcessId, Renaming,
    Symmetry,
};
use crate::drivers::machine::{Input, StateMachine};
use crate::trace::{EventKind, Operation, Output, Role, Signature};

/// A message from outside, which has no answer.
pub(super) const TELL: &Signature =
    &Signature { name: "tell", method: "receive", role: Role::Opening, has_message: true };
pub(super) const ASK: &Signature = &Signature { name: "ask", method: "invoke", ..*TELL };
/// The caller stops waiting. The argument is the number of its call.
pub(super) const WITHDRAW: &Signature = &Signature::new("withdraw", Role::Withdrawal);
/// The argument is the action's place in its list.
const ACT: &Signature = &Signature::new("act", Role::Action);
const ACT_FAIRLY: &Signature = &Signature { name: "act fairly", role: Role::Closing, ..*ACT };
/// The argument is the place of the option.
const CHOOSE: &Signature =
    &Signature { method: "receive", ..Signature::new("choose", Role::Reply) };

/// The signals, after a step, that a choice is open and that some guard holds.
pub(super) const MUST_CHOOSE: &str = "must choose";
pub(super) const MAY_ACT: &str = "may act";

type Actions<A, M> = Arc<[Action<A, M>]>;

/// Makes the first state of an actor, of so many.
pub(super) type Constructor<A> = Arc<dyn Fn(ProcessId, usize) -> A + Send + Sync>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ActorProcess<A: Actor> {
    actor: A,
    /// How many there have been. A crash leaves it, so that a late reply finds no other caller.
    calls: u64,
    /// Those whose callers wait.
    open: BTreeSet<u64>,
    /// The options of each choice that is still to be made, oldest first.
    choices: VecDeque<Vec<A::Message>>,
    actions: Constant<Actions<A, A::Message>>,
    /// A bit for each action whose guard holds. So guards run within a step, where they are watched.
    enabled: u64,
    new: Constant<Constructor<A>>,
    /// Otherwise its messages to itself arrive within the step, as in traces of revision 0.
    mails_itself: bool,
}

impl<A: Actor> ActorProcess<A> {
    pub(super) fn new(actor: A, new: Constructor<A>, mails_itself: bool) -> Self {
        let actions = A::actions();
        let names = BTreeSet::from_iter(actions.iter().map(|action| action.name));
        assert!(names.len() == actions.len(), "two of its actions have one name");
        assert!(actions.len() <= u64::BITS as usize, "it has more than 64 actions");
        assert!(A::CALLS_AT_ONCE > 0, "its `CALLS_AT_ONCE` is 0, and must be at least 1");
        Self {
            actor,
            calls: 0,
            open: BTreeSet::new(),
            choices: VecDeque::new(),
            actions: Constant(actions.into()),
            enabled: 0,
            new: Constant(new),
            mails_itself,
        }
    }

    pub(super) fn rename(&mut self, symmetry: &Symmetry<A, A::Message>, renaming: Renaming) {
        (symmetry.state)(&mut self.actor, renaming);
        self.choices.iter_mut().flatten().for_each(|option| (symmetry.message)(option, renaming));
        self.ask_guards();
    }

    fn ask_guards(&mut self) {
        let holds = self.actions.0.iter().map(|action| u64::from((action.guard)(&self.actor)));
        self.enabled = holds.enumerate().map(|(place, holds)| holds << place).sum();
    }

    /// Tells its client what it can now do by itself.
    fn offer(&mut self, out: &mut Outbox<A::Message>, outputs: &mut Vec<Output>) {
        self.choices.extend(out.choices.drain(..));
        self.ask_guards();
        outputs.extend((!self.choices.is_empty()).then_some(Output::Signal(MUST_CHOOSE)));
        outputs.extend((self.enabled != 0).then_some(Output::Signal(MAY_ACT)));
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
                outputs.extend(mem::take(&mut self.open).into_iter().map(Output::Lose));
                self.choices.clear();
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
                outputs.push(Output::Call(caller.number));
                actor.invoke(caller, operation, out);
            }
            Input::Invoke(Operation { signature: WITHDRAW, argument: call }, None) => {
                outputs.extend(self.open.take(&call).map(Output::Lose));
            }
            Input::Invoke(Operation { signature: CHOOSE, argument }, None) => {
                let mut options = self.choices.pop_front().expect("it was offered");
                actor.receive(me, options.swap_remove(argument as usize), out);
            }
            Input::Invoke(action, None) => {
                (self.actions.0[action.argument as usize].effect)(actor, out)
            }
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
        if !(out.choices.is_empty() && self.choices.is_empty() && self.actions.0.is_empty()) {
            self.offer(out, outputs);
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
        let options = 0..self.choices.front().map_or(0, Vec::len) as u64;
        let actions =
            (0..).zip(&*self.actions.0).filter(|(place, _)| self.enabled >> place & 1 != 0);
        (self.open.iter().map(|&call| WITHDRAW.with(call)))
            .chain(options.map(|place| CHOOSE.with(place)))
            .chain(actions.map(|(place, it)| if it.is_fair { ACT_FAIRLY } else { ACT }.with(place)))
            .collect()
    }

    #[inline]
    fn puts_off(&self, operation: Operation) -> bool {
        self.open.len() >= A::CALLS_AT_ONCE && operation.signature == ASK
    }

    fn event_of(&self, operation: Operation, message: Option<&BoxedMessage>) -> EventKind {
        let place = operation.argument as usize;
        let words = |message: &BoxedMessage| (message.kind().to_owned(), message.short_label());
        match (operation.signature, message.map(words)) {
            (TELL, Some((kind, message))) => EventKind::Tell { input: place, kind, message },
            (_, Some((kind, message))) => {
                EventKind::Invoke { call: self.calls, input: place, kind, message }
            }
            (WITHDRAW, None) => EventKind::Withdraw { call: operation.argument },
            (CHOOSE, None) => {
                let (kind, message) = words(&BoxedMessage::new(self.choices[0][place].clone()));
                EventKind::Choose { option: place, kind, message }
            }
            (_, None) => EventKind::Act { name: self.actions.0[place].name.to_owned() },
        }
    }
}

/// Shows the actor alone, as its author knows it.
impl<A: Actor> Debug for ActorProcess<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.actor.fmt(f)
    }
}
