//! Panics in a model: they print nothing, and none aborts the program.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::Once;

use super::call::{Call, Cause, Panic};
use super::context;
use super::coroutine::{instead_of_abort, is_running, suspend};

thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });

/// What a thread unwinds with when another has failed.
pub(super) struct Cancelled;

/// Like std's `panicking`, but each thread of a model has its own answer.
pub fn panicking() -> bool {
    std::thread::panicking() && (!is_running() || context::with(|it| it.is_panicking()))
}

/// While it lives, this real thread's panics print nothing.
pub(crate) struct Quiet {
    was_quiet: bool,
}

pub(crate) fn quietly() -> Quiet {
    install_hook();
    Quiet { was_quiet: IS_QUIET.replace(true) }
}

impl Drop for Quiet {
    fn drop(&mut self) {
        IS_QUIET.set(self.was_quiet);
    }
}

/// Runs a part of a model's thread, and reports a panic that leaves it.
pub(super) fn guarded(part: impl FnOnce()) {
    let Err(payload) = panic::catch_unwind(AssertUnwindSafe(part)) else { return };
    let (thread, noted) = context::with(|it| {
        it.me().is_unwinding = false;
        (it.current, it.me().panic.take())
    });
    if !payload.is::<Cancelled>() {
        let message = message_of(&*payload);
        let location = noted.filter(|it| it.message == message).and_then(|it| it.location);
        suspend(Call::Fail(Box::new(Cause::Panic { thread, panic: Panic { message, location } })));
    }
}

fn message_of(payload: &(dyn Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic with no text").to_owned()
}

/// Other threads' panics print as before.
pub(super) fn install_hook() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // The method that tells this is not stable yet.
            let aborts = || format!("{info:?}").contains("can_unwind: false");
            if is_running() {
                note(info, aborts());
            } else if !IS_QUIET.get() || aborts() {
                print(info);
            }
        }));
    });
}

fn note(info: &PanicHookInfo<'_>, aborts: bool) {
    let location = info.location().map(|at| format!("{}:{}", at.file(), at.line()));
    let mut panic = Panic { message: message_of(info.payload()), location };
    let mut thread = 0;
    context::try_with(|context| {
        thread = context.current;
        let me = context.me();
        let earlier = me.panic.replace(panic.clone());
        if aborts
            && panic.message.contains("in a destructor")
            && let Some(earlier) = earlier
        {
            panic = earlier;
            panic.message += "\nA destructor panicked while its thread was unwinding, which aborts a \
                real program. Let it look at `thread::panicking()` first.";
        }
        me.is_unwinding = true;
    });
    if aborts {
        instead_of_abort(Cause::Panic { thread, panic });
    }
}
