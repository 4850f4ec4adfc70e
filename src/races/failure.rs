//! A failing execution, and its transcript.

use std::fmt;
use std::panic::Location;
use std::path::Path;

use super::program::thread_name;
use super::svg;
use crate::render::label::printable;

/// The threads' columns share this many characters of indentation.
const INDENTATION: usize = 48;

/// A failing execution. It prints with a column for each thread, and time running downward.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// How many threads the race has.
    pub threads: usize,
    /// What they did, in the order in which loom ran it. Steps are numbered from 1.
    pub steps: Vec<Step>,
    /// What went wrong.
    pub symptom: String,
}

/// One operation of one thread. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// 0 for A, 1 for B, and so on.
    pub thread: usize,
    /// Such as `reads counter = 0 (Relaxed)`.
    pub action: String,
    /// For a read, the number of the step whose write it saw, or 0 for the value at the start.
    pub reads_from: Option<usize>,
    /// For a stale read, the numbers of the steps with newer writes, which it did not see.
    pub misses: Vec<usize>,
    /// Where the race's source calls for it. Dropping a guard has no place.
    pub location: Option<&'static Location<'static>>,
}

impl Failure {
    /// A picture with an arrow to each read from the write that it saw.
    pub fn to_svg(&self) -> String {
        svg::draw(self)
    }

    /// A heading, and each step's place in the source. One file for all is named only once.
    pub(super) fn places(&self) -> (String, Vec<String>) {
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

fn file_name(path: &str) -> String {
    printable(&Path::new(path).file_name().unwrap_or_default().to_string_lossy())
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (heading, places) = self.places();
        let width = places.iter().map(|place| place.chars().count()).fold(4, usize::max);
        if !self.steps.is_empty() {
            writeln!(f, "  step  {heading}")?;
        }
        for ((number, step), place) in (1..).zip(&self.steps).zip(places) {
            let indent = step.thread * INDENTATION / self.threads;
            writeln!(f, "{number:6}  {place:>width$}  {:indent$}{step}", "")?;
        }
        let symptom: Vec<_> = self.symptom.lines().map(printable).collect();
        write!(f, "    =>  {}", symptom.join("\n        "))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", thread_name(self.thread), printable(&self.action))?;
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
