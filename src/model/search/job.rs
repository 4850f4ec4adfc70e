//! A search is a stack of jobs. Each takes one run of the closure, and leaves further jobs.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::schedule::Step;
use crate::model::graph::{Choice, EventId, Graph, Request, Role, ThreadId};
use crate::model::runtime::{Execution, Progress};

/// Stands for all executions that begin with its steps.
#[derive(Clone, Default)]
pub(super) struct Job {
    /// The steps of the run that found it. Its siblings share them.
    parent: Arc<[Step]>,
    branch: Branch,
}

/// A job whose parent has not ended yet.
#[derive(Clone, Default)]
pub(super) struct Branch {
    /// It begins with so many of the parent's steps,
    pub(super) shared: usize,
    /// and goes on with these.
    pub(super) rest: SmallVec<[Step; 1]>,
    pub(super) turn: Turn,
    /// It stands for nothing if the thread that it has moved up is in an endless loop.
    pub(super) tests_loop: bool,
}

/// Where a search with a bound on preemptions stands.
#[derive(Clone, Default)]
pub(super) struct Turn {
    pub(super) preemptions: usize,
    /// The thread that must go next.
    pub(super) next: Option<ThreadId>,
    /// Up to this number of events, that thread is in a loop that is known to end.
    pub(super) loop_ends: EventId,
    /// The threads that were preempted, each with the number of events by then.
    pub(super) preempted: SmallVec<[(ThreadId, usize); 2]>,
    /// The thread that has paid for yielding in vain, until it makes progress or another runs.
    pub(super) ignores_yields: Option<ThreadId>,
}

/// How a job's run ends, if it does not fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Run {
    Complete,
    /// It has nothing new from some point on, as when a wait has gone round once too often.
    Abandoned,
}

impl Job {
    pub(super) fn all(graph: &Graph, branches: &mut Vec<Branch>) -> impl Iterator<Item = Self> {
        let shared = branches.iter().map(|branch| branch.shared).max().unwrap_or(0);
        let parent: Arc<[Step]> = Step::all(&graph.events()[..shared]).collect();
        branches.drain(..).map(move |branch| Self { parent: Arc::clone(&parent), branch })
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.parent[..self.branch.shared].iter().chain(&self.branch.rest)
    }

    pub(super) fn tests_loop(&self) -> bool {
        self.branch.tests_loop
    }

    pub(super) fn turn(&self) -> &Turn {
        &self.branch.turn
    }
}

impl Branch {
    /// The same run so far, and then another choice for the thread's next step.
    pub(super) fn choosing(
        graph: &Graph,
        thread: ThreadId,
        request: &Request,
        choice: Choice,
    ) -> Self {
        let signature = Some(request.signature());
        let step = Step { thread, choice, role: Role::InTurn, waits: false, signature };
        Self { shared: graph.events().len(), rest: smallvec![step], ..Self::default() }
    }

    /// The thread has just shown its loop to be endless, with the events from `first` on. In this
    /// branch it waits without those.
    pub(super) fn waiting(graph: &Graph, thread: ThreadId, first: EventId) -> Self {
        let wait = graph.latest(thread).map(Step::of).expect("the thread waits");
        Self { shared: first, rest: smallvec![wait], ..Self::default() }
    }
}

/// To unwind the threads would run the user's destructors in states that they were not written for.
pub(super) fn abandon(execution: &mut Execution<'_>) -> Progress<Run> {
    execution.finish().map(|()| Run::Abandoned)
}
