//! A search runs on a real thread of its own, and the caller watches over it. So a model that never
//! comes back is a failure with a cause, and a long search shows how far it has come.

use std::io::{self, Write};
use std::panic;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use parking_lot::Mutex;

use crate::model::graph::{Site, ThreadId};
use crate::model::runtime::{Evidence, Pulse, Workspace};

/// Patience is counted in looks, so that a machine that stood still accuses nobody.
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
const FIRST_REPORT: Duration = Duration::from_secs(3);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// What the watcher can see of a search.
#[derive(Default)]
pub(crate) struct Status {
    pulses: Mutex<Vec<Arc<Pulse>>>,
    pub(crate) executions: AtomicUsize,
    pub(super) wants_estimate: AtomicBool,
    /// How many executions there may be in all.
    pub(super) estimate: Mutex<Option<f64>>,
    /// The best that is known so far.
    pub(crate) failure: Mutex<Option<Evidence>>,
}

/// A thread of the model has made no call since the one at `site`.
pub(crate) struct Hang {
    pub(crate) thread: ThreadId,
    pub(crate) site: Option<Site>,
}

impl Status {
    pub(super) fn workspace(&self) -> Workspace {
        let workspace = Workspace::default();
        self.pulses.lock().push(Arc::clone(&workspace.pulse));
        workspace
    }

    fn report(&self, model: Site, elapsed: Duration) {
        let executions = self.executions.load(Relaxed) as f64;
        let mut line =
            format!("the model at {model}: {executions} executions in {} s", elapsed.as_secs());
        if let Some(total) = *self.estimate.lock() {
            line += &match total > executions {
                true => format!(", of roughly {total:.0e}"),
                false => ", and more than were estimated".to_owned(),
            };
            line += "; to end sooner, set DIMEX_SAMPLES=100000 or LOOM_MAX_PREEMPTIONS=2";
        }
        // A test harness holds back what `eprintln!` prints.
        _ = writeln!(io::stderr(), "{line}");
    }
}

/// The thread that hangs is left behind, since nothing can stop it.
pub(crate) fn watched<R: Send + 'static>(
    status: &Arc<Status>,
    model: Site,
    patience: Duration,
    work: impl FnOnce(&Status) -> R + Send + 'static,
) -> io::Result<Result<R, Hang>> {
    let (sender, result) = crossbeam_channel::bounded(1);
    let seen = Arc::clone(status);
    let name = thread::current().name().unwrap_or("model").to_owned();
    let worker = thread::Builder::new().name(name).spawn(move || _ = sender.send(work(&seen)))?;

    let (start, mut next_report) = (Instant::now(), FIRST_REPORT);
    let mut silences: Vec<(Option<u64>, Duration)> = Vec::new();
    loop {
        match result.recv_timeout(BETWEEN_LOOKS) {
            Ok(result) => return Ok(Ok(result)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                panic::resume_unwind(worker.join().expect_err("it has sent nothing"))
            }
        }
        let pulses = status.pulses.lock().clone();
        silences.resize(pulses.len(), Default::default());
        for (pulse, (beats, silence)) in pulses.iter().zip(&mut silences) {
            let now = pulse.in_users_code();
            *silence = if now.is_some() && now == *beats {
                *silence + BETWEEN_LOOKS
            } else {
                Duration::ZERO
            };
            *beats = now;
            if *silence > patience {
                let (thread, site) = pulse.last_seen();
                return Ok(Err(Hang { thread, site }));
            }
        }
        let is_searching =
            status.failure.lock().is_none() && silences.iter().all(|it| it.1.is_zero());
        if start.elapsed() >= next_report && is_searching {
            status.report(model, start.elapsed());
            next_report += next_report.min(LONGEST_SILENCE);
        } else if start.elapsed() + FIRST_REPORT / 3 >= next_report {
            status.wants_estimate.store(true, Relaxed);
        }
    }
}
