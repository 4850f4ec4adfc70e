//! The thread that keeps a cluster's callers from waiting for ever.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{RecvTimeoutError, Sender};

use super::crew::{Crew, LOOK_EVERY};
use super::worker::Order;
use crate::error::{Error, Result};
use crate::network::nanos;
use crate::process::Watch;
use crate::setup::Progress;

/// Fails the waiting calls whenever the cluster's patience runs out.
pub(super) struct Watcher(Option<(Sender<()>, JoinHandle<Option<u64>>)>);

impl Watcher {
    pub(super) fn start(crew: &Crew, mut watch: Watch, progress: Progress) -> Result<Self> {
        let (keep_going, stopped) = crossbeam_channel::bounded(0);
        let (board, remotes) = (Arc::clone(&crew.board), Arc::clone(&crew.remotes));
        let look = move || {
            let mut stuck_at = None;
            while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                let total = board.total();
                progress.report(total.completed);
                if watch.is_stuck(total, nanos(LOOK_EVERY)) {
                    stuck_at = Some(total.completed);
                    remotes.iter().for_each(|remote| remote.order(Order::ReportStuck));
                }
            }
            stuck_at
        };
        let thread = thread::Builder::new().name("dimex-watch".to_owned()).spawn(look);
        Ok(Self(Some((keep_going, thread.map_err(Error::ThreadRefused)?))))
    }

    /// Returns how many entries were complete when the cluster was last stuck, if it ever was.
    pub(super) fn stop(&mut self) -> Option<u64> {
        let (keep_going, thread) = self.0.take()?;
        drop(keep_going);
        thread.join().ok()?
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.stop();
    }
}
