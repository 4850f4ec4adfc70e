//! Finds the call of users' code that keeps a run from ever ending.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

use super::handler::{Activity, Call, Watched};
use super::protocol::Input;
use crate::actor::ProcessId;
use crate::error::{Error, Result};
use crate::trace::Command;

/// The longest time between two looks at a run. Patience is counted in looks, so a program that
/// was suspended for a while does not come back stuck.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A busy machine can hold up any call for a while, so none hangs sooner, however short the patience.
const LEAST_PATIENCE: Duration = Duration::from_secs(3);

/// What a process can be in the middle of.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    Start,
    AfterCrash,
    Timeout,
    Request,
    Release,
    Prepare,
    Commit,
    Abort,
    Receive,
}

/// By [`Method`], but for the last.
const NAMES: [&str; Method::Receive as usize] =
    ["start", "after_crash", "timeout", "request", "release", "prepare", "commit", "abort"];

/// Where one process shows its call. That happens in every step, so it is a single word: the count
/// of calls, and below it the [`Method`] plus one, to which a `receive` adds its sender.
#[derive(Default)]
pub(crate) struct Gauge(CachePadded<AtomicU64>);

const ONE_CALL: u64 = 1 << 16;

/// A call, and a number that tells it from the next one like it.
type Sighting = Option<(u64, Call)>;

/// Looks at the calls of each process, and at those of one more thread.
pub(crate) struct Watch {
    gauges: Vec<Arc<Gauge>>,
    activity: Arc<Activity>,
    patience: Duration,
    /// When the latest look was, what it saw, and for how long each had been so.
    seen: Mutex<(Instant, Vec<(Sighting, Duration)>)>,
}

impl Gauge {
    #[inline]
    pub(crate) fn during<T>(&self, method: Method, work: impl FnOnce() -> T) -> T {
        self.show(method as u64, work)
    }

    #[inline]
    pub(crate) fn during_step<M>(&self, input: Input<M>, step: impl FnOnce(Input<M>)) {
        let code = match input {
            Input::Message(from, _) => Method::Receive as u64 + from as u64,
            Input::Start => Method::Start as u64,
            Input::Crash => Method::AfterCrash as u64,
            Input::Timeout(_) => Method::Timeout as u64,
            Input::Command(Command::Release) => Method::Release as u64,
            // No other command reaches users' code.
            Input::Command(_) => Method::Request as u64,
        };
        self.show(code, || step(input));
    }

    /// The call has ended in a panic.
    pub(crate) fn clear(&self) {
        self.0.store(0, Relaxed);
    }

    #[inline]
    fn show<T>(&self, code: u64, work: impl FnOnce() -> T) -> T {
        let count = self.0.load(Relaxed).wrapping_add(ONE_CALL);
        self.0.store(count + code + 1, Relaxed);
        let result = work();
        self.0.store(count, Relaxed);
        result
    }

    fn read(&self, process: ProcessId) -> Sighting {
        let word = self.0.load(Relaxed);
        let code = (word % ONE_CALL).checked_sub(1)? as usize;
        let call = match NAMES.get(code) {
            Some(name) => Call::Method(name, process),
            None => Call::Receive { process, kind: "a message", from: code - NAMES.len() },
        };
        Some((word, call))
    }
}

impl Watch {
    pub(crate) fn new(processes: usize, patience: Duration) -> Self {
        Self {
            gauges: (0..processes).map(|_| Arc::default()).collect(),
            activity: Arc::default(),
            patience: patience.max(LEAST_PATIENCE),
            seen: Mutex::new((Instant::now(), vec![(None, Duration::ZERO); processes + 1])),
        }
    }

    pub(crate) fn gauge(&self, process: ProcessId) -> Arc<Gauge> {
        Arc::clone(&self.gauges[process])
    }

    /// Fails if some call has been under way at every look for the whole patience.
    pub(crate) fn look(&self) -> Result<()> {
        let (latest, seen) = &mut *self.seen.lock();
        let elapsed = latest.elapsed().min(2 * LOOK_EVERY);
        *latest = Instant::now();
        for ((before, age), now) in seen.iter_mut().zip(self.sightings()) {
            *age = if now == *before { *age + elapsed } else { Duration::ZERO };
            *before = now;
        }
        let hung = seen.iter().find_map(|(call, age)| call.filter(|_| *age >= self.patience));
        hung.map_or(Ok(()), |(_, call)| Err(Error::Hung(call.to_string())))
    }

    /// Waits for the calls that are under way now, unless one hangs.
    pub(crate) fn wait_for_calls(&self) -> Result<()> {
        let calls: Vec<_> = self.sightings().collect();
        while self.sightings().zip(&calls).any(|(now, then)| now.is_some() && now == *then) {
            self.look()?;
            thread::sleep(LOOK_EVERY);
        }
        Ok(())
    }

    /// Waits for a message, or until its senders are gone, unless a call hangs.
    pub(crate) fn wait_for<T>(&self, message: &Receiver<T>) -> Result<Option<T>> {
        loop {
            match message.recv_timeout(LOOK_EVERY) {
                Err(RecvTimeoutError::Timeout) => self.look()?,
                received => return Ok(received.ok()),
            }
        }
    }

    /// Does `work` on another thread, which is left behind if a call hangs.
    pub(crate) fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.join(self.spawn("dimex-run", work)?)
    }

    /// Only one such thread at a time may make calls other than through a [`Gauge`].
    pub(super) fn spawn<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Watched<T>> {
        Watched::spawn(name, &self.activity, work)
    }

    pub(super) fn join<T: Send + 'static>(&self, thread: Watched<T>) -> Result<T> {
        self.wait_for(&thread.has_ended)?;
        Ok(thread.join())
    }

    fn sightings(&self) -> impl Iterator<Item = Sighting> {
        let (count, call) = *self.activity.lock();
        let processes = self.gauges.iter().enumerate().map(|(id, gauge)| gauge.read(id));
        processes.chain([call.map(|call| (count, call))])
    }
}
