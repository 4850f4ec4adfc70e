//! Paxos for one decree, with a check of linearizability. Both checkers step the same `Node`.
//!
//! The first processes are servers. Each of the others is a client that may ask once, at a server of its own.
//! Two propose, and any other reads.

use std::borrow::Cow;
use std::thread;

use Note::{Accept, Accepted, Chosen, Prepare, Promise, Propose, Read};
use anyhow::{Result, ensure};
use dimex::history::Specification;
use dimex::{AnyAlgorithm, Bounds, Caller, Outbox, Property, Protocol, Verdict};
use stateright::actor::{ActorModel, Id, Network, Out, model_timeout};
use stateright::semantics::{ConsistencyTester, LinearizabilityTester, SequentialSpec};
use stateright::{Checker, Expectation, Model};

type Ballot = u8;
type Proposal = (Ballot, u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Note {
    Propose(u8),
    /// It is answered once a value is chosen.
    Read,
    Prepare(Ballot),
    Promise(Option<Proposal>),
    Accept(Proposal),
    Accepted,
    Chosen(u8),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Node {
    servers: usize,
    is_asked: bool,
    promised: Ballot,
    accepted: Option<Proposal>,
    /// What its client has proposed, or else the highest proposal in its promises.
    proposal: Option<Proposal>,
    promises: usize,
    votes: usize,
    chosen: Option<u8>,
}

impl Node {
    /// A server has one ballot, which it takes part in without messages.
    fn serve(&mut self, me: usize, from: usize, note: Note, send: &mut impl FnMut(usize, Note)) {
        let (ballot, client, majority) =
            (me as Ballot + 1, self.servers + me, self.servers / 2 + 1);
        let peers = (0..self.servers).filter(|&peer| peer != me);
        match (note, self.chosen) {
            (Propose(_) | Read, Some(value)) => send(client, Chosen(value)),
            (_, Some(_)) => {}
            (Read, _) => self.is_asked = true,
            (Propose(value), _) => {
                self.is_asked = true;
                self.proposal = self.accepted.max(Some((0, value)));
                if ballot > self.promised {
                    (self.promised, self.promises) = (ballot, 1);
                    peers.for_each(|peer| send(peer, Prepare(ballot)));
                }
            }
            (Prepare(theirs), _) if theirs > self.promised => {
                self.promised = theirs;
                send(from, Promise(self.accepted));
            }
            (Promise(accepted), _) if self.promised == ballot && self.promises < majority => {
                (self.proposal, self.promises) = (self.proposal.max(accepted), self.promises + 1);
                if let Some((_, value)) = self.proposal.filter(|_| self.promises == majority) {
                    (self.accepted, self.votes) = (Some((ballot, value)), 1);
                    peers.for_each(|peer| send(peer, Accept((ballot, value))));
                }
            }
            (Accept(proposal), _) if proposal.0 >= self.promised => {
                (self.promised, self.accepted) = (proposal.0, Some(proposal));
                send(from, Accepted);
            }
            (Accepted, _) => {
                self.votes += 1;
                if let Some((_, value)) = self.proposal.filter(|_| self.votes == majority) {
                    self.chosen = Some(value);
                    peers.chain([client]).for_each(|other| send(other, Chosen(value)));
                }
            }
            (Chosen(value), _) => {
                self.chosen = Some(value);
                if self.is_asked {
                    send(client, Chosen(value));
                }
            }
            _ => {}
        }
    }
}

/// The first proposal stands for ever.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Decree(Option<u8>);

impl Specification<Note> for Decree {
    fn apply(&mut self, operation: &Note) -> Note {
        let Propose(value) = *operation else { return Chosen(self.0.unwrap_or(0)) };
        Chosen(*self.0.get_or_insert(value))
    }
}

impl dimex::Message for Note {
    fn kind(&self) -> &'static str {
        "NOTE"
    }
}

impl dimex::Actor for Node {
    type Message = Note;

    fn invoke(&mut self, _caller: Caller, proposal: Note, out: &mut Outbox<Note>) {
        out.send(out.me() - self.servers, proposal);
    }

    fn receive(&mut self, from: usize, note: Note, out: &mut Outbox<Note>) {
        match out.me() {
            me if me < self.servers => {
                self.serve(me, from, note, &mut |to, note| out.send(to, note))
            }
            process => out.reply(Caller { process, number: 0 }, note),
        }
    }

    fn properties() -> Vec<Property<Self, Note>> {
        vec![Property::linearizable::<Decree>("linearizable")]
    }
}

fn operation_of(client: usize) -> Note {
    if client < 2 { Propose(client as u8 + 1) } else { Read }
}

pub fn states_in_dimex(servers: usize, clients: usize) -> Result<u64> {
    let paxos = Protocol::new("paxos", move |_, _| Node { servers, ..Node::default() })
        .operations(move |me, _| Vec::from_iter(me.checked_sub(servers).map(operation_of)));
    let check = AnyAlgorithm::from(paxos)
        .check(&Bounds::new().processes(servers + clients).reorder(true).safety(true))?;
    ensure!(check.verdict == Verdict::Ok && check.caveats.is_empty(), "dimex has found {check:?}");
    Ok(check.states)
}

impl SequentialSpec for Decree {
    type Op = Note;
    type Ret = Note;

    fn invoke(&mut self, operation: &Note) -> Note {
        self.apply(operation)
    }
}

/// With so many servers. A client's call is a timer, which fires at any moment.
struct Process(usize);

impl stateright::actor::Actor for Process {
    type Msg = Note;
    type Timer = ();
    type State = Node;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _storage: &Option<()>, o: &mut Out<Self>) -> Node {
        if usize::from(id) >= self.0 {
            o.set_timer((), model_timeout());
        }
        Node { servers: self.0, ..Node::default() }
    }

    /// It always borrows the state mutably, or Stateright would leave a message that has no effect on its way.
    fn on_msg(&self, id: Id, state: &mut Cow<Node>, from: Id, note: Note, o: &mut Out<Self>) {
        let node = state.to_mut();
        if usize::from(id) < self.0 {
            node.serve(id.into(), from.into(), note, &mut |to, note| o.send(to.into(), note));
        }
    }

    fn on_timeout(&self, id: Id, _state: &mut Cow<Node>, _timer: &(), o: &mut Out<Self>) {
        let me = usize::from(id);
        o.send((me - self.0).into(), operation_of(me - self.0));
    }
}

pub fn states_in_stateright(servers: usize, clients: usize) -> Result<u64> {
    let checker = ActorModel::new(servers, LinearizabilityTester::<Id, _>::new(Decree::default()))
        .actors((0..servers + clients).map(|_| Process(servers)))
        .init_network(Network::new_unordered_nonduplicating([]))
        .record_msg_out(|&servers, history, sent| {
            let mut history = (usize::from(sent.src) >= servers).then(|| history.clone())?;
            history.on_invoke(sent.src, *sent.msg).ok()?;
            Some(history)
        })
        .record_msg_in(|&servers, history, got| {
            let mut history = (usize::from(got.dst) >= servers).then(|| history.clone())?;
            history.on_return(got.dst, *got.msg).ok()?;
            Some(history)
        })
        .property(Expectation::Always, "linearizable", |_, state| state.history.is_consistent())
        .checker()
        .threads(thread::available_parallelism()?.get())
        .spawn_bfs()
        .join();
    ensure!(checker.discoveries().is_empty(), "Stateright has found a failure");
    Ok(checker.unique_state_count() as u64)
}
