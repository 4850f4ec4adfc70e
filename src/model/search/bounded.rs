//! Visits every execution that some schedule with few preemptions has, some of them more than once.
//!
//! A thread is preempted only in front of a read, and only so that the read can see a write that
//! comes in between. Any other preemption could wait for one step more, since the other threads can
//! always pass over what it writes. To switch after a yield, a wait or a block costs nothing.
//!
//! Two things that loom never tries count as a preemption too. One is a spurious event. The other is
//! a yield in vain: the thread goes on although another could, or reads the same stale write again.
//! That is paid once for a whole loop, so one that gives up after 100 tries gets to do so.

use smallvec::SmallVec;

use super::job::{Branch, Job, Run, Turn, abandon};
use crate::model::graph::{Choice, Fit, Graph, Op, Request, Role, Section, ThreadId};
use crate::model::runtime::{Execution, Progress};

struct Search<'a> {
    most_preemptions: usize,
    turn: Turn,
    branches: &'a mut Vec<Branch>,
}

pub(super) fn run(
    execution: &mut Execution<'_>,
    job: &Job,
    most_preemptions: usize,
    branches: &mut Vec<Branch>,
) -> Progress<Run> {
    job.steps().try_for_each(|step| step.take(execution))?;
    let mut search = Search { most_preemptions, turn: job.turn().clone(), branches };
    while let Some(thread) = search.turn.next.take().or_else(|| search.next_thread(execution)) {
        let is_new_loop = execution.graph().events().len() >= search.turn.loop_ends;
        if execution.round(thread).is_none() || !is_new_loop {
            let Some(choice) = search.choose(execution, thread) else { return abandon(execution) };
            execution.step(thread, choice, Role::InTurn)?;
        } else if execution.wait_if_known(thread) {
            search.turn.resume(thread);
        } else {
            return search.test_loop(execution, thread);
        }
    }
    if search.turn.preempted.is_empty() {
        return execution.finish().map(|()| Run::Complete);
    }
    abandon(execution)
}

impl Search<'_> {
    /// If the loop ends, another run takes its steps one by one, and branches at each.
    fn test_loop(self, execution: &mut Execution<'_>, thread: ThreadId) -> Progress<Run> {
        let (first, mut turn) = (execution.graph().events().len(), self.turn);
        self.branches.push(if execution.follow_loop(thread, true)? {
            turn.resume(thread);
            Branch { turn, ..Branch::waiting(execution.graph(), thread, first) }
        } else {
            let loop_ends = execution.graph().events().len();
            let turn = Turn { next: Some(thread), loop_ends, ..turn };
            Branch { shared: first, turn, ..Branch::default() }
        });
        abandon(execution)
    }

    /// Returns the choice for this run, and adds a branch for each other one within the bound.
    fn choose(&mut self, execution: &Execution<'_>, thread: ThreadId) -> Option<Choice> {
        let choices: SmallVec<[Choice; 8]> = choices(execution, thread, &self.turn).collect();
        let (graph, request) = (execution.graph(), execution.request(thread)?);
        self.turn.resume(thread);
        let mut affordable = choices.into_iter().filter_map(|choice| {
            let mut turn = self.turn.clone();
            turn.preemptions += usize::from(choice.is_spurious);
            if reads_stale_again(graph, thread, request, choice) {
                turn.yield_in_vain(thread);
            } else if makes_progress(graph, request, choice) {
                turn.ignores_yields.take_if(|it| *it == thread);
            }
            (turn.preemptions <= self.most_preemptions).then_some((choice, turn))
        });
        let (taken, turn) = affordable.next()?;
        let branch =
            |(choice, turn)| Branch { turn, ..Branch::choosing(graph, thread, request, choice) };
        self.branches.extend(affordable.map(branch));
        self.turn = turn;
        Some(taken)
    }

    /// Returns the thread that goes on in this run, and adds a branch for each other one that may.
    fn next_thread(&mut self, execution: &Execution<'_>) -> Option<ThreadId> {
        let latest = execution.graph().events().last();
        let current = latest.map_or(0, |event| event.thread);
        let is_ready = execution.is_ready(current);
        let has_yielded = latest.is_some_and(|event| matches!(event.request.op, Op::Yield));
        if is_ready && !has_yielded {
            self.preempt(execution, current);
            return Some(current);
        }
        let from_here = (current + 1..execution.threads().end).chain(0..=current);
        let mut others = from_here.filter(|&thread| {
            !(is_ready && thread == current) && is_eligible(execution, thread, &self.turn)
        });
        let Some(first) = others.next() else { return is_ready.then_some(current) };
        if execution.request(first).is_some_and(|request| request.is_explored) {
            self.branches.extend(others.map(|it| switch_to(execution, it, self.turn.clone())));
            let mut turn = self.turn.clone();
            turn.yield_in_vain(current);
            if is_ready && turn.preemptions <= self.most_preemptions {
                let shared = execution.graph().events().len();
                let turn = Turn { next: Some(current), ..turn };
                self.branches.push(Branch { shared, turn, ..Branch::default() });
            }
        }
        (self.turn.loop_ends, self.turn.ignores_yields) = (0, None);
        Some(first)
    }

    fn preempt(&mut self, execution: &Execution<'_>, current: ThreadId) {
        let request = execution.request(current).expect("it is ready");
        let may_see_more = matches!(request.op, Op::Load | Op::Update(_))
            && !matches!(request.section, Some(Section::Leaves { .. }));
        if !request.is_explored || !may_see_more || self.turn.preemptions >= self.most_preemptions {
            return;
        }
        let mut after = self.turn.clone();
        after.preemptions += 1;
        after.preempted.push((current, execution.graph().events().len()));
        let others = execution.threads().filter(|&it| it != current);
        let eligible = others.filter(|&it| is_eligible(execution, it, &self.turn));
        self.branches.extend(eligible.map(|it| switch_to(execution, it, after.clone())));
    }
}

impl Turn {
    fn resume(&mut self, thread: ThreadId) {
        self.preempted.retain(|&mut (other, _)| other != thread);
    }

    fn yield_in_vain(&mut self, thread: ThreadId) {
        self.preemptions += usize::from(self.ignores_yields.replace(thread) != Some(thread));
    }
}

fn switch_to(execution: &Execution<'_>, thread: ThreadId, turn: Turn) -> Branch {
    let turn = Turn { next: Some(thread), loop_ends: 0, ignores_yields: None, ..turn };
    Branch { shared: execution.graph().events().len(), turn, ..Branch::default() }
}

fn is_eligible(execution: &Execution<'_>, thread: ThreadId, turn: &Turn) -> bool {
    execution.can_go_on(thread) && choices(execution, thread, turn).next().is_some()
}

/// Whether the thread read the same write before its latest yield, and there is a newer one.
fn reads_stale_again(graph: &Graph, thread: ThreadId, request: &Request, choice: Choice) -> bool {
    let own = graph.events_of(thread).iter().rev().map(|&id| &graph.events()[id]);
    let mut earlier = own.skip_while(|event| !matches!(event.request.op, Op::Yield));
    choice.index > 0
        && request.reads()
        && earlier
            .find(|event| event.read.is_some() && event.request.word.id == request.word.id)
            .is_some_and(|read| read.source == graph.write_before(request.word, choice.index))
}

/// Whether it writes something other than a lock, which a loop that waits does not.
fn makes_progress(graph: &Graph, request: &Request, choice: Choice) -> bool {
    let before = || graph.value(request.word, graph.write_before(request.word, choice.index));
    request.is_access() && request.section.is_none() && request.written_after(before()).is_some()
}

/// A thread that was preempted must see a write that has come since.
fn choices(
    execution: &Execution<'_>,
    thread: ThreadId,
    turn: &Turn,
) -> impl Iterator<Item = Choice> {
    let (graph, default) = (execution.graph(), execution.default_choice(thread));
    let since = turn.preempted.iter().find(|&&(other, _)| other == thread).map(|&(_, since)| since);
    execution.request(thread).into_iter().flat_map(move |request| {
        let is_free = request.is_explored && !execution.catches_up(thread);
        let is_decided = matches!(request.op, Op::Decide(_));
        let is_new = move |choice: &Choice| {
            since.is_none_or(|since| graph.write_before(request.word, choice.index) >= Some(since))
        };
        (graph.choices(thread, request).filter(|&(_, fit)| fit == Fit::Allowed))
            .map(move |(choice, _)| if is_decided { default } else { choice })
            .filter(is_new)
            .take(if is_free { usize::MAX } else { 1 })
    })
}
