//! A failure detector. Silence gives suspicion, never proof.

use crate::actor::{ProcessId, ProcessSet};

/// So many heartbeats fit into the first timeout, so that losing a few is harmless.
pub(super) const BEATS_PER_TIMEOUT: u32 = 8;

/// Counts its own heartbeats in place of time, so that a process that was paused blames nobody.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Detector {
    /// For each process, the beats since it was last heard.
    silence: Vec<u32>,
    /// For each process, the silence that makes it a suspect.
    tolerance: Vec<u32>,
}

impl Detector {
    pub(super) fn new(processes: usize) -> Self {
        Self { silence: vec![0; processes], tolerance: vec![BEATS_PER_TIMEOUT; processes] }
    }

    pub(super) fn beat(&mut self, me: ProcessId) {
        for silence in &mut self.silence {
            *silence = silence.saturating_add(1);
        }
        self.silence[me] = 0;
    }

    pub(super) fn heard(&mut self, from: ProcessId) {
        // Without more tolerance after a false suspicion, a slow link would never settle.
        if self.suspects(from) {
            self.tolerance[from] += BEATS_PER_TIMEOUT / 2;
        }
        self.silence[from] = 0;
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

    fn beats_until_suspected(detector: &mut Detector) -> usize {
        let mut beat = || {
            detector.beat(0);
            detector.suspects(1)
        };
        (1..100).find(|_| beat()).unwrap()
    }

    #[test]
    fn a_false_suspicion_lengthens_the_timeout() {
        let mut detector = Detector::new(2);
        let first = beats_until_suspected(&mut detector);
        detector.heard(1);
        assert!(beats_until_suspected(&mut detector) > first);
        assert_eq!(detector.trusted(), ProcessSet::from_iter([0]));
    }
}
