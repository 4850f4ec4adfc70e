//! The thread that keeps a cluster's callers from waiting for ever.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crossbeam_channel::{RecvTimeoutError, Sender};

use super::group::{ThreadGroup, total};
use super::mail::Order;
use crate::drivers::network::nanos;
use crate::drivers::process::StallDetector;
use crate::drivers::setup::Progress;
use crate::drivers::watch::LOOK_EVERY;
use crate::error::{Error, Result};

/// Fails the waiting calls whenever the cluster's patience runs out.
pub(crate) struct Watchdog(Option<(Sender<()>, JoinHandle<Option<u64>>)>);

impl Watchdog {
    pub(crate) fn start(
        group: &ThreadGroup,
        mut detector: StallDetector,
        progress: Progress,
    ) -> Result<Self> {
        let (keep_going, stopped) = crossbeam_channel::bounded(0);
        let (statuses, remotes) = (Arc::clone(&group.statuses), Arc::clone(&group.remotes));
        let (watch, feed) = (Arc::clone(&group.supervisor.watch), group.supervisor.feed().cloned());
        let look = move || {
            let mut stuck_at = None;
            while stopped.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                // It only keeps the count. A caller that waits for long asks for itself.
                _ = watch.look();
                let total = total(&statuses, feed.as_ref());
                progress.report(total.completed);
                if detector.is_stuck(total, nanos(LOOK_EVERY)) {
                    stuck_at = Some(total.completed);
                    remotes.iter().for_each(|remote| remote.order(Order::ReportStuck));
                }
            }
            stuck_at
        };
        let thread = thread::Builder::new().name("dimex-watch".to_owned()).spawn(look);
        Ok(Self(Some((keep_going, thread.map_err(Error::ThreadRefused)?))))
    }

    /// Returns how much work was complete when the cluster was last stuck, if it ever was.
    pub(crate) fn stop(&mut self) -> Option<u64> {
        let (keep_going, thread) = self.0.take()?;
        drop(keep_going);
        thread.join().ok()?
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.stop();
    }
}
