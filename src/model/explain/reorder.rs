//! The same failure in a better order: without what it does not need, with no read stale that need
//! not be, and with each thread running for as long as it can.

use crate::model::graph::{Clock, Event, EventId, Graph, Role, ThreadId};
use crate::model::runtime::{Cause, Evidence, Moment};
use crate::model::search::Step;

pub(super) fn reorder(evidence: &Evidence) -> Vec<Step> {
    let graph = &evidence.graph;
    let mut order = Order { graph, needed: needed(evidence), done: Clock::default() };
    let mut chosen: Vec<EventId> = Vec::new();
    loop {
        let threads = 0..graph.thread_count();
        let longest = threads.clone().map(|thread| order.clone().run(thread)).enumerate();
        // A thread that can run to its end comes first, and so needs no second turn. Else it is
        // the one that has to stop for longest.
        let best = longest.max_by_key(|(thread, run)| {
            let done = order.done.get(*thread) as usize + run.len();
            let stop = graph.events_of(*thread).get(done).map(|&id| &graph.events()[id]);
            let stop = stop.filter(|it| it.is_in(&order.needed)).map(|it| it.position);
            (!run.is_empty(), stop.unwrap_or(usize::MAX), usize::MAX - thread)
        });
        match best.filter(|(_, run)| !run.is_empty()) {
            Some((thread, _)) => chosen.extend(order.run(thread)),
            None => {
                // No interleaving has this graph. An early write leaves a read stale, which is
                // easier to follow than two writes that arrive out of order.
                let possible = threads.filter_map(|thread| order.next(thread));
                let Some(id) =
                    possible.min_by_key(|&id| order.overtakes(id, |it| it.written.is_some()))
                else {
                    break;
                };
                order.take(id);
                chosen.push(id);
            }
        }
    }
    steps(graph, chosen)
}

/// Only what the failure needs, in the order that it has.
pub(super) fn trim(evidence: &Evidence) -> Vec<Step> {
    let (graph, needed) = (&evidence.graph, needed(evidence));
    steps(
        graph,
        (0..evidence.told_events()).filter(|&id| graph.events()[id].is_in(&needed)).collect(),
    )
}

fn steps(graph: &Graph, chosen: Vec<EventId>) -> Vec<Step> {
    let role = |id: EventId| Some(graph.events()[id].role).filter(|&role| role == Role::Filler);
    let mut reordered = Graph::default();
    reordered.copy(graph, chosen.into_iter().map(|id| (id, role(id).unwrap_or_default())));
    Step::all(reordered.events()).collect()
}

/// The events without which there would be no failure.
fn needed(evidence: &Evidence) -> Clock {
    let graph = &evidence.graph;
    let mut needed = Clock::default();
    let mut add = |thread: ThreadId, end: EventId| {
        let last = graph.events_of(thread).iter().rfind(|&&id| id < end);
        last.into_iter().for_each(|&id| needed.join(&graph.events()[id].causes));
    };
    match evidence.cause {
        Cause::Panic { thread, .. } => add(thread, evidence.told_events()),
        Cause::DataRace { first, second, .. } => {
            for moment in [first, second] {
                match moment {
                    Moment::Event(id) => add(graph.events()[id].thread, id + 1),
                    Moment::Note(note) => {
                        add(evidence.notes[note].thread, evidence.notes[note].after)
                    }
                }
            }
        }
        _ => (0..graph.thread_count()).for_each(|thread| add(thread, evidence.told_events())),
    }
    needed
}

#[derive(Clone)]
struct Order<'a> {
    graph: &'a Graph,
    needed: Clock,
    done: Clock,
}

impl Order<'_> {
    /// Takes the thread's events for as long as none gets ahead of an access that it should follow.
    fn run(&mut self, thread: ThreadId) -> Vec<EventId> {
        let mut run = Vec::new();
        while let Some(id) = self.next(thread).filter(|&id| !self.overtakes(id, |_| true)) {
            self.take(id);
            run.push(id);
        }
        run
    }

    fn take(&mut self, id: EventId) {
        let event = &self.graph.events()[id];
        self.done.set(event.thread, event.count);
    }

    /// The thread's next event, if it is needed and its causes are done.
    fn next(&self, thread: ThreadId) -> Option<EventId> {
        let id = *self.graph.events_of(thread).get(self.done.get(thread) as usize)?;
        let event = &self.graph.events()[id];
        let mut causes = event.causes.counts().enumerate();
        let is_possible =
            causes.all(|(other, count)| other == thread || count <= self.done.get(other));
        (is_possible && event.is_in(&self.needed)).then_some(id)
    }

    /// Whether it is a write, and some such access that is earlier in coherence order is still to come.
    fn overtakes(&self, id: EventId, counts: impl Fn(&Event) -> bool) -> bool {
        let write = &self.graph.events()[id];
        let to_come = |thread: ThreadId| {
            let range = self.done.get(thread) as usize..self.needed.get(thread) as usize;
            self.graph.events_of(thread)[range].iter().map(|&id| &self.graph.events()[id])
        };
        let others = (0..self.graph.thread_count()).filter(|&thread| thread != write.thread);
        write.written.is_some()
            && others.flat_map(to_come).any(|access| {
                access.request.is_access()
                    && access.request.word.id == write.request.word.id
                    && self.graph.position(access) < write.position
                    && counts(access)
            })
    }
}
