//! Lamport and vector clocks, worked out from the trace and not from the algorithm's own.
//!
//! A process's clock ticks once at each of its moments. What the network does, such as losing or
//! duplicating a message, is no moment of any process, and so moves no clock.

use std::iter;

use super::timeline::Timeline;
use crate::actor::ProcessId;

/// Each moment's Lamport time.
pub(super) fn lamport(timeline: &Timeline) -> Vec<Option<u32>> {
    stamp(timeline, 0, |_, time, received| *time = 1 + received.map_or(*time, |&r| r.max(*time)))
}

/// For each moment, how many moments of each process lie in its causal past, itself included.
pub(super) fn vectors(timeline: &Timeline) -> Vec<Option<Vec<u32>>> {
    stamp(timeline, vec![0; timeline.trace.header().processes], |me, vector, received| {
        for (own, &other) in iter::zip(&mut *vector, received.into_iter().flatten()) {
            *own = other.max(*own);
        }
        vector[me] += 1;
    })
}

/// `tick` moves a process's clock, given the stamp of the message that it receives, if any.
fn stamp<Clock: Clone>(
    timeline: &Timeline,
    zero: Clock,
    tick: impl Fn(ProcessId, &mut Clock, Option<&Clock>),
) -> Vec<Option<Clock>> {
    let mut clocks = vec![zero; timeline.trace.header().processes];
    let mut stamps: Vec<Option<Clock>> = Vec::with_capacity(timeline.moments.len());
    for (now, moment) in timeline.moments.iter().enumerate() {
        let received = timeline.arrow_into(now).and_then(|arrow| stamps[arrow.sent].as_ref());
        let stamp = moment.process().map(|process| {
            tick(process, &mut clocks[process], received);
            clocks[process].clone()
        });
        stamps.push(stamp);
    }
    stamps
}
