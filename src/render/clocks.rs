//! Lamport and vector clocks, worked out from the trace and not from the algorithm's own.
//!
//! A process's clock ticks once at each of its moments. What the network does, such as losing or
//! duplicating a message, is no moment of any process, and so moves no clock.

use std::iter;
use std::ops::Range;

use super::timeline::Timeline;
use crate::actor::ProcessId;

/// Each moment's Lamport time.
pub(super) fn lamport(timeline: &Timeline) -> Vec<Option<u32>> {
    stamp(timeline, 0..timeline.moments.len(), 0, |_, time, received| {
        *time = 1 + received.map_or(*time, |&r| r.max(*time))
    })
}

/// For each moment of `span`, how many of each process's there lie in its causal past, itself
/// included.
pub(super) fn vectors(timeline: &Timeline, span: Range<usize>) -> Vec<Option<Vec<u32>>> {
    stamp(timeline, span, vec![0; timeline.trace.header().processes], |me, vector, received| {
        for (own, &other) in iter::zip(&mut *vector, received.into_iter().flatten()) {
            *own = other.max(*own);
        }
        vector[me] += 1;
    })
}

/// `tick` moves a process's clock, given the stamp of the message that it receives, if any.
fn stamp<Clock: Clone>(
    timeline: &Timeline,
    span: Range<usize>,
    zero: Clock,
    tick: impl Fn(ProcessId, &mut Clock, Option<&Clock>),
) -> Vec<Option<Clock>> {
    let mut clocks = vec![zero; timeline.trace.header().processes];
    let mut stamps: Vec<Option<Clock>> = Vec::with_capacity(span.len());
    for (now, moment) in span.clone().zip(&timeline.moments[span.clone()]) {
        let sent = timeline.arrow_into(now).and_then(|arrow| arrow.sent.checked_sub(span.start));
        let received = sent.and_then(|sent| stamps[sent].as_ref());
        let stamp = moment.process().map(|process| {
            tick(process, &mut clocks[process], received);
            clocks[process].clone()
        });
        stamps.push(stamp);
    }
    stamps
}
