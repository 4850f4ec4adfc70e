//! Where a state machine writes its effects.

use std::collections::VecDeque;
use std::time::Duration;
use std::{iter, mem};

use super::{Caller, Message, ProcessId, Timer};

/// More messages than this in one step mean that a handler is looping.
const MAX_SENDS: usize = 1_000_000;
const MAX_OPTIONS: usize = 1000;

/// Collects what one process does in one step. The driver carries it out afterwards.
#[derive(Debug)]
pub struct Outbox<M> {
    me: ProcessId,
    processes: usize,
    pub(crate) sends: Vec<(ProcessId, M)>,
    pub(crate) to_self: VecDeque<M>,
    pub(crate) replies: Vec<(Caller, M)>,
    pub(crate) choices: Vec<Vec<M>>,
    /// `None` cancels the timer.
    pub(crate) timers: Vec<(Timer, Option<Duration>)>,
    /// How often [`enter`](Self::enter) was called.
    pub(crate) entries: usize,
    /// How many of `sends` a network with multicast would have saved.
    pub(crate) multicast_savings: u64,
}

/// One thing that an algorithm wrote to its [`Outbox`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect<M> {
    /// A message for a process, which may be the sender itself.
    Send(ProcessId, M),
    /// A timer was set.
    SetTimer(Timer, Duration),
    /// A timer was cancelled.
    CancelTimer(Timer),
    /// The process enters the critical section.
    Enter,
    /// The answer to a call.
    Reply(Caller, M),
    /// The actor is to get one of these.
    Choose(Vec<M>),
}

impl<M> Outbox<M> {
    /// An actor's process has taken its own by now.
    #[inline]
    pub(crate) fn refuse_choices(&self) {
        assert!(self.choices.is_empty(), "it calls `choose`, which only an `Actor` can");
    }
}

impl<M: Message> Outbox<M> {
    /// An empty outbox, for stepping an algorithm in a unit test or a driver of your own.
    pub fn new(me: ProcessId, processes: usize) -> Self {
        Self {
            me,
            processes,
            sends: Vec::new(),
            to_self: VecDeque::new(),
            replies: Vec::new(),
            choices: Vec::new(),
            timers: Vec::new(),
            entries: 0,
            multicast_savings: 0,
        }
    }

    /// The process that is taking the step.
    pub fn me(&self) -> ProcessId {
        self.me
    }

    /// How many processes there are, this one included.
    pub fn processes(&self) -> usize {
        self.processes
    }

    /// Every process but this one.
    pub fn peers(&self) -> impl Iterator<Item = ProcessId> + use<M> {
        (0..self.me).chain(self.me + 1..self.processes)
    }

    /// Sends a message. An actor's message to itself goes through its mailbox, with no delay or loss.
    /// That of a lock algorithm is free, and arrives within the same step.
    ///
    /// # Panics
    ///
    /// If there is no process `to`, or after a million messages in one step. The drivers turn that
    /// into an error.
    pub fn send(&mut self, to: ProcessId, message: M) {
        let processes = self.processes;
        assert!(to < processes, "sent to process {to}, but there are only {processes}");
        assert!(self.sends.len() + self.to_self.len() < MAX_SENDS, "it sends without end");
        if to == self.me {
            self.to_self.push_back(message);
        } else {
            self.sends.push((to, message));
        }
    }

    /// Sends the same message to each of `recipients`.
    pub fn multicast(&mut self, recipients: impl IntoIterator<Item = ProcessId>, message: M) {
        let before = self.sends.len();
        for to in recipients {
            self.send(to, message.clone());
        }
        if !message.is_control() {
            self.multicast_savings += (self.sends.len() - before).saturating_sub(1) as u64;
        }
    }

    /// Sends the same message to every other process.
    pub fn broadcast(&mut self, message: M) {
        self.multicast(self.peers(), message);
    }

    /// Answers a call that [`invoke`](crate::Actor::invoke) was given, in this step or an earlier one.
    /// It has no effect if the call was answered before, has timed out, or was ended by a crash.
    ///
    /// # Panics
    ///
    /// If another actor was asked. The drivers turn that into an error.
    pub fn reply(&mut self, caller: Caller, answer: M) {
        assert!(
            caller.process == self.me,
            "it replies to {caller:?}; send the answer to that process, which alone can"
        );
        assert!(self.replies.len() < MAX_SENDS, "it replies without end");
        self.replies.push((caller, answer));
    }

    /// Has an actor [`receive`](crate::Actor::receive) one of `options`, from itself and in a step of its own.
    /// The checker tries each, and a run draws one from its seed.
    ///
    /// # Panics
    ///
    /// If there are none, or more than 1,000. The drivers turn that into an error, as they do if a lock
    /// algorithm chooses.
    pub fn choose(&mut self, options: impl IntoIterator<Item = M>) {
        let options = Vec::from_iter(options.into_iter().take(MAX_OPTIONS + 1));
        assert!(
            (1..=MAX_OPTIONS).contains(&options.len()),
            "it chooses among no options or too many; give 1 to {MAX_OPTIONS}"
        );
        assert!(self.choices.len() < MAX_SENDS, "it chooses without end");
        self.choices.push(options);
    }

    /// Asks for a call of [`timeout`](crate::Actor::timeout) once `after` has passed.
    pub fn set_timer(&mut self, timer: Timer, after: Duration) {
        self.timers.push((timer, Some(after)));
    }

    /// Stops a timer, if it is running.
    pub fn cancel_timer(&mut self, timer: Timer) {
        self.timers.push((timer, None));
    }

    /// Enters the critical section. It has no effect unless a request is waiting.
    pub fn enter(&mut self) {
        self.entries += 1;
    }

    /// Empties the outbox: an entry, replies and choices first, then timers, then messages to others and last those to
    /// this process, each in the order of sending.
    pub fn drain(&mut self) -> impl Iterator<Item = Effect<M>> {
        let me = self.me;
        let entries = iter::repeat_n(Effect::Enter, mem::take(&mut self.entries));
        let timers = self.timers.drain(..).map(|(timer, after)| match after {
            Some(after) => Effect::SetTimer(timer, after),
            None => Effect::CancelTimer(timer),
        });
        let to_self = self.to_self.drain(..).map(move |message| (me, message));
        let sends = self.sends.drain(..).chain(to_self);
        let replies = self.replies.drain(..).map(|(caller, answer)| Effect::Reply(caller, answer));
        entries
            .chain(replies)
            .chain(self.choices.drain(..).map(Effect::Choose))
            .chain(timers)
            .chain(sends.map(|(to, message)| Effect::Send(to, message)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sends.is_empty() && self.timers.is_empty() && self.to_self.is_empty()
    }

    /// An empty outbox for the protocol that this one's owner wraps.
    pub(crate) fn nested<Inner: Message>(&self) -> Outbox<Inner> {
        Outbox::new(self.me, self.processes)
    }

    /// Takes over a wrapped protocol's effects. `wrap` readdresses and wraps each message.
    pub(crate) fn absorb<Inner>(
        &mut self,
        inner: Outbox<Inner>,
        mut wrap: impl FnMut(ProcessId, Inner) -> (ProcessId, M),
    ) {
        inner.refuse_choices();
        self.sends.extend(inner.sends.into_iter().map(|(to, message)| wrap(to, message)));
        assert!(self.sends.len() <= MAX_SENDS, "it sends without end");
        for message in inner.to_self {
            let (to, message) = wrap(inner.me, message);
            self.send(to, message);
        }
        self.timers.extend(inner.timers);
        self.entries += inner.entries;
        self.multicast_savings += inner.multicast_savings;
    }
}
