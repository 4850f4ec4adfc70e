//! Mistakes that lecture notes make. Most replace one rule of a correct algorithm from outside.

mod no_lock;
mod priority;
mod timeouts;
mod two_stores;
mod votes;

use std::fmt::{self, Debug};
use std::hash::Hash;

pub use no_lock::NoLock;
pub(crate) use priority::{CurrentClock, NewestFirst, NoTiebreak};
pub(crate) use timeouts::{NewTokenOnTimeout, SilenceIsConsent};
pub(crate) use two_stores::TwoStores;
pub(crate) use votes::{NoDisplacedFailed, NoInquire, NoQueue, OneVote};

use crate::actor::{Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::machine::Input;
use crate::lock::Algorithm;
use crate::lock::operations::{RELEASE, REQUEST};

type MessageOf<F> = <<F as Flaw>::Correct as Algorithm>::Message;

/// Stands between a driver and a correct algorithm, and gets one thing wrong.
pub(crate) trait Flaw: Clone + Default + Eq + Hash + Debug + Send + 'static {
    const NAME: &'static str;
    type Correct: Algorithm;

    fn step(
        &mut self,
        correct: &mut Self::Correct,
        input: Input<MessageOf<Self>>,
        out: &mut Outbox<MessageOf<Self>>,
    );

    fn holder(&self, correct: &Self::Correct, me: ProcessId) -> Option<ProcessId> {
        correct.holder(me)
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Flawed<F: Flaw> {
    correct: F::Correct,
    flaw: F,
}

impl<F: Flaw> Algorithm for Flawed<F> {
    const NAME: &'static str = F::NAME;
    type Message = MessageOf<F>;

    fn new(me: ProcessId, processes: usize) -> Self {
        Self { correct: F::Correct::new(me, processes), flaw: F::default() }
    }

    fn start(&mut self, out: &mut Outbox<Self::Message>) {
        self.correct.start(out);
    }

    fn request(&mut self, out: &mut Outbox<Self::Message>) {
        self.flaw.step(&mut self.correct, Input::Invoke(REQUEST, None), out);
    }

    fn receive(
        &mut self,
        from: ProcessId,
        message: Self::Message,
        out: &mut Outbox<Self::Message>,
    ) {
        self.flaw.step(&mut self.correct, Input::Message(from, message), out);
    }

    fn release(&mut self, out: &mut Outbox<Self::Message>) {
        self.flaw.step(&mut self.correct, Input::Invoke(RELEASE, None), out);
    }

    fn timeout(&mut self, timer: Timer, out: &mut Outbox<Self::Message>) {
        self.flaw.step(&mut self.correct, Input::Timeout(timer), out);
    }

    fn waiting_for(&self) -> ProcessSet {
        self.correct.waiting_for()
    }

    fn holder(&self, me: ProcessId) -> Option<ProcessId> {
        self.flaw.holder(&self.correct, me)
    }
}

impl<F: Flaw> Debug for Flawed<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} with {:?}", self.correct, self.flaw)
    }
}
