//! The trait that an actor implements.

use std::fmt::Debug;
use std::hash::Hash;

use super::{Action, Caller, FaultKind, Message, Outbox, ProcessId, Property, Timer};

/// One process of any protocol, as a state machine: it takes a message, and sends others.
///
/// [`Setup::spawn`](crate::Setup::spawn) gives each actor a thread,
/// [`Setup::simulate`](crate::Setup::simulate) runs them in virtual time, and
/// [`AnyAlgorithm::of_actor`](crate::AnyAlgorithm::of_actor) checks, replays and shrinks. One that
/// has a configuration is built by a [`Protocol`](crate::Protocol) instead, and needs no `NAME` or `new`.
///
/// Each method must depend on the state and its arguments alone. The checker and the replay rely
/// on that, so read no clock, draw no random number, and use ordered collections.
pub trait Actor: Clone + Eq + Hash + Debug + Send + 'static {
    /// The name in reports and trace files.
    const NAME: &'static str = "actor";

    /// The faults that it claims to survive. [`verify`](crate::AnyAlgorithm::verify) fails it for
    /// these, and only tells of the others.
    const SURVIVES: &'static [FaultKind] = &[];

    /// How many calls may be open at one actor. Further ones wait, in order, and begin as others end.
    const CALLS_AT_ONCE: usize = usize::MAX;

    /// What the actors are sent, by each other and from outside.
    type Message: Message;

    /// Whether it is meant for so many processes. Any other number is refused, and
    /// [`verify`](crate::AnyAlgorithm::verify) leaves it out.
    fn supports(_processes: usize) -> bool {
        true
    }

    /// The first state of process `me`, one of `processes`.
    fn new(_me: ProcessId, _processes: usize) -> Self {
        panic!("the actor has no `new`; implement it, or build the actors with `Protocol::new`")
    }

    /// The actor begins to run, for the first time or after a crash.
    fn start(&mut self, _out: &mut Outbox<Self::Message>) {}

    /// A message has arrived. One from outside has the actor's own id as `from`.
    fn receive(&mut self, from: ProcessId, message: Self::Message, out: &mut Outbox<Self::Message>);

    /// A client [asks](crate::Address::ask), and waits until this actor [replies](Outbox::reply) to
    /// `caller`, now or in a later step. A wait that can never end is [stuck](crate::Verdict::Stuck).
    fn invoke(
        &mut self,
        _caller: Caller,
        operation: Self::Message,
        _out: &mut Outbox<Self::Message>,
    ) {
        panic!("it was asked {operation:?}, and has no `invoke`; implement that, or use `send`")
    }

    /// A timer from [`Outbox::set_timer`] has run out.
    fn timeout(&mut self, _timer: Timer, _out: &mut Outbox<Self::Message>) {}

    /// The state after a crash: `fresh`, plus whatever `self` keeps on stable storage.
    ///
    /// Such fields count as written before any message of the same step is sent.
    #[must_use]
    fn after_crash(&self, fresh: Self) -> Self {
        fresh
    }

    /// The messages that process `me` may get from outside.
    ///
    /// The checker lets each come at any moment or never, up to [`entries`](crate::Bounds::entries)
    /// times. A trace that is read from a file finds its messages from outside here.
    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Self::Message> {
        Vec::new()
    }

    /// What clients may ask process `me`. The checker and traces use it as they do [`inputs`](Self::inputs).
    fn operations(_me: ProcessId, _processes: usize) -> Vec<Self::Message> {
        Vec::new()
    }

    /// What an actor may do of its own accord. The limit is 64 actions.
    fn actions() -> Vec<Action<Self, Self::Message>> {
        Vec::new()
    }

    /// What must hold of the actors together. The limit is 32 properties.
    fn properties() -> Vec<Property<Self, Self::Message>> {
        Vec::new()
    }
}
