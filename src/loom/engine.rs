//! The two checkers in which a cluster can run, loom and `dimex::model`, behind one set of calls.

use loom::sync::atomic::{AtomicUsize, Ordering};

use crate::guard::Site;
use crate::model::api::sync::monitor::{Inside, Monitor, current_thread};

#[derive(Clone)]
pub(super) enum Thread {
    Loom(loom::thread::Thread),
    Model(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ThreadId {
    Loom(loom::thread::ThreadId),
    Model(usize),
}

/// What the checker sees of a cluster. It tries the cluster's steps in every order.
pub(super) enum Turns {
    Loom {
        /// Every step begins with a write to this.
        turn: AtomicUsize,
        /// While there is only ever one guard, an access races with nothing, and merely reads this.
        /// Whoever ends that time writes it, so loom goes back and tries that before each access too.
        contest: AtomicUsize,
    },
    Model(Monitor),
}

/// Whether the checker has given up the execution, and must not be called again. Only loom does.
pub(super) fn has_failed() -> bool {
    !crate::model::is_running() && super::panics::has_failed()
}

impl Thread {
    pub(super) fn current() -> Self {
        match crate::model::is_running() {
            true => Self::Model(current_thread()),
            false => Self::Loom(loom::thread::current()),
        }
    }

    pub(super) fn id(&self) -> ThreadId {
        match self {
            Self::Loom(thread) => ThreadId::Loom(thread.id()),
            Self::Model(number) => ThreadId::Model(*number),
        }
    }

    /// In the order of spawning. The model's own is 0.
    pub(super) fn number(&self) -> usize {
        match self {
            Self::Loom(thread) => {
                let digits =
                    format!("{:?}", thread.id()).replace(|c: char| !c.is_ascii_digit(), "");
                digits.parse().expect("loom's ids print as numbers")
            }
            Self::Model(number) => *number,
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        match self {
            Self::Loom(thread) => thread.name(),
            Self::Model(_) => None,
        }
    }
}

impl Turns {
    #[track_caller]
    pub(super) fn new() -> Self {
        match crate::model::is_running() {
            true => Self::Model(Monitor::new()),
            false => Self::Loom { turn: 0.into(), contest: 0.into() },
        }
    }

    /// Lets the checker switch threads. Under loom nobody else runs until this thread's next call.
    pub(super) fn take(&self, site: Option<Site>) -> Option<Inside> {
        match self {
            Self::Loom { turn, .. } => {
                turn.fetch_add(1, Ordering::AcqRel);
                None
            }
            Self::Model(monitor) => Some(monitor.enter(site.map(Site::location))),
        }
    }

    /// Sleeps for as long as `is_asleep`, which another thread's step ends with a [`wake`](Self::wake).
    pub(super) fn sleep(&self, site: Option<Site>, is_asleep: impl Fn() -> bool) {
        if let Self::Model(monitor) = self {
            monitor.sleep(site.map(Site::location));
            return drop(self.take(site));
        }
        let mut was_unparked_by_user = false;
        loom::thread::park();
        while is_asleep() {
            was_unparked_by_user = true;
            loom::thread::park();
        }
        // That was meant for a `park` of the user's own.
        if was_unparked_by_user {
            loom::thread::current().unpark();
        }
    }

    pub(super) fn wake(&self, sleeper: &Thread) {
        match (self, sleeper) {
            (Self::Model(monitor), _) => monitor.wake(sleeper.number()),
            (_, Thread::Loom(thread)) => thread.unpark(),
            (_, Thread::Model(_)) => unreachable!("a cluster stays in its checker"),
        }
    }

    pub(super) fn read_contest(&self) {
        if let Self::Loom { contest, .. } = self {
            contest.load(Ordering::Relaxed);
        }
    }

    pub(super) fn begin_contest(&self) {
        if let Self::Loom { contest, .. } = self {
            contest.fetch_add(1, Ordering::Relaxed);
        }
    }
}
