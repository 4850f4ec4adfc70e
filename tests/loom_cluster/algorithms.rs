//! Real algorithms behind the handles.

use std::time::Duration;

use dimex::loom::{Cluster, Flaw, Model};
use dimex::{Algorithm, AnyAlgorithm, Message, Outbox, ProcessId, Verdict};

use crate::loom_cluster::{count_with, failure_of, in_parallel, increment, outcomes};

fn named(name: &str) -> AnyAlgorithm {
    AnyAlgorithm::named(name).unwrap()
}

fn count(processes: usize, algorithm: AnyAlgorithm) -> impl Fn() + Send + Sync {
    move || count_with(Cluster::with_algorithm(processes, 0, algorithm), increment)
}

#[test]
fn an_overlap_fails_the_model_with_no_assertion_and_its_trace_replays() {
    let flawed = named("ricart-agrawala-no-tiebreak");
    let failure = failure_of(move || {
        let cluster = Cluster::with_algorithm(2, (), flawed);
        in_parallel(cluster.handles(), |handle| drop(handle.lock()));
    });
    assert!(failure.message.contains("has an overlap: process"), "{failure}");
    assert!(failure.to_string().contains("receives Grant"), "{failure}");
    assert_eq!(failure.traces[0].verdict(), Verdict::Overlap);
    assert_eq!(flawed.replay(&failure.traces[0]).unwrap().verdict, Verdict::Overlap);
}

#[test]
fn overlaps_that_a_flaw_asks_for_are_counted_and_fail_nothing() {
    let (overlaps, _) = outcomes(|| {
        let cluster = Cluster::with_flaw(2, (), Flaw::NoExclusion);
        in_parallel(cluster.handles(), |handle| drop(handle.lock()));
        cluster.shutdown().unwrap().1.overlaps
    });
    assert_eq!(overlaps, [0, 1].into());
}

#[test]
fn correct_algorithms_pass_with_either_process_first() {
    for name in ["central", "ricart-agrawala", "lamport", "maekawa", "token-ring", "raymond"] {
        let algorithm = named(name);
        let (orders, exploration) = outcomes(move || {
            let cluster = Cluster::with_algorithm(2, Vec::new(), algorithm);
            in_parallel(cluster.handles(), |handle| {
                handle.update(|order| order.push(handle.process())).unwrap()
            });
            let (order, report) = cluster.shutdown().unwrap();
            (order, report.overlaps)
        });
        assert_eq!(orders, [(vec![0, 1], 0), (vec![1, 0], 0)].into(), "{name}");
        assert!(exploration.is_exhaustive());
    }
}

#[test]
fn an_algorithm_that_is_stuck_in_some_order_of_its_messages_fails() {
    let failure = failure_of(count(3, named("maekawa-no-inquire")));
    assert!(failure.message.contains("gets stuck"), "{failure}");
    assert_eq!(failure.traces[0].verdict(), Verdict::Stuck);
}

#[test]
fn a_request_that_timed_out_blocks_nobody() {
    let algorithm = named("ricart-agrawala");
    let (granted, _) = outcomes(move || {
        let cluster = Cluster::with_algorithm(2, 0, algorithm);
        let try_once =
            |handle: &dimex::loom::Handle<u64>| handle.lock_timeout(Duration::ZERO).is_ok();
        let granted = in_parallel(cluster.handles(), try_once);
        cluster.handles().iter().for_each(increment);
        granted
    });
    assert_eq!(granted, [vec![true, true], vec![true, false], vec![false, true]].into());
}

/// Enters at once, tells process 0, and takes it for granted that process 1 tells it first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Hasty(bool);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Hello;

impl Message for Hello {
    fn kind(&self) -> &'static str {
        "hello"
    }
}

impl Algorithm for Hasty {
    const NAME: &'static str = "hasty";
    type Message = Hello;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self(false)
    }

    fn request(&mut self, out: &mut Outbox<Hello>) {
        out.send(0, Hello);
        out.enter();
    }

    fn receive(&mut self, from: ProcessId, _hello: Hello, _out: &mut Outbox<Hello>) {
        self.0 |= from == 1;
        assert!(self.0, "overtaken");
    }

    fn release(&mut self, _out: &mut Outbox<Hello>) {}
}

#[test]
fn messages_overtake_each_other_even_with_one_thread() {
    let found = Model::new().check(|| {
        let cluster = Cluster::with_algorithm(3, 0, AnyAlgorithm::of::<Hasty>());
        cluster.handles()[1..].iter().for_each(increment);
    });
    let failure = found.failure.unwrap();
    assert_eq!(failure.message, "process 0 panicked: overtaken");
    let last_step = failure.traces[0].story().pop().unwrap();
    assert_eq!(last_step, "process 0 receives Hello from process 2");
}
