//! The model's threads are coroutines on one real thread, each with a stack of its own.

#![allow(unsafe_code, reason = "a switch of stacks")]

use std::cell::{Cell, RefCell};
use std::{io, mem, ptr};

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};
use parking_lot::Mutex;

use super::call::{Answer, Call, Cause};

/// That of a thread of std's.
const STACK_SIZE: usize = 2 << 20;
const MOST_SPARE_STACKS: usize = 64;

/// A stack costs more to map than a small model does to check.
static SPARE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

thread_local! {
    /// Null unless a coroutine is running.
    static YIELDER: Cell<*const Yielder<Answer, Call>> = const { Cell::new(ptr::null()) };
    static ABORT: Cell<Option<Box<Cause>>> = const { Cell::new(None) };
    static STACKS: RefCell<Stacks> = const { RefCell::new(Stacks(Vec::new())) };
}

struct Stacks(Vec<DefaultStack>);

pub(super) struct Coroutine {
    /// `None` once it has returned.
    running: Option<corosensei::Coroutine<Answer, Call, (), DefaultStack>>,
    has_usual_stack: bool,
}

/// Whether this is a thread of a model.
#[inline]
pub(crate) fn is_running() -> bool {
    !YIELDER.get().is_null()
}

/// Stops this thread of a model until the execution answers.
pub(super) fn suspend(call: Call) -> Answer {
    let yielder = YIELDER.replace(ptr::null());
    // SAFETY: it is set only while its coroutine runs, and lives on that coroutine's stack.
    let answer = unsafe { yielder.as_ref() }.expect("this is a thread of a model").suspend(call);
    YIELDER.set(yielder);
    answer
}

/// This thread of a model is about to abort the program. Makes it switch to its execution instead,
/// for good. The panic hook cannot do that itself, since it runs under a lock of std's.
pub(super) fn instead_of_abort(cause: Cause) {
    extern "C" fn on_abort(signal: libc::c_int) {
        if let Some(cause) = ABORT.take() {
            suspend(Call::Aborts(cause));
        }
        // SAFETY: both are allowed in a handler. The abort is not ours, so it goes ahead.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    ABORT.set(Some(Box::new(cause)));
    // SAFETY: `abort` raises the signal on this thread and this stack, outside any allocation.
    unsafe { libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t) };
}

impl Coroutine {
    /// `body` gets the first answer, and must not unwind.
    pub(super) fn new(stack_size: usize, body: impl FnOnce(Answer) + 'static) -> io::Result<Self> {
        let has_usual_stack = stack_size <= STACK_SIZE;
        let spare =
            || STACKS.with_borrow_mut(|it| it.0.pop()).or_else(|| SPARE_STACKS.lock().pop());
        let stack = match has_usual_stack.then(spare).flatten() {
            Some(stack) => stack,
            None => DefaultStack::new(stack_size.max(STACK_SIZE))?,
        };
        let running = corosensei::Coroutine::with_stack(stack, |yielder, first| {
            YIELDER.set(yielder);
            body(first);
            YIELDER.set(ptr::null());
        });
        Ok(Self { running: Some(running), has_usual_stack })
    }

    /// Runs it up to its next call, or to its end.
    pub(super) fn resume(&mut self, answer: Answer) -> Option<Call> {
        if let CoroutineResult::Yield(call) = self.running.as_mut()?.resume(answer) {
            return Some(call);
        }
        let stack = self.running.take()?.into_stack();
        if self.has_usual_stack {
            STACKS.with_borrow_mut(|stacks| stacks.0.push(stack));
        }
        None
    }
}

impl Drop for Coroutine {
    /// One that could not be unwound keeps its stack, since others may have borrowed from it.
    fn drop(&mut self) {
        mem::forget(self.running.take());
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut spare = SPARE_STACKS.lock();
        spare.append(&mut self.0);
        spare.truncate(MOST_SPARE_STACKS);
    }
}
