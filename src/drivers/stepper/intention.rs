//! A step in a form that survives the leaving out of earlier ones.
//!
//! Leaving out a step changes every later message. So a step is kept as an intention, such as
//! "deliver the message on this link that is most like that one", and is skipped if it cannot be met.

use super::Execution;
use super::waiting::retries;
use crate::actor::{BoxedMessage, LossCause, Message, ProcessId, Verdict};
use crate::error::{Error, Result};
use crate::trace::{Fate, Step, Trace};

#[derive(Clone, Debug)]
pub(super) struct Intention {
    pub(super) process: ProcessId,
    step: Step,
    /// The link and the message that the step was about.
    about: Option<(ProcessId, ProcessId, BoxedMessage)>,
}

/// All the steps of a trace but its pauses, which change nothing that the order does not say.
/// Those of a run of a timed protocol have the time between them too.
pub(super) fn intentions(mut execution: Execution, trace: &Trace) -> Result<Vec<Intention>> {
    let (mut all, mut now) = (Vec::new(), 0);
    let has_times = trace.is_of_run() && execution.spec.is_timed();
    for event in trace.events() {
        let Ok(Some(step)) = execution.step_of(event) else { continue };
        let flight = execution.in_flight.get(step.number()).filter(|_| step.is_of_message());
        let about = flight.map(|flight| (flight.from, flight.to, flight.message.clone()));
        panics(execution.take_next(event.process, &step))?;
        execution.events.clear();
        if has_times && event.time_ns > now {
            all.push(Intention {
                process: 0,
                step: Step::Elapse(event.time_ns - now),
                about: None,
            });
            now = event.time_ns;
        }
        if !matches!(step, Step::Pause | Step::Resume) {
            all.push(Intention { process: event.process, step, about });
        }
    }
    if trace.verdict() == Verdict::Stuck {
        let again = retries(&execution, trace).into_iter();
        all.extend(again.map(|(process, step)| Intention { process, step, about: None }));
    }
    Ok(all)
}

/// Whether a step has panicked, which is a failure like any other here.
pub(super) fn panics<T>(result: Result<T>) -> Result<bool> {
    match result {
        Err(Error::Panicked { .. }) => Ok(true),
        other => other.map(|_| false),
    }
}

impl Intention {
    /// Whether the process does this by itself, and not in answer to a message.
    pub(super) fn is_own_doing_of(&self, process: ProcessId) -> bool {
        self.process == process && self.about.is_none() && !matches!(self.step, Step::Elapse(_))
    }

    /// The same among `kept` alone, which get the ids from 0 up. `None` if it takes another process.
    pub(super) fn among(&self, kept: &[ProcessId]) -> Option<Self> {
        let id = |process| kept.iter().position(|&one| one == process);
        let about = match self.about.clone() {
            Some((from, to, message)) => Some((id(from)?, id(to)?, message)),
            None => None,
        };
        let process = if matches!(self.step, Step::Elapse(_)) { 0 } else { id(self.process)? };
        Some(Self { process, step: self.step.clone(), about })
    }

    /// A cut counts as a partition here.
    pub(super) fn changes_partitions(&self) -> bool {
        self.step.is_of_barrier()
    }

    pub(super) fn is_loss_to_partition(&self) -> bool {
        matches!(self.step, Step::Message(_, Fate::Lose(LossCause::Partition | LossCause::Cut)))
    }

    /// The time that has to pass first, if it is a timeout and nothing else is due sooner.
    pub(super) fn wait_in(&self, execution: &Execution) -> Option<Step> {
        let (Step::Timeout(timer), slack) = (&self.step, execution.slack()?) else { return None };
        (execution.nodes[self.process].time_left(*timer) == Some(slack))
            .then_some(Step::Elapse(slack))
    }

    /// The step that meets this intention now, if there is one.
    pub(super) fn step_in(&self, execution: &Execution) -> Option<Step> {
        let step = match (&self.step, &self.about) {
            (&Step::Message(_, fate), Some((from, to, message))) => {
                let mut on_link = execution.in_flight.on_link(*from, *to);
                let likeness =
                    |other: &BoxedMessage| (other == message, other.kind() == message.kind());
                let arrives =
                    matches!(fate, Fate::Deliver | Fate::Lose(LossCause::ReceiverCrashed));
                let (id, _) = if arrives && !execution.header.reorder {
                    on_link.next()?
                } else {
                    on_link.max_by_key(|(_, flight)| likeness(&flight.message))?
                };
                // The loss may matter, and the partition that caused it not.
                Step::Message(
                    id,
                    if self.is_loss_to_partition() { Fate::Lose(LossCause::Link) } else { fate },
                )
            }
            (&Step::Elapse(time), _) => {
                Step::Elapse(time.min(execution.slack().filter(|&it| it > 0)?))
            }
            (step, _) if step.is_action() => step.clone(),
            // Without some earlier work, the later has other numbers.
            (Step::Invoke(operation), _) if operation.input().is_none() => {
                let offered = execution.nodes[self.process].operations().into_iter();
                Step::Invoke(
                    offered
                        .filter(|one| one.signature == operation.signature)
                        .min_by_key(|one| one != operation)?,
                )
            }
            (Step::Heal(groups), _) if !execution.barriers.partitions.contains(groups) => {
                return None;
            }
            (step, _) => step.clone(),
        };
        execution.obstacle(self.process, &step).is_none().then_some(step)
    }
}
