//! A run's visits to the critical section, read from its trace.

use std::mem;
use std::ops::Range;

use crate::{EventKind, Recording, Report, Setup, Workload};
use anyhow::{Context, Result};

use super::bench::{Bench, EDGE_ROUNDS, T, standard_error};

/// The times of one entry, in nanoseconds.
pub struct Visit {
    pub requested: u64,
    pub entered: u64,
    /// When the holder before it left.
    pub lock_freed: u64,
    /// Those that were sent since the entry before it.
    pub messages: u64,
}

/// In order of entry.
pub struct Visits {
    pub all: Vec<Visit>,
    /// Those between the run's two edges.
    pub steady: Range<usize>,
}

impl Visits {
    /// Simulates a run of `active` contenders, longer than its edges, and returns its report too.
    pub fn record(
        bench: &Bench,
        setup: Setup,
        workload: &Workload,
        active: usize,
    ) -> Result<(Self, Report)> {
        let report = bench.simulate(&setup.record(usize::MAX), workload)?;
        let recording = report.recording.as_ref().filter(|recording| recording.is_complete());
        let all = read(recording.context("the run is too long to record; give fewer --samples")?)?;
        let edge = EDGE_ROUNDS as usize * active;
        Ok((Self { steady: edge..all.len() - edge, all }, report))
    }

    /// The standard error of a figure's mean.
    pub fn noise(&self, figure: fn(&Visit) -> f64) -> f64 {
        standard_error(&Vec::from_iter(self.all[self.steady.clone()].iter().map(figure)))
    }

    /// The mean time from some earlier moment of a visit to its entry, in message delays.
    pub fn mean_time_since(&self, moment: fn(&Visit) -> u64) -> f64 {
        let steady = &self.all[self.steady.clone()];
        let total: u64 = steady.iter().map(|visit| visit.entered - moment(visit)).sum();
        total as f64 / T.as_nanos() as f64 / steady.len() as f64
    }
}

fn read(recording: &Recording) -> Result<Vec<Visit>> {
    let trace = recording.trace()?;
    let mut latest_request = vec![0; trace.header().processes];
    let (mut visits, mut lock_freed, mut messages) = (Vec::new(), 0, 0);
    for event in trace.events() {
        match event.kind {
            EventKind::Request => latest_request[event.process] = event.time_ns,
            EventKind::Enter { .. } => visits.push(Visit {
                requested: latest_request[event.process],
                entered: event.time_ns,
                lock_freed,
                messages: mem::take(&mut messages),
            }),
            EventKind::Send { .. } => messages += 1,
            EventKind::Exit => lock_freed = event.time_ns,
            _ => {}
        }
    }
    Ok(visits)
}
