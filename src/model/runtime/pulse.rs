//! Signs of life from a real thread that runs executions.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crossbeam_utils::atomic::AtomicCell;

use crate::model::graph::{Site, ThreadId};

#[derive(Default)]
pub(crate) struct Pulse {
    /// Odd while the user's code runs.
    beats: AtomicU64,
    thread: AtomicUsize,
    site: AtomicCell<Option<Site>>,
}

impl Pulse {
    /// `thread` is about to go on from `site`.
    pub(super) fn enter(&self, thread: ThreadId, site: Option<Site>) {
        self.thread.store(thread, Relaxed);
        self.site.store(site);
        self.beat();
    }

    pub(super) fn beat(&self) {
        self.beats.store(self.beats.load(Relaxed) + 1, Relaxed);
    }

    /// A number that stays the same while the user's code makes no call, or `None` if none runs.
    pub(crate) fn in_users_code(&self) -> Option<u64> {
        Some(self.beats.load(Relaxed)).filter(|beats| beats % 2 == 1)
    }

    pub(crate) fn last_seen(&self) -> (ThreadId, Option<Site>) {
        (self.thread.load(Relaxed), self.site.load())
    }
}
