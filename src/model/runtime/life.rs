//! The life of a model's thread, seen from inside: its closure, then its destructors.

use std::io;

use super::call::{Answer, Call};
use super::context;
use super::coroutine::{Coroutine, suspend};
use super::panics::guarded;
use crate::model::graph::{Op, Request};

/// Makes the coroutine of the current thread.
pub(super) fn start() -> io::Result<Coroutine> {
    Coroutine::new(context::with(|context| context.me().stack_size), live)
}

fn live(first: Answer) {
    let (is_main, body) = context::with(|context| (context.current == 0, context.me().body.take()));
    let body = body.expect("a thread starts once");
    if first.unwinds {
        suspend(Call::Ended);
        guarded(|| drop(body));
    } else {
        guarded(body);
        suspend(Call::Ended);
    }

    while let Some(local) = context::with(|it| it.me().locals.iter_mut().find_map(|it| it.1.take()))
    {
        guarded(|| drop(local));
    }
    if is_main {
        context::with(|context| context.has_returned = true);
        suspend(Call::Op(Request::new(Op::JoinAll)));
        while let Some((_, value)) = context::with(|context| context.statics.pop_first()) {
            guarded(|| (value.free)(value.address));
        }
    }
}
