//! Users' own actors, under each driver.

use std::thread;

use dimex::{
    Actor, AnyAlgorithm, Bounds, Error, Fault, Message, Outbox, ProcessId, Property, Setup, Trace,
    Verdict, When,
};

use crate::support::*;
use crate::traces::text_of;

/// Accounts that pay each other. No money may be made or lost.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Account(i64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Note {
    PayNext(i64),
    Credit(i64),
    Echo,
    Explode,
}

const OPENING: i64 = 100;

impl Message for Note {
    fn kind(&self) -> &'static str {
        if matches!(self, Self::Credit(_)) { "CREDIT" } else { "ORDER" }
    }
}

impl Actor for Account {
    const NAME: &'static str = "account";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self(OPENING)
    }

    fn receive(&mut self, _from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        let next = (out.me() + 1) % out.processes();
        match note {
            Note::PayNext(amount) => {
                self.0 -= amount;
                out.send(next, Note::Credit(amount));
            }
            Note::Credit(amount) => self.0 += amount,
            Note::Echo => out.send(next, Note::Echo),
            Note::Explode => panic!("boom"),
        }
    }

    fn after_crash(&self, _fresh: Self) -> Self {
        self.clone()
    }

    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Note> {
        vec![Note::PayNext(1), Note::PayNext(10)]
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::always("money is conserved", |world| {
            let amount = |(_, _, note): (_, _, &Note)| {
                if let Note::Credit(amount) = *note { amount } else { 0 }
            };
            let total = world.states().map(|one| one.0).sum::<i64>()
                + world.messages().map(amount).sum::<i64>();
            total == OPENING * world.processes() as i64
        })]
    }
}

pub const ACCOUNTS: AnyAlgorithm = AnyAlgorithm::of_actor::<Account>();

fn stored(trace: &Trace) -> Trace {
    Trace::read(text_of(trace).as_bytes()).unwrap()
}

#[test]
fn any_thread_can_send_and_the_final_states_come_back_typed() {
    let system = patient(3).delay(ms(0)..ms(1)).reorder(true).spawn::<Account>().unwrap();
    thread::scope(|scope| {
        for payer in 0..3 {
            let system = &system;
            scope.spawn(move || {
                (0..10).for_each(|_| system.send(payer, Note::PayNext(payer as i64)).unwrap())
            });
        }
    });
    system.wait_until_quiet().unwrap();
    assert_eq!(system.state(0).unwrap(), Account(120));
    let (states, report) = system.shutdown().unwrap();
    assert_eq!(states, [120, 90, 90].map(Account));
    assert_eq!(
        (report.verdict, report.total_messages(), report.caveats.len()),
        (Verdict::Ok, 30, 0)
    );
}

#[test]
fn a_state_shows_what_its_thread_has_sent() {
    let system = patient(2).spawn::<Account>().unwrap();
    for paid in 1..=200 {
        system.send(0, Note::PayNext(1)).unwrap();
        assert_eq!(system.state(0).unwrap(), Account(OPENING - paid));
    }
}

#[test]
fn a_crashed_or_unknown_actor_is_an_error_and_a_restart_mends_it() {
    let system = patient(2).spawn::<Account>().unwrap();
    assert!(matches!(system.send(2, Note::Echo), Err(Error::Invalid(_))));
    assert!(matches!(system.state(2), Err(Error::Invalid(_))));
    system.inject(Fault::crash(1)).unwrap();
    assert!(matches!(system.send(1, Note::Echo), Err(Error::Crashed(1))));
    assert!(matches!(system.state(1), Err(Error::Crashed(1))));
    system.inject(Fault::restart(1)).unwrap();
    system.send(1, Note::PayNext(5)).unwrap();
    assert_eq!(system.state(1).unwrap(), Account(95));
}

#[test]
fn a_property_that_breaks_on_real_threads_has_its_name_and_a_trace_that_shrinks() {
    let system = patient(3).spawn::<Account>().unwrap();
    (0..20).for_each(|amount| system.send(amount as usize % 3, Note::PayNext(amount)).unwrap());
    system.wait_until_quiet().unwrap();
    system.inject(Fault::crash(1)).unwrap();
    system.send(0, Note::PayNext(37)).unwrap();
    system.wait_until_quiet().unwrap();
    let (_, report) = system.shutdown().unwrap();
    assert_eq!((report.verdict, report.property), (Verdict::Violated, Some("money is conserved")));
    let shrunk = ACCOUNTS.shrink(&report.recording.unwrap().trace().unwrap()).unwrap();
    assert_eq!((shrunk.steps(), shrunk.property()), (3, Some("money is conserved")));
}

#[test]
fn a_stored_trace_replays_its_listed_inputs_and_names_one_that_is_not() {
    let trace = |note| {
        let (_, report) = delayed(2, 1).duplication(1.0).simulate::<Account>([(1, note)]).unwrap();
        stored(&report.recording.unwrap().trace().unwrap())
    };
    assert_eq!(
        ACCOUNTS.replay(&trace(Note::PayNext(10))).unwrap().property,
        Some("money is conserved")
    );
    let unlisted = ACCOUNTS.replay(&trace(Note::PayNext(37))).unwrap_err().to_string();
    assert!(unlisted.contains("`inputs`"), "{unlisted}");
}

#[test]
fn a_change_of_wording_leaves_a_stored_trace_readable() {
    let trace =
        ACCOUNTS.check(&Bounds::new().processes(2).losses(1)).unwrap().counterexample.unwrap();
    let older = text_of(&trace)
        .replace("PayNext", "Pay")
        .replace("Credit(", "Plus(")
        .replace("is conserved", "stays");
    let replay = ACCOUNTS.replay(&Trace::read(older.as_bytes()).unwrap()).unwrap();
    assert_eq!(replay.property, Some("money is conserved"));
}

#[test]
fn the_checker_takes_each_input_at_any_moment_or_never() {
    let check = ACCOUNTS.check(&Bounds::new().processes(2).active([0])).unwrap();
    // Each of two payments is not made, under way or done, and both can be under way in two orders.
    assert_eq!((check.verdict, check.states), (Verdict::Ok, 10));
}

#[test]
fn properties_are_judged_whatever_is_recorded_unless_that_is_turned_off() {
    let report = |setup: Setup| {
        let setup = setup.fault(When::At(ms(0)), Fault::pause(0, ms(50)));
        let inputs = vec![(1, Note::PayNext(0)); 50].into_iter().chain([(0, Note::PayNext(1))]);
        setup.duplication(1.0).simulate::<Account>(inputs).unwrap().1
    };
    for events in [0, 20, usize::MAX] {
        let report = report(delayed(2, 0).record(events));
        assert_eq!((report.verdict, report.caveats.len()), (Verdict::Violated, 0));
    }
    let unjudged = report(delayed(2, 0).judge_properties(false));
    assert!(unjudged.verdict == Verdict::Ok && unjudged.caveats[0].contains("turned off"));
}

#[test]
fn a_paused_actor_takes_its_mail_afterwards() {
    let setup = delayed(2, 0).fault(When::At(ms(0)), Fault::pause(0, ms(50)));
    let (states, _) = setup.simulate::<Account>([(0, Note::PayNext(1))]).unwrap();
    assert_eq!(states, [99, 101].map(Account));
}

#[test]
fn actors_that_never_get_quiet_are_an_error_and_no_hang() {
    bounded(|| {
        let setup = delayed(2, 0).patience(ms(50));
        assert!(matches!(setup.simulate::<Account>([(0, Note::Echo)]), Err(Error::NotQuiet(_))));
        let system = setup.spawn::<Account>().unwrap();
        system.send(0, Note::Echo).unwrap();
        assert!(matches!(system.wait_until_quiet(), Err(Error::NotQuiet(_))));
        system.shutdown().unwrap();
    });
}

#[test]
fn a_panic_in_an_actor_reaches_every_caller_and_has_its_step() {
    bounded(|| {
        let system = patient(2).spawn::<Account>().unwrap();
        system.send(0, Note::PayNext(1)).unwrap();
        system.send(1, Note::Explode).unwrap();
        assert!(matches!(system.wait_until_quiet(), Err(Error::Panicked { process: 1, .. })));
        assert!(matches!(system.state(0), Err(Error::Panicked { process: 1, .. })));
        let Err(Error::Panicked { trace: Some(trace), .. }) = system.shutdown() else { panic!() };
        assert_eq!(trace.story(), ["process 1 receives Explode from outside"]);
    });
}
