//! Merges the journals of a run into one trace.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{BufWriter, Write};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::actor::{LossCause, ProcessId, Verdict};
use crate::drivers::process::{Journal, Record};
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result};
use crate::trace::{Event, EventKind, Header, Step, Trace, file};

/// Room for the longest timer name in a journal.
const SCRATCH_BYTES: usize = 4096;

/// What the processes noted during a run. See [`Setup::record`](crate::Setup::record).
#[derive(Debug)]
pub struct Recording {
    spec: Spec,
    header: Header,
    journals: Mutex<Vec<Journal>>,
    verdict: Verdict,
}

/// What must come earlier in the trace than some step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Send(u64),
    Passage(u64),
}

impl Recording {
    pub(crate) fn new(
        spec: Spec,
        header: Header,
        journals: Vec<Journal>,
        verdict: Verdict,
    ) -> Self {
        Self { spec, header, journals: Mutex::new(journals), verdict }
    }

    /// Whether the whole run fitted. If not, the trace is its beginning, with that part's verdict.
    pub fn is_complete(&self) -> bool {
        !self.journals.lock().iter().any(Journal::is_full)
    }

    /// The trace, in memory.
    pub fn trace(&self) -> Result<Trace> {
        let mut events = Vec::new();
        self.merge(&mut |event| {
            events.push(event);
            Ok(())
        })?;
        Ok(Trace::new(self.header.clone(), events))
    }

    /// Writes the trace file as it is merged, with no need to hold it in memory.
    pub fn write(&self, writer: impl Write) -> Result<()> {
        let mut writer = BufWriter::new(writer);
        file::write_header(&mut writer, &self.header)?;
        self.merge(&mut |event| file::write_line(&mut writer, &event))?;
        Ok(writer.flush()?)
    }

    /// Always takes the earliest step whose causes are already in the trace.
    fn merge(&self, emit: &mut dyn FnMut(Event) -> Result<()>) -> Result<()> {
        let is_complete = self.is_complete();
        let mut journals = self.journals.lock();
        let mut readers = journals.iter_mut().map(Journal::read).collect::<Result<Vec<_>, _>>()?;
        let mut scratch = [0; SCRATCH_BYTES];
        let mut heads = readers
            .iter_mut()
            .map(|reader| reader.next(&mut scratch))
            .collect::<Result<Vec<_>, _>>()?;
        let place = |process: ProcessId, head: &Option<Record>| {
            head.as_ref().map(|head| Reverse((head.time, process)))
        };

        let mut execution = Execution::new(&self.spec, self.header.clone())?;
        let mut ready: BinaryHeap<_> =
            heads.iter().enumerate().filter_map(|(id, head)| place(id, head)).collect();
        let mut blocked: FxHashMap<Cause, ProcessId> = FxHashMap::default();
        let mut passages = 0;
        while let Some(Reverse((_, process))) = ready.pop() {
            let Some(record) = &heads[process] else { continue };
            if let Some(cause) = missing_cause(record, &execution, passages) {
                blocked.insert(cause, process);
                continue;
            }
            for step in record.step.iter().chain(&record.mishaps) {
                if let Some(obstacle) = execution.obstacle(process, step) {
                    return Err(Error::impure(self.spec.name, obstacle));
                }
                execution.take(process, record.time, step)?;
            }
            passages += u64::from(record.passage.is_some());
            heads[process] = readers[process].next(&mut scratch)?;
            let mut unblocked = vec![Some(process), blocked.remove(&Cause::Passage(passages))];
            for event in execution.events.drain(..) {
                if let EventKind::Send { id, .. } = event.kind {
                    unblocked.push(blocked.remove(&Cause::Send(id)));
                }
                emit(event)?;
            }
            ready.extend(unblocked.into_iter().flatten().filter_map(|id| place(id, &heads[id])));
        }
        if is_complete && !blocked.is_empty() {
            return Err(Error::impure(self.spec.name, "a message that was received is never sent"));
        }
        let claimed = if is_complete { self.verdict } else { Verdict::Ok };
        execution.end(execution.violation().unwrap_or(claimed));
        execution.events.drain(..).try_for_each(emit)
    }
}

fn missing_cause(record: &Record, execution: &Execution, passages: u64) -> Option<Cause> {
    if let Some(Step::Deliver(id) | Step::Lose(id, LossCause::ReceiverCrashed)) = record.step
        && execution.in_flight.get(id).is_none()
    {
        return Some(Cause::Send(id));
    }
    record.passage.map(|own| own - 1).filter(|&before| before != passages).map(Cause::Passage)
}
