//! Code that never returns is named after the patience, wherever it runs.

use std::sync::Barrier;
use std::thread;

use dimex::commit::{self, Participant};
use dimex::{
    Actor, Algorithm, AnyAlgorithm, Error, Fault, Outbox, ProcessId, Property, Result, Setup,
    System, Verdict, Workload,
};

use crate::homework::Note;
use crate::support::*;

const NEW: u8 = 0;
const RECEIVE: u8 = 1;
const RELEASE: u8 = 2;
const PROPERTY: u8 = 3;
const NOWHERE: u8 = 4;
/// In `receive`, once it has met the test at `HAS_BEGUN`.
const RECEIVE_IN_VIEW: u8 = 5;

static HAS_BEGUN: Barrier = Barrier::new(2);

fn hang_if(it_must: bool) {
    if it_must {
        loop {
            thread::park();
        }
    }
}

/// As an actor and as a lock, it hangs `WHERE` it is told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Sleeper<const WHERE: u8>;

impl<const WHERE: u8> Actor for Sleeper<WHERE> {
    const NAME: &'static str = "sleeper";
    type Message = Note;

    fn new(me: ProcessId, _processes: usize) -> Self {
        hang_if(WHERE == NEW && me == 1);
        Self
    }

    fn receive(&mut self, _from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match out.me() {
            0 => out.send(1, note),
            _ if WHERE == NOWHERE => thread::sleep(ms(40)),
            _ if WHERE == RECEIVE_IN_VIEW => {
                HAS_BEGUN.wait();
                hang_if(true);
            }
            _ => hang_if(WHERE == RECEIVE),
        }
    }

    fn inputs(me: ProcessId, _processes: usize) -> Vec<Note> {
        Vec::from_iter((me == 0).then_some(Note::Grant))
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::always("it ends", |_| {
            hang_if(WHERE == PROPERTY);
            true
        })]
    }
}

impl Algorithm for Sleeper<RELEASE> {
    const NAME: &'static str = "sleeper";
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        out.enter();
    }

    fn receive(&mut self, _from: ProcessId, _note: Note, _out: &mut Outbox<Note>) {}

    fn release(&mut self, _out: &mut Outbox<Note>) {
        hang_if(true);
    }
}

impl Participant for Sleeper<NOWHERE> {
    fn prepare(&mut self, _transaction: u64) -> bool {
        true
    }

    fn commit(&mut self, _transaction: u64) {
        hang_if(true);
    }

    fn abort(&mut self, _transaction: u64) {}
}

const IN_RECEIVE: &str = "`receive` at process 1, for a message from process 0,";
const IN_RELEASE: &str = "`release` at process 0";

fn setup() -> Setup {
    Setup::new().processes(2).patience(ms(2000))
}

/// The call that must be named, and what meets it.
type Case = (&'static str, fn() -> Result<()>);

/// Each case waits for seconds, so they all wait at once.
fn assert_hung(cases: Vec<Case>) {
    bounded(|| {
        let threads = cases.into_iter().map(|(call, case)| (call, thread::spawn(case)));
        for (number, (call, thread)) in Vec::from_iter(threads).into_iter().enumerate() {
            let result = thread.join().unwrap();
            assert!(matches!(&result, Err(Error::Hung(it)) if it == call), "{number}: {result:?}");
        }
    });
}

fn run<const WHERE: u8>(setup: Setup) -> Result<()> {
    AnyAlgorithm::of_actor::<Sleeper<WHERE>>().run(&setup, &Workload::new().entries(1)).map(drop)
}

fn simulate<const WHERE: u8>() -> Result<()> {
    setup().simulate::<Sleeper<WHERE>>([(0, Note::Grant)]).map(drop)
}

#[test]
fn a_run_names_the_code_that_does_not_return() {
    const LOCK: AnyAlgorithm = AnyAlgorithm::of::<Sleeper<RELEASE>>();
    assert_hung(vec![
        (IN_RECEIVE, || run::<RECEIVE>(setup())),
        (IN_RECEIVE, || run::<RECEIVE>(setup().threads(1))),
        (IN_RECEIVE, simulate::<RECEIVE>),
        ("`new` at process 1", || run::<NEW>(setup())),
        ("the property `it ends`", || run::<PROPERTY>(setup())),
        ("the property `it ends`", simulate::<PROPERTY>),
        (IN_RELEASE, || LOCK.run(&setup(), &Workload::new().active([0])).map(drop)),
        (IN_RELEASE, || LOCK.simulate(&setup(), &Workload::new().active([0])).map(drop)),
        ("`commit` at process 1", || {
            let setup = setup().suspect_after(AGES);
            commit::run(&setup, 1, vec![Sleeper::<NOWHERE>]).map(drop)
        }),
    ]);
}

fn hanging_system() -> System<Sleeper<RECEIVE>> {
    let system = setup().spawn().unwrap();
    system.send(0, Note::Grant).unwrap();
    // Its answer comes after it has passed the message on.
    system.state(0).unwrap();
    system
}

#[test]
fn so_does_every_call_of_a_system_or_a_cluster_and_a_drop_returns() {
    assert_hung(vec![
        (IN_RECEIVE, || {
            let system = setup().spawn::<Sleeper<RECEIVE_IN_VIEW>>()?;
            system.send(0, Note::Grant)?;
            // A shutdown that came sooner would leave the message unhandled, and meet no hang.
            HAS_BEGUN.wait();
            system.shutdown().map(drop)
        }),
        (IN_RECEIVE, || hanging_system().wait_until_quiet()),
        (IN_RECEIVE, || hanging_system().state(1).map(drop)),
        (IN_RECEIVE, || hanging_system().inject(Fault::crash(1))),
        ("dropped", || {
            drop(hanging_system());
            Err(Error::Hung("dropped".to_owned()))
        }),
        (IN_RELEASE, || {
            let cluster = setup().start::<Sleeper<RELEASE>, _>(7)?;
            let handle = cluster.handle(0)?;
            drop(insist(|| handle.lock())?);
            assert!(matches!(insist(|| handle.lock()), Err(Error::Hung(_))));
            let (value, report) = cluster.into_parts()?;
            assert_eq!(value, 7);
            report.map(drop)
        }),
    ]);
}

#[test]
fn a_long_queue_of_slow_handlers_is_no_hang() {
    bounded(|| {
        let system = setup().judge_properties(false).spawn::<Sleeper<NOWHERE>>().unwrap();
        (0..90).for_each(|_| system.send(1, Note::Grant).unwrap());
        system.state(1).unwrap();
        assert_eq!(system.shutdown().unwrap().1.verdict, Verdict::Ok);
    });
}
