//! Ctrl-C and SIGTERM. The first asks the work to stop and report, and the second ends the program.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};
use std::{fs, process};

use parking_lot::{Mutex, MutexGuard};

use super::output::warn;

/// What shells report for a program that Ctrl-C has ended.
pub(super) const STATUS: u8 = 130;
/// Signals as close as this count as one, since `timeout` and its like send theirs twice.
const ECHO: Duration = Duration::from_millis(100);

/// It is there once some work looks at it.
static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static FIRST: OnceLock<Instant> = OnceLock::new();
/// The file that is being written, and the one that it is to replace.
static DRAFT: Mutex<Option<(PathBuf, PathBuf)>> = Mutex::new(None);

/// The flag that Ctrl-C sets from now on. Until a command asks for it, Ctrl-C ends the program.
pub(super) fn flag() -> Arc<AtomicBool> {
    let flag = Arc::clone(FLAG.get_or_init(Arc::default));
    listen();
    flag
}

pub(super) fn has_come() -> bool {
    FLAG.get().is_some_and(|flag| flag.load(Ordering::Relaxed))
}

/// While it lives, Ctrl-C waits.
pub(super) struct Delay(MutexGuard<'static, Option<(PathBuf, PathBuf)>>);

impl Delay {
    pub(super) fn begin() -> Self {
        listen();
        Self(DRAFT.lock())
    }

    /// While `write` runs, Ctrl-C removes `draft` and ends the program.
    pub(super) fn discarding<T>(
        &mut self,
        draft: &Path,
        target: &Path,
        write: impl FnOnce() -> T,
    ) -> T {
        *self.0 = Some((draft.to_owned(), target.to_owned()));
        let written = MutexGuard::unlocked(&mut self.0, write);
        *self.0 = None;
        written
    }
}

fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // `ctrlc` would take SIGHUP with it, even under `nohup`.
        #[cfg(unix)]
        if let Ok(mut signals) = signal_hook::iterator::Signals::new([signal_hook::consts::SIGTERM])
        {
            _ = std::thread::Builder::new()
                .spawn(move || signals.forever().for_each(|_| on_signal()));
        }
        // The caller may have a handler of its own.
        _ = ctrlc::set_handler(on_signal);
    });
}

fn on_signal() {
    if FIRST.get().is_some_and(|first| first.elapsed() < ECHO) {
        return;
    }
    let draft = DRAFT.lock();
    if let Some((draft, target)) = &*draft
        && fs::remove_file(draft).is_ok()
    {
        warn(format_args!("interrupted, so {} is as it was", target.display()));
    }
    if draft.is_some() || FLAG.get().is_none_or(|flag| flag.swap(true, Ordering::Relaxed)) {
        process::exit(STATUS.into());
    }
    FIRST.get_or_init(Instant::now);
}
