//! The system that a check explores, and its limits.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::actor::ProcessId;
use crate::drivers::interrupt::Interrupt;
use crate::drivers::network::check_active;
use crate::drivers::properties::PropertySet;
use crate::drivers::quota::Quota;
use crate::drivers::setup::Progress;
use crate::drivers::spec::{MAX_SPLIT_PROCESSES, Spec};
use crate::error::{Result, require};
use crate::trace::{Header, Source};

/// What a check explores, and what a [`Stepper`](crate::Stepper) offers.
///
/// By default 3 processes enter once each, over FIFO links with no faults, and the check gives up
/// at 50 million states or 2 GiB.
#[derive(Clone, Debug)]
#[must_use]
pub struct Bounds {
    pub(crate) processes: usize,
    pub(crate) entries: u64,
    pub(crate) active: Option<Vec<ProcessId>>,
    pub(crate) reorder: bool,
    pub(crate) message_set: bool,
    pub(crate) losses: u8,
    pub(crate) crashes: u8,
    pub(crate) restarts: bool,
    pub(crate) duplicates: u8,
    pub(crate) abandons: u8,
    pub(crate) partitions: u8,
    pub(crate) cuts: u8,
    pub(crate) recover: bool,
    pub(crate) suspicions: u8,
    pub(crate) fencing: bool,
    pub(crate) early_timeouts: Option<u8>,
    pub(crate) starvation: bool,
    pub(crate) safety: bool,
    pub(crate) symmetry: bool,
    pub(crate) depth: Option<u32>,
    pub(crate) time: Option<Duration>,
    /// Properties that are known to fail, and must not hide the others.
    pub(crate) ignored: PropertySet,
    pub(crate) max_states: u64,
    pub(crate) max_memory: u64,
    pub(crate) progress: Progress,
    pub(crate) interrupt: Interrupt,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            processes: 3,
            entries: 1,
            active: None,
            reorder: false,
            message_set: false,
            losses: 0,
            crashes: 0,
            restarts: false,
            duplicates: 0,
            abandons: 0,
            partitions: 0,
            cuts: 0,
            recover: false,
            suspicions: 0,
            fencing: true,
            early_timeouts: None,
            starvation: false,
            safety: false,
            symmetry: false,
            depth: None,
            time: None,
            ignored: 0,
            max_states: 50_000_000,
            max_memory: 2 << 30,
            progress: Progress::default(),
            interrupt: Interrupt::default(),
        }
    }
}

impl Bounds {
    /// The default bounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many processes there are. In two-phase commit one of them is the coordinator.
    pub fn processes(self, processes: usize) -> Self {
        Self { processes, ..self }
    }

    /// How often each active process may ask for the lock or get each of its
    /// [inputs](crate::Actor::inputs), or how many transactions there are.
    pub fn entries(self, entries: u64) -> Self {
        Self { entries, ..self }
    }

    /// Which processes ask for the lock, or get messages from outside. All do by default.
    pub fn active(self, active: impl IntoIterator<Item = ProcessId>) -> Self {
        Self { active: Some(active.into_iter().collect()), ..self }
    }

    /// Lets the messages on a link arrive in any order.
    pub fn reorder(self, reorder: bool) -> Self {
        Self { reorder, ..self }
    }

    /// Makes the network a set, as TLA+ specifications have it: any message that was ever sent may arrive at
    /// any time, again and again, or never. So it also turns on [`reorder`](Self::reorder) and [`safety`](Self::safety).
    pub fn message_set(self, message_set: bool) -> Self {
        let (reorder, safety) = (self.reorder || message_set, self.safety || message_set);
        Self { message_set, reorder, safety, ..self }
    }

    /// How many messages may be lost, anywhere.
    pub fn losses(self, losses: u8) -> Self {
        Self { losses, ..self }
    }

    /// How many messages may arrive twice, anywhere. On a FIFO link the copy comes right behind
    /// its message, as in a run. With [`reorder`](Self::reorder) it may come at any time.
    pub fn duplicates(self, duplicates: u8) -> Self {
        Self { duplicates, ..self }
    }

    /// How many callers may give up waiting, as after [`lock_timeout`](crate::Handle::lock_timeout).
    pub fn abandons(self, abandons: u8) -> Self {
        Self { abandons, ..self }
    }

    /// How many crashes there may be, anywhere. A crash may also take with it any of the process's
    /// messages that have not arrived, which cuts a broadcast short.
    pub fn crashes(self, crashes: u8) -> Self {
        Self { crashes, ..self }
    }

    /// Whether a crashed process restarts in the end. By default it stays down.
    pub fn restarts(self, restarts: bool) -> Self {
        Self { restarts, ..self }
    }

    /// How often the network may split in two, at any time and in any way. What is sent across is
    /// lost, and what is on its way may be. Each partition heals in the end. It takes at most 8 processes.
    pub fn partitions(self, partitions: u8) -> Self {
        Self { partitions, ..self }
    }

    /// The same for one link, which fails one way or both.
    pub fn cuts(self, cuts: u8) -> Self {
        Self { cuts, ..self }
    }

    /// Checks a lock under [recovery](crate::Setup::recover), and recovery with it, for at most 8 processes.
    ///
    /// A failure detector finds each crash or partition in the end, after any time. A heartbeat comes
    /// when it has news, and no other message of recovery is on its way.
    ///
    /// ```
    /// use dimex::{AnyAlgorithm, Bounds, Verdict};
    ///
    /// let (central, crash) = (AnyAlgorithm::named("central")?, Bounds::new().crashes(1));
    /// assert_eq!(central.check(&crash)?.verdict, Verdict::Stuck);
    /// assert_eq!(central.check(&crash.recover(true))?.verdict, Verdict::Ok);
    /// # Ok::<(), dimex::Error>(())
    /// ```
    pub fn recover(self, recover: bool) -> Self {
        Self { recover, ..self }
    }

    /// How often recovery may act on a failure detector that is wrong: one that suspects live
    /// processes, as after a pause, or trusts dead ones.
    pub fn suspicions(self, suspicions: u8) -> Self {
        Self { suspicions, ..self }
    }

    /// Whether the resource refuses a holder that recovery has deposed. By default it does, and
    /// such a holder is no overlap.
    pub fn fencing(self, fencing: bool) -> Self {
        Self { fencing, ..self }
    }

    /// How many timers may fire while a message or a reply is still due. When none is, any may.
    ///
    /// A protocol that sends again on a timer has no end of states without this bound. By default
    /// there is none, but it is 1 for two-phase commit. Under [recovery](Self::recover), early
    /// heartbeats and resends count too, and by default there are none of those.
    pub fn early_timeouts(self, count: u8) -> Self {
        Self { early_timeouts: Some(count), ..self }
    }

    /// Lets every active process ask without end, whatever the entries, and looks for one that
    /// waits for ever while others enter.
    ///
    /// Clocks and counters then have no end of states, unless the algorithm can
    /// [`rebase`](crate::Algorithm::rebase) them. A failure may still be found, but never `Ok`.
    pub fn starvation(self, starvation: bool) -> Self {
        Self { starvation, ..self }
    }

    /// Looks only for states that must never be. `Ok` then says nothing about progress.
    pub fn safety(self, safety: bool) -> Self {
        Self { safety, ..self }
    }

    /// Counts states once that differ only by renaming processes, as far as the protocol declares them
    /// [interchangeable](crate::Symmetry). The verdict is the same.
    pub fn symmetry(self, symmetry: bool) -> Self {
        Self { symmetry, ..self }
    }

    /// Explores only the states that so many steps can reach. A pass says so if that has left any out.
    pub fn depth(self, steps: u32) -> Self {
        Self { depth: Some(steps), ..self }
    }

    /// Gives up, as inconclusive, after this long. Until then it waits for a handler, which is
    /// otherwise [`Hung`](crate::Error::Hung) after 3 s.
    pub fn time(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Gives up, as inconclusive, beyond this many states. The most is 4 billion.
    pub fn max_states(self, max_states: u64) -> Self {
        Self { max_states, ..self }
    }

    /// Gives up, as inconclusive, when its tables are estimated to need more bytes than this.
    pub fn max_memory(self, max_memory: u64) -> Self {
        Self { max_memory, ..self }
    }

    /// Calls `report` now and then with the number of states so far.
    pub fn on_progress(self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Progress::new(report), ..self }
    }

    /// Gives up, as inconclusive, once another thread sets `flag`.
    pub fn interrupt_on(self, flag: Arc<AtomicBool>) -> Self {
        Self { interrupt: Interrupt::new(flag), ..self }
    }

    pub(crate) fn quota(&self) -> Quota {
        self.time.map_or_else(Quota::unlimited, Quota::time)
    }

    /// That of a counterexample.
    pub(crate) fn header(&self, spec: &Spec) -> Header {
        let Self { processes, reorder, message_set, recover, fencing, .. } = *self;
        spec.with_time(Header {
            reorder,
            message_set,
            recover,
            fencing,
            oracle: recover,
            perfect_links: recover && !self.has_link_faults(),
            ..spec.header(processes, Source::Checker)
        })
    }

    pub(crate) fn has_link_faults(&self) -> bool {
        self.reorder || self.has_barriers() || self.losses > 0 || self.duplicates > 0
    }

    pub(crate) fn without_link_faults(&self) -> Self {
        self.clone().reorder(false).partitions(0).cuts(0).losses(0).duplicates(0)
    }

    pub(crate) fn has_barriers(&self) -> bool {
        self.partitions > 0 || self.cuts > 0
    }

    fn validate_recovery_and_barriers(&self, spec: &Spec) -> Result<()> {
        if let Some(reason) = spec.family.no_recovery {
            require!(!self.recover, "{reason}; leave it off");
        }
        require!(
            self.recover || (self.suspicions == 0 && self.fencing),
            "only recovery suspects or deposes a process; turn it on, or leave suspicions and fencing as they are"
        );
        if self.recover || self.has_barriers() {
            require!(
                self.processes <= MAX_SPLIT_PROCESSES,
                "recovery, partitions and cuts are checked for up to {MAX_SPLIT_PROCESSES} processes; give fewer"
            );
            require!(
                !(self.symmetry || self.message_set),
                "recovery, partitions and cuts go neither with symmetry nor with a set of messages; leave one out"
            );
        }
        Ok(())
    }

    pub(crate) fn validate(&self, spec: &Spec) -> Result<()> {
        spec.check_process_count(self.processes)?;
        self.validate_recovery_and_barriers(spec)?;
        require!(self.entries > 0, "with 0 entries there is nothing to check; give at least 1");
        require!(
            (1..=4_000_000_000).contains(&self.max_states),
            "the limit of {} states is out of range; give 1 to 4000000000",
            self.max_states
        );
        require!(
            !(self.safety && self.starvation),
            "a check of safety alone cannot find starvation; ask for one of the two"
        );
        require!(
            self.depth != Some(0),
            "with a depth of 0 there is nothing to check; give at least 1"
        );
        require!(
            !self.message_set || (self.reorder && self.safety),
            "a set of messages has no order and promises no progress; leave `reorder` and `safety` on"
        );
        require!(
            !self.message_set
                || (self.losses, self.duplicates, self.early_timeouts) == (0, 0, None),
            "in a set any message may be lost, doubled or late; give no bound on losses, duplicates or early timeouts"
        );
        require!(
            spec.max_delay().is_none() || !(self.message_set || spec.is_bounded_by_rebase()),
            "{} has a `max_delay`, which goes neither with a set of messages nor with `rebase`; leave one out",
            spec.name
        );
        require!(
            !(self.symmetry && (self.starvation || spec.is_bounded_by_rebase())),
            "symmetry is unsound for starvation or with `rebase`, which follow one process by its id; leave it off"
        );
        self.active.as_deref().map_or(Ok(()), |active| check_active(active, self.processes))
    }
}
