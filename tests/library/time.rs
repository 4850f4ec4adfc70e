//! Timers that have lengths, in the checker, the stepper, traces and shrinking.

use dimex::{
    Actor, AnyAlgorithm, Bounds, Check, Effort, Error, EventKind, Outbox, ProcessId, Property,
    Protocol, Timer, Trace, Verdict, Workload,
};

use crate::support::{delayed, message, ms, round_trip};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Want,
    Acquire,
    Grant,
}
message!(Note);

const EXPIRY: Timer = Timer::named("expiry");

/// Process 0 grants a lease of 100 ms to each of the others in turn. Each asks once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Lease {
    term_ms: u64,
    /// Whether a client's timer starts with the grant, and not as it asks.
    starts_late: bool,
    queue: Vec<ProcessId>,
    has_asked: bool,
    is_over: bool,
    holds: bool,
}

impl Lease {
    fn grant(&self, out: &mut Outbox<Note>) {
        if let Some(&next) = self.queue.first() {
            out.send(next, Note::Grant);
            out.set_timer(EXPIRY, ms(100));
        }
    }
}

impl Actor for Lease {
    type Message = Note;

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Note::Want if self.has_asked => return,
            Note::Want => {
                self.has_asked = true;
                out.send(0, Note::Acquire);
            }
            Note::Acquire => {
                self.queue.push(from);
                return if self.queue.len() == 1 {
                    self.grant(out)
                };
            }
            Note::Grant => self.holds = !self.is_over,
        }
        if self.starts_late == (note == Note::Grant) {
            out.set_timer(EXPIRY, ms(self.term_ms));
        }
    }

    fn timeout(&mut self, _expiry: Timer, out: &mut Outbox<Note>) {
        if out.me() == 0 {
            self.queue.remove(0);
            self.grant(out);
        } else {
            (self.is_over, self.holds) = (true, false);
        }
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Note> {
        Vec::from_iter((me > 0).then_some(Note::Want))
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![
            Property::always("one holder", |world| {
                world.states().filter(|it| it.holds).count() <= 1
            }),
            Property::leads_to(
                "it runs out",
                |world| world.state(1).holds,
                |world| !world.state(1).holds,
            ),
        ]
    }
}

fn lease(term_ms: u64, starts_late: bool) -> Protocol<Lease> {
    Protocol::new("lease", move |_, _| Lease { term_ms, starts_late, ..Lease::default() })
        .supports(3..=4)
}

fn check(protocol: Protocol<Lease>) -> Check {
    AnyAlgorithm::from(protocol).check(&Bounds::new()).unwrap()
}

fn waited_ms(trace: &Trace) -> Vec<u64> {
    let wait = |kind: &EventKind| {
        if let EventKind::Elapse { ns, .. } = kind { Some(ns / 1_000_000) } else { None }
    };
    trace.events().iter().filter_map(|event| wait(&event.kind)).collect()
}

#[test]
fn a_short_lease_is_proved_and_a_long_one_refuted() {
    assert_eq!(check(lease(80, false)).verdict, Verdict::Violated);
    let verdicts = [80, 95, 100, 500].map(|term| check(lease(term, false).timed()).verdict);
    assert_eq!(verdicts, [Verdict::Ok, Verdict::Ok, Verdict::Violated, Verdict::Violated]);
    assert!(check(lease(80, false).timed()).caveats.concat().contains("every timer fires on time"));
    let long = lease(520, false).timed();
    let trace = check(long.clone()).counterexample.unwrap();
    assert_eq!(waited_ms(&trace), [100]);
    let shrunk = round_trip(long.into(), &trace);
    assert_eq!((shrunk.steps(), waited_ms(&shrunk)), (8, vec![100]));
    assert!(shrunk.story().contains(&"100ms pass".to_owned()));
}

#[test]
fn a_timer_that_starts_with_the_grant_needs_a_bound_on_delay() {
    assert_eq!(check(lease(80, true).timed()).verdict, Verdict::Violated);
    assert_eq!(check(lease(80, true).max_delay(ms(15))).verdict, Verdict::Ok);
    let slow = lease(80, true).max_delay(ms(20));
    round_trip(slow.clone().into(), &check(slow).counterexample.unwrap());
}

#[test]
fn a_replay_refuses_a_timer_that_fires_early() {
    let long = lease(500, false).timed();
    let mut file = Vec::new();
    check(long.clone()).counterexample.unwrap().write(&mut file).unwrap();
    let early = String::from_utf8(file).unwrap().replace("\"ns\":100000000", "\"ns\":90000000");
    let replay = AnyAlgorithm::from(long).replay(&Trace::read(early.as_bytes()).unwrap());
    assert!(
        matches!(replay, Err(Error::Trace { problem, .. }) if problem.contains("not yet run out"))
    );
}

#[test]
fn a_simulated_failure_keeps_its_times_as_it_shrinks() {
    let long = AnyAlgorithm::from(lease(500, false).timed());
    let report = long.simulate(&delayed(4, 0), &Workload::new()).unwrap().report;
    let shrunk = round_trip(long, &report.recording.unwrap().trace().unwrap());
    assert_eq!((shrunk.header().timed, waited_ms(&shrunk)), (true, vec![100]));
}

#[test]
fn the_stepper_and_verify_let_time_pass() {
    let timed = |term| AnyAlgorithm::from(lease(term, false).timed());
    let mut stepper = timed(80).stepper(&Bounds::new().active([1])).unwrap();
    for words in
        ["tell 1 Want", "deliver 1 0 Acquire", "wait 20ms", "wait 60ms", "timeout 1 expiry"]
    {
        let has_timeout = stepper.enabled().iter().any(|it| it.to_string().starts_with("timeout"));
        assert_eq!(has_timeout, words.starts_with("timeout"));
        stepper
            .take(&stepper.enabled().into_iter().find(|it| it.to_string() == words).unwrap())
            .unwrap();
    }
    let verdict = |term| timed(term).verify(&Effort::new().work(300_000)).unwrap().verdict;
    assert_eq!([verdict(80), verdict(500)], [Verdict::Ok, Verdict::Violated]);
}

/// Beats for ever, and is done once a longer timer fires. A beat may set that anew.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Watchdog {
    beat_ms: u64,
    has_barked: bool,
}

impl Actor for Watchdog {
    type Message = Note;

    fn start(&mut self, out: &mut Outbox<Note>) {
        out.set_timer(Timer::named("beat"), ms(self.beat_ms));
        out.set_timer(EXPIRY, ms(30));
    }

    fn receive(&mut self, _from: ProcessId, _note: Note, _out: &mut Outbox<Note>) {}

    fn timeout(&mut self, timer: Timer, out: &mut Outbox<Note>) {
        self.has_barked |= timer == EXPIRY;
        self.start(out);
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::leads_to("it barks", |_| true, |world| world.state(0).has_barked)]
    }
}

#[test]
fn a_loop_in_time_is_found_only_where_the_lengths_allow_it() {
    let dog = |beat_ms| {
        AnyAlgorithm::from(
            Protocol::new("dog", move |_, _| Watchdog { beat_ms, has_barked: false }).timed(),
        )
    };
    let check = |beat_ms| dog(beat_ms).check(&Bounds::new().processes(1)).unwrap();
    assert_eq!(check(40).verdict, Verdict::Ok);
    let trace = round_trip(dog(20), &check(20).counterexample.unwrap());
    assert_eq!((trace.loop_after(), waited_ms(&trace)), (Some(0), vec![20]));
}
