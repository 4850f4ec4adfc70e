//! What a thread of a model says to its execution, and what it hears back.

use crate::model::graph::{EventId, Request, Site, ThreadId, Word};

pub(super) enum Call {
    /// The only call at which another thread may get its turn.
    Op(Request),
    Access(Access),
    Remark(Remark),
    /// Asks for the newest value, without an event.
    Peek(Word),
    Explore(bool),
    Fail(Box<Cause>),
    /// The thread's closure has returned or unwound, and only destructors are left.
    Ended,
    /// It has panicked where it cannot unwind. To resume it would abort the program.
    Aborts(Box<Cause>),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Answer {
    pub(crate) value: u64,
    pub(crate) has_written: bool,
    /// The execution has failed, and the thread is to unwind.
    pub(super) unwinds: bool,
}

/// An access that is not atomic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub(crate) word: Word,
    pub(crate) writes: bool,
    pub(crate) span: Span,
    pub(crate) site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Span {
    /// A cell gets its first value.
    Creates,
    /// A pointer into a cell is taken.
    Begins,
    /// That pointer is given up.
    Ends,
    /// An atomic is used as plain memory.
    OfAtomic,
    /// A reference count changes, which is taken for a read, or is looked at, which is a write.
    OfCount,
}

/// Something for the story alone.
#[cfg_attr(not(feature = "loom"), expect(dead_code, reason = "only a cluster tells steps"))]
#[derive(Clone, Debug)]
pub(crate) enum Remark {
    Step {
        /// `{}` stands for the name of `word`, if there is one.
        action: String,
        word: Option<Word>,
        site: Option<Site>,
    },
    /// Is appended to the thread's latest step.
    Detail(String),
}

/// What a thread did between two of its events.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    pub(crate) thread: ThreadId,
    /// How many events the graph had.
    pub(crate) after: usize,
    pub(crate) content: Noted,
}

#[derive(Clone, Debug)]
pub(crate) enum Noted {
    Access(Access),
    Remark(Remark),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Event(EventId),
    Note(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub(crate) message: String,
    pub(crate) location: Option<String>,
}

/// Why an execution fails.
#[derive(Clone, Debug)]
pub(crate) enum Cause {
    Panic {
        thread: ThreadId,
        panic: Panic,
    },
    DataRace {
        word: Word,
        first: Moment,
        second: Moment,
    },
    /// Every thread that is left is blocked, or in a loop that nothing ends. The graph had so many
    /// events when that began.
    Stuck {
        events: usize,
    },
    Leak {
        word: Word,
    },
    TooLong,
    /// The model has not done what its schedule says.
    Diverged,
    /// The model cannot be checked. The text has the cause and the remedy.
    Misuse(String),
}

impl Note {
    /// The id of the word and the thread, if this is an access to a cell.
    pub(super) fn use_of_cell(&self) -> Option<(usize, ThreadId)> {
        match self.content {
            Noted::Access(Access { word, span: Span::Begins, .. }) => Some((word.id, self.thread)),
            _ => None,
        }
    }
}
