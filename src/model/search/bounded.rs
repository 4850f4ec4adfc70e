//! Visits every execution that some schedule with few preemptions has, some of them more than once.
//!
//! A thread is preempted only in front of a read, and only so that the read can see a write that
//! comes in between. Any other preemption could wait for one step more, since the other threads can
//! always pass over what it writes. To switch after a yield, a wait or a block costs nothing.

use super::job::{Branch, Job, Run, Turn, abandon};
use crate::model::graph::{Choice, Fit, Op, Role, Section, ThreadId};
use crate::model::runtime::{Execution, Progress};

pub(super) fn run(
    execution: &mut Execution<'_>,
    job: &Job,
    most_preemptions: usize,
    branches: &mut Vec<Branch>,
) -> Progress<Run> {
    job.steps().try_for_each(|step| step.take(execution))?;
    let mut turn = job.turn().clone();
    while let Some(thread) =
        turn.next.take().or_else(|| next_thread(execution, &turn, most_preemptions, branches))
    {
        let first = execution.graph().events().len();
        if execution.round(thread).is_some() && first >= turn.loop_ends {
            // If the loop ends, another run takes its steps one by one, and branches at each.
            let branch = match execution.follow_loop(thread, true)? {
                true => {
                    turn.preempted.retain(|&(other, _)| other != thread);
                    Branch { turn, ..Branch::waiting(execution.graph(), thread, first) }
                }
                false => {
                    let loop_ends = execution.graph().events().len();
                    let turn = Turn { next: Some(thread), loop_ends, ..turn };
                    Branch { shared: first, turn, ..Branch::default() }
                }
            };
            branches.push(branch);
            return abandon(execution);
        }

        let choices: Vec<_> = choices(execution, thread, &turn).collect();
        let Some((&taken, others)) = choices.split_first() else { return abandon(execution) };
        turn.preempted.retain(|&(other, _)| other != thread);
        let (graph, request) =
            (execution.graph(), execution.request(thread).expect("it has choices"));
        let branch = |&choice| Branch {
            turn: turn.clone(),
            ..Branch::choosing(graph, thread, request, choice)
        };
        branches.extend(others.iter().map(branch));
        execution.step(thread, taken, Role::InTurn)?;
    }
    if turn.preempted.is_empty() {
        return execution.finish().map(|()| Run::Complete);
    }
    abandon(execution)
}

/// Returns the thread that goes on in this run, and adds a branch for each other one that may.
fn next_thread(
    execution: &Execution<'_>,
    turn: &Turn,
    most_preemptions: usize,
    branches: &mut Vec<Branch>,
) -> Option<ThreadId> {
    let current = execution.graph().events().last().map_or(0, |event| event.thread);
    if execution.is_ready(current) {
        switch_away(execution, current, turn, most_preemptions, branches);
        return Some(current);
    }
    let mut eligible = execution.threads().filter(|&thread| is_eligible(execution, thread, turn));
    let first = eligible.next()?;
    if execution.request(first).is_some_and(|request| request.is_explored) {
        branches.extend(eligible.map(|thread| switch_to(execution, thread, turn.clone())));
    }
    Some(first)
}

fn switch_away(
    execution: &Execution<'_>,
    current: ThreadId,
    turn: &Turn,
    most_preemptions: usize,
    branches: &mut Vec<Branch>,
) {
    let (graph, request) = (execution.graph(), execution.request(current).expect("it is ready"));
    let has_yielded = graph.latest(current).is_some_and(|it| matches!(it.request.op, Op::Yield));
    let may_see_more = matches!(request.op, Op::Load | Op::Update(_))
        && !matches!(request.section, Some(Section::Leaves { .. }));
    if !request.is_explored
        || !has_yielded && (!may_see_more || turn.preemptions >= most_preemptions)
    {
        return;
    }
    let mut after = turn.clone();
    if !has_yielded {
        after.preemptions += 1;
        after.preempted.push((current, graph.events().len()));
    }
    let others =
        execution.threads().filter(|&it| it != current && is_eligible(execution, it, turn));
    branches.extend(others.map(|thread| switch_to(execution, thread, after.clone())));
}

fn switch_to(execution: &Execution<'_>, thread: ThreadId, turn: Turn) -> Branch {
    let turn = Turn { next: Some(thread), loop_ends: 0, ..turn };
    Branch { shared: execution.graph().events().len(), turn, ..Branch::default() }
}

fn is_eligible(execution: &Execution<'_>, thread: ThreadId, turn: &Turn) -> bool {
    execution.can_go_on(thread) && choices(execution, thread, turn).next().is_some()
}

fn choices(
    execution: &Execution<'_>,
    thread: ThreadId,
    turn: &Turn,
) -> impl Iterator<Item = Choice> {
    let (graph, default) = (execution.graph(), execution.default_choice(thread));
    let since = turn.preempted.iter().find(|&&(other, _)| other == thread).map(|&(_, since)| since);
    execution.request(thread).into_iter().flat_map(move |request| {
        let is_free = request.is_explored && !execution.catches_up(thread);
        let allowed = graph.choices(thread, request).filter(|&(_, fit)| fit == Fit::Allowed);
        let allowed =
            allowed.map(
                move |(choice, _)| {
                    if matches!(request.op, Op::Decide(_)) { default } else { choice }
                },
            );
        let is_new = move |choice: &Choice| {
            since.is_none_or(|since| graph.write_before(request.word, choice.index) >= Some(since))
        };
        allowed.filter(is_new).take(if is_free { usize::MAX } else { 1 })
    })
}
