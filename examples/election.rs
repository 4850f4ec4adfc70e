//! An actor of your own: Chang and Roberts (1979) elect the highest id on a ring.
//!
//! `cargo run --release --example election`

use std::time::Duration;

use dimex::render::Diagram;
use dimex::{Actor, AnyAlgorithm, Bounds, Check, Message, Outbox, ProcessId, Property, Setup};

/// A candidacy goes round the ring until it meets a higher id. One that comes home has won.
///
/// The mistake is to pass on every candidacy while one has not stood oneself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Election<const MISTAKEN: bool> {
    has_stood: bool,
    is_leader: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Start,
    Candidate(ProcessId),
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        if *self == Self::Start { "START" } else { "CANDIDATE" }
    }
}

impl<const MISTAKEN: bool> Actor for Election<MISTAKEN> {
    const NAME: &'static str = if MISTAKEN { "election-with-a-mistake" } else { "election" };
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn receive(&mut self, _from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        let (me, next) = (out.me(), (out.me() + 1) % out.processes());
        match note {
            Note::Candidate(id) if id == me => self.is_leader = true,
            Note::Candidate(id) if id > me || (MISTAKEN && !self.has_stood) => out.send(next, note),
            _ if self.has_stood => {}
            _ => {
                self.has_stood = true;
                out.send(next, Note::Candidate(me));
            }
        }
    }

    fn inputs(_me: ProcessId, _processes: usize) -> Vec<Note> {
        vec![Note::Start]
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![
            Property::always("there is at most one leader", |world| {
                world.states().filter(|one| one.is_leader).count() <= 1
            }),
            Property::leads_to(
                "an election ends with a leader",
                |world| world.states().any(|one| one.has_stood),
                |world| world.states().any(|one| one.is_leader),
            ),
        ]
    }
}

fn elect_on_threads() -> dimex::Result<Vec<ProcessId>> {
    let setup = Setup::new().processes(5).delay(Duration::ZERO..Duration::from_millis(2));
    let system = setup.patience(Duration::from_secs(60)).spawn::<Election<false>>()?;
    system.send(0, Note::Start)?;
    system.send(2, Note::Start)?;
    system.wait_until_quiet()?;
    let (states, report) = system.shutdown()?;
    let leaders = Vec::from_iter((0..states.len()).filter(|&id| states[id].is_leader));
    let messages = report.total_messages();
    println!("On real threads: {}, {leaders:?} elected with {messages} messages", report.verdict);
    Ok(leaders)
}

fn check<A: Actor>() -> dimex::Result<Check> {
    let algorithm = AnyAlgorithm::of_actor::<A>();
    let check = algorithm.check(&Bounds::new().processes(4).reorder(true))?;
    println!("\n{} in every order at N = 4: {}, {} states", A::NAME, check.verdict, check.states);
    if let Some(trace) = &check.counterexample {
        println!("\n{}", Diagram::new(trace).states(algorithm));
    }
    Ok(check)
}

fn main() -> dimex::Result<()> {
    elect_on_threads()?;
    check::<Election<false>>()?;
    check::<Election<true>>()?;
    Ok(())
}

#[test]
fn the_highest_id_is_elected_and_the_mistake_makes_two_leaders() -> dimex::Result<()> {
    assert_eq!(elect_on_threads()?, [4]);
    assert_eq!(check::<Election<false>>()?.verdict, dimex::Verdict::Ok);
    assert_eq!(check::<Election<true>>()?.property, Some("there is at most one leader"));
    Ok(())
}
