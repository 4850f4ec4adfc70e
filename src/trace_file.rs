//! The trace file: JSON Lines, with a header first and an `end` last.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::actor::{MAX_PROCESSES, ProcessId};
use crate::error::{Error, Result};
use crate::trace::{Event, EventKind, Header, Inputs, Trace, echo};

const FORMAT: &str = "dimex-trace";
/// What is written. Each version only adds to the one before, so one reader serves all.
const VERSION: u64 = 3;
const MAX_LINE_BYTES: u64 = 1 << 20;

/// The part of the first line that every version has.
#[derive(Serialize, Deserialize)]
struct Signature {
    format: String,
    version: u64,
}

#[derive(Serialize)]
struct FirstLine<'a> {
    #[serde(flatten)]
    signature: Signature,
    #[serde(flatten)]
    header: &'a Header,
}

impl Trace {
    /// Writes the trace file.
    pub fn write(&self, writer: impl Write) -> Result<()> {
        let mut writer = BufWriter::new(writer);
        write_header(&mut writer, &self.header)?;
        self.events.iter().try_for_each(|event| write_line(&mut writer, event))?;
        Ok(writer.flush()?)
    }

    /// Reads a trace file. CRLF, blank lines and a byte-order mark change nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Trace`] with the line, if the file is truncated, foreign, not UTF-8 or of a newer
    /// version, or has a line over 1 MiB or more than [`MAX_EVENTS`](Self::MAX_EVENTS) events.
    pub fn read(reader: impl Read) -> Result<Self> {
        let decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let mut lines = Lines { reader: BufReader::new(decoded), text: Vec::new(), number: 0 };
        let mut trace = Self::new(read_header(&mut lines)?, Vec::new(), Inputs::default());
        let mut links = FxHashMap::default();
        while !matches!(trace.events.last(), Some(Event { kind: EventKind::End { .. }, .. })) {
            if !lines.advance()? {
                return Err(lines.error(
                    "the trace is truncated: it has no `end` event; copy or record it again",
                ));
            }
            if trace.events.len() == Self::MAX_EVENTS {
                return Err(lines.error(format!(
                    "the limit is {} events; record a shorter run",
                    Self::MAX_EVENTS
                )));
            }
            let event = lines.parse("the line is truncated or damaged")?;
            check_event(&event, &trace, &mut links).map_err(|problem| lines.error(problem))?;
            trace.events.push(event);
            trace.lines.push(lines.number);
        }
        if lines.advance()? {
            return Err(
                lines.error("there is more after the `end` event; keep one trace in each file")
            );
        }
        Ok(trace)
    }
}

pub(crate) fn write_header(writer: &mut impl Write, header: &Header) -> Result<()> {
    let signature = Signature { format: FORMAT.to_owned(), version: VERSION };
    write_line(writer, &FirstLine { signature, header })
}

pub(crate) fn write_line(writer: &mut impl Write, line: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *writer, line).map_err(io::Error::from)?;
    Ok(writer.write_all(b"\n")?)
}

fn read_header(lines: &mut Lines<impl BufRead>) -> Result<Header> {
    const FOREIGN: &str = "this is not a dimex trace; record one with `--trace FILE`";
    if !lines.advance()? || lines.parse::<serde_json::Value>(FOREIGN)?["format"] != FORMAT {
        return Err(lines.error(FOREIGN));
    }
    let Signature { version, .. } = lines.parse("the header is damaged")?;
    if !(1..=VERSION).contains(&version) {
        let problem = format!(
            "the trace has version {version}, and this dimex reads 1 to {VERSION}; upgrade dimex"
        );
        return Err(lines.error(problem));
    }
    let header: Header = lines.parse("the header is damaged")?;
    if !(1..=MAX_PROCESSES).contains(&header.processes) {
        return Err(lines.error(format!(
            "a trace has 1 to {MAX_PROCESSES} processes, not {}",
            header.processes
        )));
    }
    if let Some((process, _)) = header.slow_ns.range(header.processes..).next() {
        return Err(lines.error(format!("there is no process {process} to be slow")));
    }
    Ok(header)
}

/// Checks what holds for any algorithm, so that all who read a [`Trace`] can rely on it.
/// `links` has the sender and the addressee of each message so far.
fn check_event(
    event: &Event,
    earlier: &Trace,
    links: &mut FxHashMap<u64, (ProcessId, ProcessId)>,
) -> Result<(), String> {
    let mut named = vec![event.process];
    match &event.kind {
        EventKind::Send { to, id, .. } => {
            named.push(*to);
            if links.insert(*id, (event.process, *to)).is_some() {
                return Err(format!("message {id} is sent a second time"));
            }
        }
        EventKind::Receive { from, id } if links.get(id) != Some(&(*from, event.process)) => {
            return Err(format!(
                "no earlier line sends message {id} from process {from} to this one"
            ));
        }
        EventKind::Lose { id, .. } | EventKind::Duplicate { id } if !links.contains_key(id) => {
            return Err(format!("no earlier line sends message {id}"));
        }
        EventKind::Partition { groups } | EventKind::Heal { groups } => {
            named.extend(groups.iter().flatten())
        }
        EventKind::Cut(cut) | EventKind::Mend(cut) => named.extend([cut.from, cut.to]),
        EventKind::View { members: ids, .. } | EventKind::Suspect { processes: ids } => {
            named.extend(ids)
        }
        EventKind::Repeat { to, .. } => named.push(*to),
        _ => {}
    }
    let processes = earlier.header.processes;
    match named.iter().find(|&&process| process >= processes) {
        Some(process) => {
            Err(format!("there is no process {process} among the header's {processes}"))
        }
        None => Ok(()),
    }
}

struct Lines<R> {
    reader: R,
    text: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<R> {
    /// Moves to the next line that is not blank, and returns whether there is one.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.text.clear();
            let length =
                self.reader.by_ref().take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut self.text)?;
            if length == 0 {
                return Ok(false);
            }
            self.number += 1;
            if length as u64 > MAX_LINE_BYTES {
                return Err(self.error("the line is over 1 MiB long, so this is not a dimex trace"));
            }
            if let Err(error) = str::from_utf8(&self.text) {
                return Err(self.error(format!(
                    "byte {} is not UTF-8; save the trace as UTF-8, or record it again",
                    error.valid_up_to() + 1
                )));
            }
            if !self.text.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    fn parse<T: DeserializeOwned>(&self, problem: &str) -> Result<T> {
        serde_json::from_slice(self.text.trim_ascii_end()).map_err(|error| {
            // The parser has seen only this line, and calls it line 1.
            let detail = error.to_string().replace("at line 1 column", "at column");
            self.error(format!("{problem}: {}", echo(&detail)))
        })
    }

    fn error(&self, problem: impl Into<String>) -> Error {
        Error::Trace { line: self.number.max(1), problem: problem.into() }
    }
}
