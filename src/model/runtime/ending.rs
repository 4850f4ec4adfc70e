//! The end of an execution: its leaks, the evidence of a failure, and the unwinding of its threads.

use super::call::{Answer, Cause, Note};
use super::context::{self, ObjectInfo, Values};
use super::execution::{Execution, Findings, Progress};
use crate::model::graph::{Graph, Request, Role, Section, ThreadId};

/// Destructors that take more steps than this are in a wait that nobody will end.
const MOST_STEPS_TO_UNWIND: usize = 20_000;

pub(crate) struct Ending {
    pub(crate) findings: Findings,
    pub(crate) events: usize,
    /// Whether two threads used the same object, or the only thread used any.
    pub(crate) shares: bool,
}

/// All that the story of a failure needs.
#[derive(Clone)]
pub(crate) struct Evidence {
    pub(crate) cause: Cause,
    pub(crate) graph: Graph,
    pub(crate) notes: Vec<Note>,
    pub(crate) objects: Vec<ObjectInfo>,
    pub(crate) threads: Vec<ThreadEvidence>,
}

#[derive(Clone)]
pub(crate) struct ThreadEvidence {
    pub(crate) name: Option<String>,
    /// What it would do next.
    pub(crate) next: Option<Request>,
    /// The count of its events when it began to unwind.
    pub(crate) unwinds_after: Option<usize>,
}

/// Whether an earlier execution has left this real thread in the middle of a panic.
pub(crate) fn is_spoilt() -> bool {
    std::thread::panicking()
}

impl Execution<'_> {
    /// Takes the result of the last step. `report` gets a failure before any destructor runs, since
    /// one of those may never return.
    pub(crate) fn end(
        mut self,
        result: Progress,
        report: impl FnOnce(Evidence, Findings),
    ) -> Ending {
        let leak =
            context::with(|it| it.allocations.values().map(|it| it.word).min_by_key(|it| it.id));
        let ending = Ending {
            findings: self.findings,
            events: self.graph().events().len(),
            shares: self.has_shared_object(),
        };
        if let Some(cause) = result.err().map(|it| *it).or(leak.map(|word| Cause::Leak { word })) {
            report(self.evidence(cause), self.findings);
            self.unwind();
        }
        context::with(|context| context.clear());
        ending
    }

    fn has_shared_object(&self) -> bool {
        let events = self.graph().events().iter();
        let uses =
            events.filter(|it| it.request.is_access()).map(|it| (it.request.word.id, it.thread));
        let plain_uses = self.notes.iter().filter_map(Note::use_of_cell);
        context::with(|context| {
            let mut users = vec![None; context.objects.len()];
            let is_data =
                |word: usize| !matches!(context.objects[word].kind.values, Values::Bookkeeping);
            if self.threads.len() == 1 {
                return context.objects.len() > 1;
            }
            let mut uses = uses.chain(plain_uses);
            uses.any(|(word, thread)| *users[word].get_or_insert(thread) != thread && is_data(word))
        })
    }

    fn evidence(&self, cause: Cause) -> Evidence {
        context::with(|context| {
            let threads = self.threads.iter().zip(&context.threads);
            let threads: Vec<_> = threads
                .map(|(thread, info)| ThreadEvidence {
                    name: info.name.clone(),
                    next: thread.next,
                    unwinds_after: thread.unwinds_after,
                })
                .collect();
            // A thread may be blocked in a destructor that a panic runs. Then the panic is the cause.
            let mut unwinding =
                context.threads.iter().enumerate().filter(|(_, it)| it.is_unwinding);
            let panic = unwinding.find_map(|(thread, info)| {
                Some(Cause::Panic { thread, panic: info.panic.clone()? })
            });
            let cause = match (cause, panic) {
                (Cause::Stuck { .. } | Cause::TooLong, Some(panic)) | (panic, _) => panic,
            };
            let (graph, notes) = (self.graph().clone(), self.notes.clone());
            Evidence { cause, graph, notes, objects: context.objects.clone(), threads }
        })
    }

    /// Unwinds one thread at a time, and turns to another only while a destructor has to wait.
    fn unwind(&mut self) {
        let mut thread = self.graph().events().last().map_or(0, |event| event.thread);
        for _ in 0..MOST_STEPS_TO_UNWIND {
            let mut from_here = (thread..self.threads.len()).chain(0..thread);
            let next = from_here.find(|&other| self.must_unwind(other) || self.is_enabled(other));
            let Some(next) = next else { return };
            let answer = if self.must_unwind(next) {
                Answer { unwinds: true, ..Answer::default() }
            } else {
                self.add(next, None, self.default_choice(next), Role::Filler)
            };
            // The first failure is the one to tell.
            _ = self.run(next, answer);
            thread = (next + usize::from(self.round(next).is_some())) % self.threads.len();
        }
    }

    /// Whether it is still in its closure. If it is just letting go of a lock, it may finish that.
    fn must_unwind(&self, thread: ThreadId) -> bool {
        let me = &self.threads[thread];
        !me.has_ended
            && me.unwinds_after.is_none()
            && me.next.is_some_and(|it| !matches!(it.section, Some(Section::Leaves { .. })))
    }
}

impl Evidence {
    /// How many events led to the failure. The others came of it, or only served to confirm it.
    pub(crate) fn told_events(&self) -> usize {
        let all = self.graph.events().len();
        match self.cause {
            Cause::Stuck { events } => events,
            Cause::Panic { thread, .. } => {
                let first_unwinding = self.threads[thread].unwinds_after;
                first_unwinding
                    .and_then(|count| self.graph.events_of(thread).get(count).copied())
                    .unwrap_or(all)
            }
            _ => all,
        }
    }
}
