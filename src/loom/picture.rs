//! The part of a transcript that concerns one cluster, as a trace.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::orders::{self, Move, Orders, Problem};
use super::search::Cause;
use super::transcript::{Action, LockInfo, Transcript};
use crate::actor::{ProcessId, Verdict};
use crate::drivers::stepper::{Execution, NOMINAL_STEP, Shape};
use crate::error::quietly;
use crate::guard::{Mode, Occupancy};
use crate::trace::{Event, EventKind, Header, Inputs, Monitor, Source, Step, Trace};

/// What a cluster's threads have seen of it.
type History = [(ProcessId, Deed)];

enum Deed {
    Move(Move),
    /// It changes no state.
    Remark(EventKind),
}

pub(super) fn traces(transcript: &Transcript, cause: &Cause) -> Vec<Trace> {
    let trace = |(lock, info): (usize, &LockInfo)| {
        let lines = transcript.lines_until_failure().iter().filter(|line| line.lock == lock);
        let deeds = lines.filter_map(|line| Some((line.actor.process, Deed::of(&line.action)?)));
        let history: Vec<_> = deeds.collect();
        match &info.orders {
            Some(orders) => quietly(|| of_algorithm(&mut orders.lock(), &history)),
            None => Some(of_ideal_lock(info, &history, cause)),
        }
    };
    transcript.locks.iter().enumerate().filter_map(trace).collect()
}

impl Deed {
    fn of(action: &Action) -> Option<Self> {
        Some(match *action {
            Action::Moves(made) => Self::Move(made),
            Action::Accesses { writes } => Self::Remark(EventKind::Access { writes }),
            Action::Notes(ref text) => Self::Remark(EventKind::Note { text: text.clone() }),
            Action::Fails { is_fenced: true, .. } => Self::Remark(EventKind::Refused),
            _ => return None,
        })
    }
}

/// No algorithm can replay this trace, so its verdict is the model's.
fn of_ideal_lock(info: &LockInfo, history: &History, cause: &Cause) -> Trace {
    let mut occupancy = Occupancy::new(info.fencing);
    let (mut events, mut time_ns) = (Vec::new(), 0);
    let mut add = |process, kind| {
        time_ns += NOMINAL_STEP;
        events.push(Event { process, time_ns, kind });
    };
    let mut has_just_asked = None;
    for (process, deed) in history {
        // An entry is no step, so one that had to wait needs a step to follow from.
        if matches!(deed, Deed::Move(Move::Enter { .. })) && has_just_asked != Some(process) {
            let (kind, message) = ("GRANT".to_owned(), "Grant".to_owned());
            add(*process, EventKind::Tell { input: 0, kind, message });
        }
        has_just_asked = matches!(deed, Deed::Move(Move::Ask(_))).then_some(process);
        let mut kind = match *deed {
            Deed::Move(Move::Ask(Mode::Write)) => EventKind::Request,
            Deed::Move(Move::Ask(Mode::Read)) => EventKind::Read,
            Deed::Move(Move::Enter { epoch, reads }) => {
                EventKind::Enter { epoch, shared: false, reads }
            }
            Deed::Move(Move::GiveUp) => EventKind::Abandon,
            Deed::Move(Move::Leave) => EventKind::Exit,
            Deed::Remark(ref remark) => remark.clone(),
        };
        occupancy.observe(*process, &mut kind);
        add(*process, kind);
    }
    let (verdict, property) = match (occupancy.failure(), cause) {
        (Some(verdict), _) => (verdict, None),
        (None, Cause::Deadlock | Cause::Endless) => (Verdict::Stuck, None),
        (None, Cause::Diverged) => (Verdict::Inconclusive, None),
        (None, Cause::Panic { message, .. }) => {
            (Verdict::Violated, message.lines().next().map(|it| format!("no panic with {it:?}")))
        }
    };
    let coverage = Default::default();
    let kind = EventKind::End {
        verdict,
        property,
        broken_after: None,
        unordered: Vec::new(),
        loop_after: None,
        coverage,
    };
    events.push(Event { process: 0, time_ns, kind });
    let header =
        Header { fencing: info.fencing, ..Header::new("ideal-lock", info.processes, Source::Loom) };
    Trace::new(header, events, Inputs::default())
}

/// Finds the fewest deliveries and timers with which the threads see what they saw. `None` if the
/// processes cannot even start.
fn of_algorithm(orders: &mut Orders, history: &History) -> Option<Trace> {
    let moves = history.iter().filter_map(|(process, deed)| match deed {
        Deed::Move(made) => Some((*process, *made)),
        Deed::Remark(_) => None,
    });
    let problem = orders.problem_after(moves);
    let mut queue = VecDeque::from([(0, orders.start().ok()?)]);
    let mut seen = FxHashSet::default();
    while let Some((done, execution)) = queue.pop_front() {
        let key = Shape::of(&execution);
        if done == history.len() {
            match &problem {
                Some(Problem { verdict: Verdict::Panicked, .. }) => {}
                Some(Problem { stuck_in: Some(stuck), .. }) if *stuck != key => {}
                _ => return Some(end(execution, problem.map_or(Verdict::Ok, |it| it.verdict))),
            }
        }
        if !seen.insert((done, key)) {
            continue;
        }
        for (process, step) in orders::unseen_steps(&execution) {
            let mut next = execution.clone();
            match next.take_next(process, &step) {
                Ok(()) => queue.push_back((done, next)),
                Err(_) => return Some(next.into_trace(Verdict::Panicked, None)),
            }
        }
        let Some((process, deed)) = history.get(done) else { continue };
        let mut next = execution;
        let is_possible = match deed {
            Deed::Move(made) => made.make(*process, &mut next),
            Deed::Remark(remark) => {
                next.take_next(*process, &Step::remark(remark.clone())).map(|()| true)
            }
        };
        match is_possible {
            Ok(true) => queue.push_front((done + 1, next)),
            Ok(false) => {}
            Err(_) => return Some(next.into_trace(Verdict::Panicked, None)),
        }
    }
    None
}

fn end(execution: Execution, otherwise: Verdict) -> Trace {
    let verdict = execution.violation().unwrap_or(otherwise);
    execution.into_trace(verdict, None)
}
