//! A failure detector. Silence gives suspicion, never proof.
//!
//! A false suspicion lengthens that peer's timeout, or a slow link would never settle. A review
//! shortens it again, or each outage would slow every later failover.

use std::time::Duration;

use crate::actor::{Message, Outbox, ProcessId, ProcessSet, Timer};

/// So many heartbeats fit into the first timeout, so that losing a few is harmless.
pub(super) const BEATS_PER_TIMEOUT: u32 = 8;

/// Counts its own heartbeats in place of time, so that a process that was paused blames nobody.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Detector {
    /// For each process, the beats since it was last heard.
    silence: Vec<u32>,
    /// For each process, the silence that makes it a suspect.
    tolerance: Vec<u32>,
    /// While a review is to come, each process's longest silence that was tolerated.
    longest: Option<Vec<u32>>,
    review: Timer,
}

impl Detector {
    /// The owner calls [`review`](Self::review) when that timer fires.
    pub(super) fn new(processes: usize, review: Timer) -> Self {
        let (silence, tolerance) = (vec![0; processes], vec![BEATS_PER_TIMEOUT; processes]);
        Self { silence, tolerance, longest: None, review }
    }

    /// `timeout` is the length of the first timeout.
    pub(super) fn beat<M: Message>(&mut self, timeout: Duration, out: &mut Outbox<M>) {
        for silence in &mut self.silence {
            *silence = silence.saturating_add(1);
        }
        self.silence[out.me()] = 0;
        let most = self.tolerance.iter().copied().fold(0, u32::max);
        if most > BEATS_PER_TIMEOUT && self.longest.is_none() {
            self.longest = Some(vec![0; self.silence.len()]);
            // Eight of the longest timeouts, to see the silences that made them so long.
            out.set_timer(self.review, timeout * most);
        }
    }

    pub(super) fn heard(&mut self, from: ProcessId) {
        if self.suspects(from) {
            self.tolerance[from] += BEATS_PER_TIMEOUT / 2;
        } else if let Some(longest) = &mut self.longest {
            longest[from] = longest[from].max(self.silence[from]);
        }
        self.silence[from] = 0;
    }

    /// Halves each timeout, but keeps it at twice the silences that the peer still has.
    pub(super) fn review(&mut self) {
        for (tolerance, longest) in
            self.tolerance.iter_mut().zip(self.longest.take().unwrap_or_default())
        {
            *tolerance = (2 * longest).clamp(*tolerance / 2, *tolerance).max(BEATS_PER_TIMEOUT);
        }
    }

    pub(super) fn trusted(&self) -> ProcessSet {
        (0..self.silence.len()).filter(|&process| !self.suspects(process)).collect()
    }

    pub(super) fn suspected(&self) -> ProcessSet {
        (0..self.silence.len()).filter(|&process| self.suspects(process)).collect()
    }

    fn suspects(&self, process: ProcessId) -> bool {
        self.silence[process] > self.tolerance[process]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lock::Algorithm;
    use crate::lock::algorithms::Central;

    /// Process 1 is silent for so many beats and then heard. Returns whether it was suspected.
    fn is_suspected_after(beats: u32, detector: &mut Detector) -> bool {
        let mut out = Outbox::<<Central as Algorithm>::Message>::new(0, 2);
        (0..beats).for_each(|_| detector.beat(Duration::ZERO, &mut out));
        let is_suspected = detector.suspects(1);
        detector.heard(1);
        is_suspected
    }

    fn after_a_false_suspicion() -> Detector {
        let mut detector = Detector::new(2, Timer::named("review"));
        assert!(is_suspected_after(10, &mut detector));
        detector
    }

    #[test]
    fn a_timeout_stays_long_while_the_silences_do() {
        let mut detector = after_a_false_suspicion();
        for _ in 0..3 {
            assert!(!is_suspected_after(10, &mut detector));
            detector.review();
        }
    }

    #[test]
    fn a_timeout_shrinks_once_the_peer_is_prompt() {
        let mut detector = after_a_false_suspicion();
        assert!(!is_suspected_after(1, &mut detector));
        detector.review();
        assert!(is_suspected_after(10, &mut detector));
    }
}
