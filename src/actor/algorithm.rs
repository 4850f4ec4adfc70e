//! The traits that a lock algorithm implements.

use std::fmt::Debug;
use std::hash::Hash;

use super::{Outbox, ProcessId, ProcessSet, Timer};

/// What processes send each other. Its `Debug` form is its label in logs, traces and diagrams.
pub trait Message: Clone + Eq + Hash + Debug + Send + 'static {
    /// A short name such as `"REQUEST"`. Reports count messages by it.
    fn kind(&self) -> &'static str;

    /// Whether this is upkeep, such as a heartbeat, which reports count apart.
    fn is_control(&self) -> bool {
        false
    }
}

/// One process of a mutual exclusion algorithm, as a state machine.
///
/// A driver calls [`new`](Self::new) and [`start`](Self::start), and then, any number of times:
/// [`request`](Self::request); nothing of its own accord until the algorithm calls
/// [`Outbox::enter`]; [`release`](Self::release). Messages and timers arrive at any point after
/// the start, also inside the critical section.
///
/// Each method must depend on the state and its arguments alone. The checker and the replay rely
/// on that, so read no clock, draw no random number, and use ordered collections.
pub trait Algorithm: Clone + Eq + Hash + Debug + Send + 'static {
    /// The name in reports and trace files.
    const NAME: &'static str;

    /// What the processes send each other.
    type Message: Message;

    /// The first state of process `me`, one of `processes`.
    fn new(me: ProcessId, processes: usize) -> Self;

    /// The process begins to run, for the first time or after a crash.
    fn start(&mut self, _out: &mut Outbox<Self::Message>) {}

    /// The process wants to enter the critical section.
    fn request(&mut self, out: &mut Outbox<Self::Message>);

    /// A message has arrived.
    fn receive(&mut self, from: ProcessId, message: Self::Message, out: &mut Outbox<Self::Message>);

    /// The process has left the critical section.
    fn release(&mut self, out: &mut Outbox<Self::Message>);

    /// A timer from [`Outbox::set_timer`] has run out.
    fn timeout(&mut self, _timer: Timer, _out: &mut Outbox<Self::Message>) {}

    /// Whom the current request waits for, if the algorithm can tell. A stuck run reports it.
    fn waiting_for(&self) -> ProcessSet {
        ProcessSet::new()
    }

    /// The state after a crash: `fresh`, plus whatever `self` keeps on stable storage.
    ///
    /// Such fields count as written before any message of the same step is sent.
    #[must_use]
    fn after_crash(&self, fresh: Self) -> Self {
        fresh
    }
}
