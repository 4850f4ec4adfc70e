//! What the threads of one execution did with its clusters.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::engine::{Thread, ThreadId};
use super::orders::{Move, Orders};
use super::retries::Retries;

use crate::actor::ProcessId;
use crate::guard::{Mode, Site, Wait};

pub(super) type Shared = Arc<Mutex<Transcript>>;

// All of loom's threads share one real thread, and so this.
std::thread_local!(static CURRENT: RefCell<Weak<Mutex<Transcript>>> = RefCell::default());
// Under `loom::model`, the thread that made the first cluster keeps the transcript alive.
loom::thread_local!(static KEPT: RefCell<Option<Shared>> = RefCell::default());

pub(super) struct Transcript {
    /// The thread that began it. No other execution has this id.
    author: ThreadId,
    pub(super) locks: Vec<LockInfo>,
    pub(super) lines: Vec<Line>,
    pub(super) retries: Retries,
}

pub(super) struct LockInfo {
    pub(super) site: Site,
    pub(super) processes: usize,
    pub(super) fencing: bool,
    pub(super) orders: Option<Arc<Mutex<Orders>>>,
}

pub(super) struct Line {
    pub(super) actor: Actor,
    /// Its place in [`Transcript::locks`].
    pub(super) lock: usize,
    pub(super) action: Action,
    is_unwinding: bool,
    /// Whether the story of a `dimex::model` has it.
    pub(super) is_told: bool,
}

/// Who acts, through which process, and from where.
#[derive(Clone)]
pub(super) struct Actor {
    pub(super) thread: Thread,
    pub(super) process: ProcessId,
    /// A drop has none.
    pub(super) site: Option<Site>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    /// And does not get the lock at once.
    Asks,
    Gets(Mode),
    GivesUp(Wait),
    WaitsForValue,
    Accesses {
        writes: bool,
    },
    Notes(String),
    Fails {
        error: String,
        is_fenced: bool,
    },
    Releases {
        poisons: bool,
    },
    Deposes,
    ShutsDown,
    /// What the process does for its callers. It is for the picture, and not in the story.
    Moves(Move),
}

impl Transcript {
    /// Begins the transcript of this execution.
    pub(super) fn begin(retries: Retries) -> Shared {
        let shared = Self::empty(retries);
        CURRENT.set(Arc::downgrade(&shared));

        shared
    }

    /// The latest that this thread has begun, unless it is gone.
    pub(super) fn live() -> Option<Shared> {
        CURRENT.try_with(|current| current.borrow().upgrade()).ok()?
    }

    fn empty(retries: Retries) -> Shared {
        let author = Thread::current().id();
        Arc::new(Mutex::new(Self { author, locks: Vec::new(), lines: Vec::new(), retries }))
    }

    /// The one for a new cluster. `dimex::model` has a story of its own, so there none is shared.
    pub(super) fn current() -> Shared {
        if crate::model::is_running() {
            return Self::empty(Retries::default());
        }
        // A guard that an earlier execution has leaked keeps that one's transcript alive. Ids
        // print as the thread's number alone.
        let me = Thread::current().id();
        let is_stale =
            |author: ThreadId| author != me && format!("{author:?}") == format!("{me:?}");
        let live = CURRENT.with_borrow(Weak::upgrade).filter(|live| !is_stale(live.lock().author));
        live.unwrap_or_else(|| {
            let shared = Self::begin(Retries::default());
            KEPT.with(|kept| kept.replace(Some(Arc::clone(&shared))));
            shared
        })
    }

    pub(super) fn add(&mut self, lock: usize, actor: &Actor, action: Action) -> usize {
        let is_unwinding = std::thread::panicking();
        self.lines.push(Line { actor: actor.clone(), lock, action, is_unwinding, is_told: false });
        self.lines.len() - 1
    }

    pub(super) fn ends_in_giving_up(&self) -> bool {
        self.lines.last().is_some_and(|line| matches!(line.action, Action::GivesUp(_)))
    }

    /// Without the releases that the failure itself has caused.
    pub(super) fn lines_until_failure(&self) -> &[Line] {
        let last = self.lines.iter().rposition(|line| !line.is_unwinding);
        &self.lines[..last.map_or(0, |last| last + 1)]
    }
}

impl Line {
    /// In words, with these for the lock and its value. A move is not told.
    pub(super) fn deed(&self, lock: &str, value: &str) -> Option<String> {
        let process = self.actor.process;
        Some(match &self.action {
            Action::Asks => format!("asks for {lock} at process {process}"),
            Action::Gets(Mode::Read) => format!("gets {lock} at process {process}, to read"),
            Action::Gets(Mode::Write) => format!("gets {lock} at process {process}"),
            Action::GivesUp(Wait::WhileFree) => format!("finds {lock} taken"),
            Action::GivesUp(_) => format!("times out on {lock}"),
            Action::WaitsForValue => format!("waits for {value}"),
            Action::Accesses { writes: false } => format!("reads {value}"),
            Action::Accesses { writes: true } => format!("writes {value}"),
            Action::Notes(text) => format!("notes {text:?}"),
            Action::Fails { error, .. } => format!("is told: {error}"),
            Action::Releases { poisons: false } => format!("releases {lock}"),
            Action::Releases { poisons: true } => format!("panics, and poisons {lock}"),
            Action::Deposes => format!("deposes the holder of {lock}"),
            Action::ShutsDown => format!("shuts {lock} down"),
            Action::Moves(_) => return None,
        })
    }
}

impl Actor {
    pub(super) fn here(process: ProcessId, site: Option<Site>) -> Self {
        Self { thread: Thread::current(), process, site }
    }
}
