//! Threads that borrow.

#![allow(unsafe_code, reason = "std's `scope` needs no `'static`")]

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::{Location, RefUnwindSafe};
use std::{fmt, io};

use parking_lot::Mutex;

use super::current::{Thread, ThreadId, current};
use super::spawn::{Builder, End, JoinHandle};
use crate::model::graph::Site;

/// Spawns threads that end before [`scope`] returns.
pub struct Scope<'scope, 'env: 'scope> {
    owner: ThreadId,
    /// Those that are not yet joined, each with the thread that spawned it.
    threads: Mutex<Vec<(ThreadId, End)>>,
    lifetimes: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Like a [`JoinHandle`], for a thread of a [`Scope`].
pub struct ScopedJoinHandle<'scope, T> {
    handle: JoinHandle<T>,
    owner: ThreadId,
    threads: &'scope Mutex<Vec<(ThreadId, End)>>,
}

/// Joins all threads, also when its own unwinds.
struct Joiner<'a> {
    threads: &'a Mutex<Vec<(ThreadId, End)>>,
    /// The threads whose children are next. That order is the same in every run.
    parents: VecDeque<ThreadId>,
    site: Site,
}

/// Like std's.
///
/// # Panics
///
/// If a thread has panicked and was not joined.
#[track_caller]
pub fn scope<'env, F, T>(work: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let scope = Scope { owner: current().id(), threads: Mutex::default(), lifetimes: PhantomData };
    let mut joiner =
        Joiner { threads: &scope.threads, parents: [scope.owner].into(), site: Location::caller() };
    let result = work(&scope);
    assert!(!joiner.join_all(), "a scoped thread panicked");
    result
}

impl<'scope> Scope<'scope, '_> {
    /// Spawns a thread that may borrow from outside the scope.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, work: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        Builder::new().spawn_scoped(self, work).expect("the system starts a thread")
    }
}

impl Builder {
    /// Like [`Scope::spawn`].
    ///
    /// # Errors
    ///
    /// If the system refuses a real thread.
    #[track_caller]
    pub fn spawn_scoped<'scope, F, T>(
        self,
        scope: &'scope Scope<'scope, '_>,
        work: F,
    ) -> io::Result<ScopedJoinHandle<'scope, T>>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        // SAFETY: it is `Send`, and `scope` neither returns nor unwinds before the thread has ended.
        let handle = unsafe { self.spawn_unchecked(work) }?;
        scope.threads.lock().push((current().id(), handle.end.clone()));
        Ok(ScopedJoinHandle { handle, owner: scope.owner, threads: &scope.threads })
    }
}

impl<T> ScopedJoinHandle<'_, T> {
    /// Waits for the thread to end.
    ///
    /// # Errors
    ///
    /// Outside a model, the payload if the thread has panicked.
    #[track_caller]
    pub fn join(self) -> std::thread::Result<T> {
        let id = self.thread().id();
        let result = self.handle.join();
        // What another thread has joined, the owner has not yet seen to end.
        let mut threads = self.threads.lock();
        if current().id() == self.owner && threads.iter().all(|(parent, _)| *parent != id) {
            threads.retain(|(_, end)| end.thread.id() != id);
        }
        result
    }

    /// The thread.
    pub fn thread(&self) -> &Thread {
        self.handle.thread()
    }

    /// Whether the thread has ended.
    #[track_caller]
    pub fn is_finished(&self) -> bool {
        self.handle.is_finished()
    }
}

impl Joiner<'_> {
    /// Returns whether a thread has panicked unseen.
    fn join_all(&mut self) -> bool {
        let mut has_panicked = false;
        while let Some(end) = self.next() {
            has_panicked |= end.wait(self.site);
            self.threads.lock().retain(|(_, other)| other.thread.id() != end.thread.id());
            self.parents.push_back(end.thread.id());
        }
        has_panicked
    }

    fn next(&mut self) -> Option<End> {
        let threads = self.threads.lock();
        while let Some(parent) = self.parents.front() {
            match threads.iter().find(|(spawner, _)| spawner == parent) {
                Some((_, child)) => return Some(child.clone()),
                None => self.parents.pop_front(),
            };
        }
        threads.first().map(|(_, end)| end.clone())
    }
}

impl Drop for Joiner<'_> {
    fn drop(&mut self) {
        self.join_all();
    }
}

impl RefUnwindSafe for Scope<'_, '_> {}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ScopedJoinHandle<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScopedJoinHandle").finish_non_exhaustive()
    }
}
