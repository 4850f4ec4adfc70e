//! One real thread's share of a search.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_pcg::Pcg32;

use super::job::{Branch, Job, Run};
use super::watch::Status;
use super::{bounded, optimal, sample};
use crate::model::graph::Graph;
use crate::model::runtime::{Evidence, Execution, Findings, Progress, Rules, Workspace};

pub(crate) struct Worker<'a> {
    pub(crate) status: &'a Status,
    workspace: Workspace,
    scratch: Graph,
    branches: Vec<Branch>,
    /// The events of all its runs, as a measure of work that is the same on every machine.
    pub(crate) events: usize,
    /// The number and the sum of its estimates of the search's size.
    estimates: (u32, f64),
}

pub(super) enum Task {
    Optimal(Job),
    Bounded(Job, usize),
    Sample { seed: u64, number: u64 },
}

/// What one run of the closure has shown.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) failure: Option<Evidence>,
    pub(crate) findings: Findings,
    pub(super) is_abandoned: bool,
    pub(super) shares: bool,
    pub(super) jobs: Vec<Job>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(status: &'a Status) -> Self {
        let (workspace, scratch, branches) = (status.workspace(), Graph::default(), Vec::new());
        Self { status, workspace, scratch, branches, events: 0, estimates: (0, 0.0) }
    }

    /// Forgets what it has found under other rules.
    pub(super) fn start_over(&mut self) {
        self.workspace.forget_loops();
        self.estimates = (0, 0.0);
    }

    pub(super) fn perform(&mut self, rules: &Rules, task: &Task) -> Outcome {
        let (mut branches, mut scratch) =
            (std::mem::take(&mut self.branches), std::mem::take(&mut self.scratch));
        let (mut is_abandoned, mut jobs) = (false, Vec::new());
        let outcome = self.execute(rules, |execution| {
            let run = match *task {
                Task::Optimal(ref job) => optimal::run(execution, job, &mut branches, &mut scratch),
                Task::Bounded(ref job, most) => bounded::run(execution, job, most, &mut branches),
                Task::Sample { seed, number } => sample::run(execution, seed, number),
            };
            jobs.extend(Job::all(execution.graph(), &mut branches));
            run.map(|run| is_abandoned = run == Run::Abandoned)
        });
        (self.branches, self.scratch) = (branches, scratch);
        Outcome { is_abandoned, jobs, ..outcome }
    }

    /// Runs the closure once, with the steps that `drive` takes.
    pub(crate) fn execute(
        &mut self,
        rules: &Rules,
        drive: impl FnOnce(&mut Execution<'_>) -> Progress,
    ) -> Outcome {
        let mut execution = Execution::new(rules, &mut self.workspace);
        let result = drive(&mut execution);
        let mut failure = None;
        let ending = execution.end(result, |evidence, findings| {
            if findings.is_sound() {
                self.status.failure.lock().get_or_insert_with(|| evidence.clone());
                failure = Some(evidence);
            }
        });
        self.events += ending.events;
        Outcome { failure, findings: ending.findings, shares: ending.shares, ..Outcome::default() }
    }

    /// Knuth's estimate: go down the tree of jobs at random, and take each job's siblings to be like
    /// it. Returns a run that fails on the way, if one does.
    pub(super) fn estimate_size(&mut self, rules: &Rules) -> Option<Outcome> {
        let mut random = Pcg32::seed_from_u64(self.estimates.0.into());
        let (mut job, mut alike, mut total) = (Job::default(), 1.0, 0.0);
        loop {
            let outcome = self.perform(rules, &Task::Optimal(job));
            if outcome.failure.is_some() {
                return Some(outcome);
            }
            total += if outcome.is_abandoned { 0.0 } else { alike };
            alike *= outcome.jobs.len() as f64;
            let Some(child) = outcome.jobs.choose(&mut random) else { break };
            job = child.clone();
        }
        self.estimates = (self.estimates.0 + 1, self.estimates.1 + total);
        *self.status.estimate.lock() = Some(self.estimates.1 / f64::from(self.estimates.0));
        None
    }
}
