//! A race: shared state, a few threads, and a check once they have ended.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::program::{Body, MAX_THREADS, Program};
use super::results::Exploration;
use super::threads;
use crate::error::{Result, require};
use crate::model::{self, Cast, Tally};

const DEFAULT_MAX_EXECUTIONS: usize = 1_000_000;

/// A program of two or more threads. It fails if a thread or the check panics, if a thread waits
/// for ever, or if two accesses to a [`Cell`](super::Cell) race.
#[derive(Clone)]
pub struct Race {
    program: Arc<Program>,
    max_executions: usize,
}

impl Race {
    /// Starts a race whose threads share what `setup` returns. Each run starts from a fresh value.
    pub fn builder<S: Send + Sync + 'static>(
        setup: impl Fn() -> S + Send + Sync + 'static,
    ) -> Builder<S> {
        Builder {
            program: Program {
                setup: Box::new(move || Arc::new(setup())),
                threads: Vec::new(),
                checks: Vec::new(),
            },
            max_executions: DEFAULT_MAX_EXECUTIONS,
            state: PhantomData,
        }
    }

    /// Runs the race on real threads, over and over for about `duration`, and counts the trials
    /// that fail. A data race counts only by its consequences.
    ///
    /// # Errors
    /// [`Error::ThreadRefused`](crate::Error::ThreadRefused).
    pub fn hammer(&self, duration: Duration) -> Result<Tally> {
        threads::hammer(&self.program, duration)
    }

    /// Runs each execution that the language allows, until one fails or none is left. That is a
    /// [model](mod@crate::model) with no spurious wake-ups, which no environment variable shortens.
    #[track_caller]
    pub fn explore(&self) -> Exploration {
        let mut search = model::Builder::without_environment();
        (search.max_permutations, search.spurious) = (Some(self.max_executions), 0);
        search.cast = Cast::Spawned;
        let program = Arc::clone(&self.program);
        Exploration::of(search.explore(move || program.run()))
    }
}

/// Describes a [`Race`] on shared state of type `S`.
#[must_use]
pub struct Builder<S> {
    program: Program,
    max_executions: usize,
    state: PhantomData<fn(&S)>,
}

impl<S: 'static> Builder<S> {
    /// Adds a thread. The threads are called A, B, C and so on, in the order in which they are added.
    pub fn thread(mut self, body: impl Fn(&S) + Send + Sync + 'static) -> Self {
        self.program.threads.push(Self::erase(body));
        self
    }

    /// Adds `count` threads with one body, which gets a number from 0 to `count - 1`.
    pub fn threads(self, count: usize, body: impl Fn(&S, usize) + Send + Sync + 'static) -> Self {
        let body = Arc::new(body);
        // One too many is enough for `build` to refuse.
        (0..count.min(MAX_THREADS + 1)).fold(self, |builder, me| {
            let body = Arc::clone(&body);
            builder.thread(move |state| body(state, me))
        })
    }

    /// Adds a check of the final state, which runs once all threads have ended. It fails by a
    /// panic, as from `assert!`.
    pub fn check(mut self, check: impl Fn(&S) + Send + Sync + 'static) -> Self {
        self.program.checks.push(Self::erase(check));
        self
    }

    /// How many executions a search may run before it is [cut short](Exploration::CutShort).
    /// The default is a million.
    pub fn max_executions(mut self, executions: usize) -> Self {
        self.max_executions = executions;
        self
    }

    /// # Errors
    /// [`Error::Invalid`](crate::Error::Invalid) unless there are 2 to 26 threads.
    pub fn build(self) -> Result<Race> {
        let threads = self.program.threads.len();
        require!(threads >= 2, "a race needs at least 2 threads, not {threads}; add a `thread`");
        require!(
            threads <= MAX_THREADS,
            "a race has at most {MAX_THREADS} threads; leave some out"
        );
        Ok(Race { program: Arc::new(self.program), max_executions: self.max_executions })
    }

    fn erase(body: impl Fn(&S) + Send + Sync + 'static) -> Body {
        Box::new(move |state| body(state.downcast_ref().expect("the setup returns an `S`")))
    }
}

impl fmt::Debug for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Race").field("threads", &self.program.threads.len()).finish_non_exhaustive()
    }
}

impl<S> fmt::Debug for Builder<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").finish_non_exhaustive()
    }
}
