//! Read guards, and algorithms that let readers share.

use std::collections::VecDeque;
use std::sync::Barrier;
use std::{panic, thread};

use dimex::algorithms::{Central, ReadersWriters};
use dimex::render::{Diagram, Format};
use dimex::{
    Algorithm, AnyAlgorithm, Bounds, Cluster, Effort, Error, Fault, Handle, Outbox, ProcessId,
    ProcessSet, Stepper, Trace, Verdict, Workload,
};

use crate::support::*;
use crate::traces::text_of;

const SHARING: AnyAlgorithm = AnyAlgorithm::of::<ReadersWriters>();

fn three<A: Algorithm>() -> (Cluster<u64>, [Handle<u64>; 3]) {
    let cluster = patient(3).record(10_000).start::<A, _>(7).unwrap();
    let handles = cluster.handles().try_into().unwrap();
    (cluster, handles)
}

/// Takes the first step that begins with each of `words`.
fn stepped(algorithm: AnyAlgorithm, bounds: &Bounds, words: &str) -> Stepper {
    let mut stepper = algorithm.stepper(bounds).unwrap();
    for words in words.split(", ") {
        let choice = stepper.enabled().into_iter().find(|one| one.to_string().starts_with(words));
        stepper.take(&choice.expect(words)).unwrap();
    }
    stepper
}

#[test]
fn readers_have_the_value_all_at_once() {
    bounded(|| {
        let ((cluster, handles), all_in) = (three::<ReadersWriters>(), Barrier::new(3));
        thread::scope(|scope| {
            for handle in &handles {
                scope.spawn(|| {
                    let mut guard = handle.read().unwrap();
                    let value = guard.access().unwrap();
                    all_in.wait();
                    assert_eq!(*value, 7);
                });
            }
        });
        handles[0].update(|value| *value += 1).unwrap();
        let (value, report) = cluster.shutdown().unwrap();
        assert_eq!((value, report.verdict, report.entries), (8, Verdict::Ok, 4));
        let trace = Trace::read(text_of(&report.recording.unwrap().trace().unwrap()).as_bytes());
        assert_eq!(SHARING.replay(&trace.unwrap()).unwrap().verdict, Verdict::Ok);
    });
}

#[test]
fn no_reader_sees_half_an_update_under_any_algorithm() {
    for (algorithm, _) in correct_algorithms() {
        let cluster = algorithm.start(&patient(3), (0, 0)).unwrap();
        let work = |handle: Handle<(u64, u64)>| {
            for _ in 0..20 {
                let mut writer = handle.lock().unwrap();
                writer.access().unwrap().0 += 1;
                thread::yield_now();
                writer.access().unwrap().1 += 1;
                let token = writer.token();
                drop(writer);
                let mut reader = handle.read().unwrap();
                let first = reader.access().unwrap().0;
                thread::yield_now();
                assert!(reader.access().unwrap().1 == first && reader.token() > token);
            }
        };
        thread::scope(|scope| {
            for handle in cluster.handles() {
                scope.spawn(|| work(handle));
            }
        });
        let (value, report) = cluster.shutdown().unwrap();
        assert_eq!((value, report.verdict), ((60, 60), Verdict::Ok), "{algorithm:?}");
    }
}

#[test]
fn an_algorithm_that_knows_no_readers_gives_each_the_whole_lock() {
    let (_cluster, [a, b, _]) = three::<Central>();
    let _reader = a.try_read().unwrap();
    assert!(matches!(b.try_read(), Err(Error::WouldBlock)));
    assert!(matches!(b.read_timeout(ms(2)), Err(Error::Timeout)));
}

#[test]
fn a_reader_that_panics_poisons_nothing_and_a_writer_that_does_stops_readers() {
    for (_cluster, [a, b, _]) in [three::<ReadersWriters>(), three::<Central>()] {
        let fail = || panic::resume_unwind(Box::new(()));
        let reader = || {
            let mut guard = a.read().unwrap();
            let _value = guard.access().unwrap();
            fail()
        };
        assert!(thread::scope(|scope| scope.spawn(reader).join()).is_err());
        assert_eq!(b.update(|value| *value).unwrap(), 7);
        assert!(thread::scope(|scope| scope.spawn(|| a.update(|_| fail())).join()).is_err());
        assert!(matches!(b.read(), Err(Error::Poisoned(0))));
    }
}

#[test]
fn a_try_joins_readers_only_while_no_writer_has_asked() {
    bounded(|| {
        let (_cluster, [a, b, c]) = three::<ReadersWriters>();
        let reader = a.read().unwrap();
        drop(b.try_read().unwrap());
        assert!(matches!(b.try_lock(), Err(Error::WouldBlock)));
        // Its request runs on, and later readers queue behind it.
        assert!(matches!(b.lock_timeout(ms(2)), Err(Error::Timeout)));
        while c.try_read().is_ok() {}
        assert!(matches!(c.try_read(), Err(Error::WouldBlock)));
        drop(reader);
        drop(b.read().unwrap());
        let _reader = a.read().unwrap();
        assert_eq!(*c.try_read().unwrap().access().unwrap(), 7);
    });
}

#[test]
fn a_writer_does_not_take_the_grant_that_a_reader_has_left_behind() {
    bounded(|| {
        let (cluster, [a, b, c]) = three::<ReadersWriters>();
        let writer = a.lock().unwrap();
        assert!(matches!(b.read_timeout(ms(2)), Err(Error::Timeout)));
        thread::scope(|scope| {
            scope.spawn(|| b.update(|value| *value += 1).unwrap());
            scope.spawn(|| drop(c.read().unwrap()));
            drop(writer);
        });
        let (value, report) = cluster.shutdown().unwrap();
        assert_eq!((value, report.verdict), (8, Verdict::Ok));
    });
    let bounds = Bounds::new().processes(2).entries(2).abandons(1);
    let steps =
        "read 0, deliver 0 1, deliver 1 0, read 1, abandon 1, request 1, deliver 1 0, deliver 0 1";
    let stepper = stepped(SHARING, &bounds, steps);
    assert!(stepper.verdict() == Verdict::Ok && stepper.messages()[0].2.contains("Write"));
    assert_eq!(SHARING.check(&bounds).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_crash_shuts_a_reader_out_and_the_next_writer_waits_for_its_access() {
    bounded(|| {
        let cluster = patient(3).recover(true).start::<ReadersWriters, _>(7).unwrap();
        let handles = cluster.handles();
        let mut guard = handles[0].read().unwrap();
        let value = guard.access().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| cluster.inject(Fault::crash(0)).unwrap()).join().unwrap();
            let mut writer = handles[1].lock().unwrap();
            assert!(matches!(writer.access(), Err(Error::Deadlock(_))));
            drop(writer);
            scope.spawn(|| handles[1].update(|value| *value += 1).unwrap());
            assert_eq!(*value, 7);
            drop(value);
        });
        assert!(matches!(guard.access(), Err(Error::Crashed(0))));
        assert_eq!(cluster.shutdown().unwrap().0, 8);
    });
}

#[test]
fn a_run_counts_its_reads_and_takes_less_time_where_they_share() {
    let workload = Workload::new().entries(20).hold(ms(100)).reads(0.9);
    let [shared, alone] = [SHARING, named("ricart-agrawala")].map(|algorithm| {
        let run = algorithm.simulate(&delayed(5, 1), &workload).unwrap();
        assert_eq!((run.report.verdict, run.counter + run.reads), (Verdict::Ok, 100));
        assert!((80..100).contains(&run.reads) && run.lost_updates() == 0);
        run.report.elapsed
    });
    assert!(shared < alone / 2, "{shared:?}, {alone:?}");
    assert!(SHARING.simulate(&delayed(5, 1), &workload.reads(f64::NAN)).is_err());
}

#[test]
fn readers_and_writers_survive_wide_chaos() {
    for seed in 0..schedules(10) {
        let setup = delayed(4, seed).wide_chaos(true).recover(true).record(0);
        let workload =
            Workload::new().entries(6).hold(ms(4)).think(ms(20)).timeout(ms(5)).reads(0.5);
        let run = SHARING.simulate(&setup, &workload).unwrap();
        assert_eq!((run.report.verdict, run.counter + run.reads), (Verdict::Ok, 24), "seed {seed}");
    }
}

#[test]
fn the_built_in_algorithm_starves_nobody() {
    let check =
        SHARING.check(&Bounds::new().processes(2).starvation(true).max_states(10_000)).unwrap();
    assert_eq!(check.verdict, Verdict::Ok);
    assert_eq!(SHARING.check(&Bounds::new().reorder(true)).unwrap().verdict, Verdict::Ok);
}

const FAIR: u8 = 0;
const READERS_JUMP_THE_QUEUE: u8 = 1;
const READERS_JOIN_A_WRITER: u8 = 2;

/// A user's algorithm: process 0 serves a queue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Desk<const RULE: u8> {
    /// Each with whether it reads.
    queue: VecDeque<(ProcessId, bool)>,
    inside: ProcessSet,
    has_writer: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Word {
    Ask { reads: bool },
    Grant,
    Release,
}

impl dimex::Message for Word {
    fn kind(&self) -> &'static str {
        "WORD"
    }
}

impl<const RULE: u8> Algorithm for Desk<RULE> {
    const NAME: &'static str = "desk";
    const READERS_SHARE: bool = true;
    type Message = Word;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word::Ask { reads: false });
    }

    fn request_read(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word::Ask { reads: true });
    }

    fn receive(&mut self, from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        let is_open_to_readers = !self.inside.is_empty() && !self.has_writer;
        match word {
            Word::Ask { reads: true } if RULE == READERS_JUMP_THE_QUEUE && is_open_to_readers => {
                self.queue.push_front((from, true));
            }
            Word::Ask { reads } => self.queue.push_back((from, reads)),
            Word::Grant => out.enter(),
            Word::Release => _ = self.inside.remove(from),
        }
        while let Some(&(next, reads)) = self.queue.front()
            && (self.inside.is_empty()
                || reads && (!self.has_writer || RULE == READERS_JOIN_A_WRITER))
        {
            self.queue.pop_front();
            self.inside.insert(next);
            self.has_writer = !reads;
            out.send(next, Word::Grant);
        }
    }

    fn release(&mut self, out: &mut Outbox<Word>) {
        out.send(0, Word::Release);
    }
}

#[test]
fn verify_tells_a_fair_desk_from_one_that_starves_writers_or_lets_readers_join_them() {
    for (algorithm, verdict) in [
        (AnyAlgorithm::of::<Desk<FAIR>>(), Verdict::Ok),
        (AnyAlgorithm::of::<Desk<READERS_JUMP_THE_QUEUE>>(), Verdict::Starvation),
        (AnyAlgorithm::of::<Desk<READERS_JOIN_A_WRITER>>(), Verdict::Overlap),
    ] {
        let card = algorithm.verify(&Effort::new().processes([2, 3]).work(1_000_000)).unwrap();
        assert_eq!(card.verdict, verdict, "{card}");
    }
    let workload = Workload::new().entries(20).hold(ms(5)).reads(0.5);
    let run = AnyAlgorithm::of::<Desk<READERS_JOIN_A_WRITER>>().simulate(&delayed(3, 1), &workload);
    assert_eq!(run.unwrap().report.verdict, Verdict::Overlap);
}

#[test]
fn pictures_tell_readers_from_writers() {
    let steps = "read 0, read 1, deliver 1 0, deliver 0 1";
    let good =
        stepped(AnyAlgorithm::of::<Desk<FAIR>>(), &Bounds::new().processes(2), steps).trace();
    assert!(text_of(&good).contains(r#""version":3"#));
    let (text, svg) = (Diagram::new(&good).to_string(), Diagram::new(&good).render(Format::Svg));
    assert!(text.contains("r reading") && text.contains("enters to read"), "{text}");
    assert!(!text.contains("overlap") && svg.unwrap().contains(r#"class="reading""#), "{text}");

    let wrong = AnyAlgorithm::of::<Desk<READERS_JOIN_A_WRITER>>();
    let bad = stepped(wrong, &Bounds::new().processes(2), &steps.replacen("read", "request", 1));
    assert!(Diagram::new(&bad.trace()).to_string().contains("! overlap"));
}
