//! Spawning and joining.

#![allow(unsafe_code, reason = "loom's `spawn` needs no `Send`, and std's `scope` no `'static`")]

use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::{fmt, io, mem};

use parking_lot::Mutex;

use super::current::{Inner, Thread};
use crate::model::graph::{Op, Request, Site, Words};
use crate::model::runtime::{context, is_running, quietly, trial};

/// Sets a new thread's name and the size of its stack.
#[derive(Debug, Default)]
#[must_use]
pub struct Builder {
    name: Option<String>,
    stack_size: Option<usize>,
}

/// Waits for a thread, and takes its result.
pub struct JoinHandle<T> {
    pub(super) end: End,
    /// `None` once it is joined.
    result: Option<Arc<Mutex<Option<std::thread::Result<T>>>>>,
}

/// The end of a thread, whatever it returns.
#[derive(Clone)]
pub(super) struct End {
    pub(super) thread: Thread,
    /// The thread returns whether it has panicked.
    real: Option<Arc<Mutex<Option<std::thread::JoinHandle<bool>>>>>,
}

/// Like std's. In a model, a panic of the new thread fails the model at once.
///
/// As in loom, `work` need not be `Send`, since a model's threads are coroutines. Outside a model it
/// runs on a real thread, and then it must be. [`Builder::spawn`] has the compiler check that.
#[track_caller]
pub fn spawn<F: FnOnce() -> T + 'static, T: 'static>(work: F) -> JoinHandle<T> {
    // SAFETY: it borrows nothing. That it may be sent is the word of the caller: see above.
    unsafe { Builder::new().spawn_unchecked(work) }.expect("the system starts a thread")
}

impl Builder {
    /// With no name, and a stack of the usual size.
    pub fn new() -> Self {
        Self::default()
    }

    /// A story calls the thread by this name.
    pub fn name(self, name: String) -> Self {
        Self { name: Some(name), ..self }
    }

    /// In bytes. A thread of a model has at least 2 MiB.
    pub fn stack_size(self, size: usize) -> Self {
        Self { stack_size: Some(size), ..self }
    }

    /// Like [`spawn`].
    ///
    /// # Errors
    ///
    /// If the system refuses a real thread.
    #[track_caller]
    pub fn spawn<F, T>(self, work: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + Send + 'static,
        T: Send + 'static,
    {
        // SAFETY: by the bounds.
        unsafe { self.spawn_unchecked(work) }
    }

    /// # Safety
    ///
    /// What `work` borrows must outlive the thread. Outside a model, it and its result must be `Send`.
    #[track_caller]
    pub(super) unsafe fn spawn_unchecked<'a, F, T>(self, work: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + 'a,
        T: 'a,
    {
        let result = Arc::new(Mutex::new(None));
        let theirs = Arc::clone(&result);
        let end = if is_running() {
            let body: Box<dyn FnOnce() + 'a> = Box::new(move || {
                let value = work();
                *theirs.lock() = Some(Ok(value));
                let_go(&super::current(), &theirs);
            });
            // SAFETY: only the lifetime changes, for which the caller answers.
            let body = unsafe { mem::transmute::<Box<dyn FnOnce() + 'a>, Box<dyn FnOnce()>>(body) };
            self.spawn_in_model(body, Location::caller())
        } else {
            type Body<'a> = Box<dyn FnOnce() -> bool + 'a>;
            let body: Body<'a> = Box::new(move || {
                let result = panic::catch_unwind(AssertUnwindSafe(work));
                theirs.lock().insert(result).is_err()
            });
            // SAFETY: only the lifetime and `Send` change, for which the caller answers.
            self.spawn_real(unsafe {
                mem::transmute::<Body<'a>, Box<dyn FnOnce() -> bool + Send>>(body)
            })?
        };
        Ok(JoinHandle { end, result: Some(result) })
    }

    fn spawn_in_model(self, body: Box<dyn FnOnce()>, site: Site) -> End {
        Request::new(Op::Spawn).at(site).told(&const { Words::done("spawns {}") }).run();
        let id = context::with(|context| {
            context.add_thread(self.name, self.stack_size.unwrap_or(0), site, body);
            context.threads.len() - 1
        });
        End { thread: Thread::of_model(id), real: None }
    }

    /// `body` returns whether the thread has panicked.
    fn spawn_real(self, body: Box<dyn FnOnce() -> bool + Send>) -> io::Result<End> {
        let mut builder = std::thread::Builder::new();
        if let Some(name) = self.name {
            builder = builder.name(name);
        }
        if let Some(size) = self.stack_size {
            builder = builder.stack_size(size);
        }
        let participant = trial::participant();
        let handle = builder.spawn(move || {
            let _quiet = participant.as_ref().inspect(|it| it.begin()).map(|_| quietly());
            let has_panicked = body();
            participant.filter(|_| has_panicked).iter().for_each(|it| it.fail());
            has_panicked
        })?;
        let thread = Thread(Inner::Real(handle.thread().clone()));
        Ok(End { thread, real: Some(Arc::new(Mutex::new(Some(handle)))) })
    }
}

/// Of a thread and a handle that is not joined, the later one drops the result. A model has to see
/// which that is, if the result has a destructor.
fn let_go<T>(thread: &Thread, result: &Mutex<Option<std::thread::Result<T>>>) {
    if mem::needs_drop::<T>()
        && thread.exit().part(1).update(AcqRel, [0; 2], |_, _| Some(1)).run().value == 1
    {
        let value = result.lock().take();
        drop(value);
    }
}

impl End {
    /// Returns whether the thread has panicked, unless an earlier call has said so.
    pub(super) fn wait(&self, site: Site) -> bool {
        let Some(real) = &self.real else {
            let words =
                &const { Words { done: "joins {}", failed: "", waiting: "waits to join {}" } };
            self.thread.exit().published().at(site).told(words).run();
            return false;
        };
        let mut handle = real.lock();
        handle.take().is_some_and(|handle| handle.join().unwrap_or(true))
    }
}

impl<T> JoinHandle<T> {
    /// Waits for the thread to end.
    ///
    /// # Errors
    ///
    /// Outside a model, the payload if the thread has panicked.
    #[track_caller]
    pub fn join(mut self) -> std::thread::Result<T> {
        self.end.wait(Location::caller());
        let result = self.result.take().and_then(|result| result.lock().take());
        result
            .unwrap_or_else(|| Err(Box::new("the thread was unwound, since the model has failed")))
    }

    /// The thread.
    pub fn thread(&self) -> &Thread {
        &self.end.thread
    }

    /// Whether the thread has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        match &self.end.real {
            Some(_) => self.result.as_ref().is_none_or(|it| Arc::strong_count(it) == 1),
            None => self.end.thread.exit().load(Acquire).at(Location::caller()).run().value == 1,
        }
    }
}

impl<T> Drop for JoinHandle<T> {
    fn drop(&mut self) {
        if let Some(result) =
            self.result.as_ref().filter(|_| self.end.real.is_none() && is_running())
        {
            let_go(&self.end.thread, result);
        }
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}
