//! Steps that can be taken back. Neither a step nor its undoing costs more after many of them.

use std::mem;

use super::Position;
use crate::actor::Verdict;
use crate::drivers::choices::Move;
use crate::drivers::network::Time;
use crate::error::Result;

/// Going back executes up to so many steps again, which takes less memory than a copy of every state.
const STEPS_PER_COPY: usize = 64;

/// The way to a position, which keeps all its events and takes its steps only through this.
#[derive(Clone)]
pub(crate) struct Past {
    /// Each with its time, if it has one of its own, and the number of steps before it.
    taken: Vec<(Move, Option<Time>, usize)>,
    /// The start, and the position after each [`STEPS_PER_COPY`] of those, without their events.
    copies: Vec<Position>,
}

impl Past {
    pub(crate) fn new(start: &mut Position) -> Self {
        Self { taken: Vec::new(), copies: vec![start.without_events()] }
    }

    /// After an error nothing has changed. A panic comes with the trace that ends in it.
    pub(crate) fn take(
        &mut self,
        now: &mut Position,
        chosen: Move,
        time: Option<Time>,
    ) -> Result<()> {
        let steps = now.execution.steps;
        if let Err(error) = now.take_at(&chosen, time) {
            let trace = now.execution.clone().into_trace(Verdict::Panicked, None);
            self.keep(now, self.taken.len())?;
            return Err(error.with_trace(Some(trace)));
        }
        self.taken.push((chosen, time, steps));
        if self.taken.len().is_multiple_of(STEPS_PER_COPY) {
            self.copies.push(now.without_events());
        }
        Ok(())
    }

    /// Takes the last one back, with the losses that came of it. Returns whether there was one.
    pub(crate) fn undo(&mut self, now: &mut Position) -> Result<bool> {
        let count = self.taken.len();
        self.keep(now, count.saturating_sub(1)).map(|()| count > 0)
    }

    /// Goes back to the state after so many steps.
    #[cfg(feature = "cli")]
    pub(crate) fn return_to(&mut self, now: &mut Position, steps: usize) -> Result<()> {
        self.keep(now, self.taken.partition_point(|&(.., before)| before < steps))
    }

    fn keep(&mut self, now: &mut Position, count: usize) -> Result<()> {
        let latest = count / STEPS_PER_COPY;
        self.taken.truncate(count);
        self.copies.truncate(latest + 1);
        let later = mem::replace(now, self.copies[latest].clone());
        let written = now.execution.written;
        now.execution.events = later.execution.events;
        now.execution.events.truncate(written);
        let mut again = self.taken[latest * STEPS_PER_COPY..].iter();
        again.try_for_each(|(chosen, time, _)| now.take_at(chosen, *time))
    }
}

impl Position {
    /// A copy that costs the same after any number of steps.
    pub(crate) fn without_events(&mut self) -> Self {
        let events = mem::take(&mut self.execution.events);
        let copy = self.clone();
        self.execution.events = events;
        copy
    }
}
