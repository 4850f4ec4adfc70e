//! Enters each check and each random run into the lines of the report card.

use super::card::{Extent, Finding};
use crate::actor::Verdict;
use crate::catalogue::{AnyAlgorithm, Kind};
use crate::drivers::properties::{Properties, PropertySet};
use crate::error::{Error, Result};
use crate::trace::Trace;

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
}

/// A failure, as a check or a random run finds it.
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
        let detail = Some(error.to_string());
        let (verdict, trace) = match error {
            Error::Panicked { trace, .. } => (Verdict::Panicked, trace.map(|trace| *trace)),
            Error::PropertyPanicked { .. } => (Verdict::Panicked, None),
            Error::Impure(_) => (Verdict::Impure, None),
            Error::Hung(_) => (Verdict::Hung, None),
            other => return Err(other),
        };
        Ok(Self { verdict, trace, detail })
    }

    pub(super) fn enter_into(self, finding: &mut Finding, extent: Extent, repeat: String) {
        if !finding.has_failed() {
            (finding.verdict, finding.counterexample) = (self.verdict, self.trace);
            (finding.failed_at, finding.detail, finding.repeat) =
                (Some(extent), self.detail, Some(repeat));
        }
    }
}

pub(super) struct Findings {
    lines: Vec<(Topic, Finding)>,
    properties: Properties,
}

impl Findings {
    pub(super) fn new(algorithm: AnyAlgorithm) -> Result<Self> {
        use Topic::{Always, Deadlock, Handlers, LeadsTo, Livelock, Safety, Sometimes, Starvation};
        let mut topics = match algorithm.kind {
            Kind::Lock(_) => vec![
                (Safety, "exclusion"),
                (Deadlock, "deadlock"),
                (Livelock, "livelock"),
                (Starvation, "starvation"),
            ],
            Kind::Commit => {
                vec![(Safety, "agreement"), (Deadlock, "deadlock"), (Livelock, "livelock")]
            }
            Kind::Actor => Vec::new(),
        };
        let properties = Properties::of(&algorithm.spec)?;
        let (sometimes, leads_to) = (properties.sometimes(), properties.leads_to());
        for (topic, set) in
            [(Always, !(sometimes | leads_to)), (Sometimes, sometimes), (LeadsTo, leads_to)]
        {
            topics.extend(properties.names(set).map(|name| (topic, name)));
        }
        topics.push((Handlers, "handlers"));
        let lines = topics.into_iter().map(|(topic, name)| (topic, Finding::new(name))).collect();
        Ok(Self { lines, properties })
    }

    pub(super) fn about(&mut self, topics: &[Topic]) -> impl Iterator<Item = &mut Finding> {
        self.lines.iter_mut().filter(move |(topic, _)| topics.contains(topic)).map(|(_, line)| line)
    }

    pub(super) fn has_failed(&self, topics: &[Topic]) -> bool {
        self.lines.iter().any(|(topic, line)| topics.contains(topic) && line.has_failed())
    }

    pub(super) fn has_any_failed(&self) -> bool {
        self.lines.iter().any(|(_, line)| line.has_failed())
    }

    pub(super) fn has_no_property(&self) -> bool {
        self.properties.is_empty()
    }

    /// Whether all holds that a pass needs. Starvation cannot be settled for every algorithm.
    pub(super) fn are_established(&self) -> bool {
        let is_settled = |(topic, line): &(Topic, Finding)| {
            let may_be_open = matches!(topic, Topic::Starvation | Topic::Sometimes);
            line.verdict == Verdict::Ok || (may_be_open && !line.has_failed())
        };
        self.lines.iter().all(is_settled)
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
            line.detail
                .get_or_insert_with(|| format!("it happens with {} processes", extent.processes));
        }
    }

    pub(super) fn fail(&mut self, failure: Failure, extent: Extent, repeat: String) {
        let property = failure.trace.as_ref().and_then(Trace::property);
        let is_its_line = |(topic, line): &&mut (Topic, Finding)| match failure.verdict {
            Verdict::Overlap | Verdict::Inconsistent => *topic == Topic::Safety,
            Verdict::Stuck => *topic == Topic::Deadlock,
            Verdict::Livelock => *topic == Topic::Livelock,
            Verdict::Starvation => *topic == Topic::Starvation,
            Verdict::Violated => topic.is_own() && Some(line.name) == property,
            _ => *topic == Topic::Handlers,
        };
        let (_, line) = self.lines.iter_mut().find(is_its_line).expect("each failure has a line");
        failure.enter_into(line, extent, repeat);
    }

    /// A *sometimes* that nothing has borne out fails, unless the search was cut short.
    pub(super) fn finish(mut self, is_whole: bool) -> Vec<Finding> {
        let unseen = self.about(&[Topic::Sometimes]).filter(|line| line.verdict != Verdict::Ok);
        for line in unseen.filter(|_| is_whole) {
            line.verdict = Verdict::Violated;
            line.detail = Some("it held in no state that was reached".to_owned());
        }
        self.lines.into_iter().map(|(_, line)| line).collect()
    }
}

impl Topic {
    fn is_own(self) -> bool {
        matches!(self, Self::Always | Self::Sometimes | Self::LeadsTo)
    }
}
