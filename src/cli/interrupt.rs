//! Ctrl-C. The first asks the work to stop and report, and the second ends the program.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fs, process};

use parking_lot::Mutex;

use super::output::warn;

/// What shells report for a program that Ctrl-C has ended.
pub(super) const STATUS: u8 = 130;
/// Signals as close as this count as one, since `timeout` and its like send theirs twice.
const ECHO: Duration = Duration::from_millis(100);

static FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static HANDLER: LazyLock<()> = LazyLock::new(|| {
    let mut first: Option<Instant> = None;
    // The caller may have a handler of its own.
    _ = ctrlc::set_handler(move || {
        if first.is_some_and(|first| first.elapsed() < ECHO) {
            return;
        }
        let draft = DRAFT.lock();
        if let Some((draft, target)) = &*draft
            && fs::remove_file(draft).is_ok()
        {
            warn(format_args!("interrupted, so {} is as it was", target.display()));
        }
        if draft.is_some() || FLAG.swap(true, Ordering::Relaxed) {
            process::exit(STATUS.into());
        }
        first = Some(Instant::now());
    });
});
/// The file that is being written, and the one that it is to replace.
static DRAFT: Mutex<Option<(PathBuf, PathBuf)>> = Mutex::new(None);

/// The flag that Ctrl-C sets from now on. Until a command asks for it, Ctrl-C ends the program.
pub(super) fn flag() -> Arc<AtomicBool> {
    LazyLock::force(&HANDLER);
    Arc::clone(&FLAG)
}

pub(super) fn has_come() -> bool {
    FLAG.load(Ordering::Relaxed)
}

/// While `write` runs, Ctrl-C removes `draft` and ends the program.
pub(super) fn discarding<T>(draft: &Path, target: &Path, write: impl FnOnce() -> T) -> T {
    *DRAFT.lock() = Some((draft.to_owned(), target.to_owned()));
    LazyLock::force(&HANDLER);
    let written = write();
    *DRAFT.lock() = None;
    written
}
