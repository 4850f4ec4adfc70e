//! How to build the processes of a run, whatever their protocol.

use crate::actor::{Algorithm, Boxed, ProcessId};
use crate::commit::{self, TwoPhaseCommit};
use crate::lock::recovery::{Recovering, Timeouts};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Spec {
    pub(crate) name: &'static str,
    /// A lock algorithm, as opposed to two-phase commit.
    pub(crate) is_lock: bool,
    build: fn(ProcessId, &Options) -> Boxed,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) processes: usize,
    pub(crate) recover: bool,
    /// They set the length of timers and nothing else, so a replay or a check needs none.
    pub(crate) timeouts: Timeouts,
}

impl Spec {
    pub(crate) const TWO_PHASE_COMMIT: Self = Self {
        name: commit::NAME,
        is_lock: false,
        build: |me, options| Boxed::new(TwoPhaseCommit::new(me, options.timeouts.suspect)),
    };

    pub(crate) const fn of<A: Algorithm>() -> Self {
        let build = |me, &Options { processes, recover, timeouts }: &Options| {
            if recover {
                Boxed::new(Recovering::<A>::new(me, processes, timeouts))
            } else {
                Boxed::new(A::new(me, processes))
            }
        };
        Self { name: A::NAME, is_lock: true, build }
    }

    pub(crate) fn build(&self, me: ProcessId, options: &Options) -> Boxed {
        (self.build)(me, options)
    }
}
