//! Merges the journals of a run into one trace.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{BufWriter, Write};
use std::sync::OnceLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::actor::{ProcessId, Verdict};
use crate::drivers::process::{Journal, Record};
use crate::drivers::spec::Spec;
use crate::drivers::stepper::Execution;
use crate::error::{Error, Result};
use crate::trace::{Coverage, Event, EventKind, Header, Inputs, Remark, Step, Trace};
use crate::trace_file;

/// What the processes noted during a run. See [`Setup::record`](crate::Setup::record).
#[derive(Debug)]
pub struct Recording {
    spec: Spec,
    header: Header,
    journals: Mutex<Vec<Journal>>,
    /// What the run came to.
    verdict: Verdict,
    coverage: Coverage,
    /// Whether the steps must come in the order of their [serials](Record::serial).
    keeps_serials: bool,
    /// The [rank](Record::rank) of the last step to show.
    last_rank: Option<u64>,
    judgement: OnceLock<Judgement>,
    /// The clients' own lines, in order.
    remarks: Vec<Remark>,
}

/// What the recorded steps come to.
#[derive(Debug)]
pub(crate) struct Judgement {
    end: Event,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command line asks"))]
    pub(crate) events: usize,
}

/// What must come earlier in the trace than some step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Send(u64),
    Serial(u64),
}

impl Recording {
    pub(crate) fn new(
        spec: Spec,
        header: Header,
        journals: Vec<Journal>,
        verdict: Verdict,
        coverage: Coverage,
    ) -> Self {
        let journals = Mutex::new(journals);
        Self {
            spec,
            header,
            journals,
            verdict,
            coverage,
            keeps_serials: true,
            last_rank: None,
            judgement: OnceLock::new(),
            remarks: Vec::new(),
        }
    }

    pub(crate) fn with_remarks(self, remarks: Vec<Remark>) -> Self {
        Self { remarks, judgement: OnceLock::new(), ..self }
    }

    /// Keeps to the very order in which a property was seen to break, and ends with the step of
    /// `last_rank`, if that is given.
    pub(crate) fn show_violation(&mut self, last_rank: Option<u64>) {
        (self.keeps_serials, self.last_rank) = (false, last_rank);
    }

    /// The run's work was not done, although nothing failed.
    pub(crate) fn leave_unfinished(&mut self) {
        (self.verdict, self.coverage.unfinished) = (Verdict::Inconclusive, true);
        self.judgement.take();
    }

    /// Whether the whole run fitted. If not, the trace is its beginning, and [says so](Trace::coverage).
    /// It is inconclusive if the run failed later.
    pub fn is_complete(&self) -> bool {
        !self.journals.lock().iter().any(Journal::is_full)
    }

    /// The trace, in memory.
    pub fn trace(&self) -> Result<Trace> {
        let mut events = Vec::new();
        let inputs = self.emit_all(&mut |event| {
            events.push(event);
            Ok(())
        })?;
        Ok(Trace::new(self.header.clone(), events, inputs))
    }

    /// Writes the trace file as it is merged, with no need to hold it in memory.
    pub fn write(&self, writer: impl Write) -> Result<()> {
        // A recording that cannot be judged fails before a byte is written.
        self.judge()?;
        let mut writer = BufWriter::new(writer);
        trace_file::write_header(&mut writer, &self.header)?;
        self.emit_all(&mut |event| trace_file::write_line(&mut writer, &event))?;
        Ok(writer.flush()?)
    }

    pub(crate) fn judge(&self) -> Result<&Judgement> {
        if let Some(judgement) = self.judgement.get() {
            return Ok(judgement);
        }
        let mut execution = self.start()?;
        execution.writes_labels = false;
        let has_panicked = self.merge(&mut execution, &mut |_| Ok(()))?;
        let is_whole = self.is_complete() && self.last_rank.is_none();
        let cut_short = !has_panicked && (!is_whole || self.verdict == Verdict::Panicked);
        let verdict = match execution.violation() {
            _ if has_panicked => Verdict::Panicked,
            Some(violation) => violation,
            None if cut_short && self.verdict == Verdict::Ok => Verdict::Ok,
            None if cut_short => Verdict::Inconclusive,
            None if self.verdict != Verdict::Ok => self.verdict,
            None => execution.failure().unwrap_or(Verdict::Ok),
        };
        // A run that did not judge its properties may have missed what the trace shows.
        let run_verdict =
            Some(self.verdict).filter(|&own| cut_short && (own != Verdict::Ok || own == verdict));
        let coverage = Coverage { cut_short, run_verdict, ..self.coverage };
        let end = execution.end(verdict, None, coverage);
        Ok(self.judgement.get_or_init(|| Judgement { end, events: execution.written }))
    }

    fn start(&self) -> Result<Execution> {
        Execution::new(&self.spec, self.header.clone(), Inputs::default())
    }

    /// Returns the messages from outside that the events name.
    fn emit_all(&self, emit: &mut dyn FnMut(Event) -> Result<()>) -> Result<Inputs> {
        let (end, mut execution) = (self.judge()?.end.clone(), self.start()?);
        execution.judge.focus = 0;
        self.merge(&mut execution, emit)?;
        emit(end)?;
        Ok(execution.inputs)
    }

    /// Always takes the earliest step whose causes are already in the trace: by rank where
    /// properties were judged, and else by time. Returns whether it ended in a panic.
    fn merge(
        &self,
        execution: &mut Execution,
        emit: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<bool> {
        let is_complete = self.is_complete();
        let journals = self.journals.lock();
        let renumber = |(process, journal): (ProcessId, &Journal)| {
            Vec::from_iter(
                journal.inputs.iter().map(|input| execution.inputs.number(process, input.clone())),
            )
        };
        let inputs: Vec<_> = journals.iter().enumerate().map(renumber).collect();
        let mut readers = journals.iter().map(Journal::read).collect::<Result<Vec<_>, _>>()?;

        let mut heads =
            readers.iter_mut().map(|reader| reader.next()).collect::<Result<Vec<_>, _>>()?;
        let place = |process: ProcessId, head: &Option<Record>| {
            head.as_ref().map(|head| Reverse((head.rank, head.time, process)))
        };

        let mut ready: BinaryHeap<_> =
            heads.iter().enumerate().filter_map(|(id, head)| place(id, head)).collect();
        let mut blocked: FxHashMap<Cause, ProcessId> = FxHashMap::default();
        let mut serials = 0;
        let mut remarks = &self.remarks[..];
        while let Some(process) = ready
            .pop()
            .map(|Reverse((_, _, process))| process)
            .or_else(|| is_complete.then(|| skip_serials(&mut blocked, &mut serials)).flatten())
        {
            let Some(record) = &mut heads[process] else { continue };
            if self.last_rank.is_some_and(|last| record.rank > last) {
                continue;
            }
            let serials_so_far = if self.keeps_serials { serials } else { u64::MAX };
            if let Some(cause) = missing_cause(record, execution, serials_so_far) {
                blocked.insert(cause, process);
                continue;
            }
            let until = if record.serial.is_some() { u64::MAX } else { record.time };
            take_remarks(&mut remarks, execution, serials, until)?;
            if let Some(Step::Invoke(operation)) = &mut record.step
                && let Some(number) = operation.input()
            {
                *operation = inputs[process][number];
            }
            for step in record.step.iter().chain(&record.mishaps) {
                if let Some(obstacle) = execution.obstacle(process, step) {
                    return Err(Error::impure(self.spec.name, obstacle));
                }
                match execution.take(process, record.time, step) {
                    Err(Error::Panicked { .. }) if self.verdict == Verdict::Panicked => {
                        return execution.events.drain(..).try_for_each(emit).map(|()| true);
                    }
                    taken => taken?,
                }
            }
            serials = serials.max(record.serial.unwrap_or(0));
            heads[process] = readers[process].next()?;
            let mut unblocked = vec![Some(process), blocked.remove(&Cause::Serial(serials))];
            for event in execution.events.drain(..) {
                if let EventKind::Send { id, .. } = event.kind {
                    unblocked.push(blocked.remove(&Cause::Send(id)));
                }
                emit(event)?;
            }
            ready.extend(unblocked.into_iter().flatten().filter_map(|id| place(id, &heads[id])));
        }
        if is_complete && self.verdict != Verdict::Panicked && !blocked.is_empty() {
            return Err(Error::impure(self.spec.name, "a message that was received is never sent"));
        }
        take_remarks(&mut remarks, execution, serials, u64::MAX)?;
        execution.events.drain(..).try_for_each(emit).map(|()| false)
    }
}

/// Takes the remarks that come after so many serials, and no later than `until`.
fn take_remarks(
    remarks: &mut &[Remark],
    execution: &mut Execution,
    serials: u64,
    until: u64,
) -> Result<()> {
    let due = remarks.iter().take_while(|it| it.serials <= serials && it.time <= until).count();
    for Remark { process, time, step, .. } in remarks.split_off(..due).unwrap_or_default() {
        if execution.obstacle(*process, step).is_none() {
            execution.take(*process, *time, step)?;
        }
    }
    Ok(())
}

/// A client may get its serial in advance. A paused process takes that step late, or never.
fn skip_serials(blocked: &mut FxHashMap<Cause, ProcessId>, serials: &mut u64) -> Option<ProcessId> {
    let awaited = blocked.keys().filter_map(|cause| match cause {
        Cause::Serial(before) => Some(*before),
        Cause::Send(_) => None,
    });
    *serials = awaited.min()?;
    blocked.remove(&Cause::Serial(*serials))
}

fn missing_cause(record: &Record, execution: &Execution, serials: u64) -> Option<Cause> {
    if let Some(Step::Message(id, fate)) = record.step
        && fate.is_arrival()
        && execution.in_flight.get(id).is_none()
    {
        return Some(Cause::Send(id));
    }
    record.serial.map(|own| own - 1).filter(|&before| before > serials).map(Cause::Serial)
}
