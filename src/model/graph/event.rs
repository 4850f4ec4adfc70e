//! What a thread asks for, what the search chooses, and the event that the two make.

use std::panic::Location;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use smallvec::SmallVec;

use super::clock::Clock;

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;
/// Threads are numbered in the order of spawning. The model's own is 0.
pub(crate) type ThreadId = usize;
/// Events are numbered in the order in which they were added.
pub(crate) type EventId = usize;

/// One word of shared memory. Locks and channels are made of these too.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Word {
    pub(crate) id: usize,
    pub(crate) initial: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Start,
    Spawn,
    /// Waits until all other threads have ended.
    JoinAll,
    Yield,
    Fence,
    /// Picks a number below this one.
    Choose(u32),
    /// Picks whether to wake for no reason.
    MayWake,
    /// Puts a decision of the engine into the schedule, so that a replay makes the same one.
    Decide(bool),
    /// Stands for the endless rest of a loop. Its choice is the number of events in a round.
    Wait,
    Load,
    Store(u64),
    Update(Update),
    /// Waits for a word that is written only once.
    Await,
}

/// A read-modify-write. It is data, so the search can apply it to any value without the thread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Update {
    /// The new value, or `None` if it cannot be made from this one.
    pub(crate) apply: fn(u64, [u64; 2]) -> Option<u64>,
    pub(crate) operands: [u64; 2],
    pub(crate) otherwise: Otherwise,
}

/// What an [`Update`] does with a value that does not suit it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Otherwise {
    /// It is a load.
    Fails,
    /// It is a load, and may be one on a value that suits it too.
    FailsWeakly,
    /// Its thread waits. Only updates may write such a word.
    Blocks,
}

/// The bit of a lock's word that says that a thread has only joined its queue.
pub(crate) const QUEUED: u64 = 1 << 63;

/// How an update bears on a lock, behind which lies data that the search cannot see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    /// Unless it fails, or writes the bit [`QUEUED`].
    Enters,
    Leaves {
        has_written: bool,
    },
}

/// How a story tells an operation. `{}` stands for the object, and an empty text is not told.
#[derive(Debug)]
pub(crate) struct Words {
    pub(crate) done: &'static str,
    pub(crate) failed: &'static str,
    pub(crate) waiting: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Request {
    pub(crate) op: Op,
    pub(crate) word: Word,
    pub(crate) order: Ordering,
    /// That of an update that fails.
    pub(crate) failure_order: Ordering,
    pub(crate) site: Option<Site>,
    /// `None` for the user's own atomics and fences, which are told with values and orderings.
    pub(crate) words: Option<&'static Words>,
    pub(crate) section: Option<Section>,
    /// False while the model has called `stop_exploring`.
    pub(crate) is_explored: bool,
}

/// How a request turns out. The default is what one thread alone would meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Choice {
    /// For an access, how many writes to its word are newer than the one that it reads or follows.
    pub(crate) index: u32,
    pub(crate) is_spurious: bool,
}

/// How an event came to be where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    InTurn,
    /// A revisit has moved it in front of a read.
    MovedUp,
    /// It is that read.
    Revisited,
    /// It belongs to the rounds that showed a loop to be endless.
    Filler,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub(crate) thread: ThreadId,
    /// Its number in its thread, from 1.
    pub(crate) count: u32,
    pub(crate) request: Request,
    pub(crate) choice: Choice,
    pub(crate) role: Role,
    /// The ordering that took effect.
    pub(crate) order: Ordering,
    pub(crate) read: Option<u64>,
    /// The write that it read, or `None` for the initial value.
    pub(crate) source: Option<EventId>,
    pub(crate) written: Option<u64>,
    /// A write's place in its word's coherence order, from 1.
    pub(crate) position: usize,
    /// What happens before it, and itself.
    pub(crate) happened: Clock,
    /// What it depends on through program order and reads, and itself.
    pub(crate) causes: Clock,
    /// What comes to happen before a thread that acquires this write.
    pub(super) released: Clock,
    /// Its thread's latest release fence.
    pub(super) release_fence: Option<EventId>,
    /// For each thread that has read this write, the count of the first such read.
    pub(super) readers: SmallVec<[(u32, u32); 2]>,
}

impl Words {
    pub(crate) const NONE: Self = Self::done("");

    pub(crate) const fn done(done: &'static str) -> Self {
        Self { done, failed: "", waiting: "" }
    }
}

impl Request {
    pub(crate) fn new(op: Op) -> Self {
        Self {
            op,
            word: Word::default(),
            order: Relaxed,
            failure_order: Relaxed,
            site: None,
            words: Some(&Words::NONE),
            section: None,
            is_explored: true,
        }
    }

    pub(crate) fn reads(&self) -> bool {
        matches!(self.op, Op::Load | Op::Update(_) | Op::Await)
    }

    pub(crate) fn is_access(&self) -> bool {
        self.reads() || matches!(self.op, Op::Store(_))
    }

    pub(crate) fn has_choices(&self) -> bool {
        matches!(self.op, Op::Choose(_) | Op::MayWake | Op::Load | Op::Store(_) | Op::Update(_))
    }

    pub(crate) fn blocks(&self) -> bool {
        matches!(self.op, Op::Update(Update { otherwise: Otherwise::Blocks, .. }))
    }

    pub(crate) fn fails_weakly(&self) -> bool {
        matches!(self.op, Op::Update(Update { otherwise: Otherwise::FailsWeakly, .. }))
    }

    /// What it writes after a write of `value`.
    pub(crate) fn written_after(&self, value: u64) -> Option<u64> {
        match self.op {
            Op::Store(new) => Some(new),
            Op::Update(update) => (update.apply)(value, update.operands),
            _ => None,
        }
    }

    /// The ordering that takes effect if it writes, or if it does not.
    pub(crate) fn order_if(&self, writes: bool) -> Ordering {
        if matches!(self.op, Op::Update(_)) && !writes { self.failure_order } else { self.order }
    }

    /// A number for the kind of operation.
    pub(crate) fn kind(&self) -> u32 {
        match self.op {
            Op::Start => 1,
            Op::Spawn => 2,
            Op::JoinAll => 3,
            Op::Yield => 4,
            Op::Fence => 5,
            Op::Choose(_) => 6,
            Op::MayWake => 7,
            Op::Decide(_) => 8,
            Op::Wait => 9,
            Op::Load => 10,
            Op::Store(_) => 11,
            Op::Update(_) => 12,
            Op::Await => 13,
        }
    }

    /// The kind and the site. Values are left out, since addresses differ from run to run.
    pub(crate) fn signature(&self) -> u32 {
        let site = self.site.map_or(0, |site| site.line() << 8 ^ site.column());
        site << 4 | self.kind()
    }
}

impl Choice {
    pub(crate) fn index(index: usize) -> Self {
        Self { index: index as u32, is_spurious: false }
    }
}

impl Event {
    /// With no place in a graph yet.
    pub(super) fn new(thread: ThreadId, request: Request, choice: Choice, role: Role) -> Self {
        Self {
            thread,
            count: 0,
            request,
            choice,
            role,
            order: request.order,
            read: None,
            source: None,
            written: None,
            position: 0,
            happened: Clock::default(),
            causes: Clock::default(),
            released: Clock::default(),
            release_fence: None,
            readers: SmallVec::new(),
        }
    }

    pub(crate) fn is_in(&self, set: &Clock) -> bool {
        set.get(self.thread) >= self.count
    }

    /// Whether nothing newer was there to read or to follow, and nothing spurious happened.
    pub(crate) fn took_default(&self) -> bool {
        matches!(self.request.op, Op::Decide(_) | Op::Wait) || self.choice == Choice::default()
    }

    pub(crate) fn takes_lock(&self) -> bool {
        self.request.section == Some(Section::Enters)
            && self.written.is_some_and(|it| it & QUEUED == 0)
    }

    /// What its thread is told.
    pub(crate) fn answer(&self) -> u64 {
        self.read.unwrap_or(u64::from(self.choice.index) + u64::from(self.choice.is_spurious))
    }
}

pub(crate) fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

pub(crate) fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}
