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
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::actor::{Phase, ProcessId, ProcessSet, Stuck, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::checker::StateSets;
use crate::drivers::spec::Spec;
use crate::drivers::stepper::{self, Execution, Shape};
use crate::error::{Error, Result, quietly};
use crate::guard::Mode;
use crate::lock::operations::{ABANDON, RELEASE, request};
use crate::trace::{Inputs, Operation, Source, Step};

/// The most states in one set.
const MAX_STATES: usize = 50_000;

// Every execution of a model makes the same moves again, so the sets are kept.
thread_local!(static KNOWN: RefCell<Vec<Arc<Mutex<Orders>>>> = RefCell::default());

/// What a process does for the model's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Move {
    Ask(Mode),
    /// Its caller takes the grant.
    Enter {
        epoch: u64,
        reads: bool,
    },
    GiveUp,
    Leave,
}

pub(super) struct Orders {
    spec: &'static Spec,
    processes: usize,
    /// `None` until the processes have started.
    checker: Option<StateSets>,
    /// With each, who is inside in one of its states.
    sets: IndexMap<Vec<Vec<u32>>, ProcessSet, FxBuildHasher>,
    moves: FxHashMap<Origin, Result<usize, Problem>>,
    /// By set and process. See [`Position::may_be_held_back`].
    held_back: FxHashMap<(usize, ProcessId), bool>,
}

/// The set and the process's move that lead to a set. The first has none.
type Origin = Option<(usize, ProcessId, Move)>;

/// Why the algorithm fails the model.
#[derive(Clone)]
pub(super) struct Problem {
    pub(super) text: String,
    pub(super) verdict: Verdict,
    /// A state from which nobody ever enters.
    pub(super) stuck_in: Option<Shape>,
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

    /// Whether in some order the process stays outside until another has made a move.
    pub(super) fn may_be_held_back(&self, process: ProcessId) -> bool {
        self.set.as_ref().is_ok_and(|&set| self.orders.lock().is_held_back(set, process))
    }

    pub(super) fn algorithm(&self) -> &'static str {
        self.orders.lock().spec.name
    }

    pub(super) fn problem(&self) -> Option<&Problem> {
        self.set.as_ref().err()
    }
}

impl Orders {
    pub(super) fn of(spec: &'static Spec, processes: usize) -> Arc<Mutex<Self>> {
        let is_same = |orders: &Self| ptr::eq(orders.spec, spec) && orders.processes == processes;
        KNOWN.with_borrow_mut(|known| {
            known.iter().find(|orders| is_same(&orders.lock())).cloned().unwrap_or_else(|| {
                let (checker, sets, moves, held_back) = Default::default();
                let orders = Self { spec, processes, checker, sets, moves, held_back };
                Arc::clone(known.push_mut(Arc::new(Mutex::new(orders))))
            })
        })
    }

    /// Every process started, and nothing more.
    pub(super) fn start(&self) -> Result<Execution> {
        Execution::new(self.spec, self.spec.header(self.processes, Source::Loom), Inputs::default())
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
        let set = on_real_thread(|| self.find_set(made));
        self.moves.entry(made).or_insert(set).clone()
    }

    fn is_held_back(&mut self, set: usize, process: ProcessId) -> bool {
        let checker = self.checker.as_mut().expect("there is a set");
        let states = self.sets.get_index(set).expect("it is known").0;
        let never_enters = |state: &Vec<u32>| {
            let mut ahead = IndexSet::from_iter([state.clone()]);
            checker.close(&mut ahead).expect("the set was closed without a failure");
            ahead.iter().all(|state| checker.phases(state).nth(process) == Some(Phase::Waiting))
        };
        let find = || on_real_thread(|| states.iter().any(never_enters));
        *self.held_back.entry((set, process)).or_insert_with(find)
    }

    fn find_set(&mut self, made: Origin) -> Result<usize, Problem> {
        let (name, mut members) = (self.spec.name, IndexSet::default());
        if made.is_none() {
            let bounds =
                Bounds::new().processes(self.processes).safety(true).max_states(MAX_STATES as u64);
            let (checker, first) =
                StateSets::new(&stepper::Position::at(self.start()?, &bounds), &bounds)?;
            self.checker = Some(checker);
            members.insert(first);
        }
        let checker = self.checker.as_mut().expect("the first set comes first");
        if let Some((set, process, made)) = made {
            for state in self.sets.get_index(set).expect("a move begins in a set").0 {
                let is_inside = checker.phases(state).nth(process) == Some(Phase::Served);
                match made.operation(is_inside) {
                    Some(operation) => {
                        _ = members.insert(checker.invoke(state, process, operation)?)
                    }
                    None => members.extend(is_inside.then(|| state.clone())),
                }
            }
        }
        checker.close(&mut members)?;
        if members.len() > MAX_STATES {
            return Err(Error::Invalid(format!(
            "the messages and timers of {name} lead to more than {MAX_STATES} states; use fewer \
             processes, and no counter that a timer raises for ever"
  )).into());
        }
        let mut inside = ProcessSet::new();
        for state in members.iter().rev() {
            if let Some(shape) = checker.if_stuck(state)? {
                return Err(Problem::stuck(name, shape));
            }
            inside.extend(
                checker.phases(state).enumerate().filter(|it| it.1 == Phase::Served).map(|it| it.0),
            );
        }
        members.sort_unstable();
        Ok(self.sets.insert_full(members.into_iter().collect(), inside).0)
    }
}

/// The stacks of a model's threads are too small for a user's algorithm.
fn on_real_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let result = thread::scope(|scope| scope.spawn(|| quietly(work)).join());
    result.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

impl Move {
    /// `None` for one that only looks.
    fn operation(self, is_inside: bool) -> Option<Operation> {
        match self {
            Self::Enter { .. } => None,
            Self::Ask(mode) => Some(request(mode)),
            Self::GiveUp if !is_inside => Some(ABANDON),
            Self::GiveUp | Self::Leave => Some(RELEASE),
        }
    }

    /// Returns whether the move is possible there.
    pub(super) fn make(self, process: ProcessId, execution: &mut Execution) -> Result<bool> {
        let is_inside = execution.nodes[process].phase() == Phase::Served;
        let Some(operation) = self.operation(is_inside) else { return Ok(is_inside) };
        execution.take_next(process, &Step::Invoke(operation)).map(|()| true)
    }
}

impl Problem {
    fn stuck(algorithm: &str, shape: Shape) -> Self {
        let waiting = shape.nodes.iter().enumerate().filter(|(_, node)| node.is_waiting());
        let stuck = Stuck {
            waiters: waiting.map(|(id, node)| node.waiter(id)).collect(),
            ..Stuck::default()
        };
        Self {
            text: format!("{algorithm} gets stuck: {stuck}"),
            verdict: Verdict::Stuck,
            stuck_in: Some(shape),
        }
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
    let steps = execution.due().into_iter().map(|one| (one.process, one.step));
    let is_unseen = |(process, step): &_| {
        !matches!(step, Step::Invoke(_)) && execution.obstacle(*process, step).is_none()
    };
    steps.filter(is_unseen).collect()
}
