//! No queue grows without end, no clock runs over, and no setting is ignored in silence.

use std::time::Duration;

use dimex::{
    Actor, AnyAlgorithm, Error, EventKind, Fault, LossCause, Message, Outbox, ProcessId, Setup,
    Verdict, When, Workload,
};

use crate::support::*;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Answers each `Echo(n)` with `n` more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Echoes;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Echo(usize);

impl Message for Echo {
    fn kind(&self) -> &'static str {
        "ECHO"
    }
}

impl Actor for Echoes {
    const NAME: &'static str = "echoes";
    type Message = Echo;

    fn new(_: ProcessId, _: usize) -> Self {
        Self
    }

    fn receive(&mut self, _: ProcessId, echo: Echo, out: &mut Outbox<Echo>) {
        (0..echo.0).for_each(|_| out.broadcast(echo.clone()));
    }
}

#[test]
fn duplicates_that_multiply_end_at_the_limit_with_their_overlap() {
    for duplication in [1.0, 0.1] {
        let setup = delayed(5, 1).duplication(duplication).message_limit(2000);
        let report =
            named("raymond").simulate(&setup, &Workload::new().hold(ms(1))).unwrap().report;
        assert_eq!((report.verdict, report.stuck), (Verdict::Overlap, None));
        assert!(report.caveats[0].contains("over 2000 messages"), "{:?}", report.caveats);
    }
}

#[test]
fn a_storm_among_actors_is_inconclusive_in_the_simulator_and_on_threads() {
    bounded(|| {
        let setup = patient(2).message_limit(1000);
        let (_, simulated) = setup.simulate::<Echoes>([(0, Echo(2))]).unwrap();
        assert!((1900..2300).contains(&simulated.total_messages()), "{simulated:?}");
        let system = setup.spawn::<Echoes>().unwrap();
        system.send(0, Echo(2)).unwrap();
        assert!(matches!(system.wait_until_quiet(), Err(Error::Storm(1000))));
        assert!(matches!(system.send(0, Echo(0)), Err(Error::Storm(1000))));
        for report in [simulated, system.shutdown().unwrap().1] {
            assert_eq!(report.verdict, Verdict::Inconclusive);
        }
    });
}

#[test]
fn many_messages_are_no_storm_while_few_are_on_their_way() {
    let setup = delayed(5, 0).message_limit(1000).recover(true).loss(0.2).duplication(0.2);
    let run = named("lamport").simulate(&setup, &Workload::new().entries(50)).unwrap();
    assert_exact(&run, 250, "lamport");
    assert!(run.report.duplicated_messages > 1000 && run.report.lost_messages > 1000);
}

#[test]
fn a_sender_from_outside_waits_for_room() {
    bounded(|| {
        let system = patient(1).message_limit(1000).spawn::<Echoes>().unwrap();
        (0..3000).for_each(|_| system.send(0, Echo(0)).unwrap());
        assert_eq!(system.shutdown().unwrap().1.verdict, Verdict::Ok);

        let system = patient(1).message_limit(1000).patience(ms(10)).spawn::<Echoes>().unwrap();
        system.inject(Fault::pause(0, DAY)).unwrap();
        let refusal = (0..1000).find_map(|_| system.send(0, Echo(0)).err());
        assert!(matches!(refusal, Some(Error::Backlog(_))), "{refusal:?}");
    });
}

#[test]
fn heartbeats_do_not_pile_up_at_a_paused_process() {
    // 16,000 heartbeats come in the pause, which is twice the limit for the whole run.
    let setup = delayed(3, 1).recover(true).message_limit(8000).record(usize::MAX);
    let setup = setup.fault(When::At(ms(1)), Fault::pause(2, ms(125_000)));
    let run = named("central").simulate(&setup, &Workload::new().entries(5)).unwrap();
    assert_exact(&run, 15, "central");
    let trace = run.report.recording.unwrap().trace().unwrap();
    let overflows = trace
        .events()
        .iter()
        .filter(|event| matches!(event.kind, EventKind::Lose { cause: LossCause::Overflow, .. }));
    assert_eq!(overflows.count() as u64, run.report.lost_messages);
    assert_eq!(named("central").replay(&trace).unwrap().verdict, Verdict::Ok);
}

#[test]
fn a_run_that_would_outlast_its_clock_is_refused() {
    let is_refused = |setup: Setup, workload: Workload| {
        let run = named("central").simulate(&setup.processes(2).record(0), &workload);
        matches!(run, Err(Error::Invalid(why)) if why.contains("500 years"))
    };
    assert!(is_refused(Setup::new(), Workload::new().entries(100_000).hold(DAY)));
    assert!(is_refused(Setup::new(), Workload::new().entries(200_000).think(DAY)));
    // Only the run itself shows how many delays an entry takes.
    let slow = Setup::new().delay(DAY..DAY).slow(0, DAY).slow(1, DAY);
    assert!(is_refused(slow, Workload::new().entries(40_000).active([1])));
}

#[test]
fn a_setting_that_has_no_effect_is_named() {
    let ignored = |algorithm: AnyAlgorithm, setup: Setup, workload: Workload| {
        algorithm.simulate(&setup, &workload).unwrap().report.ignored.join("\n")
    };
    let of_lock = |setup| ignored(named("central"), setup, Workload::new().entries(5));
    let at_once = |fault| delayed(3, 0).fault(When::At(ms(0)), fault);
    for (setup, words) in [
        (at_once(Fault::restart(1)), "process 1 was up"),
        (at_once(Fault::crash(1)).fault(When::At(us(1)), Fault::crash(1)), "process 1 was down"),
        (at_once(Fault::heal()), "the network was whole"),
        (at_once(Fault::cut(0, 1).lasting(ms(0))), "lasts for 0"),
        (delayed(3, 0).suspect_after(ms(1)), "suspicion timeout"),
        (delayed(3, 0).resend_after(ms(1)), "resend timeout"),
        (delayed(3, 0).fencing(false), "fencing"),
        (delayed(3, 0).slow(1, ms(0)), "slowing"),
        (delayed(1, 0).loss(0.5), "one process"),
        (Setup::new().reorder(true), "reordering"),
    ] {
        let said = of_lock(setup);
        assert!(said.contains(words) && said.lines().count() == 1, "{words}: {said}");
    }
    let thinker = Workload::new().entries(1).think(ms(1));
    assert!(ignored(named("central"), Setup::new(), thinker).contains("think time"));
    let actor = AnyAlgorithm::of_actor::<Echoes>();
    assert!(ignored(actor, Setup::new(), Workload::new().hold(ms(1))).contains("hold time"));
    for seed in 0..10 {
        let setup = delayed(3, seed).recover(true).wide_chaos(true).suspect_after(ms(100));
        assert_eq!(of_lock(setup.reorder(true)), "");
    }
}
