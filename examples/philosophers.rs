//! A lock that several may hold: dining philosophers, of whom no two neighbours eat at once.
//!
//! `cargo run --release --example philosophers`

use std::collections::VecDeque;
use std::time::Duration;

use dimex::render::Diagram;
use dimex::{
    Algorithm, AnyAlgorithm, Bounds, Check, Message, Outbox, ProcessId, ProcessSet, Property,
    Result, Setup,
};

const SEATS: usize = 4;

/// Philosopher p keeps fork p, and eats with it and the next one. Each takes the lower fork first,
/// so that no circle of waiting can form.
///
/// The mistake is to eat as soon as one fork is in hand.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Philosopher<const MISTAKEN: bool> {
    /// Who has this philosopher's fork, and then who waits for it.
    queue: VecDeque<ProcessId>,
    in_hand: ProcessSet,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Ask,
    Fork,
    Return,
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        match self {
            Self::Ask => "ASK",
            Self::Fork => "FORK",
            Self::Return => "RETURN",
        }
    }
}

impl<const MISTAKEN: bool> Algorithm for Philosopher<MISTAKEN> {
    const NAME: &'static str = if MISTAKEN { "philosophers-with-one-fork" } else { "philosophers" };
    type Message = Note;

    fn new(_me: ProcessId, _processes: usize) -> Self {
        Self::default()
    }

    fn request(&mut self, out: &mut Outbox<Note>) {
        let forks = ProcessSet::from_iter([out.me(), (out.me() + 1) % out.processes()]);
        let needed = forks.iter().take(if MISTAKEN { 1 } else { 2 });
        match needed.filter(|&fork| !self.in_hand.contains(fork)).min() {
            Some(fork) => out.send(fork, Note::Ask),
            None => out.enter(),
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match note {
            Note::Ask => {
                self.queue.push_back(from);
                if self.queue.len() == 1 {
                    out.send(from, Note::Fork);
                }
            }
            Note::Return => {
                self.queue.pop_front();
                out.multicast(self.queue.front().copied(), Note::Fork);
            }
            Note::Fork => {
                self.in_hand.insert(from);
                self.request(out);
            }
        }
    }

    fn release(&mut self, out: &mut Outbox<Note>) {
        out.multicast(self.in_hand.iter(), Note::Return);
        self.in_hand.clear();
    }

    fn may_share(eating: &ProcessSet, seats: usize) -> bool {
        eating.iter().all(|seat| !eating.contains((seat + 1) % seats))
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::sometimes("two eat at once", |world| {
            (0..world.processes()).filter(|&seat| world.is_inside(seat)).count() == 2
        })]
    }
}

/// Returns the overlaps.
fn dine_on_threads() -> Result<u64> {
    let setup = Setup::new().processes(SEATS).delay(Duration::ZERO..Duration::from_millis(1));
    let table = setup.patience(Duration::from_secs(60)).start::<Philosopher<false>, _>(())?;
    let eating = [table.handle(0)?.lock()?, table.handle(2)?.lock()?];
    println!("On real threads, philosophers 0 and 2 eat at once.");
    let between = table.handle(1)?.lock_timeout(Duration::from_millis(50));
    println!("Philosopher 1 sits between them: {}.", between.expect_err("both forks are taken"));
    drop(eating);
    drop(table.handle(1)?.lock()?);
    let (_, report) = table.shutdown()?;
    println!("Then it is 1's turn. The verdict is {}.", report.verdict);
    Ok(report.overlaps)
}

fn check<A: Algorithm>() -> Result<Check> {
    let algorithm = AnyAlgorithm::of::<A>();
    let check = algorithm.check(&Bounds::new().processes(SEATS))?;
    println!("\n{} in every order: {}, {} states", A::NAME, check.verdict, check.states);
    if let Some(trace) = &check.counterexample {
        println!("\n{}", Diagram::new(trace).states(algorithm));
    }
    Ok(check)
}

fn main() -> Result<()> {
    dine_on_threads()?;
    check::<Philosopher<false>>()?;
    check::<Philosopher<true>>()?;
    Ok(())
}

#[test]
fn two_who_are_no_neighbours_eat_at_once_and_neighbours_are_caught() -> Result<()> {
    assert_eq!(dine_on_threads()?, 0);
    assert_eq!(check::<Philosopher<false>>()?.verdict, dimex::Verdict::Ok);
    assert_eq!(check::<Philosopher<true>>()?.verdict, dimex::Verdict::Overlap);
    Ok(())
}
