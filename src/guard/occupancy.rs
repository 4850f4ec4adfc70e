//! Who is inside. It is recorded, not inferred from a `try_lock`, because no mutex is held for a
//! whole critical section.

use std::fmt;

use serde::Serialize;

use crate::actor::{Overlap, ProcessId, ProcessSet, Verdict};
use crate::trace::{EventKind, Monitor};

/// Rises from each holder of the lock to the next, as long as the algorithm is correct.
///
/// A resource of your own stays safe from a deposed holder if it keeps the highest token that it
/// has seen, and refuses a lower one in the same atomic step as the access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct FencingToken {
    /// The view in which the lock was granted. It is 0 until recovery changes the view.
    pub epoch: u64,
    /// A count of entries that travels on every message.
    pub sequence: u64,
}

impl fmt::Display for FencingToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.epoch, self.sequence)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Holder {
    pub(crate) process: ProcessId,
    pub(crate) token: FencingToken,
    pub(crate) mode: Mode,
}

/// What the lock is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    Read,
    Write,
}

/// Whom an algorithm lets inside together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sharing {
    pub(crate) readers: bool,
    /// Whether these processes, of so many, may be, whatever they do there.
    pub(crate) may_share: fn(&ProcessSet, usize) -> bool,
}

impl Holder {
    /// As a trace has it.
    pub(crate) fn of_entry(process: ProcessId, epoch: u64, reads: bool) -> Self {
        let mode = if reads { Mode::Read } else { Mode::Write };
        Self { process, token: FencingToken { epoch, sequence: 0 }, mode }
    }

    pub(crate) fn reads(self) -> bool {
        self.mode == Mode::Read
    }
}

/// The rule of exclusion, for every driver.
#[derive(Clone, Debug, Default)]
pub(crate) struct Occupancy {
    pub(crate) fencing: bool,
    /// With the number of processes. Without it, the lock is for one writer or any readers.
    sharing: Option<(Sharing, usize)>,
    inside: Vec<Holder>,
    pub(crate) newest_epoch: u64,
    pub(crate) overlaps: u64,
    pub(crate) first_overlap: Option<Overlap>,
}

impl Occupancy {
    pub(crate) fn new(fencing: bool) -> Self {
        Self { fencing, ..Self::default() }
    }

    pub(crate) fn sharing(self, sharing: Sharing, processes: usize) -> Self {
        Self { sharing: Some((sharing, processes)), ..self }
    }

    pub(crate) fn readers_share(&self) -> bool {
        self.sharing.is_none_or(|(sharing, _)| sharing.readers)
    }

    /// Returns whether the holder shares the lock with others, and may.
    pub(crate) fn enter(&mut self, entering: Holder) -> bool {
        let others: Vec<Holder> = self.company(entering).collect();
        let clash = self.clash(entering.process, entering.mode, &others);
        if let Some(inside) = clash {
            self.overlaps += 1;
            self.first_overlap.get_or_insert(Overlap { inside, entering: entering.process });
        }
        self.newest_epoch = self.newest_epoch.max(entering.token.epoch);
        self.inside.push(entering);
        clash.is_none() && !others.is_empty()
    }

    pub(crate) fn holders(&self) -> &[Holder] {
        &self.inside
    }

    /// The others who are inside with `holder`.
    pub(crate) fn company(&self, holder: Holder) -> impl Iterator<Item = Holder> {
        self.inside.iter().copied().filter(move |&other| self.meet(other, holder))
    }

    /// Of two from different epochs the fence shuts one out, so they do not count as together.
    pub(crate) fn meet(&self, one: Holder, other: Holder) -> bool {
        one != other && (!self.fencing || one.token.epoch == other.token.epoch)
    }

    /// Whether a caller at `process` has to wait for those holders.
    pub(crate) fn keeps_out(&self, process: ProcessId, mode: Mode, holders: &[Holder]) -> bool {
        holders.iter().any(|holder| holder.process == process)
            || self.clash(process, mode, holders).is_some()
    }

    /// The one of `others` who is in the way. If only their number is, that is the first.
    fn clash(&self, entering: ProcessId, mode: Mode, others: &[Holder]) -> Option<ProcessId> {
        let &first = others.first()?;
        let may_join = |others: &[Holder]| {
            let inside = || others.iter().map(|other| other.process).chain([entering]).collect();
            (mode == Mode::Read && others.iter().all(|other| other.reads()))
                || self
                    .sharing
                    .is_some_and(|(rule, processes)| (rule.may_share)(&inside(), processes))
        };
        let rival = || others.iter().copied().find(|&other| !may_join(&[other]));
        (!may_join(others)).then(|| rival().unwrap_or(first).process)
    }

    pub(crate) fn exit(&mut self, process: ProcessId) {
        self.inside.retain(|inside| inside.process != process);
    }

    pub(crate) fn is_inside(&self, holder: Holder) -> bool {
        self.inside.contains(&holder)
    }

    pub(crate) fn is_fenced(&self, holder: Holder) -> bool {
        self.fencing && holder.token.epoch < self.newest_epoch
    }
}

impl Monitor for Occupancy {
    fn observe(&mut self, process: ProcessId, event: &mut EventKind) {
        match event {
            EventKind::Enter { epoch, shared, reads } => {
                *shared = self.enter(Holder::of_entry(process, *epoch, *reads));
            }
            EventKind::Exit | EventKind::Crash => self.exit(process),
            _ => {}
        }
    }

    fn failure(&self) -> Option<Verdict> {
        self.first_overlap.map(|_| Verdict::Overlap)
    }

    fn first_overlap(&self) -> Option<Overlap> {
        self.first_overlap
    }

    fn duplicate(&self) -> Box<dyn Monitor> {
        Box::new(self.clone())
    }
}
