//! What a caller invokes at a lock, and how an algorithm takes it.

use super::Algorithm;
use crate::actor::{Outbox, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::guard::Mode;
use crate::trace::{EventKind, Operation, Output, Role, Signature};

/// It returns with [`EventKind::Enter`].
pub(crate) const REQUEST: Operation = Operation::plain(&Signature::new("request", Role::Opening));
/// The same for a reader, where readers share.
pub(crate) const READ: Operation = Operation::plain(&Signature::new("request_read", Role::Opening));
/// The caller stops waiting. The request itself runs on.
pub(crate) const ABANDON: Operation =
    Operation::plain(&Signature::new("abandon", Role::Withdrawal));
pub(crate) const RELEASE: Operation = Operation::plain(&Signature::new("release", Role::Closing));

/// The signal that the process has left, by a release or a crash.
pub(crate) const LEFT: &str = "left";

/// The signal that a request has been granted after its caller gave up, and is over.
pub(crate) const DROPPED: &str = "dropped";

pub(crate) fn request(mode: Mode) -> Operation {
    if mode == Mode::Read { READ } else { REQUEST }
}

/// `None` if the operation is no request.
#[inline]
pub(super) fn mode_of(operation: Operation) -> Option<Mode> {
    match operation {
        REQUEST => Some(Mode::Write),
        READ => Some(Mode::Read),
        _ => None,
    }
}

/// `None` if the operation is not a caller's.
pub(super) fn event_of(operation: Operation) -> Option<EventKind> {
    match operation {
        REQUEST => Some(EventKind::Request),
        READ => Some(EventKind::Read),
        ABANDON => Some(EventKind::Abandon),
        RELEASE => Some(EventKind::Exit),
        _ => None,
    }
}

/// Calls the method of `algorithm` that takes `input`.
#[inline]
pub(crate) fn dispatch<A: Algorithm>(
    algorithm: &mut A,
    input: Input<A::Message>,
    out: &mut Outbox<A::Message>,
) {
    match input {
        Input::Start => algorithm.start(out),
        Input::Crash => *algorithm = algorithm.after_crash(A::new(out.me(), out.processes())),
        Input::Invoke(REQUEST, _) => algorithm.request(out),
        Input::Invoke(RELEASE, _) => algorithm.release(out),
        Input::Invoke(READ, _) => algorithm.request_read(out),
        Input::Invoke(..) => {}
        Input::Message(from, message) => algorithm.receive(from, message, out),
        Input::Timeout(timer) => algorithm.timeout(timer, out),
    }
}

impl<A: Algorithm> StateMachine for A {
    type Message = A::Message;

    #[inline]
    fn step(
        &mut self,
        input: Input<A::Message>,
        out: &mut Outbox<A::Message>,
        _: &mut Vec<Output>,
    ) {
        dispatch(self, input, out);
    }

    fn awaited(&self) -> ProcessSet {
        self.waiting_for()
    }

    fn holder(&self, me: ProcessId) -> Option<ProcessId> {
        Algorithm::holder(self, me)
    }
}
