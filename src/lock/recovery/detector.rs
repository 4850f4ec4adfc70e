//! A failure detector. Silence gives suspicion, never proof.
//!
//! A false suspicion lengthens that peer's timeout, or a slow link would never settle. A review
//! shortens it again, or each outage would slow every later failover.

use crate::actor::{ProcessId, ProcessSet};

/// So many heartbeats fit into the first timeout, so that losing a few is harmless.
pub(super) const BEATS_PER_TIMEOUT: u32 = 8;
/// A review waits for so many of the longest timeouts, to see the silences that made them so long.
const TIMEOUTS_PER_REVIEW: u32 = 8;

/// Counts its own heartbeats in place of time, so that a process that was paused blames nobody.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Detector {
    /// For each process, the beats since it was last heard.
    silence: Vec<u32>,
    /// For each process, the silence that makes it a suspect.
    tolerance: Vec<u32>,
    /// One is to come while some timeout is longer than at first.
    review: Option<Review>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Review {
    beats_left: u32,
    /// Each process's longest silence that was tolerated meanwhile.
    longest: Vec<u32>,
}

impl Detector {
    pub(super) fn new(processes: usize) -> Self {
        let (silence, tolerance) = (vec![0; processes], vec![BEATS_PER_TIMEOUT; processes]);
        Self { silence, tolerance, review: None }
    }

    pub(super) fn beat(&mut self, me: ProcessId) {
        for silence in &mut self.silence {
            *silence = silence.saturating_add(1);
        }
        self.silence[me] = 0;
        self.review.iter_mut().for_each(|review| review.beats_left -= 1);
        if let Some(review) = self.review.take_if(|review| review.beats_left == 0) {
            self.shorten_timeouts(review.longest);
        }
        let most = self.tolerance.iter().copied().fold(0, u32::max);
        if most > BEATS_PER_TIMEOUT && self.review.is_none() {
            let beats_left = TIMEOUTS_PER_REVIEW * most;
            self.review = Some(Review { beats_left, longest: vec![0; self.silence.len()] });
        }
    }

    pub(super) fn heard(&mut self, from: ProcessId) {
        if self.suspects(from) {
            self.tolerance[from] += BEATS_PER_TIMEOUT / 2;
        } else if let Some(Review { longest, .. }) = &mut self.review {
            longest[from] = longest[from].max(self.silence[from]);
        }
        self.silence[from] = 0;
    }

    /// Halves each timeout, but keeps it at twice the silences that the peer still has.
    fn shorten_timeouts(&mut self, longest: Vec<u32>) {
        for (tolerance, longest) in self.tolerance.iter_mut().zip(longest) {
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

    /// Process 1 is silent for so many beats and then heard. Returns whether it was suspected.
    fn is_suspected_after(beats: u32, detector: &mut Detector) -> bool {
        (0..beats).for_each(|_| detector.beat(0));
        let is_suspected = detector.suspects(1);
        detector.heard(1);
        is_suspected
    }

    fn after_a_false_suspicion() -> Detector {
        let mut detector = Detector::new(2);
        assert!(is_suspected_after(10, &mut detector));
        detector
    }

    #[test]
    fn a_timeout_stays_long_while_the_silences_do() {
        let mut detector = after_a_false_suspicion();
        for _ in 0..100 {
            assert!(!is_suspected_after(10, &mut detector));
        }
    }

    #[test]
    fn a_timeout_shrinks_once_the_peer_is_prompt() {
        let mut detector = after_a_false_suspicion();
        for _ in 0..100 {
            assert!(!is_suspected_after(1, &mut detector));
        }
        assert!(is_suspected_after(10, &mut detector));
    }
}
