//! A thread's identity, and parking.

use std::fmt;
use std::panic::Location;
use std::time::Duration;

use crate::model::api::sync::token;
use crate::model::graph::{self, Word, Words};
use crate::model::runtime::{context, is_running};

/// A handle of a thread.
#[derive(Clone, Debug)]
pub struct Thread(pub(super) Inner);

#[derive(Clone, Debug)]
pub(super) enum Inner {
    Real(std::thread::Thread),
    Model { execution: u64, id: graph::ThreadId, name: Option<String>, exit: Word },
}

/// No other thread of the same execution has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ThreadId(Id);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Id {
    Real(std::thread::ThreadId),
    Model(graph::ThreadId),
}

const PARKS: Words =
    Words { done: "is unparked", failed: "parks, and times out", waiting: "is parked" };

/// The thread that calls this.
pub fn current() -> Thread {
    match is_running() {
        true => Thread::of_model(context::with(|context| context.current)),
        false => Thread(Inner::Real(std::thread::current())),
    }
}

/// Sleeps until this thread is [unparked](Thread::unpark), or for no reason.
#[track_caller]
pub fn park() {
    let Some(token) = own_token() else { return std::thread::park() };
    if !token.wakes_spuriously(
        Location::caller(),
        &const { Words::done("parks, and wakes for no reason") },
    ) {
        token::take(token, true).at(Location::caller()).told(&PARKS).run();
    }
}

/// Like [`park`], but for no longer than `duration`.
#[track_caller]
pub fn park_timeout(duration: Duration) {
    let Some(token) = own_token() else { return std::thread::park_timeout(duration) };
    if !token::take(token, false).at(Location::caller()).told(&PARKS).run().has_written {
        super::sleep(duration);
    }
}

fn own_token() -> Option<Word> {
    is_running().then(|| context::with(|context| context.me().exit).part(0))
}

impl Thread {
    pub(super) fn of_model(id: graph::ThreadId) -> Self {
        context::with(|context| {
            let thread = &context.threads[id];
            Self(Inner::Model {
                execution: context.id,
                id,
                name: thread.name.clone(),
                exit: thread.exit,
            })
        })
    }

    /// Its id.
    pub fn id(&self) -> ThreadId {
        ThreadId(match &self.0 {
            Inner::Real(thread) => Id::Real(thread.id()),
            Inner::Model { id, .. } => Id::Model(*id),
        })
    }

    /// The name that its [`Builder`](super::Builder) gave it.
    pub fn name(&self) -> Option<&str> {
        match &self.0 {
            Inner::Real(thread) => thread.name(),
            Inner::Model { name, .. } => name.as_deref(),
        }
    }

    /// Ends its [`park`], or else its next one.
    #[track_caller]
    pub fn unpark(&self) {
        match &self.0 {
            Inner::Real(thread) => thread.unpark(),
            Inner::Model { .. } => {
                let words = &const { Words::done("unparks {}") };
                token::give(self.exit().part(0)).at(Location::caller()).told(words).run();
            }
        }
    }

    /// The word that a thread of this execution writes when it ends.
    #[track_caller]
    pub(super) fn exit(&self) -> Word {
        match self.0 {
            Inner::Model { execution, exit, .. }
                if is_running() && context::with(|it| it.id) == execution =>
            {
                exit
            }
            _ => panic!(
                "this thread has outlived its execution; keep its handle inside the model's closure"
            ),
        }
    }
}

impl fmt::Debug for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Id::Real(id) => id.fmt(f),
            Id::Model(id) => f.debug_tuple("ThreadId").field(&id).finish(),
        }
    }
}
