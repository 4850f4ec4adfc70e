//! Which steps the [`Bounds`] allow, for the checker and the stepper alike.

use super::bounds::Bounds;
use super::boxed::Boxed;
use super::node::Node;
use super::spec::Spec;
use crate::actor::{LossCause, ProcessId, Timer};
use crate::trace::{Command, Role};

/// A step that takes no message from a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OwnStep {
    Command(Command),
    /// A message from outside, by its number.
    Tell(usize),
    Timeout(Timer),
    Crash,
    Restart,
}

/// What can become of a message on its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    Deliver,
    Lose(LossCause),
    Duplicate,
}

/// Whether a step is bound to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// A delivery, an exit, a reply or a timer. A waiter can count on these alone.
    Inevitable,
    /// New work, or a crash that takes a message with it.
    Optional,
    Spends(Budget),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Budget {
    Losses,
    Duplicates,
    Crashes,
    Abandons,
    EarlyTimeouts,
}

/// What a fair execution cannot put off for ever. `M` names a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Duty<M> {
    /// The next arrival on a FIFO link.
    Link(ProcessId, ProcessId),
    /// The arrival of a message that others may overtake.
    Message(M),
    /// It fires, unless it is set anew or cancelled.
    Timer(ProcessId, Timer),
    /// An exit, a reply or a restart.
    Process(ProcessId),
}

/// The faults that may still happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Budgets {
    left: [u8; 5],
    limits_timeouts: bool,
    restarts: bool,
}

/// How many more times a process may begin new work: one count for its opening command, or one
/// for each of its messages from outside.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Allowance {
    left: Box<[u64]>,
    inputs: usize,
}

impl Allowance {
    pub(crate) const UNBOUNDED: u64 = u64::MAX;

    pub(crate) fn new(times: u64, inputs: usize) -> Self {
        Self { left: vec![times; inputs.max(1)].into(), inputs }
    }

    pub(crate) fn spend(&mut self, step: OwnStep) {
        if let Some(left) = step.opening().and_then(|slot| self.left.get_mut(slot))
            && *left != Self::UNBOUNDED
        {
            *left = left.saturating_sub(1);
        }
    }

    pub(crate) fn most_spent_since(&self, earlier: &Self) -> u64 {
        earlier.left.iter().zip(&self.left).map(|(earlier, now)| earlier - now).max().unwrap_or(0)
    }

    /// What the process could do by itself, if the budgets allow it.
    pub(crate) fn steps_of(&self, node: &Node<Boxed>) -> Vec<OwnStep> {
        if node.is_down() {
            return vec![OwnStep::Restart];
        }
        let commands = node.commands().into_iter().map(OwnStep::Command);
        let work = commands.chain((0..self.inputs).map(OwnStep::Tell));
        work.filter(|step| step.opening().is_none_or(|slot| self.left[slot] > 0))
            .chain(node.timers().iter().copied().map(OwnStep::Timeout))
            .chain([OwnStep::Crash])
            .collect()
    }
}

impl OwnStep {
    pub(crate) fn duty<M>(self, process: ProcessId) -> Option<Duty<M>> {
        match self {
            Self::Timeout(timer) => Some(Duty::Timer(process, timer)),
            Self::Command(command) if matches!(command.role(), Role::Reply | Role::Closing) => {
                Some(Duty::Process(process))
            }
            Self::Restart => Some(Duty::Process(process)),
            Self::Command(_) | Self::Tell(_) | Self::Crash => None,
        }
    }

    /// Its place in an [`Allowance`], if it begins new work.
    pub(crate) fn opening(self) -> Option<usize> {
        match self {
            Self::Command(command) if command.role() == Role::Opening => Some(0),
            Self::Tell(number) => Some(number),
            _ => None,
        }
    }
}

impl Budgets {
    pub(crate) fn new(bounds: &Bounds, spec: &Spec) -> Self {
        let Bounds { losses, duplicates, crashes, abandons, restarts, .. } = *bounds;
        let early_timeouts = bounds.early_timeouts.or(spec.family.early_timeouts);
        Self {
            left: [losses, duplicates, crashes, abandons, early_timeouts.unwrap_or(0)],
            limits_timeouts: early_timeouts.is_some(),
            restarts,
        }
    }

    pub(crate) fn limit_timeouts(&self) -> bool {
        self.limits_timeouts
    }

    /// Whether one process's step can change what the budgets allow another.
    pub(crate) fn couple_processes(&self) -> bool {
        self.left != [0; 5] || self.limits_timeouts
    }

    pub(crate) fn spend(&mut self, budget: Budget) {
        self.left[budget as usize] = self.left[budget as usize].saturating_sub(1);
    }

    /// `None` if the step cannot be taken. The system is quiet if no message or reply is due.
    #[inline]
    pub(crate) fn need(&self, step: OwnStep, is_quiet: impl FnOnce() -> bool) -> Option<Need> {
        match step {
            OwnStep::Command(command) => match command.role() {
                Role::Opening => Some(Need::Optional),
                Role::Withdrawal => self.spending(Budget::Abandons),
                Role::Reply | Role::Closing => Some(Need::Inevitable),
            },
            OwnStep::Tell(_) => Some(Need::Optional),
            OwnStep::Timeout(_) if self.limits_timeouts && !is_quiet() => {
                self.spending(Budget::EarlyTimeouts)
            }
            OwnStep::Timeout(_) => Some(Need::Inevitable),
            OwnStep::Crash => self.spending(Budget::Crashes),
            OwnStep::Restart => self.restarts.then_some(Need::Inevitable),
        }
    }

    /// Visits what can become of a message. `is_next` says that no other has to arrive before it.
    #[inline]
    pub(crate) fn for_each_fate<E>(
        &self,
        is_sender_down: bool,
        is_receiver_down: bool,
        is_next: bool,
        mut visit: impl FnMut(Fate, Need) -> Result<(), E>,
    ) -> Result<(), E> {
        if is_sender_down {
            visit(Fate::Lose(LossCause::SenderCrashed), Need::Optional)?;
        } else if let Some(need) = self.spending(Budget::Losses) {
            visit(Fate::Lose(LossCause::Link), need)?;
        }
        // A copy makes no difference until the message is about to arrive.
        if !is_next {
            return Ok(());
        }
        let arrival =
            if is_receiver_down { Fate::Lose(LossCause::ReceiverCrashed) } else { Fate::Deliver };
        visit(arrival, Need::Inevitable)?;
        self.spending(Budget::Duplicates).map_or(Ok(()), |need| visit(Fate::Duplicate, need))
    }

    fn spending(&self, budget: Budget) -> Option<Need> {
        (self.left[budget as usize] > 0).then_some(Need::Spends(budget))
    }
}
