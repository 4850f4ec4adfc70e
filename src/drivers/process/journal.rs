//! One process's own notes during a run.
//!
//! A journal holds steps only, since the events follow from them. No thread waits for another to
//! write one, so recording hides no race.

use std::env;
use std::fs::File;
use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use indexmap::IndexSet;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::actor::{BoxedMessage, hashed_bytes};
use crate::drivers::network::Time;
use crate::trace::{Signature, Step, Trace};

/// About so much of all journals together stays in memory, however long the run is.
const BYTES_IN_MEMORY: usize = 1 << 20;
/// A larger message from outside takes the room of several.
const BYTES_PER_INPUT: usize = 256;
const SMALLEST_CHUNK: usize = 4 << 10;
/// A journal claims room for up to this many events at a time, to keep off the shared counter.
const LARGEST_CLAIM: usize = 64;

#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// Its place in the order in which properties were judged, from 1. If they were not, 0.
    pub(crate) rank: u64,
    pub(crate) time: Time,
    /// `None` is the process's first start.
    pub(crate) step: Option<Step>,
    /// Its place in an order of the clients' own.
    pub(crate) serial: Option<u64>,
    /// The losses and duplications among this step's messages.
    pub(crate) mishaps: Vec<Step>,
    /// The message that an operation came with. It has no number until a journal gives it one.
    pub(crate) input: Option<BoxedMessage>,
}

/// A record as it is stored. A step is its place among the journal's `kinds`, and its number.
type Stored = (u64, Time, Option<u64>, Option<(usize, u64)>, Vec<(usize, u64)>);

impl Record {
    pub(crate) fn new(time: Time, step: Option<Step>) -> Self {
        Self { rank: 0, time, step, serial: None, mishaps: Vec::new(), input: None }
    }
}

/// What the journals of a run have in common.
#[derive(Debug)]
struct Shared {
    /// How many more events the whole trace has room for.
    room: AtomicIsize,
    /// How many more different messages from outside may be kept.
    input_room: AtomicIsize,
    /// One temporary file, since a program may open fewer than there are processes.
    file: Mutex<Option<File>>,
}

#[derive(Debug)]
pub(crate) struct Journal {
    shared: Arc<Shared>,
    /// Where each of its parts of the file starts, and how long it is.
    chunks: Vec<(u64, usize)>,
    chunk_bytes: usize,
    unwritten: Vec<u8>,
    own_room: usize,
    claim: usize,
    is_full: bool,
    failure: Option<io::Error>,
    /// Each different step, with 0 for its number. There are few.
    kinds: IndexSet<Step, FxBuildHasher>,
    latest_kind: usize,
    /// The messages from outside, which operations name by their place here.
    pub(crate) inputs: IndexSet<(&'static Signature, BoxedMessage), FxBuildHasher>,
}

pub(crate) struct Reader<'a> {
    journal: &'a Journal,
    next_chunk: usize,
    bytes: Cursor<Vec<u8>>,
}

impl Journal {
    /// One journal for each process, with room for `events` events and `inputs` different messages
    /// from outside among them.
    pub(crate) fn for_each(
        processes: usize,
        events: usize,
        inputs: usize,
    ) -> impl Iterator<Item = Self> {
        let room = AtomicIsize::new(events.min(Trace::MAX_EVENTS - 1) as isize);
        let input_room = AtomicIsize::new(inputs.try_into().unwrap_or(isize::MAX));
        let shared = Arc::new(Shared { room, input_room, file: Mutex::new(None) });
        (0..processes).map(move |_| Self {
            // Room that is claimed and not used is lost to the others, so it stays a small share.
            claim: (events / (8 * processes)).min(LARGEST_CLAIM),
            shared: Arc::clone(&shared),
            chunks: Vec::new(),
            chunk_bytes: (BYTES_IN_MEMORY / processes).max(SMALLEST_CHUNK),
            unwritten: Vec::new(),
            own_room: 0,
            is_full: false,
            failure: None,
            kinds: IndexSet::default(),
            latest_kind: 0,
            inputs: IndexSet::default(),
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_full
    }

    /// Notes a step that comes to at most `events` events.
    pub(crate) fn write(&mut self, record: &mut Record, events: usize) {
        if let (Some(Step::Invoke(operation)), Some(message), false) =
            (&mut record.step, record.input.take(), self.is_full)
        {
            let (number, is_new) = self.inputs.insert_full((operation.signature, message));
            operation.argument = number as u64;
            let size = || 1 + (hashed_bytes(&self.inputs[number].1) / BYTES_PER_INPUT) as isize;
            self.is_full =
                is_new && self.shared.input_room.fetch_sub(size(), Ordering::Relaxed) <= 0;
        }
        if self.is_full {
            return;
        }
        if self.own_room < events {
            let claim = events.max(self.claim) as isize;
            self.own_room +=
                self.shared.room.fetch_sub(claim, Ordering::Relaxed).clamp(0, claim) as usize;
        }
        self.is_full = self.own_room < events;
        if self.is_full {
            return;
        }
        self.own_room -= events;
        // These are the bytes of a `Stored`, with no list built for them.
        let step = record.step.as_ref().map(|step| self.store(step));
        self.append(&(record.rank, record.time, record.serial, step, record.mishaps.len()));
        for mishap in &record.mishaps {
            let stored = self.store(mishap);
            self.append(&stored);
        }
        if self.unwritten.len() >= self.chunk_bytes
            && let Err(failure) = self.spill()
        {
            (self.is_full, self.failure) = (true, Some(failure));
        }
    }

    #[inline]
    fn store(&mut self, step: &Step) -> (usize, u64) {
        let kind = step.renumbered(0);
        // Most steps are like the one before, and need no hashing.
        if self.kinds.get_index(self.latest_kind) != Some(&kind) {
            self.latest_kind = self.kinds.insert_full(kind).0;
        }
        (self.latest_kind, step.number())
    }

    #[inline]
    fn append(&mut self, numbers: &impl Serialize) {
        let mut room = [0; 64];
        let bytes = postcard::to_slice(numbers, &mut room).expect("six numbers fit");
        self.unwritten.extend_from_slice(bytes);
    }

    /// Moves the notes so far to the file, unless another journal is doing so just now.
    fn spill(&mut self) -> io::Result<()> {
        let Some(mut file) = self.shared.file.try_lock() else { return Ok(()) };
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(&self.unwritten)?;
        self.chunks.push((start, self.unwritten.len()));
        self.unwritten.clear();
        Ok(())
    }

    pub(crate) fn read(&self) -> io::Result<Reader<'_>> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(format!(
                "the recording needs a temporary file in {}, which failed: {failure}; \
                 set TMPDIR to a directory with room",
                env::temp_dir().display()
            )));
        }
        Ok(Reader { journal: self, next_chunk: 0, bytes: Cursor::default() })
    }

    /// Each chunk holds whole records, and the last is still in memory.
    fn chunk(&self, index: usize) -> io::Result<Vec<u8>> {
        let (Some(&(start, length)), Some(file)) =
            (self.chunks.get(index), &mut *self.shared.file.lock())
        else {
            return Ok(if index == self.chunks.len() {
                self.unwritten.clone()
            } else {
                Vec::new()
            });
        };
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes).map(|()| bytes)
    }
}

impl Reader<'_> {
    pub(crate) fn next(&mut self) -> io::Result<Option<Record>> {
        if self.bytes.fill_buf()?.is_empty() {
            self.bytes = Cursor::new(self.journal.chunk(self.next_chunk)?);
            self.next_chunk += 1;
        }
        if self.bytes.get_ref().is_empty() {
            return Ok(None);
        }
        let ((rank, time, serial, step, mishaps), _): (Stored, _) =
            postcard::from_io((&mut self.bytes, &mut [])).map_err(io::Error::other)?;
        let load = |(kind, number): (usize, u64)| self.journal.kinds[kind].renumbered(number);
        let mishaps = mishaps.into_iter().map(load).collect();
        Ok(Some(Record { rank, time, step: step.map(load), serial, mishaps, input: None }))
    }
}
