//! A real algorithm in a model, in every order of its messages at once.
//!
//! The model's threads see no message, only who enters. So a cluster is not in one state but in a
//! set: all that the deliveries and timers could have led to, given what the threads have seen. A
//! caller may enter if its process is inside in one of them, and when it does, the others are
//! dropped. loom's choice of the next thread so chooses among the orders, and orders that no thread
//! can tell apart cost no execution.

use std::cell::RefCell;
use std::sync::Arc;
use std::{panic, ptr, thread};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::actor::{BoxedMessage, ProcessId, ProcessSet, Standing, Verdict};
use crate::drivers::boxed::Boxed;
use crate::drivers::node::Node;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result, quietly, require};
use crate::trace::{Command, Header, Inputs, Source, Step};

/// The most states in one set.
const MAX_STATES: usize = 50_000;

// Every execution of a model makes the same moves again, so the sets are kept.
thread_local!(static KNOWN: RefCell<Vec<Arc<Mutex<Orders>>>> = RefCell::default());

/// What a process does for the model's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Move {
    Ask,
    /// Its caller takes the grant.
    Enter {
        epoch: u64,
    },
    GiveUp,
    Leave,
}

/// All that decides how an execution goes on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<Node<Boxed>>, Vec<(ProcessId, ProcessId, BoxedMessage)>);

pub(super) struct Orders {
    spec: Spec,
    processes: usize,
    states: IndexMap<Key, State, FxBuildHasher>,
    /// With each, who is inside in one of its states.
    sets: IndexMap<Vec<usize>, ProcessSet, FxBuildHasher>,
    moves: FxHashMap<Origin, Result<usize, Problem>>,
}

/// The set and the process's move that lead to a set. The first has none.
type Origin = Option<(usize, ProcessId, Move)>;

struct State {
    execution: Execution,
    /// The states after one delivery or timer, once they are known.
    next: Option<Vec<usize>>,
}

/// Why the algorithm fails the model.
#[derive(Clone)]
pub(super) struct Problem {
    pub(super) text: String,
    pub(super) verdict: Verdict,
    /// A state from which nobody ever enters.
    pub(super) stuck_in: Option<Key>,
}

/// The set that one cluster is in.
pub(super) struct Position {
    pub(super) orders: Arc<Mutex<Orders>>,
    set: Result<usize, Problem>,
}

impl Position {
    pub(super) fn first(orders: Arc<Mutex<Orders>>) -> Self {
        let set = orders.lock().after(None);
        Self { orders, set }
    }

    pub(super) fn follow(&mut self, process: ProcessId, made: Move) {
        if let Ok(set) = self.set {
            self.set = self.orders.lock().after(Some((set, process, made)));
        }
    }

    pub(super) fn may_be_inside(&self, process: ProcessId) -> bool {
        self.set.as_ref().is_ok_and(|&set| self.orders.lock().sets[set].contains(process))
    }

    pub(super) fn algorithm(&self) -> &'static str {
        self.orders.lock().spec.name
    }

    pub(super) fn problem(&self) -> Option<&Problem> {
        self.set.as_ref().err()
    }
}

impl Orders {
    pub(super) fn of(spec: Spec, processes: usize) -> Arc<Mutex<Self>> {
        let is_same = |orders: &Self| {
            (orders.spec.name, orders.processes) == (spec.name, processes)
                && ptr::fn_addr_eq(orders.spec.build, spec.build)
        };
        KNOWN.with_borrow_mut(|known| {
            known.iter().find(|orders| is_same(&orders.lock())).cloned().unwrap_or_else(|| {
                let (states, sets, moves) = Default::default();
                let orders = Self { spec, processes, states, sets, moves };
                Arc::clone(known.push_mut(Arc::new(Mutex::new(orders))))
            })
        })
    }

    /// Every process started, and nothing more.
    pub(super) fn start(&self) -> Result<Execution> {
        Execution::new(&self.spec, header(self.spec.name, self.processes, true), Inputs::default())
    }

    pub(super) fn problem_after(
        &mut self,
        mut moves: impl Iterator<Item = (ProcessId, Move)>,
    ) -> Option<Problem> {
        let first = self.after(None);
        let follow = |set, (process, made)| self.after(Some((set, process, made)));
        first.and_then(|first| moves.try_fold(first, follow)).err()
    }

    fn after(&mut self, made: Origin) -> Result<usize, Problem> {
        if let Some(known) = self.moves.get(&made) {
            return known.clone();
        }
        // On a real thread, since the stacks of loom's are too small for a user's algorithm.
        let set = thread::scope(|scope| scope.spawn(|| quietly(|| self.find_set(made))).join());
        let set = set.unwrap_or_else(|payload| panic::resume_unwind(payload));
        self.moves.entry(made).or_insert(set).clone()
    }

    fn find_set(&mut self, made: Origin) -> Result<usize, Problem> {
        let mut members = IndexSet::<_, FxBuildHasher>::default();
        match made {
            None => {
                let mut first = self.start()?;
                (first.judge.focus, first.writes_labels) = (0, false);
                members.insert(self.add(first));
            }
            Some((set, process, made)) => {
                for state in self.sets.get_index(set).expect("a move begins in a set").0.clone() {
                    let mut execution = self.states[state].execution.clone();
                    if made.make(process, &mut execution)? {
                        members.insert(self.add(execution));
                    }
                }
            }
        }
        let mut expanded = 0;
        while let Some(&state) = members.get_index(expanded) {
            self.check_size(members.len())?;
            members.extend(self.next_of(state)?);
            expanded += 1;
        }
        if let Some(state) = self.find_stuck(&members) {
            let (key, State { execution, .. }) =
                self.states.get_index(state).expect("it was added");
            let text = format!("{} gets stuck: {}", self.spec.name, execution.diagnosis());
            return Err(Problem { text, verdict: Verdict::Stuck, stuck_in: Some(key.clone()) });
        }
        let inside = members.iter().flat_map(|&state| self.with(state, Standing::Inside)).collect();
        members.sort_unstable();
        Ok(self.sets.insert_full(members.into_iter().collect(), inside).0)
    }

    fn check_size(&self, states: usize) -> Result<()> {
        require!(
            states <= MAX_STATES,
            "the messages and timers of {} lead to more than {MAX_STATES} states; use fewer \
             processes, and no counter that a timer raises for ever",
            self.spec.name
        );
        Ok(())
    }

    fn add(&mut self, mut execution: Execution) -> usize {
        execution.events.clear();
        let entry = self.states.entry(Key::of(&execution));
        let index = entry.index();
        entry.or_insert(State { execution, next: None });
        index
    }

    fn next_of(&mut self, state: usize) -> Result<Vec<usize>> {
        if let Some(next) = &self.states[state].next {
            return Ok(next.clone());
        }
        let mut next = Vec::new();
        for (process, step) in unseen_steps(&self.states[state].execution) {
            let mut execution = self.states[state].execution.clone();
            execution.take_next(process, &step)?;
            next.push(self.add(execution));
        }
        Ok(self.states[state].next.insert(next).clone())
    }

    /// The last state in which somebody waits, and from which no order lets anybody in.
    fn find_stuck(&self, members: &IndexSet<usize, FxBuildHasher>) -> Option<usize> {
        let has = |state, standing| self.with(state, standing).next().is_some();
        let mut hopeless: FxHashSet<_> = (members.iter().copied())
            .filter(|&state| has(state, Standing::Waiting) && !has(state, Standing::Inside))
            .collect();
        loop {
            let before = hopeless.len();
            for state in members.iter().rev() {
                if self.states[*state].next.iter().flatten().any(|next| !hopeless.contains(next)) {
                    hopeless.remove(state);
                }
            }
            if hopeless.len() == before {
                return members.iter().copied().rfind(|state| hopeless.contains(state));
            }
        }
    }

    fn with(&self, state: usize, standing: Standing) -> impl Iterator<Item = ProcessId> {
        let nodes = self.states[state].execution.nodes.iter().enumerate();
        nodes.filter(move |(_, node)| node.standing() == standing).map(|(process, _)| process)
    }
}

impl Move {
    /// Returns whether the move is possible there.
    pub(super) fn make(self, process: ProcessId, execution: &mut Execution) -> Result<bool> {
        let is_inside = execution.nodes[process].standing() == Standing::Inside;
        let command = match self {
            Self::Enter { .. } => return Ok(is_inside),
            Self::Ask => Command::Request,
            Self::GiveUp if !is_inside => Command::Abandon,
            Self::GiveUp | Self::Leave => Command::Release,
        };
        execution.take_next(process, &Step::Command(command)).map(|()| true)
    }
}

impl Key {
    pub(super) fn of(execution: &Execution) -> Self {
        let flights =
            execution.in_flight.all().map(|(_, one)| (one.from, one.to, one.message.clone()));
        Self(execution.nodes.clone(), flights.collect())
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let has_panicked = matches!(error, Error::Panicked { .. });
        let verdict = if has_panicked { Verdict::Panicked } else { Verdict::Inconclusive };
        Self { text: error.to_string(), verdict, stuck_in: None }
    }
}

/// The deliveries and timers that can come next.
pub(super) fn unseen_steps(execution: &Execution) -> Vec<(ProcessId, Step)> {
    let deliveries = execution.in_flight.all().map(|(id, flight)| (flight.to, Step::Deliver(id)));
    let timers = execution.nodes.iter().enumerate().flat_map(|(process, node)| {
        node.timers().iter().map(move |timer| (process, Step::Timeout(timer.name.into())))
    });
    let steps = deliveries.chain(timers);
    steps.filter(|(process, step)| execution.obstacle(*process, step).is_none()).collect()
}

pub(super) fn header(algorithm: &str, processes: usize, fencing: bool) -> Header {
    Header {
        algorithm: algorithm.to_owned(),
        processes,
        source: Source::Loom,
        reorder: false,
        recover: false,
        fencing,
        seed: None,
        slow_ns: Default::default(),
    }
}
