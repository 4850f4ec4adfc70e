//! The stepper's public face.

use std::fmt;

use super::Position;
use super::past::Past;
use crate::actor::{ProcessId, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::choices::{Move, Need};
use crate::error::{Result, require};
use crate::trace::{Fate, Step, Trace};

/// A system that moves one step at a time, as you choose. It offers the steps that the checker
/// would try within the same [`Bounds`].
///
/// ```
/// use dimex::{AnyAlgorithm, Bounds, Verdict};
///
/// let mut stepper = AnyAlgorithm::named("no-lock")?.stepper(&Bounds::new().processes(2))?;
/// for words in ["request 0", "request 1"] {
///     let choice = stepper.enabled().into_iter().find(|choice| choice.to_string() == words);
///     stepper.take(&choice.unwrap())?;
/// }
/// assert_eq!(stepper.trace().verdict(), Verdict::Overlap);
/// stepper.undo()?;
/// assert_eq!(stepper.verdict(), Verdict::Ok);
/// # Ok::<(), dimex::Error>(())
/// ```
#[derive(Clone)]
pub struct Stepper {
    pub(crate) bounds: Bounds,
    past: Past,
    pub(crate) now: Position,
}

/// A step that a [`Stepper`] can take.
///
/// It displays as `request 1`, `exit 1`, `deliver 1 0 Grant` (from 1 to 0), `tell 1 Start`,
/// `timeout 1 retry`, `lose 1 0 Grant`, `crash 1` and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub(crate) chosen: Move,
    words: String,
}

impl Choice {
    /// Who takes the step, or for whom the message is.
    pub fn process(&self) -> ProcessId {
        self.chosen.process
    }

    /// Whether it is bound to come, as a delivery, an exit or a timer is. A request, a message from
    /// outside and a fault are not.
    pub fn is_inevitable(&self) -> bool {
        self.chosen.need == Need::Inevitable
    }

    /// Whether the two do the same to messages of one link.
    #[cfg(feature = "cli")]
    pub(crate) fn is_on_link_of(&self, other: &Self) -> bool {
        self.chosen.step.is_of_message() && self.chosen.is_like(&other.chosen)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.words)
    }
}

impl Stepper {
    pub(crate) fn new(mut start: Position, bounds: &Bounds) -> Self {
        Self { bounds: bounds.clone(), past: Past::new(&mut start), now: start }
    }

    /// The steps that can be taken now: those of messages, link by link, and then each process's.
    pub fn enabled(&self) -> Vec<Choice> {
        self.now.choices()
    }

    /// Takes one of the [enabled](Self::enabled) steps. After an error nothing has changed.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::Error::Invalid) if the step is not enabled now, and
    /// [`Panicked`](crate::Error::Panicked) with the trace that ends in the panic.
    pub fn take(&mut self, choice: &Choice) -> Result<()> {
        require!(
            self.now.moves().contains(&choice.chosen),
            "`{choice}` is not possible now; take one of the steps that are enabled"
        );
        self.past.take(&mut self.now, choice.chosen.clone(), None)
    }

    /// Takes the last step back, and returns whether there was one.
    pub fn undo(&mut self) -> Result<bool> {
        self.past.undo(&mut self.now)
    }

    /// What has failed so far, or else `Ok`. It looks at no step ahead, and so sees no loop.
    pub fn verdict(&self) -> Verdict {
        self.now.verdict()
    }

    /// Each process's state, as its `Debug` form.
    pub fn states(&self) -> Vec<String> {
        self.now.execution.states()
    }

    /// The sender, the receiver and the [label](crate::Message::label) of each message on its way,
    /// link by link and oldest first.
    pub fn messages(&self) -> Vec<(ProcessId, ProcessId, String)> {
        let copies = self.now.execution.in_flight.copies();
        copies.map(|flight| (flight.from, flight.to, flight.message.short_label())).collect()
    }

    /// The steps so far, with their [verdict](Self::verdict). It replays and draws like any trace.
    pub fn trace(&self) -> Trace {
        self.now.execution.clone().into_trace(self.verdict(), None)
    }
}

impl Position {
    pub(crate) fn choices(&self) -> Vec<Choice> {
        self.moves()
            .into_iter()
            .map(|chosen| Choice { words: self.words(&chosen), chosen })
            .collect()
    }

    fn words(&self, &Move { process, from, ref step, .. }: &Move) -> String {
        let Step::Message(id, fate) = *step else {
            return self.execution.event_of(process, step).command(process);
        };
        let verb = match fate {
            Fate::Deliver => "deliver",
            Fate::Lose(_) => "lose",
            Fate::Duplicate => "duplicate",
        };
        let flight = self.execution.in_flight.get(id).expect("it is enabled");
        format!("{verb} {from} {process} {}", flight.message.short_label())
    }
}

impl fmt::Debug for Stepper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stepper")
            .field("states", &self.states())
            .field("messages", &self.messages())
            .finish_non_exhaustive()
    }
}
