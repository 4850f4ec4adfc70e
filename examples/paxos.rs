//! Paxos for one decree, after Lamport's "Paxos Made Simple" (2001). Processes 0 and 1 propose, and the
//! others accept. A proposer that has a majority tells the other, so there are no learners.
//!
//! `cargo run --release --example paxos -- verify paxos`, or `paxos-own-value`, or `paxos-minority`

use std::marker::PhantomData;
use std::process::ExitCode;
use std::{fmt::Debug, hash::Hash};

use Note::{Accept, Accepted, Chosen, Prepare, Promise, Propose};
use dimex::history::Specification;
use dimex::{Action, Actor, AnyAlgorithm, Caller, Message, Outbox, ProcessId, ProcessSet};
use dimex::{Property, Protocol, Symmetry};

const PROPOSERS: usize = 2;

/// A round, and its proposer.
type Ballot = (u64, ProcessId);
type Proposal = (Ballot, char);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Note {
    Propose(char),
    Prepare(Ballot),
    Promise(Ballot, Option<Proposal>),
    Accept(Proposal),
    Accepted(Proposal),
    Chosen(char),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Paxos<R> {
    quorum: usize,
    /// A proposer's latest, or the highest that an acceptor has promised.
    ballot: Ballot,
    /// The highest that an acceptor has accepted, or that a proposer has heard of.
    accepted: Option<Proposal>,
    asked: Option<(Caller, char)>,
    promises: ProcessSet,
    votes: ProcessSet,
    chosen: Option<char>,
    rule: PhantomData<R>,
}

impl<R: Rule> Paxos<R> {
    fn prepare(&mut self, out: &mut Outbox<Note>) {
        self.ballot = (self.ballot.0 + 1, out.me());
        (self.accepted, self.promises, self.votes) = Default::default();
        out.multicast(PROPOSERS..out.processes(), Prepare(self.ballot));
    }

    fn learn(&mut self, value: char, out: &mut Outbox<Note>) {
        (self.chosen, self.accepted) = (Some(value), None);
        (self.promises, self.votes) = Default::default();
        self.asked.take().into_iter().for_each(|(caller, _)| out.reply(caller, Chosen(value)));
    }
}

impl<R: Rule> Actor for Paxos<R> {
    const CALLS_AT_ONCE: usize = 1;
    type Message = Note;

    fn invoke(&mut self, caller: Caller, operation: Note, out: &mut Outbox<Note>) {
        let Propose(value) = operation else { panic!("{operation:?} is no operation") };
        self.asked = Some((caller, value));
        match self.chosen {
            Some(chosen) => self.learn(chosen, out),
            None => self.prepare(out),
        }
    }

    fn receive(&mut self, from: ProcessId, note: Note, out: &mut Outbox<Note>) {
        match (note, self.asked) {
            (Prepare(ballot), _) if ballot > self.ballot => {
                self.ballot = ballot;
                out.send(from, Promise(ballot, self.accepted));
            }
            (Promise(ballot, accepted), Some((_, own)))
                if ballot == self.ballot && self.promises.len() < self.quorum =>
            {
                self.accepted = self.accepted.max(accepted);
                if self.promises.insert(from) && self.promises.len() == self.quorum {
                    let proposal = (ballot, R::value(self.accepted.take(), own));
                    out.multicast(PROPOSERS..out.processes(), Accept(proposal));
                }
            }
            (Accept(proposal @ (ballot, _)), _) if ballot >= self.ballot => {
                (self.ballot, self.accepted) = (ballot, Some(proposal));
                out.send(from, Accepted(proposal));
            }
            (Accepted((ballot, value)), Some(_)) if ballot == self.ballot => {
                self.votes.insert(from);
                if self.votes.len() == self.quorum {
                    out.send(1 - out.me(), Chosen(value));
                    self.learn(value, out);
                }
            }
            (Chosen(value), _) if self.chosen.is_none() => self.learn(value, out),
            _ => {}
        }
    }

    fn operations(me: ProcessId, _processes: usize) -> Vec<Note> {
        Vec::from_iter(['a', 'b'].get(me).map(|&value| Propose(value)))
    }

    /// A proposer that waits may lose patience at any time.
    fn actions() -> Vec<Action<Self, Note>> {
        vec![Action::new("try again", |it| it.asked.is_some(), Self::prepare)]
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![
            Property::linearizable::<Decree>("one value is chosen"),
            Property::constraint("at most two ballots", |world| {
                world.states().take(PROPOSERS).map(|it| it.ballot.0).sum::<u64>() <= 2
            }),
        ]
    }
}

/// What the clients should see: the first proposal stands for ever.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Decree(Option<char>);

impl Specification<Note> for Decree {
    fn apply(&mut self, operation: &Note) -> Note {
        let Propose(value) = *operation else { panic!("{operation:?} is no operation") };
        Chosen(*self.0.get_or_insert(value))
    }
}

/// Which value a proposer asks the acceptors to accept.
trait Rule: Clone + Debug + Default + Eq + Hash + Send + 'static {
    fn value(highest: Option<Proposal>, own: char) -> char {
        highest.map_or(own, |(_, value)| value)
    }
}

impl Rule for () {}

/// The flaw: it does not care what has been accepted before.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct OwnValue;

impl Rule for OwnValue {
    fn value(_highest: Option<Proposal>, own: char) -> char {
        own
    }
}

impl Message for Note {
    fn kind(&self) -> &'static str {
        match self {
            Propose(_) => "PROPOSE",
            Prepare(_) => "PREPARE",
            Promise(..) => "PROMISE",
            Accept(_) => "ACCEPT",
            Accepted(_) => "ACCEPTED",
            Chosen(_) => "CHOSEN",
        }
    }
}

fn paxos<R: Rule>(name: &'static str, quorum: fn(usize) -> usize) -> AnyAlgorithm {
    let new = move |_, n| Paxos::<R> { quorum: quorum(n - PROPOSERS), ..Paxos::default() };
    let acceptors = Symmetry::among(PROPOSERS..).in_states(|it: &mut Paxos<R>, rename| {
        rename.set(&mut it.promises);
        rename.set(&mut it.votes);
    });
    let protocol = Protocol::new(name, new).supports(5..=7).symmetry(acceptors);
    protocol.role("proposer", ..PROPOSERS).role("acceptor", PROPOSERS..).into()
}

fn protocols() -> [AnyAlgorithm; 3] {
    [
        paxos::<()>("paxos", |acceptors| acceptors / 2 + 1),
        paxos::<OwnValue>("paxos-own-value", |acceptors| acceptors / 2 + 1),
        paxos::<()>("paxos-minority", |acceptors| acceptors / 2),
    ]
}

fn main() -> ExitCode {
    dimex::cli::main(&protocols())
}

#[test]
fn paxos_chooses_one_value_and_each_flaw_two() -> dimex::Result<()> {
    let bounds = dimex::Bounds::new().processes(5).symmetry(true);
    let [right, flawed @ ..] = protocols();
    let check = right.check(&bounds)?;
    assert_eq!(check.verdict, dimex::Verdict::Ok);
    assert_eq!(check.cut_by, ["the constraint `at most two ballots`"]);
    for flawed in flawed {
        let trace = flawed.check(&bounds)?.counterexample.expect("it fails");
        assert_eq!(flawed.replay(&trace)?.property, Some("one value is chosen"));
    }
    Ok(())
}
