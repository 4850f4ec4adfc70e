//! Notices when a model calls `loom::thread::yield_now`.
//!
//! After a yield loom makes another thread take its next step, and never tries the other order. So
//! a search with a yield is not exhaustive. loom tells of one only in its log, which is read here.

use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

use tracing::dispatcher::{self, DefaultGuard, Dispatch};
use tracing::field::Field;
use tracing::level_filters::{LevelFilter, STATIC_MAX_LEVEL};
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::{Interest, NoSubscriber};
use tracing::{Event, Metadata, Subscriber};

// All of loom's threads share one real thread, and so these.
thread_local! {
    static COUNT: Cell<u64> = const { Cell::new(0) };
    static IS_OWN: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, this thread's yields are counted.
pub(super) struct Counting {
    before: u64,
    _reading: DefaultGuard,
}

impl Counting {
    pub(super) fn start() -> Self {
        // While there is one subscriber alone, a thread that lacks it can turn a line off for all.
        static SECOND: LazyLock<Dispatch> = LazyLock::new(|| Dispatch::new(NoSubscriber::new()));
        LazyLock::force(&SECOND);
        let reader = Reader(dispatcher::get_default(Dispatch::clone));
        Self { before: COUNT.get(), _reading: dispatcher::set_default(&Dispatch::new(reader)) }
    }

    /// A program can compile that line of the log out, and then nobody can tell.
    pub(super) fn may_have_yielded(&self) -> bool {
        COUNT.get() > self.before || STATIC_MAX_LEVEL < LevelFilter::TRACE
    }
}

/// Yields for a reason that the result states in other words.
pub(super) fn uncounted() {
    IS_OWN.set(true);
    loom::thread::yield_now();
    IS_OWN.set(false);
}

/// Hands all on to the subscriber that the program has set, if any.
struct Reader(Dispatch);

fn may_be_yield(line: &Metadata<'_>) -> bool {
    let has = |name| line.fields().field(name).is_some();
    line.target() == "loom::rt" && has("thread") && has("switch")
}

impl Subscriber for Reader {
    fn register_callsite(&self, line: &'static Metadata<'static>) -> Interest {
        if may_be_yield(line) { Interest::always() } else { self.0.register_callsite(line) }
    }

    fn enabled(&self, line: &Metadata<'_>) -> bool {
        may_be_yield(line) || self.0.enabled(line)
    }

    fn event(&self, event: &Event<'_>) {
        if may_be_yield(event.metadata()) {
            event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
                if field.name() == "message" && format!("{value:?}") == "yield_now" {
                    COUNT.set(COUNT.get() + u64::from(!IS_OWN.take()));
                }
            });
        }
        if self.0.enabled(event.metadata()) {
            self.0.event(event);
        }
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        self.0.new_span(span)
    }

    fn clone_span(&self, span: &Id) -> Id {
        self.0.clone_span(span)
    }

    fn try_close(&self, span: Id) -> bool {
        self.0.try_close(span)
    }

    fn record(&self, span: &Id, values: &Record<'_>) {
        self.0.record(span, values);
    }

    fn record_follows_from(&self, span: &Id, follows: &Id) {
        self.0.record_follows_from(span, follows);
    }

    fn enter(&self, span: &Id) {
        self.0.enter(span);
    }

    fn exit(&self, span: &Id) {
        self.0.exit(span);
    }
}
