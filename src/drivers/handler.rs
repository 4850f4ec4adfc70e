//! Calls users' code for the checker and the stepper: a panic becomes an error, and a call that
//! never returns can be named.

use std::cell::OnceCell;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use std::{fmt, panic, thread};

use crossbeam_channel::{Receiver, RecvTimeoutError};
use parking_lot::Mutex;

use super::boxed::Boxed;
use super::machine::Input;
use super::node::Node;

use crate::actor::history::Entry;
use crate::actor::{BoxedMessage, Caller, Message, Outbox, ProcessId};
use crate::error::{Error, Result, catch_panic, quietly};
use crate::trace::Output;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// A call that is seen so many times in a row hangs. Looks, unlike a clock, stand still while the
/// whole program is suspended.
const LOOKS_AT_A_HANG: u32 = 60;
/// After so many looks past the deadline, the work hangs in code that has no name here.
const LOOKS_OF_GRACE: u32 = 400;
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// One call of users' code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Call {
    Method(&'static str, ProcessId),
    Receive { process: ProcessId, kind: &'static str, from: ProcessId },
    Property(&'static str),
}

/// What a process did in one step.
pub(crate) struct Effects {
    pub(crate) out: Outbox<BoxedMessage>,
    pub(crate) outputs: Vec<Output>,
    /// What it adds to the history.
    pub(crate) entries: Vec<Entry<BoxedMessage>>,
}

/// How many calls have begun, and the one that is under way.
pub(super) type Activity = Mutex<(u64, Option<Call>)>;

/// A thread that shows its calls, and can be left behind in one that never returns.
pub(super) struct Watched<T> {
    /// Nothing is ever sent. It disconnects when the work has ended.
    pub(super) has_ended: Receiver<()>,
    thread: JoinHandle<T>,
}

thread_local! {
    static WATCHED: OnceCell<Arc<Activity>> = const { OnceCell::new() };
}

impl Call {
    pub(crate) fn of(process: ProcessId, input: &Input<BoxedMessage>) -> Self {
        match *input {
            Input::Message(from, ref message) => {
                Self::Receive { process, kind: message.kind(), from }
            }
            _ => Self::Method(input.method(), process),
        }
    }

    /// `work` must not unwind.
    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        WATCHED.with(|watched| {
            let Some(activity) = watched.get() else { return work() };
            let mut latest = activity.lock();
            *latest = (latest.0 + 1, Some(self));
            drop(latest);
            let result = work();
            activity.lock().1 = None;
            result
        })
    }
}

impl<T: Send + 'static> Watched<T> {
    pub(super) fn spawn(
        name: &str,
        activity: &Arc<Activity>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<Self> {
        let (is_alive, has_ended) = crossbeam_channel::bounded(0);
        let activity = Arc::clone(activity);
        let builder = thread::Builder::new().name(name.to_owned()).stack_size(STACK_BYTES);
        let thread = builder.spawn(move || {
            let _is_alive = is_alive;
            WATCHED.with(|cell| _ = cell.set(activity));
            work()
        });
        Ok(Self { has_ended, thread: thread.map_err(Error::ThreadRefused)? })
    }

    pub(super) fn join(self) -> T {
        self.thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Method(name, process) => write!(f, "`{name}` at process {process}"),
            Self::Receive { process, kind, from } => {
                write!(f, "`receive` at process {process}, for {kind} from process {from},")
            }
            Self::Property(name) => write!(f, "the property `{}`", name.escape_debug()),
        }
    }
}

/// Tells the watcher that work goes on, although it calls none of the user's code.
pub(crate) fn show_progress() {
    WATCHED.with(|watched| watched.get().into_iter().for_each(|activity| activity.lock().0 += 1));
}

pub(crate) fn step(
    node: &mut Node<Boxed>,
    me: ProcessId,
    processes: usize,
    input: Input<BoxedMessage>,
) -> Result<Effects> {
    let (mut out, mut outputs) = (Outbox::new(me, processes), Vec::new());
    let mut operation = if let Input::Invoke(_, message) = &input { message.clone() } else { None };
    Call::of(me, &input)
        .run(|| quietly(|| catch_panic(me, || node.step(input, &mut out, &mut outputs))))?;
    let caller = |number| Caller { process: me, number };
    let entries = outputs.iter().filter_map(|output| match *output {
        Output::Call(call) => Some(Entry::Invoke(caller(call), operation.take()?)),
        Output::Return(call, ref answer) => Some(Entry::Return(caller(call), answer.clone())),
        Output::Lose(call) => Some(Entry::Lose(caller(call))),
        Output::Event(_) | Output::Signal(_) => None,
    });
    Ok(Effects { entries: entries.collect(), out, outputs })
}

/// Does `work`, which must stop by itself at `deadline`, on a thread that can be left behind.
pub(crate) fn until<T: Send + 'static>(
    deadline: Option<Instant>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let Some(deadline) = deadline else { return work() };
    let activity = Arc::new(Activity::default());
    let worker = Watched::spawn("dimex-check", &activity, work)?;
    let (mut latest, mut looks_at_it, mut late_looks) = ((0, None), 0, 0);
    while worker.has_ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
        let seen = *activity.lock();
        looks_at_it = if seen == latest { looks_at_it + 1 } else { 0 };
        latest = seen;
        late_looks += u32::from(Instant::now() >= deadline);
        match seen.1 {
            Some(call) if late_looks > 0 && looks_at_it >= LOOKS_AT_A_HANG => {
                return Err(Error::Hung(call.to_string()));
            }
            None if late_looks.min(looks_at_it) >= LOOKS_OF_GRACE => {
                return Err(Error::Hung("some method of a state or a message".to_owned()));
            }
            _ => {}
        }
    }
    worker.join()
}
