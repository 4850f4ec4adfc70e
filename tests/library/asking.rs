//! A configured protocol, `ask`, and the life cycle of a system.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use dimex::render::{Diagram, Format};
use dimex::{
    Actor, AnyAlgorithm, Bounds, Caller, Effort, Error, EventKind, Fault, Message, Outbox,
    ProcessId, ProcessSet, Protocol, Setup, System, Timer, Trace, Verdict, Workload,
};

use crate::support::*;
use crate::traces::text_of;

const LONG: Duration = Duration::from_secs(100);

/// Answers a call once a quorum of the others has echoed it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Poller {
    quorum: usize,
    polls: Vec<(Caller, u64, ProcessSet)>,
    count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Word {
    Double(u64),
    Answer(u64),
    Poll(Caller),
    Echo(Caller),
    Count,
    Pass(u32),
    Ignore,
    Explode,
}

impl Message for Word {
    fn kind(&self) -> &'static str {
        "WORD"
    }
}

impl Actor for Poller {
    type Message = Word;

    fn invoke(&mut self, caller: Caller, word: Word, out: &mut Outbox<Word>) {
        self.count += 1;
        match word {
            Word::Double(number) => {
                self.polls.push((caller, number, ProcessSet::new()));
                out.broadcast(Word::Poll(caller));
            }
            Word::Explode => panic!("boom"),
            _ => {}
        }
    }

    fn receive(&mut self, from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        match word {
            Word::Poll(caller) => out.send(from, Word::Echo(caller)),
            Word::Echo(caller) => {
                let Some(place) = self.polls.iter().position(|poll| poll.0 == caller) else {
                    return;
                };
                self.polls[place].2.insert(from);
                if self.polls[place].2.len() >= self.quorum {
                    out.reply(caller, Word::Answer(2 * self.polls.remove(place).1));
                }
            }
            Word::Pass(hops @ 1..) => {
                out.send((out.me() + 1) % out.processes(), Word::Pass(hops - 1))
            }
            Word::Explode => panic!("boom"),
            _ => self.count += 1,
        }
    }
}

fn pollers(quorum: usize) -> Protocol<Poller> {
    Protocol::new("poller", move |_, _| Poller { quorum, ..Poller::default() })
        .supports(3..=4)
        .parameter("quorum", quorum)
        .role("witness", ..)
        .role("<asker>", 0..1)
        .operations(|me, _| if me == 0 { vec![Word::Double(4)] } else { Vec::new() })
}

fn stored(trace: &Trace) -> Trace {
    Trace::read(text_of(trace).as_bytes()).unwrap()
}

/// Has another thread ask what is never answered, and does `end` once the actor has the call.
fn wait_ended_by(end: impl FnOnce(System<Poller>) -> Option<System<Poller>>) -> Error {
    let system = pollers(2).spawn(&patient(3)).unwrap();
    let address = system.address(0).unwrap();
    let (tell, answer) = mpsc::channel();
    thread::spawn(move || tell.send(address.ask(Word::Ignore, Duration::MAX)));
    while system.state(0).unwrap().count == 0 {
        thread::yield_now();
    }
    let _system = end(system);
    answer.recv_timeout(LONG).unwrap().unwrap_err()
}

#[test]
fn each_thread_gets_its_own_answers_and_the_trace_replays() {
    for setup in [patient(3), patient(3).threads(2), patient(3).delay(ms(0)..us(200)).reorder(true)]
    {
        let system = pollers(2).spawn(&setup).unwrap();
        let ask = |client: u64| {
            let address = system.address(client as usize % 2).unwrap();
            thread::spawn(move || {
                for number in (0..50).map(|round| 100 * client + round) {
                    assert_eq!(
                        address.ask(Word::Double(number), LONG).unwrap(),
                        Word::Answer(2 * number)
                    );
                }
            })
        };
        [0, 1, 2, 3].map(ask).into_iter().for_each(|client| client.join().unwrap());
        let (_, report) = system.finish().unwrap();
        assert_eq!((report.verdict, report.unhandled, report.caveats.len()), (Verdict::Ok, 0, 0));
        let trace = report.recording.unwrap().trace().unwrap();
        let returns =
            trace.events().iter().filter(|it| matches!(it.kind, EventKind::Return { .. }));
        assert_eq!(returns.count(), 200);
        assert_eq!(AnyAlgorithm::from(pollers(2)).replay(&trace).unwrap().verdict, Verdict::Ok);
    }
}

#[test]
fn a_crash_a_panic_a_shutdown_and_a_drop_each_end_a_wait() {
    bounded(|| {
        let crash = |system: System<_>| system.inject(Fault::crash(0)).ok().and(Some(system));
        assert!(matches!(wait_ended_by(crash), Error::Crashed(0)));
        for culprit in [0, 1] {
            let panic =
                |system: System<_>| system.send(culprit, Word::Explode).ok().and(Some(system));
            assert!(
                matches!(wait_ended_by(panic), Error::Panicked { process, .. } if process == culprit)
            );
        }
        assert!(matches!(
            wait_ended_by(|system| system.shutdown().ok().and(None)),
            Error::ShutDown
        ));
        assert!(matches!(wait_ended_by(|system| system.finish().ok().and(None)), Error::ShutDown));
        assert!(matches!(wait_ended_by(|_| None), Error::ShutDown));
    });
}

#[test]
fn a_call_that_times_out_is_withdrawn_and_its_late_answer_reaches_nobody() {
    let system = pollers(2).spawn(&patient(3)).unwrap();
    assert!(matches!(system.ask(0, Word::Ignore, ms(1)), Err(Error::NoAnswer(0))));
    for paused in [1, 0] {
        system.inject(Fault::pause(paused, ms(1000))).unwrap();
        let early = system.ask(0, Word::Double(1), Duration::ZERO);
        assert!(matches!(early, Err(Error::NoAnswer(0)) | Ok(Word::Answer(2))), "{early:?}");
        assert_eq!(system.ask(0, Word::Double(5), LONG).unwrap(), Word::Answer(10));
    }
    let (_, report) = system.finish().unwrap();
    assert!(report.abandoned >= 1 && report.caveats.is_empty(), "{report}");
    let trace = report.recording.unwrap().trace().unwrap();
    assert!(trace.story().iter().any(|step| step.contains("stops waiting")));
    assert_eq!(AnyAlgorithm::from(pollers(2)).replay(&trace).unwrap().verdict, Verdict::Ok);
}

#[test]
fn an_address_outlives_a_crash_and_its_system() {
    let system = pollers(2).spawn(&patient(3)).unwrap();
    let address = system.address(1).unwrap().clone();
    assert!(matches!(system.address(3), Err(Error::Invalid(_))));
    system.inject(Fault::crash(1)).unwrap();
    assert!(matches!(address.ask(Word::Double(1), LONG), Err(Error::Crashed(1))));
    system.inject(Fault::restart(1)).unwrap();
    assert_eq!(address.state().unwrap().quorum, 2);
    assert_eq!(address.ask(Word::Double(1), LONG).unwrap(), Word::Answer(2));
    drop(system);
    assert!(matches!(address.send(Word::Count), Err(Error::ShutDown)));
    assert!(matches!(address.ask(Word::Double(1), LONG), Err(Error::ShutDown)));
    assert!(matches!(address.state(), Err(Error::ShutDown)));
}

#[test]
fn a_call_that_can_never_be_answered_is_stuck_in_every_driver() {
    let (right, wrong) = (AnyAlgorithm::from(pollers(2)), AnyAlgorithm::from(pollers(3)));
    let once = Workload::new().entries(1);
    for (algorithm, verdict) in [(right, Verdict::Ok), (wrong, Verdict::Stuck)] {
        assert_eq!(
            algorithm.check(&Bounds::new().entries(2).abandons(1)).unwrap().verdict,
            verdict
        );
        assert_eq!(algorithm.simulate(&delayed(3, 1), &once).unwrap().report.verdict, verdict);
        assert_eq!(algorithm.run(&patient(3), &once).unwrap().report.verdict, verdict);
        assert_eq!(algorithm.verify(&Effort::new().work(100_000)).unwrap().verdict, verdict);
    }
    let refused = right.check(&Bounds::new().processes(5)).unwrap_err().to_string();
    assert!(refused.contains("N = 5"), "{refused}");
}

#[test]
fn a_trace_has_the_configuration_and_its_pictures_the_roles() {
    let wrong = AnyAlgorithm::from(pollers(3));
    let trace = stored(&wrong.check(&Bounds::new()).unwrap().counterexample.unwrap());
    let again = AnyAlgorithm::from(pollers(trace.header().parameters["quorum"].parse().unwrap()));
    assert_eq!(again.replay(&trace).unwrap().verdict, Verdict::Stuck);
    assert_eq!(again.shrink(&trace).unwrap().verdict(), Verdict::Stuck);
    let refused = AnyAlgorithm::from(pollers(2)).replay(&trace).unwrap_err().to_string();
    assert!(refused.contains(r#""quorum": "3""#), "{refused}");
    assert!(Diagram::new(&trace).to_string().contains("P0 <asker>   P1 witness"));
    assert!(Diagram::new(&trace).render(Format::Svg).unwrap().contains(">&lt;asker&gt;<"));
}

#[test]
fn an_actor_with_no_new_says_what_to_do() {
    let error = patient(3).spawn::<Poller>().unwrap_err().to_string();
    assert!(error.contains("`Protocol::new`"), "{error}");
}

/// Its first step lasts until the test lets it go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Slow;

static HANDLED: AtomicU64 = AtomicU64::new(0);
static MAY_GO_ON: AtomicBool = AtomicBool::new(false);

impl Actor for Slow {
    type Message = Word;

    fn receive(&mut self, _from: ProcessId, _word: Word, _out: &mut Outbox<Word>) {
        HANDLED.fetch_add(1, SeqCst);
        while !MAY_GO_ON.load(SeqCst) {
            thread::sleep(ms(1));
        }
        thread::sleep(ms(50));
    }
}

#[test]
fn a_shutdown_waits_for_no_mailbox_and_counts_what_it_leaves() {
    bounded(|| {
        let system = Protocol::new("slow", |_, _| Slow).spawn(&patient(1)).unwrap();
        let address = system.address(0).unwrap();
        (0..100).for_each(|_| address.send(Word::Count).unwrap());
        let stopping = thread::spawn(|| system.shutdown().unwrap().1);
        let mut accepted = 100;
        while address.send(Word::Count).is_ok() {
            accepted += 1;
            thread::sleep(ms(1));
        }
        MAY_GO_ON.store(true, SeqCst);
        let (report, handled) = (stopping.join().unwrap(), HANDLED.load(SeqCst));
        assert!(handled < 100 && handled + report.unhandled == accepted, "{handled}: {report}");
        assert!(report.to_string().contains(&format!("unhandled: {}", report.unhandled)));
    });
}

#[test]
fn every_message_that_races_the_end_is_refused_or_accounted_for() {
    for (round, setup) in [patient(3), patient(3).threads(2)].iter().cycle().take(12).enumerate() {
        let system = pollers(2).spawn(setup).unwrap();
        let send = |to| {
            let address = system.address(to).unwrap();
            thread::spawn(move || {
                (0..20_000).take_while(|_| address.send(Word::Pass(3)).is_ok()).count()
            })
        };
        let senders = [0, 0, 1].map(send);
        while system.state(0).unwrap().count == 0 {
            thread::yield_now();
        }
        let finishes = round % 4 < 2;
        let (states, report) = if finishes { system.finish() } else { system.shutdown() }.unwrap();
        let accepted = senders.map(|sender| sender.join().unwrap() as u64).iter().sum::<u64>();
        let arrived = states.iter().map(|state| state.count).sum::<u64>();
        if finishes {
            assert_eq!((arrived, report.unhandled), (accepted, 0));
        } else {
            let trace = report.recording.unwrap().trace().unwrap();
            let told = trace.events().iter().filter(|it| matches!(it.kind, EventKind::Tell { .. }));
            assert_eq!(told.count() as u64 + report.unhandled, accepted);
        }
    }
}

#[test]
fn finishing_gives_up_on_messages_that_never_end_and_says_so() {
    bounded(|| {
        let system = pollers(2).spawn(&Setup::new().processes(3).patience(ms(50))).unwrap();
        system.send(0, Word::Pass(u32::MAX)).unwrap();
        let (_, report) = system.finish().unwrap();
        assert!(report.caveats.iter().any(|it| it.contains("still on their way")), "{report}");
    });
}

/// Works in slices by mailing itself, until its timer says stop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Slicer {
    time: Duration,
    has_stopped: bool,
}

impl Actor for Slicer {
    type Message = Word;

    fn receive(&mut self, _from: ProcessId, word: Word, out: &mut Outbox<Word>) {
        match word {
            Word::Count => {
                out.set_timer(Timer::named("stop"), self.time);
                out.multicast([out.me(); 2], Word::Ignore);
            }
            _ if self.has_stopped => {}
            _ => out.send(out.me(), word),
        }
    }

    fn timeout(&mut self, _timer: Timer, _out: &mut Outbox<Word>) {
        self.has_stopped = true;
    }
}

fn slicer(time: Duration) -> Protocol<Slicer> {
    Protocol::new("slicer", move |_, _| Slicer { time, has_stopped: false })
        .inputs(|_, _| vec![Word::Count])
}

#[test]
fn an_actor_that_mails_itself_still_gets_its_timer() {
    for setup in [patient(1), patient(1).threads(1).loss(1.0)] {
        let system = slicer(ms(20)).spawn(&setup).unwrap();
        system.send(0, Word::Count).unwrap();
        system.wait_until_quiet().unwrap();
        assert!(system.state(0).unwrap().has_stopped);
    }
    let (states, report) = slicer(us(5)).simulate(&delayed(1, 0), [(0, Word::Count)]).unwrap();
    assert!(states[0].has_stopped && report.total_messages() == 0);
    let (algorithm, trace) =
        (AnyAlgorithm::from(slicer(us(5))), report.recording.unwrap().trace().unwrap());
    assert!(text_of(&trace).contains(r#""version":3"#));
    assert_eq!(algorithm.replay(&stored(&trace)).unwrap().verdict, Verdict::Ok);
    assert!(!Diagram::new(&trace).render(Format::Svg).unwrap().contains("NaN"));
    // It has not begun; or two slices go round; or it has stopped, with two, one or none left.
    let check = algorithm.check(&Bounds::new().processes(1).losses(1).duplicates(1)).unwrap();
    assert_eq!((check.verdict, check.states), (Verdict::Ok, 5));
}

#[test]
fn in_an_older_trace_mail_to_oneself_stays_within_its_step() {
    let header = r#"{"format":"dimex-trace","version":2,"algorithm":"poller","processes":1,"source":"threads","reorder":false,"recover":false,"fencing":true}"#;
    let tell =
        r#"{"process":0,"time_ns":1,"event":"tell","input":0,"kind":"WORD","message":"Pass(2)"}"#;
    let end = r#"{"process":0,"time_ns":1,"event":"end","verdict":"ok"}"#;
    let trace = Trace::read([header, tell, end].join("\n").as_bytes()).unwrap();
    let passer =
        Protocol::new("poller", |_, _| Poller::default()).inputs(|_, _| vec![Word::Pass(2)]);
    assert!(AnyAlgorithm::from(passer).replay(&trace).unwrap().states[0].contains("count: 1"));
}

#[test]
fn large_messages_end_the_default_recording_early() {
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Page(Vec<u8>);
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Sink;
    impl Message for Page {
        fn kind(&self) -> &'static str {
            "PAGE"
        }
    }
    impl Actor for Sink {
        type Message = Page;
        fn receive(&mut self, _from: ProcessId, _page: Page, _out: &mut Outbox<Page>) {}
    }
    let system = Protocol::new("sink", |_, _| Sink).spawn(&patient(1)).unwrap();
    (0..40).for_each(|fill| system.send(0, Page(vec![fill; 1 << 20])).unwrap());
    assert!(!system.finish().unwrap().1.recording.unwrap().is_complete());
}
