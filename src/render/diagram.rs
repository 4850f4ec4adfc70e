//! The choices that a user makes, and the way from them to each format.

use std::fmt;
use std::ops::RangeInclusive;

use super::excerpt::Excerpt;
use super::replayed::Replayed;
use super::timeline::{Axis, Timeline};
use super::{html, perfetto, shiviz, svg, text};
use crate::catalogue::AnyAlgorithm;
use crate::error::{Result, require};
use crate::trace::Trace;

/// A browser has to hold the whole of an HTML page or a Perfetto file in memory.
const MAX_EVENTS_IN_BROWSER: usize = 1_000_000;
/// Of a failure with more steps than this, only the last few are printed unasked.
const LONG_FAILURE: usize = 100;
const END_SHOWN: usize = 40;

/// What a [`Diagram`] becomes. In each, labels from an algorithm stay inert text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// ASCII lanes beside the numbered steps, for a terminal.
    Text,
    /// A picture of up to 500 steps and 64 processes.
    Svg,
    /// One page that works offline, to step through the trace.
    Html,
    /// Trace Event JSON of up to 100 days, for [Perfetto](https://ui.perfetto.dev).
    Perfetto,
    /// A log of up to 10,000 steps with vector clocks, for
    /// [ShiViz](https://github.com/DistributedClocks/shiviz).
    ShiViz,
}

/// A trace, and how to draw it. It displays as [`Format::Text`], and does without a replay that
/// fails.
#[derive(Clone, Debug)]
#[must_use]
pub struct Diagram<'a> {
    trace: &'a Trace,
    axis: Axis,
    steps: Option<RangeInclusive<usize>>,
    control: bool,
    algorithm: Option<AnyAlgorithm>,
}

impl<'a> Diagram<'a> {
    /// The whole trace on a logical axis, without control messages and without states.
    pub fn new(trace: &'a Trace) -> Self {
        Self { trace, axis: Axis::Logical, steps: None, control: false, algorithm: None }
    }

    /// The whole of a failure that is short, and else its end.
    pub(crate) fn of_failure(trace: &'a Trace) -> Self {
        let steps = trace.steps();
        Self {
            steps: (steps > LONG_FAILURE).then(|| steps - END_SHOWN + 1..=steps),
            ..Self::new(trace)
        }
    }

    /// The time axis of the SVG, and the one with which the HTML page opens.
    pub fn axis(self, axis: Axis) -> Self {
        Self { axis, ..self }
    }

    /// Draws only these steps, counted from 1, in any format but HTML.
    ///
    /// Without this, the SVG of a long trace has the steps around the violation or a fault, or else
    /// the first ones, and says so.
    pub fn steps(self, steps: RangeInclusive<usize>) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Whether to draw all [control messages](crate::Message::is_control), such as heartbeats, and
    /// not only those that lead to something. The exports always have all of them.
    pub fn control(self, control: bool) -> Self {
        Self { control, ..self }
    }

    /// Replays the trace with `algorithm`. Every format can then say for whom a process waits and
    /// whom it suspects, and has the algorithm's present wording of its messages. The HTML page also
    /// has each process's state.
    pub fn states(self, algorithm: AnyAlgorithm) -> Self {
        Self { algorithm: Some(algorithm), ..self }
    }

    /// The contents of a file in that format.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](crate::Error::Invalid) if the [steps](Self::steps) are not in the trace or
    /// the format cannot hold so much: HTML and Perfetto take a million events. With
    /// [states](Self::states), also the errors of [`AnyAlgorithm::replay`].
    pub fn render(&self, format: Format) -> Result<String> {
        self.check_steps()?;
        if format == Format::Html {
            require!(
                self.steps.is_none(),
                "the page always has the whole trace, and opens at a step with `#step=N` after its \
                 name; choose steps only for text or SVG, or for an export"
            );
            check_events(self.trace.events().len())?;
        }
        let replayed = self.replay(format == Format::Html)?;
        let timeline = Timeline::new(self.trace, replayed.as_ref());
        let (picture, export) =
            (self.excerpt(&timeline, self.control), self.excerpt(&timeline, true));
        match format {
            Format::Text => Ok(text::render(&picture) + "\n"),
            Format::Svg if self.steps.is_some() => svg::render(&picture, self.axis),
            Format::Svg => svg::render(&svg::glance(picture, self.axis), self.axis),
            Format::Html => Ok(html::render(&timeline, self.axis, self.control, replayed.as_ref())),
            Format::Perfetto => {
                check_events(export.moments().map(|(_, moment)| moment.events.len()).sum())?;
                perfetto::render(&export)
            }
            Format::ShiViz => shiviz::render(&export),
        }
    }

    fn replay(&self, with_states: bool) -> Result<Option<Replayed<'a>>> {
        self.algorithm
            .filter(|algorithm| algorithm.spec.can_execute(self.trace.header()))
            .map(|algorithm| Replayed::new(algorithm, self.trace, with_states))
            .transpose()
    }

    fn excerpt<'t>(&self, timeline: &'t Timeline, has_control: bool) -> Excerpt<'t> {
        Excerpt::new(timeline, self.steps.clone().unwrap_or(1..=usize::MAX), has_control)
    }

    fn check_steps(&self) -> Result<()> {
        let Some(steps) = &self.steps else { return Ok(()) };
        let (first, last, all) = (*steps.start(), *steps.end(), self.trace.steps());
        require!(first <= last, "steps {first} to {last} are reversed; give the earlier one first");
        require!(
            (1..=all).contains(&first),
            "there is no step {first}; choose among the trace's {all}, counted from 1"
        );
        Ok(())
    }
}

fn check_events(events: usize) -> Result<()> {
    require!(
        events <= MAX_EVENTS_IN_BROWSER,
        "there are {events} events, and this format takes {MAX_EVENTS_IN_BROWSER}; shrink the \
         trace, record a shorter run, or choose some `--steps` for text, SVG or an export"
    );
    Ok(())
}

impl fmt::Display for Diagram<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let replayed = self.replay(false).ok().flatten();
        let timeline = Timeline::new(self.trace, replayed.as_ref());
        f.write_str(&text::render(&self.excerpt(&timeline, self.control)))
    }
}
