//! The files that commands read and write.

use std::fs::{self, File};
use std::path::Path;

use super::failure;
use crate::Trace;
use anyhow::{Context, Result, ensure};

pub(super) fn read_trace(path: &Path) -> Result<Trace> {
    let read = || Trace::read(File::open(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Fails now if the file could not be written after the work, and leaves it as it is.
pub(super) fn check_writable(path: Option<&Path>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let probe = || match File::create_new(path) {
        Ok(_) => fs::remove_file(path),
        // Opening a named pipe would end its reader's input.
        Err(_) if path.exists() && !path.is_file() && !path.is_dir() => Ok(()),
        Err(_) => File::options().append(true).open(path).map(drop),
    };
    probe().with_context(|| format!("cannot write {}", path.display()))
}

/// Keeps a command from writing over the trace that it reads.
pub(super) fn check_differs(output: Option<&Path>, trace: &Path) -> Result<()> {
    // Opening a named pipe to compare it would wait for a writer.
    let Some(output) = output.filter(|output| output.is_file() && trace.is_file()) else {
        return Ok(());
    };
    let is_trace = same_file::is_same_file(output, trace).unwrap_or(false);
    ensure!(!is_trace, "{} is the trace itself; write to another file", output.display());
    Ok(())
}

/// Passes a result on, but first saves the steps that led to a panic.
pub(super) fn saving_panic<T>(path: Option<&Path>, result: Result<T>) -> Result<T> {
    if let (Some(path), Some(trace)) = (path, result.as_ref().err().and_then(failure::trace_in)) {
        write(path, |file| trace.write(file))?;
    }
    result
}

pub(super) fn write(path: &Path, contents: impl FnOnce(File) -> crate::Result<()>) -> Result<()> {
    let write = || contents(File::create(path)?);
    write().with_context(|| format!("cannot write {}", path.display()))
}
