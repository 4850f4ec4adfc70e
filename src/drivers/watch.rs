//! Finds the call of users' code that keeps a run from ever ending.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use crossbeam_utils::CachePadded;
use crossbeam_utils::atomic::AtomicCell;
use parking_lot::Mutex;

use super::handler::{Activity, Call, Watched};
use super::machine::Input;
use crate::actor::ProcessId;
use crate::error::{Error, Result};

/// The longest time between two looks at a run. Patience is counted in looks, so a program that
/// was suspended for a while does not come back stuck.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A busy machine can hold up any call for a while, so none hangs sooner, however short the patience.
const LEAST_PATIENCE: Duration = Duration::from_secs(3);

/// Where one process shows its call. That happens in every step, so it takes no mutex.
#[derive(Default)]
pub(crate) struct Gauge {
    /// The count of calls, and below it 0 between two calls, 1 in `method`, or 2 plus the sender in `receive`.
    word: CachePadded<AtomicU64>,
    method: AtomicCell<Option<&'static &'static str>>,
}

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
    pub(crate) fn during<T>(&self, method: &'static &'static str, work: impl FnOnce() -> T) -> T {
        self.method.store(Some(method));
        self.show(1, work)
    }

    #[inline]
    pub(crate) fn during_step<M>(&self, input: Input<M>, step: impl FnOnce(Input<M>)) {
        let code = if let Input::Message(from, _) = input {
            2 + from as u64
        } else {
            self.method.store(Some(input.method()));
            1
        };
        self.show(code, || step(input));
    }

    /// The call has ended in a panic.
    pub(crate) fn clear(&self) {
        self.word.store(0, Relaxed);
    }

    #[inline]
    fn show<T>(&self, code: u64, work: impl FnOnce() -> T) -> T {
        let count = self.word.load(Relaxed).wrapping_add(ONE_CALL);
        self.word.store(count + code, Relaxed);
        let result = work();
        self.word.store(count, Relaxed);
        result
    }

    fn read(&self, process: ProcessId) -> Sighting {
        let word = self.word.load(Relaxed);
        let call = match (word % ONE_CALL) as usize {
            0 => return None,
            1 => Call::Method(self.method.load()?, process),
            code => Call::Receive { process, kind: "a message", from: code - 2 },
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
