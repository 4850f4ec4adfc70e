//! The files that commands read and write.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::output::warn;
use super::{failure, interrupt};
use crate::{Error, Trace};
use anyhow::{Context, Result, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

/// What is in these directories names a file that is open already, such as `/dev/stderr`.
const DESCRIPTORS: [&str; 2] = ["/dev/fd", "/proc/self/fd"];
/// Links that go on for longer than this form a loop.
const MAX_LINKS: usize = 40;

pub(super) fn read_trace(path: &Path) -> Result<Trace> {
    let read = || Trace::read(File::open(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Fails now if the file could not be written after the work, and leaves it as it is.
pub(super) fn check_writable(path: Option<&Path>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    // Opening a named pipe would end its reader's input.
    let probe = || if is_stream(path) { Ok(()) } else { draft(&follow_links(path)).map(drop) };
    probe().with_context(|| format!("cannot write {}", path.display()))
}

/// Fails now if a long recording would have nowhere to go.
pub(super) fn check_temporary() -> Result<()> {
    tempfile::tempfile().map(drop).with_context(|| {
        format!(
            "a recording needs a temporary file in {}; set TMPDIR to a directory with room",
            std::env::temp_dir().display()
        )
    })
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

pub(super) fn save_counterexample(path: Option<&Path>, trace: Option<&Trace>) -> Result<()> {
    match (path, trace) {
        (Some(path), Some(trace)) => return write(path, |file| trace.write(file)),
        (Some(path), None) => {
            warn(format!("no counterexample, so {} was not written", path.display()))
        }
        (None, _) => {}
    }
    Ok(())
}

/// Passes a result on, but first saves the steps that led to a panic.
pub(super) fn saving_panic<T>(path: Option<&Path>, result: Result<T>) -> Result<T> {
    let (Some(path), Err(error)) = (path, &result) else { return result };
    if let Some(trace) = failure::trace_in(error) {
        // The panic is the graver news.
        write(path, |file| trace.write(file)).unwrap_or_else(|error| warn(format!("{error:#}")));
    } else if let Some(Error::Panicked { .. }) = error.downcast_ref() {
        warn(format!(
            "the steps to the panic are not known, so {} was not written",
            path.display()
        ));
    }
    result
}

/// Replaces a file whole, or leaves it as it was. A pipe or a device gets the contents as they come.
pub(super) fn write(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> crate::Result<()>,
) -> Result<()> {
    let write = || -> crate::Result<()> {
        // A handle of its own would write over what else is printed.
        if is_file_of(Handle::stdout, path) {
            return contents(&mut io::stdout());
        } else if is_file_of(Handle::stderr, path) {
            return contents(&mut io::stderr());
        } else if is_stream(path) {
            return contents(&mut File::options().append(true).open(path)?);
        }
        let target = follow_links(path);
        let mut delay = interrupt::Delay::begin();
        let (mut file, draft) = draft(&target)?.into_parts();
        delay.discarding(&draft, path, || -> crate::Result<()> {
            contents(&mut file)?;
            Ok(file.sync_all()?)
        })?;
        if let Ok(old) = target.metadata() {
            if !give_to_owner(&file, &old) {
                // To take its place would take it from its owner, so it is written over.
                file.rewind()?;
                let mut old = File::options().write(true).truncate(true).open(target)?;
                io::copy(&mut file, &mut old)?;
                return Ok(old.sync_all()?);
            }
            // A change of owner clears some of them.
            file.set_permissions(old.permissions())?;
        }
        Ok(draft.persist(target).map_err(io::Error::from)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Whether it can only be written to, and not replaced.
pub(super) fn is_stream(path: &Path) -> bool {
    let is_descriptor = |name: PathBuf| {
        let directory = Path::new(".").join(name).with_file_name(".").canonicalize().ok();
        let is_it = |one: &&str| Path::new(one).canonicalize().ok() == directory;
        directory.is_some() && DESCRIPTORS.iter().any(is_it)
    };
    path.metadata()
        .is_ok_and(|found| !found.is_dir() && (!found.is_file() || links(path).any(is_descriptor)))
}

fn is_file_of(stream: fn() -> io::Result<Handle>, path: &Path) -> bool {
    let is_same = || io::Result::Ok(Handle::from_path(path)? == stream()?);
    path.is_file() && is_same().unwrap_or(false)
}

/// The path, and then what each link on the way names.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.with_file_name(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

/// A link stays, and the file behind it is replaced, or made.
fn follow_links(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_default()
}

/// Returns whether `file` now has the owner and the group of `old`.
#[cfg(unix)]
fn give_to_owner(file: &File, old: &fs::Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    let owner = |of: &fs::Metadata| (of.uid(), of.gid());
    file.metadata().is_ok_and(|new| owner(&new) == owner(old))
        || fchown(file, Some(old.uid()), Some(old.gid())).is_ok()
}

#[cfg(not(unix))]
fn give_to_owner(_file: &File, _old: &fs::Metadata) -> bool {
    true
}

/// An empty file that can take the place of `target`: beside it, and with its permissions.
fn draft(target: &Path) -> io::Result<NamedTempFile> {
    let permissions = match File::options().append(true).open(target) {
        Ok(old) => Some(old.metadata()?.permissions()),
        // Making it for a moment shows that the name is one that a file can have.
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            File::create_new(target).and_then(|_| fs::remove_file(target)).map(|()| None)?
        }
        Err(error) => return Err(error),
    };
    let directory = target.parent().unwrap_or(target);
    let draft = tempfile::Builder::new()
        .prefix(".dimex-")
        .make_in(directory, |path| File::create_new(path))?;
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    Ok(draft)
}
