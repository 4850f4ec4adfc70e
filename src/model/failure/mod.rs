//! The story of threads that fail, as text and as a picture.

mod svg;

use std::fmt;
use std::panic::Location;
use std::path::Path;

use crate::style::printable;

/// The threads' columns share this many characters of indentation.
const INDENTATION: usize = 48;

/// A failing execution. It prints with a column for each thread, and time running downward.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// How many threads there were.
    pub threads: usize,
    /// What they did, in order. Steps are numbered from 1.
    pub steps: Vec<Step>,
    /// What went wrong.
    pub symptom: String,
    /// The same, for a program to read.
    pub kind: FailureKind,
    /// Why, in one sentence, where the steps show it.
    pub cause: Option<String>,
    /// What would mend it, where that is known, and other remarks.
    pub notes: Vec<String>,
    /// Names this execution, so that it can be run again.
    pub schedule: Option<String>,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FailureKind {
    /// A thread panicked.
    Panic,
    /// Nothing orders two accesses, of which one writes and one is not atomic.
    DataRace,
    /// Every thread that is left is blocked, or in a wait that nothing can end.
    Deadlock,
    /// An `Arc` or an allocation is never freed.
    Leak,
    /// The program cannot be checked as it is, and the symptom has the remedy.
    Unchecked,
}

/// One operation of one thread. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// From 0, in the order of spawning.
    pub thread: usize,
    /// What the story calls that thread.
    pub name: String,
    /// Such as `reads counter = 0 (Relaxed)`.
    pub action: String,
    /// For a read, the number of the step whose write it saw, or 0 for the value at the start.
    pub reads_from: Option<usize>,
    /// For a stale read, the numbers of the steps with newer writes, which it did not see.
    pub misses: Vec<usize>,
    /// Where the source calls for it. Dropping a guard has no place.
    pub location: Option<&'static Location<'static>>,
    /// Its part in the failure.
    pub blame: Option<Blame>,
}

/// What is wrong with a [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blame {
    /// It is one of the two accesses of a data race.
    DataRace,
    /// Its ordering is too weak.
    WeakOrdering,
    /// It is a read, a later write of the same thread, or another thread's write between the two.
    Interference,
}

impl Failure {
    /// A picture with an arrow to each read from the write that it saw.
    pub fn to_svg(&self) -> String {
        self.to_svg_under("")
    }

    pub(crate) fn to_svg_under(&self, title: &str) -> String {
        svg::draw(self, title)
    }

    /// Blames the orderings at these places, and no others. Of a place's steps, those that are
    /// blamed already are enough.
    pub(crate) fn blame_orderings(&mut self, places: &[&'static Location<'static>]) {
        let is_weak = |step: &Step| step.blame == Some(Blame::WeakOrdering);
        let blamed =
            Vec::from_iter(self.steps.iter().filter(|it| is_weak(it)).map(|it| it.location));
        for step in &mut self.steps {
            if step.location.is_none_or(|at| !places.contains(&at)) {
                step.blame.take_if(|blame| *blame == Blame::WeakOrdering);
            } else if !blamed.contains(&step.location) {
                step.blame.get_or_insert(Blame::WeakOrdering);
            }
        }
    }

    pub(crate) fn unchecked(symptom: String) -> Self {
        let (kind, steps, notes) = (FailureKind::Unchecked, Vec::new(), Vec::new());
        Self { threads: 0, steps, symptom, kind, cause: None, notes, schedule: None }
    }

    /// The threads that take a step, each by its first.
    fn lanes(&self) -> Vec<&Step> {
        let mut lanes: Vec<_> = self.steps.iter().collect();
        lanes.sort_by_key(|step| step.thread);
        lanes.dedup_by_key(|step| step.thread);
        lanes
    }

    /// A heading, and each step's place in the source. One file for all is named only once.
    fn places(&self) -> (String, Vec<String>) {
        let mut files = self.steps.iter().filter_map(|step| Some(step.location?.file()));
        let only_file = files.next().filter(|first| files.all(|file| file == *first));
        let place = |step: &Step| match (step.location, only_file) {
            (None, _) => String::new(),
            (Some(at), Some(_)) => at.line().to_string(),
            (Some(at), None) => format!("{}:{}", file_name(at.file()), at.line()),
        };
        let heading =
            only_file.map_or("line".to_owned(), |file| format!("line in {}", file_name(file)));
        (heading, self.steps.iter().map(place).collect())
    }
}

impl Step {
    pub(crate) fn new(thread: usize, name: &str, action: String) -> Self {
        let (name, misses) = (name.to_owned(), Vec::new());
        Self { thread, name, action, reads_from: None, misses, location: None, blame: None }
    }
}

fn file_name(path: &str) -> String {
    printable(&Path::new(path).file_name().unwrap_or_default().to_string_lossy())
}

fn lane_of(lanes: &[&Step], step: &Step) -> usize {
    lanes.partition_point(|lane| lane.thread < step.thread)
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((heading, places), lanes) = (self.places(), self.lanes());
        let width = places.iter().map(|place| place.chars().count()).fold(4, usize::max);
        if !self.steps.is_empty() {
            writeln!(f, "  step  {heading}")?;
        }
        for ((number, step), place) in (1..).zip(&self.steps).zip(places) {
            let indent = lane_of(&lanes, step) * INDENTATION / lanes.len().max(2);
            writeln!(f, "{number:6}  {place:>width$}  {:indent$}{step}", "")?;
        }
        let symptom: Vec<_> = self.symptom.lines().map(printable).collect();
        write!(f, "    =>  {}", symptom.join("\n        "))?;
        for note in self.cause.iter().chain(&self.notes) {
            write!(f, "\n\n{}", note.lines().map(printable).collect::<Vec<_>>().join("\n"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", printable(&self.name), printable(&self.action))?;
        match self.reads_from {
            None => {}
            Some(0) => write!(f, " from the start")?,
            Some(step) => write!(f, " from step {step}")?,
        }
        let misses: Vec<_> = self.misses.iter().map(usize::to_string).collect();
        match misses.as_slice() {
            [] => Ok(()),
            [step] => write!(f, ", STALE: misses step {step}"),
            steps => write!(f, ", STALE: misses steps {}", steps.join(", ")),
        }
    }
}
