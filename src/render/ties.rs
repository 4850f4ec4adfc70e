//! Tells an overlap that comes of two requests with the same time.

use std::collections::BTreeMap;

use super::label::{argument, printable};
use crate::actor::{Overlap, ProcessId};
use crate::trace::{EventKind, Trace};

/// The latest request of one of the two, as the other gets it.
#[derive(Default)]
struct Request<'a> {
    sent: Option<(u64, &'a str)>,
    /// Whether the other has answered it at once, while it waited itself.
    is_answered: bool,
    is_inside: bool,
}

/// Says so if the two have asked with the same time, and each has given way to the other.
pub(super) fn tie(trace: &Trace, Overlap { inside, entering }: Overlap) -> Option<String> {
    let mut requests = BTreeMap::from([inside, entering].map(|id| (id, None::<Request>)));
    let other = |id: ProcessId| if id == inside { entering } else { inside };
    let mut step = None;
    for event in trace.events().iter().filter(|it| [inside, entering].contains(&it.process)) {
        let me = event.process;
        step = Some(&event.kind).filter(|kind| kind.is_step()).or(step);
        let is_waiting = requests[&me].as_ref().is_some_and(|mine| !mine.is_inside);
        match (&event.kind, step) {
            (EventKind::Request, _) => _ = requests.insert(me, Some(Request::default())),
            (EventKind::Exit | EventKind::Crash, _) => _ = requests.insert(me, None),
            (EventKind::Enter { .. }, _) => {
                requests.get_mut(&me)?.get_or_insert_default().is_inside = true;
            }
            (EventKind::Send { to, id, message, .. }, Some(EventKind::Request))
                if *to == other(me) =>
            {
                requests.get_mut(&me)?.as_mut()?.sent = Some((*id, message));
            }
            (EventKind::Send { to, .. }, Some(EventKind::Receive { id, .. }))
                if *to == other(me) && is_waiting =>
            {
                if let Some(theirs) = requests.get_mut(to)? {
                    theirs.is_answered |= theirs.sent.is_some_and(|(sent, _)| sent == *id);
                }
            }
            _ => {}
        }
        if requests.values().all(|it| it.as_ref().is_some_and(|it| it.is_inside)) {
            break;
        }
    }
    let mut stamps = requests.values().map(|request| {
        let (_, label) = request.as_ref().filter(|it| it.is_answered)?.sent?;
        Some((printable(label), argument(label)?.split_once('.')?.0))
    });
    let ((one, time), (other, same)) = (stamps.next()??, stamps.next()??);
    (time == same)
        .then(|| format!("{one} and {other} tie at time {time}, and each process gave way"))
}
