//! Each process is a Stateright actor. Asking and leaving are timers, which fire at any moment.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::thread;

use anyhow::{Result, ensure};
use dimex::{Algorithm, Outbox};
use stateright::actor::{Actor, ActorModel, ActorModelState, Id, Network, Out, model_timeout};
use stateright::{Checker, Expectation, Model};

use crate::machine::carry_out;

struct Process<A> {
    processes: usize,
    entries: u64,
    algorithm: PhantomData<A>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
struct State<A> {
    algorithm: A,
    phase: Phase,
    remaining: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Phase {
    Idle,
    Waiting,
    Holding,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Urge {
    Request,
    Release,
}

impl<A: Algorithm> Process<A> {
    fn step(
        &self,
        id: Id,
        state: &mut State<A>,
        o: &mut Out<Self>,
        handler: impl FnOnce(&mut A, &mut Outbox<A::Message>),
    ) {
        let mut out = Outbox::new(id.into(), self.processes);
        handler(&mut state.algorithm, &mut out);
        if carry_out(&mut state.algorithm, &mut out, |to, message| o.send(to.into(), message)) {
            state.phase = Phase::Holding;
            o.set_timer(Urge::Release, model_timeout());
        }
    }
}

impl<A: Algorithm> Actor for Process<A> {
    type Msg = A::Message;
    type Timer = Urge;
    type State = State<A>;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _storage: &Option<()>, o: &mut Out<Self>) -> State<A> {
        let algorithm = A::new(id.into(), self.processes);
        let mut state = State { algorithm, phase: Phase::Idle, remaining: self.entries };
        self.step(id, &mut state, o, A::start);
        o.set_timer(Urge::Request, model_timeout());
        state
    }

    fn on_msg(
        &self,
        id: Id,
        state: &mut Cow<State<A>>,
        from: Id,
        sent: A::Message,
        o: &mut Out<Self>,
    ) {
        self.step(id, state.to_mut(), o, |algorithm, out| {
            algorithm.receive(from.into(), sent, out)
        });
    }

    fn on_timeout(&self, id: Id, state: &mut Cow<State<A>>, urge: &Urge, o: &mut Out<Self>) {
        let state = state.to_mut();
        if *urge == Urge::Request {
            (state.phase, state.remaining) = (Phase::Waiting, state.remaining - 1);
            return self.step(id, state, o, A::request);
        }
        state.phase = Phase::Idle;
        self.step(id, state, o, A::release);
        if state.remaining > 0 {
            o.set_timer(Urge::Request, model_timeout());
        }
    }
}

fn how_many<A: Algorithm>(state: &ActorModelState<Process<A>>, phase: Phase) -> usize {
    state.actor_states.iter().filter(|actor| actor.phase == phase).count()
}

/// Checks exclusion and stuck waiters, breadth first on all cores.
pub fn count_states<A: Algorithm<Message: Ord + Sync> + Sync>(
    processes: usize,
    entries: u64,
) -> Result<usize> {
    let checker = ActorModel::new((), ())
        .actors((0..processes).map(|_| Process::<A> { processes, entries, algorithm: PhantomData }))
        .init_network(Network::new_unordered_nonduplicating([]))
        .property(Expectation::Always, "one holder", |_, all| how_many(all, Phase::Holding) <= 1)
        .property(Expectation::Always, "nobody is stuck", |_, all| {
            all.network.len() + how_many(all, Phase::Holding) > 0
                || how_many(all, Phase::Waiting) == 0
        })
        .checker()
        .threads(thread::available_parallelism()?.get())
        .spawn_bfs()
        .join();
    ensure!(checker.discoveries().is_empty(), "Stateright has found a failure");
    Ok(checker.unique_state_count())
}
