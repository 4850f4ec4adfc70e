//! One process's own notes during a run.
//!
//! A journal holds steps only, since the events follow from them. No thread waits for another to
//! write one, so recording hides no race.

use std::io::{self, BufRead, BufReader, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};

use crate::actor::BoxedMessage;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use crate::drivers::network::Time;
use crate::trace::{Step, Trace};

/// A longer journal goes to a temporary file, so that memory does not grow with the run.
const BYTES_IN_MEMORY: usize = 256 << 10;
/// A journal claims room for up to this many events at a time, to keep off the shared counter.
const LARGEST_CLAIM: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) time: Time,
    /// `None` is the process's first start.
    pub(crate) step: Option<Step>,
    /// The resource's number for the entry or exit in this step.
    pub(crate) passage: Option<u64>,
    /// The losses and duplications among this step's messages.
    pub(crate) mishaps: Vec<Step>,
}

impl Record {
    pub(crate) fn new(time: Time, step: Option<Step>) -> Self {
        Self { time, step, passage: None, mishaps: Vec::new() }
    }
}

#[derive(Debug)]
pub(crate) struct Journal {
    file: SpooledTempFile,
    unwritten: Vec<u8>,
    /// How many more events the whole trace has room for.
    shared_room: Arc<AtomicIsize>,
    own_room: usize,
    claim: usize,
    is_full: bool,
    failure: Option<io::Error>,
    /// The messages from outside, which [`Step::Tell`] names by their place here.
    pub(crate) inputs: IndexSet<BoxedMessage>,
}

pub(crate) struct Reader<'a>(BufReader<&'a mut SpooledTempFile>);

impl Journal {
    /// One journal for each process, with room for `events` events among them.
    pub(crate) fn for_each(processes: usize, events: usize) -> impl Iterator<Item = Self> {
        let room = Arc::new(AtomicIsize::new(events.min(Trace::MAX_EVENTS - 1) as isize));
        (0..processes).map(move |_| Self {
            // Room that is claimed and not used is lost to the others, so it stays a small share.
            claim: (events / (8 * processes)).min(LARGEST_CLAIM),
            file: SpooledTempFile::new(BYTES_IN_MEMORY),
            unwritten: Vec::new(),
            shared_room: Arc::clone(&room),
            own_room: 0,
            is_full: false,
            failure: None,
            inputs: IndexSet::new(),
        })
    }

    pub(crate) fn is_full(&self) -> bool {
        self.is_full
    }

    /// Notes a step that comes to at most `events` events.
    pub(crate) fn write(&mut self, record: &Record, events: usize) {
        if self.own_room < events {
            let claim = events.max(self.claim) as isize;
            self.own_room +=
                self.shared_room.fetch_sub(claim, Ordering::Relaxed).clamp(0, claim) as usize;
        }
        self.is_full |= self.own_room < events;
        if self.is_full {
            return;
        }
        self.own_room -= events;
        postcard::to_io(record, &mut self.unwritten).expect("writing to a `Vec` cannot fail");
        if self.unwritten.len() >= BYTES_IN_MEMORY / 16
            && let Err(failure) = self.flush()
        {
            (self.is_full, self.failure) = (true, Some(failure));
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.write_all(&self.unwritten)?;
        self.unwritten.clear();
        Ok(())
    }

    pub(crate) fn read(&mut self) -> io::Result<Reader<'_>> {
        if let Some(failure) = &self.failure {
            return Err(io::Error::other(format!("cannot record to a temporary file: {failure}")));
        }
        self.flush()?;
        self.file.rewind()?;
        Ok(Reader(BufReader::new(&mut self.file)))
    }
}

impl Reader<'_> {
    pub(crate) fn next(&mut self, scratch: &mut [u8]) -> io::Result<Option<Record>> {
        if self.0.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (record, _) = postcard::from_io((&mut self.0, scratch)).map_err(io::Error::other)?;
        Ok(Some(record))
    }
}
