//! Visits every graph exactly once, after TruSt (Kokologiannakis, Marmanis, Gladstein and
//! Vafeiadis, POPL 2022).
//!
//! Take any graph so far, and any thread's next event. In each complete execution that grows from
//! there, the event
//!
//! - reads from, or is placed behind, a write that is already in the graph. Each of those choices is
//!   a branch. Or it
//! - reads from a write that is yet to come. We learn of such a write when it is added, and
//!   *revisit* the read: see `revisit`.
//!
//! The cases do not overlap, so nothing has to be remembered about the executions that are done.

use super::job::{Branch, Job, Run, abandon};
use super::revisit::revisit_reads;
use crate::model::graph::{Choice, EventId, Fit, Graph, Op, Request, Role, Section, ThreadId};
use crate::model::runtime::{Execution, Progress};

pub(super) fn run(
    execution: &mut Execution<'_>,
    job: &Job,
    branches: &mut Vec<Branch>,
    scratch: &mut Graph,
) -> Progress<Run> {
    if job.tests_loop() {
        return test_loop(execution, job, branches);
    }
    let mut steps = job.steps().peekable();
    let mut found = Found { branches, scratch };
    while let Some(step) = steps.next() {
        // A revisited update makes a write that no run has had yet.
        if steps.peek().is_none() && step.role == Role::Revisited && step.fits(execution) {
            found.revisit(
                execution.graph(),
                step.thread,
                &next(execution, step.thread),
                step.choice,
            );
        }
        step.take(execution)?;
    }

    while let Some(thread) = next_thread(execution) {
        if execution.round(thread).is_none() {
            let choice = execution.default_choice(thread);
            found.branch(execution.graph(), thread, &next(execution, thread), choice);
            execution.step(thread, choice, Role::InTurn)?;
            continue;
        }
        // Only a revisit can end a wait, and none goes back past a stale read.
        let (graph, first) = (execution.graph(), execution.graph().events().len());
        let mut own = graph.events_of(thread).iter().rev().map(|&id| &graph.events()[id]);
        let can_end = own.find(|event| event.read.is_some()).is_none_or(|read| read.took_default());
        match execution.wait_if_known(thread) {
            true if can_end => continue,
            true => return abandon(execution),
            false => {}
        }
        if execution.follow_loop(thread, true)? {
            found
                .branches
                .extend(can_end.then(|| Branch::waiting(execution.graph(), thread, first)));
            return abandon(execution);
        }
        found.branch_since(execution.graph(), first);
    }

    if !execution.threads().any(|thread| execution.is_waiting(thread)) {
        return execution.finish().map(|()| Run::Complete);
    }
    // A thread that is blocked by one that waits has had no turn to take an earlier place.
    for thread in execution.threads().filter(|&thread| !execution.is_waiting(thread)) {
        if let Some(request) = execution.request(thread).filter(|request| request.blocks()) {
            found.branch(execution.graph(), thread, request, Choice::default());
        }
    }
    abandon(execution)
}

/// The job moves one more round of a loop in front of the update that has ended the loop. If the
/// loop is endless, there would always be one more such job. So it is kept only if the loop ends.
fn test_loop(
    execution: &mut Execution<'_>,
    job: &Job,
    branches: &mut Vec<Branch>,
) -> Progress<Run> {
    let steps: Vec<_> = job.steps().copied().collect();
    let write = steps.iter().rposition(|step| step.role == Role::MovedUp).unwrap_or(0);
    steps[..write].iter().try_for_each(|step| step.take(execution))?;
    let thread = steps[write].thread;
    if execution.round(thread).is_none()
        || !(execution.wait_if_known(thread) || execution.follow_loop(thread, true)?)
    {
        branches.push(Branch { rest: steps.into(), ..Branch::default() });
    }
    abandon(execution)
}

fn next(execution: &Execution<'_>, thread: ThreadId) -> Request {
    *execution.request(thread).expect("the thread has a next step")
}

/// Any thread would do. This one wastes few runs: a loop is seen for what it is at once, and a
/// thread that yields lets the write that it waits for come first.
fn next_thread(execution: &Execution<'_>) -> Option<ThreadId> {
    let ready = |thread: &ThreadId| execution.is_ready(*thread);
    let in_loop = execution.threads().filter(|&it| execution.round(it).is_some()).find(ready);
    let latest = execution.graph().events().last();
    let first = latest.map_or(0, |it| it.thread + usize::from(matches!(it.request.op, Op::Yield)));
    in_loop.or_else(|| (first..execution.threads().end).chain(0..first).find(ready))
}

struct Found<'a> {
    branches: &'a mut Vec<Branch>,
    scratch: &'a mut Graph,
}

impl Found<'_> {
    /// Adds all that the thread's request could lead to, but for the choice that is `taken`.
    fn branch(&mut self, graph: &Graph, thread: ThreadId, request: &Request, taken: Choice) {
        if !request.is_explored || !request.has_choices() {
            return;
        }
        for (choice, fit) in graph.choices(thread, request) {
            if fit == Fit::Allowed && choice != taken {
                self.branches.push(Branch::choosing(graph, thread, request, choice));
            }
            // A store's causes are the same wherever it is placed.
            if request.reads() || choice == Choice::default() {
                self.revisit(graph, thread, request, choice);
            }
        }
    }

    /// Does that afterwards for the events from `first` on.
    fn branch_since(&mut self, graph: &Graph, first: EventId) {
        let mut earlier = Graph::default();
        earlier.copy(graph, graph.events()[..first].iter().map(|event| event.role).enumerate());
        for event in &graph.events()[first..] {
            let before = self.branches.len();
            self.branch(&earlier, event.thread, &event.request, event.choice);
            if matches!(event.request.op, Op::Update(_))
                && !event.request.blocks()
                && event.request.section.is_none_or(|it| it == Section::Enters)
            {
                self.branches[before..]
                    .iter_mut()
                    .for_each(|it| it.tests_loop = it.rest[0].role == Role::MovedUp);
            }
            earlier.push(event.thread, &event.request, event.choice, event.role);
        }
    }

    fn revisit(&mut self, graph: &Graph, thread: ThreadId, request: &Request, choice: Choice) {
        let before = || graph.value(request.word, graph.write_before(request.word, choice.index));
        if request.is_access() && !choice.is_spurious && request.written_after(before()).is_some() {
            revisit_reads(graph, thread, request, choice, self.branches, self.scratch);
        }
    }
}
