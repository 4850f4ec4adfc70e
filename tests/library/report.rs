//! The figures of a report are right, and its verdict says what it rests on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dimex::{Algorithm, AnyAlgorithm, Bounds, Fault, Message, Outbox, ProcessId, ProcessSet};
use dimex::{EventKind, Setup, Trace, Verdict, When, Workload};

use crate::support::*;
use crate::traces::trace_of;

#[test]
fn the_mean_and_the_longest_wait_are_exact() {
    let setup = Setup::new().processes(3).delay(ms(1)..ms(1));
    let workload = Workload::new().active([1]).entries(5);
    let report = named("ricart-agrawala").simulate(&setup, &workload).unwrap().report;
    assert_eq!([report.per_process[1].mean_wait, report.wait.p50, report.wait.max], [ms(2); 3]);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Word {
    Request,
    Grant,
    Release,
}

impl Message for Word {
    fn kind(&self) -> &'static str {
        "WORD"
    }
}

/// An arbiter at process 0 that always serves the lowest id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct LowestFirst {
    waiting: ProcessSet,
    is_lent: bool,
}

impl Algorithm for LowestFirst {
    const NAME: &'static str = "lowest-first";
    type Message = Word;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word::Request);
    }

    fn release(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word::Release);
    }

    fn receive(&mut self, from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        match word {
            Word::Request => _ = self.waiting.insert(from),
            Word::Release => self.is_lent = false,
            Word::Grant => return out.enter(),
        }
        let lowest = self.waiting.iter().next().filter(|_| !self.is_lent);
        if let Some(lowest) = lowest {
            self.is_lent = self.waiting.remove(lowest);
            out.send(lowest, Word::Grant);
        }
    }
}

/// The length, the process and the passes of each wait, worked out the slow way.
fn waits_in(trace: &Trace) -> Vec<(u64, ProcessId, u64)> {
    let (mut asked, mut served, mut waits) = ([0; 5], Vec::new(), Vec::new());
    for event in trace.events() {
        let own = &mut asked[event.process];
        if event.kind == EventKind::Request {
            *own = event.time_ns;
        } else if matches!(event.kind, EventKind::Enter { .. }) {
            let passed = served.iter().filter(|&&other| other > *own).count();
            waits.push((event.time_ns - *own, event.process, passed as u64));
            served.push(*own);
        }
    }
    waits
}

#[test]
fn the_longest_wait_shows_who_starves_and_how_often_it_was_passed() {
    let (setup, workload) = (delayed(5, 1).record(usize::MAX), Workload::new().hold(ms(1)));
    for (algorithm, passes) in
        [(AnyAlgorithm::of::<LowestFirst>(), 300..400), (named("central"), 0..4)]
    {
        let run = algorithm.simulate(&setup, &workload).unwrap();
        let wait = run.report.longest_wait.unwrap();
        assert!(passes.contains(&wait.passed) && run.report.wait.max == wait.time, "{wait:?}");
        let longest = waits_in(&trace_of(run)).into_iter().max().unwrap();
        assert_eq!((wait.time.as_nanos() as u64, wait.process, wait.passed), longest);
    }
}

#[test]
fn the_longest_wait_may_be_one_that_never_ends_but_not_one_that_a_crash_has_ended() {
    let longest = |victim| {
        let setup = delayed(5, 1).fault(When::At(ms(50)), Fault::crash(victim));
        let workload = Workload::new().hold(ms(1)).active([1, 2, 4]);
        let run = AnyAlgorithm::of::<LowestFirst>().simulate(&setup, &workload).unwrap();
        run.report.longest_wait.unwrap()
    };
    for wait in [longest(0), longest(4)] {
        assert!(wait.process == 4 && (ms(40)..=ms(51)).contains(&wait.time), "{wait:?}");
    }
}

#[test]
fn a_run_in_which_nobody_got_to_enter_is_not_ok() {
    let setup = delayed(3, 0).fault(When::At(ms(0)), Fault::crash(1));
    let report = named("central").simulate(&setup, &Workload::new().active([1])).unwrap().report;
    assert_eq!((report.verdict, report.caveats.len()), (Verdict::Inconclusive, 1));
}

#[test]
fn an_interrupted_run_keeps_what_it_has_and_is_never_ok() {
    bounded(|| {
        for drive in [AnyAlgorithm::run, AnyAlgorithm::simulate] {
            let flag = Arc::new(AtomicBool::new(false));
            let setup = patient(3).record(1000).interrupt_on(Arc::clone(&flag));
            let setup =
                setup.on_progress(move |entries| flag.store(entries > 0, Ordering::Relaxed));
            let run = drive(&named("central"), &setup, &Workload::new().entries(1 << 30)).unwrap();
            assert!(run.report.interrupted && run.counter > 0 && run.report.stuck.is_none());
            assert_eq!(run.report.verdict, Verdict::Inconclusive);
            let replay = named("central").replay(&trace_of(run)).unwrap();
            assert_eq!(replay.verdict, Verdict::Inconclusive);
            assert_eq!(replay.caveats.last().unwrap(), "the run was interrupted");
        }
    });
}

#[test]
fn an_interrupted_check_is_inconclusive() {
    let bounds = Bounds::new().interrupt_on(Arc::new(AtomicBool::new(true)));
    assert_eq!(named("central").check(&bounds).unwrap().verdict, Verdict::Inconclusive);
}
