//! The trait that a lock algorithm implements.

use std::fmt::Debug;
use std::hash::Hash;

use crate::actor::{FaultKind, Message, Outbox, ProcessId, ProcessSet, Property, Symmetry, Timer};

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

    /// The faults that it claims to survive. [`verify`](crate::AnyAlgorithm::verify) fails it for
    /// these, and only tells of the others.
    const SURVIVES: &'static [FaultKind] = &[];

    /// Whether [readers](crate::Handle::read) ask by [`request_read`](Self::request_read), and may be inside
    /// together. Otherwise each takes the whole lock. If so, a check tries each entry as a read and as a write.
    const READERS_SHARE: bool = false;

    /// What the processes send each other.
    type Message: Message;

    /// Whether it is meant for so many processes. Any other number is refused, and
    /// [`verify`](crate::AnyAlgorithm::verify) leaves it out.
    fn supports(_processes: usize) -> bool {
        true
    }

    /// The first state of process `me`, one of `processes`.
    fn new(me: ProcessId, processes: usize) -> Self;

    /// The process begins to run, for the first time or after a crash.
    fn start(&mut self, _out: &mut Outbox<Self::Message>) {}

    /// The process wants to enter the critical section.
    fn request(&mut self, out: &mut Outbox<Self::Message>);

    /// The process wants to enter only to read. It is called in the place of [`request`](Self::request), and
    /// only with [`READERS_SHARE`](Self::READERS_SHARE). Other readers may then be inside, but no writer.
    fn request_read(&mut self, out: &mut Outbox<Self::Message>) {
        self.request(out);
    }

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

    /// Who has what others wait for at this process, which is `me`. A voter names the process that
    /// has its vote, or none while that is free. A picture then shows who blocks whom.
    fn holder(&self, me: ProcessId) -> Option<ProcessId> {
        Some(me)
    }

    /// The state after a crash: `fresh`, plus whatever `self` keeps on stable storage.
    ///
    /// Such fields count as written before any message of the same step is sent.
    #[must_use]
    fn after_crash(&self, fresh: Self) -> Self {
        fresh
    }

    /// Whether these two or more, of `processes` in all, may be inside together. By default not.
    ///
    /// It is asked at each entry, and a no is an [overlap](crate::Verdict::Overlap). For
    /// k-exclusion it is `inside.len() <= k`. Under recovery the ids are still those of the cluster.
    fn may_share(_inside: &ProcessSet, _processes: usize) -> bool {
        false
    }

    /// What must hold besides exclusion and progress. The limit is 32 properties. Under recovery they are
    /// about one view, whose members go by their rank.
    fn properties() -> Vec<Property<Self, Self::Message>> {
        Vec::new()
    }

    /// Which processes are interchangeable, for a check with [symmetry](crate::Bounds::symmetry). None are if
    /// ids break ties, or give an order in which to serve.
    fn symmetry() -> Option<Symmetry<Self, Self::Message>> {
        None
    }

    /// Shifts clocks and counters down, in all states and in the messages on their way, each with
    /// its sender and receiver. It may also drop messages that can no longer have any effect.
    ///
    /// With that, a search for [starvation](crate::Bounds::starvation) can come to an end. The
    /// system must behave afterwards as it would have before: that is tested in every state of
    /// the search, and in a long run. [`shift_down`](crate::shift_down) does the arithmetic.
    fn rebase(_states: &mut [Self], _messages: &mut Vec<(ProcessId, ProcessId, Self::Message)>) {}
}
