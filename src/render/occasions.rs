//! What led a process to enter or to decide: the cause of an overlap, or of a split decision.

use super::label::{abridge, printable};
use crate::actor::{Overlap, ProcessId};
use crate::trace::{Event, EventKind, Trace};

const MAX_LABEL_CHARS: usize = 40;

/// How each of the two got in, and what else went wrong meanwhile.
pub(super) fn of_overlap(trace: &Trace, overlap: Overlap) -> Option<String> {
    let (events, Overlap { inside, entering }) = (trace.events(), overlap);
    let (first, second) = entries(trace, overlap)?;
    let epoch = epoch_of(&events[second])?;
    if epoch_of(&events[first])? < epoch {
        return Some(format!(
            "view {epoch} has gone on without process {inside}, and there is no fencing"
        ));
    }
    let is_request = |it: &Event| it.process == inside && it.kind == EventKind::Request;
    let asked = events[..first].iter().rposition(is_request).unwrap_or(first);
    let restart = (asked..second).rfind(|&at| events[at].kind == EventKind::Restart).map(|at| {
        format!(", after process {} had restarted (step {})", events[at].process, step(events, at))
    });
    Some(format!(
        "process {inside} entered {}, and process {entering} {}{}",
        occasion(events, first)?,
        occasion(events, second)?,
        restart.unwrap_or_default()
    ))
}

/// The places of the two entries among the events.
fn entries(trace: &Trace, Overlap { inside, entering }: Overlap) -> Option<(usize, usize)> {
    let (events, mut first) = (trace.events(), None);
    for (at, event) in events.iter().enumerate() {
        match event.kind {
            EventKind::Enter { .. } if event.process == inside => first = Some(at),
            EventKind::Exit | EventKind::Crash if event.process == inside => first = None,
            EventKind::Enter { epoch, shared: false, reads } if event.process == entering => {
                let Some(first) = first else { continue };
                let is_fenced = trace.header().fencing && epoch_of(&events[first]) != Some(epoch);
                let both_read =
                    reads && matches!(events[first].kind, EventKind::Enter { reads: true, .. });
                if !is_fenced && !both_read {
                    return Some((first, at));
                }
            }
            _ => {}
        }
    }
    None
}

fn epoch_of(entry: &Event) -> Option<u64> {
    if let EventKind::Enter { epoch, .. } = entry.kind { Some(epoch) } else { None }
}

/// The number of the step to which the event at that place belongs.
fn step(events: &[Event], at: usize) -> usize {
    events[..=at].iter().filter(|event| event.kind.is_step()).count()
}

/// The step that had the effect at that place, as in `on a timeout (step 4)`.
pub(super) fn occasion(events: &[Event], effect: usize) -> Option<String> {
    let at = events[..effect].iter().rposition(|event| event.kind.is_step())?;
    let words = match events[at].kind {
        _ if events[at].process != events[effect].process => return None,
        EventKind::Request | EventKind::Read => "as soon as it asked".to_owned(),
        EventKind::Timer { .. } => "on a timeout".to_owned(),
        EventKind::Receive { from, id } => arrival(&events[..at], from, events[at].process, id)?,
        _ => return None,
    };
    Some(format!("{words} (step {})", step(events, at)))
}

/// The message `id`, which arrives after these events.
fn arrival(earlier: &[Event], from: ProcessId, to: ProcessId, id: u64) -> Option<String> {
    let mut sent = Vec::new();
    let mut open = Vec::new();
    for event in earlier {
        match event.kind {
            EventKind::Send { to: addressee, id, ref message, control, .. }
                if (event.process, addressee) == (from, to) =>
            {
                sent.push((id, message));
                open.extend((!control).then_some((id, message)));
            }
            EventKind::Receive { id, .. } | EventKind::Lose { id, .. } => {
                open.retain(|it| it.0 != id);
            }
            _ => {}
        }
    }
    let quote = |label: &str| printable(&abridge(label, MAX_LABEL_CHARS));
    let place = sent.iter().position(|it| it.0 == id)?;
    let message = format!("{} from process {from}", quote(sent[place].1));
    let is_copy = earlier.iter().any(|event| event.kind == EventKind::Receive { from, id });
    Some(match open.first().filter(|oldest| sent[..place].contains(oldest)) {
        _ if is_copy => format!("on a duplicate of {message}"),
        Some((_, older)) => format!("on {message}, which overtook {}", quote(older)),
        None => format!("on {message}"),
    })
}
