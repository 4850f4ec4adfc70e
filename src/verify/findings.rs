//! Enters each check and each run into the lines of the report card.

use super::card::{Extent, Finding, gravest};
use super::effort::MOST_PROCESSES;
use crate::actor::{FaultKind, Verdict};
use crate::catalogue::{AnyAlgorithm, Kind};
use crate::drivers::properties::{Properties, PropertySet};
use crate::drivers::sampler::{Passed, Waits};
use crate::drivers::spec::Spec;
use crate::error::{Error, Result};
use crate::system::takes_operations;
use crate::trace::Trace;

pub(super) const SAFETY: [Topic; 3] = [Topic::Handlers, Topic::Safety, Topic::Always];
pub(super) const PROGRESS: [Topic; 3] = [Topic::Deadlock, Topic::Livelock, Topic::LeadsTo];

/// What a line is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Topic {
    /// They are pure, return, and do not panic.
    Handlers,
    /// The rule that every lock or every commit has.
    Safety,
    Deadlock,
    Livelock,
    Starvation,
    Always,
    Sometimes,
    LeadsTo,
    /// All of the above but starvation, with something worse than FIFO links and no faults.
    Under(FaultKind),
    Rebase,
}

/// A failure, as a check or a run finds it.
pub(super) struct Failure {
    pub(super) verdict: Verdict,
    pub(super) trace: Option<Trace>,
    pub(super) detail: Option<String>,
}

impl Failure {
    pub(super) fn of(trace: Trace) -> Self {
        Self { verdict: trace.verdict(), trace: Some(trace), detail: None }
    }

    /// Passes on an error that is not the algorithm's fault.
    pub(super) fn from_error(error: Error) -> Result<Self> {
        let mut detail = error.to_string();
        let (verdict, trace) = match error {
            Error::Panicked { trace, .. } => {
                detail +=
                    "\n  If it is not meant for this number of processes, say so in `supports`.";
                (Verdict::Panicked, trace.map(|trace| *trace))
            }
            Error::PropertyPanicked { .. } => (Verdict::Panicked, None),
            Error::Impure(_) => (Verdict::Impure, None),
            Error::Hung(_) => (Verdict::Hung, None),
            other => return Err(other),
        };
        Ok(Self { verdict, trace, detail: Some(detail) })
    }

    fn enter_into(self, line: &mut Finding, extent: Extent, repeat: String) {
        line.adopt_failure(Finding {
            verdict: self.verdict,
            counterexample: self.trace,
            failed_at: Some(extent),
            detail: self.detail,
            repeat: Some(repeat),
            ..Finding::new(line.name)
        });
    }
}

pub(super) struct Findings {
    spec: &'static Spec,
    lines: Vec<(Topic, Finding)>,
    properties: Properties,
    /// They go on the card at the end, unless a long run has shown them up.
    proofs_by_rebase: Vec<(Vec<Topic>, Extent)>,
    /// How often others have entered during one wait, in the runs that try to starve a process.
    most_passes: usize,
}

/// The lines, as the card has them.
pub(super) struct Lines {
    pub(super) properties: Vec<Finding>,
    pub(super) reordering: Finding,
    pub(super) faults: Vec<Finding>,
    pub(super) rebase: Option<Finding>,
}

impl Findings {
    pub(super) fn new(AnyAlgorithm { spec, kind, .. }: AnyAlgorithm) -> Result<Self> {
        use Topic::{Always, Deadlock, Handlers, LeadsTo, Livelock, Safety, Sometimes, Starvation};
        let mut topics = match kind {
            Kind::Lock(_) => vec![
                (Safety, "exclusion"),
                (Deadlock, "deadlock"),
                (Livelock, "livelock"),
                (Starvation, "starvation"),
            ],
            Kind::Commit => {
                vec![(Safety, "agreement"), (Deadlock, "deadlock"), (Livelock, "livelock")]
            }
            Kind::Actor if takes_operations(spec, 1..=MOST_PROCESSES) => {
                vec![(Deadlock, "deadlock"), (Livelock, "livelock")]
            }
            Kind::Actor => Vec::new(),
        };
        let properties = spec.checked_properties()?;
        let (sometimes, leads_to) = (properties.sometimes(), properties.leads_to());
        for (topic, set) in
            [(Always, properties.always()), (Sometimes, sometimes), (LeadsTo, leads_to)]
        {
            topics.extend(properties.names(set).map(|name| (topic, name)));
        }
        topics.extend([(Handlers, "handlers"), (Topic::Rebase, "rebase")]);
        let fault_kinds = FaultKind::faults(spec).into_iter().chain([FaultKind::Reordering]);
        topics.extend(fault_kinds.map(|fault_kind| (Topic::Under(fault_kind), fault_kind.name())));
        let line = |(topic, name)| match topic {
            Topic::Under(fault) if fault != FaultKind::Reordering || fault.is_claimed(spec) => {
                (topic, Finding { fault: Some(fault), ..Finding::new(name) })
            }
            _ => (topic, Finding::new(name)),
        };
        let lines = topics.into_iter().map(line).collect();
        Ok(Self { spec, lines, properties, proofs_by_rebase: Vec::new(), most_passes: 0 })
    }

    pub(super) fn about(&mut self, topics: &[Topic]) -> impl Iterator<Item = &mut Finding> {
        self.lines.iter_mut().filter(move |(topic, _)| topics.contains(topic)).map(|(_, line)| line)
    }

    /// The lines that decide the verdict. The others only tell.
    fn binding(&self) -> impl Iterator<Item = &(Topic, Finding)> {
        self.lines.iter().filter(|(topic, _)| topic.is_binding(self.spec))
    }

    pub(super) fn has_failed(&self, topics: &[Topic]) -> bool {
        self.lines.iter().any(|(topic, line)| topics.contains(topic) && line.has_failed())
    }

    pub(super) fn gravest(&self) -> Option<&Finding> {
        gravest(self.binding().map(|(_, line)| line))
    }

    pub(super) fn has_no_property(&self) -> bool {
        self.binding().all(|(topic, _)| matches!(topic, Topic::Handlers | Topic::Under(_)))
    }

    /// Whether all holds that a pass needs, but perhaps a *sometimes*.
    pub(super) fn are_established(&self) -> bool {
        let is_proved = |topic| self.valid_proofs().any(|(topics, _)| topics.contains(topic));
        self.binding().all(|(topic, line)| {
            line.verdict == Verdict::Ok
                || (line.failed_at.is_none() && (*topic == Topic::Sometimes || is_proved(topic)))
        })
    }

    pub(super) fn lacks_only_a_sometimes(&self) -> bool {
        let is_unseen = |(topic, line): &(Topic, Finding)| {
            *topic == Topic::Sometimes && line.verdict != Verdict::Ok
        };
        self.are_established() && self.lines.iter().any(is_unseen)
    }

    /// The properties that a search must not stop at: those that have failed, and every *sometimes*,
    /// which may well need a larger system.
    pub(super) fn settled(&self) -> PropertySet {
        let failed = self.lines.iter().filter(|(topic, line)| topic.is_own() && line.has_failed());
        failed.fold(self.properties.sometimes(), |set, (_, line)| {
            set | self.properties.named(line.name)
        })
    }

    pub(super) fn witness(&mut self, witnessed: PropertySet, extent: Extent) {
        let names = Vec::from_iter(self.properties.names(witnessed));
        for line in self.about(&[Topic::Sometimes]).filter(|line| names.contains(&line.name)) {
            line.verdict = Verdict::Ok;
            line.detail.get_or_insert_with(|| {
                format!("in at least one state, with {} processes", extent.processes)
            });
        }
    }

    /// Enters a run into lines that are about waits.
    pub(super) fn sample(&mut self, topics: &[Topic], waits: Waits, extent: Extent, repeat: &str) {
        for line in self.about(topics) {
            match waits {
                Waits::Served => line.sample(extent),
                Waits::Unserved => line.doubt(extent, repeat),
                Waits::Unknown => {}
            }
        }
    }

    /// Enters the waits that a run has tried to starve.
    pub(super) fn note_passes(&mut self, passed: Passed, extent: Extent, repeat: &str) {
        self.most_passes = self.most_passes.max(passed.most);
        if passed.waits == Waits::Unserved {
            self.about(&[Topic::Starvation]).for_each(|line| line.doubt(extent, repeat));
        }
    }

    pub(super) fn prove_if_rebase_holds(&mut self, topics: Vec<Topic>, extent: Extent) {
        self.proofs_by_rebase.push((topics, extent));
    }

    fn valid_proofs(&self) -> impl Iterator<Item = &(Vec<Topic>, Extent)> {
        let is_valid = !self.has_failed(&[Topic::Rebase]) && self.gravest().is_none();
        self.proofs_by_rebase.iter().filter(move |_| is_valid)
    }

    pub(super) fn fail(
        &mut self,
        failure: Failure,
        fault_kind: Option<FaultKind>,
        extent: Extent,
        repeat: String,
    ) {
        let property = failure.trace.as_ref().and_then(Trace::property);
        let is_its_line =
            |(topic, line): &&mut (Topic, Finding)| match (failure.verdict, fault_kind) {
                // Code may assume FIFO links and no faults, even in an assertion, but never be impure.
                (Verdict::Impure, _) | (Verdict::Hung, Some(FaultKind::Reordering)) => {
                    *topic == Topic::Handlers
                }
                (_, Some(fault_kind)) => *topic == Topic::Under(fault_kind),
                (Verdict::Overlap | Verdict::Inconsistent, _) => *topic == Topic::Safety,
                (Verdict::Stuck, _) => *topic == Topic::Deadlock,
                (Verdict::Livelock, _) => *topic == Topic::Livelock,
                (Verdict::Starvation, _) => *topic == Topic::Starvation,
                (Verdict::Violated, _) => topic.is_own() && Some(line.name) == property,
                _ => *topic == Topic::Handlers,
            };
        let (_, line) = self.lines.iter_mut().find(is_its_line).expect("each failure has a line");
        failure.enter_into(line, extent, repeat);
    }

    pub(super) fn fail_rebase(&mut self, wrong: &Error, extent: Extent, repeat: String) {
        let failure =
            Failure { verdict: Verdict::Violated, trace: None, detail: Some(wrong.to_string()) };
        let line = self.about(&[Topic::Rebase]).next().expect("it has a line");
        failure.enter_into(line, extent, repeat);
    }

    /// `other` is about the same algorithm.
    pub(super) fn adopt_failures(&mut self, other: Self) {
        for ((topic, line), (_, other)) in self.lines.iter_mut().zip(other.lines) {
            if topic.is_binding(self.spec) {
                line.adopt_failure(other);
            }
        }
    }

    /// A *sometimes* that nothing has borne out fails, unless the search was cut short.
    pub(super) fn finish(mut self, is_whole: bool) -> Lines {
        for (topics, extent) in Vec::from_iter(self.valid_proofs().cloned()) {
            self.about(&[&topics[..], &[Topic::Rebase]].concat())
                .for_each(|line| line.prove(extent));
        }
        let unseen = self.about(&[Topic::Sometimes]).filter(|line| line.verdict != Verdict::Ok);
        for line in unseen.filter(|_| is_whole) {
            line.verdict = Verdict::Violated;
            line.detail = Some("it held in no state that was reached".to_owned());
        }
        let passes = format!("a waiter was passed at most {} times", self.most_passes);
        for line in self.about(&[Topic::Starvation]).filter(|line| line.sampled.is_some()) {
            if line.failed_at.is_none() {
                line.detail = Some(passes.clone());
            }
        }
        // What fails with no fault survives none, though the small systems that had one may have passed.
        if self.has_failed(&[SAFETY, PROGRESS].concat()) {
            let faults = Vec::from_iter(FaultKind::faults(self.spec).into_iter().map(Topic::Under));
            for line in self.about(&faults).filter(|line| line.verdict == Verdict::Ok) {
                *line = Finding { fault: line.fault, ..Finding::new(line.name) };
            }
        }
        let (mut properties, mut faults, mut reordering, mut rebase) = (vec![], vec![], None, None);
        for (topic, line) in self.lines {
            match topic {
                Topic::Under(fault) => {
                    properties.extend(fault.is_claimed(self.spec).then(|| line.clone()));
                    match fault {
                        FaultKind::Reordering => reordering = Some(line),
                        _ => faults.push(line),
                    }
                }
                Topic::Rebase => rebase = (line.verdict != Verdict::Inconclusive).then_some(line),
                _ => properties.push(line),
            }
        }
        Lines { properties, reordering: reordering.expect("it has a line"), faults, rebase }
    }
}

impl Topic {
    fn is_own(self) -> bool {
        matches!(self, Self::Always | Self::Sometimes | Self::LeadsTo)
    }

    fn is_binding(self, spec: &Spec) -> bool {
        match self {
            Self::Under(fault_kind) => fault_kind.is_claimed(spec),
            Self::Rebase => false,
            _ => true,
        }
    }
}
