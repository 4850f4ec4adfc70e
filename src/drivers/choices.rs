//! Which steps are enabled, which of them are bound to come, and what it means if none is. Every
//! driver that chooses steps asks here.

use std::sync::Arc;

use super::bounds::Bounds;
use super::boxed::Boxed;
use super::machine::StateMachine;
use super::network::Barriers;
use super::node::Node;
use super::spec::Spec;
use crate::actor::{LossCause, Phase, ProcessId, Timer, Verdict};
use crate::trace::{Fate, Header, Operation, Role, Step};

/// A step that is enabled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Move {
    /// Who takes it, or for whom the message is.
    pub(crate) process: ProcessId,
    /// The sender of the message, or else the process itself.
    pub(crate) from: ProcessId,
    pub(crate) step: Step,
    pub(crate) need: Need,
}

/// Whether a step is bound to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    /// A delivery, a timer, a heal, or an operation that is owed. A waiter can count on these alone.
    Inevitable,
    /// New work, an action, or a crash or a partition that takes a message with it.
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
    Partitions,
    Cuts,
    Suspicions,
}

/// What a fair execution cannot put off for ever. `M` names a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obligation<M> {
    /// The next arrival on a FIFO link.
    Link(ProcessId, ProcessId),
    /// The arrival of a message that others may overtake.
    Message(M),
    /// It fires, unless it is set anew or cancelled.
    Timer(ProcessId, Timer),
    /// An operation that closes another, or a fair action.
    Operation(ProcessId, Operation),
    /// One of the replies that the client owes, or a restart.
    Process(ProcessId),
    /// It passes.
    Time,
    /// The end of a partition or a cut.
    Heal,
}

/// The faults that may still happen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Budgets {
    left: [u8; 8],
    limits_timeouts: bool,
    restarts: bool,
    heals: bool,
    perfect_links: bool,
    message_set: bool,
}

/// How many more times a process may begin new work: one count for its opening operations, or one
/// for each of its messages from outside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Allowance {
    left: Box<[u64]>,
    inputs: Arc<[Operation]>,
}

/// The verdict on a state in which no step is bound to come.
pub(crate) fn verdict_at_rest(has_waiter: bool, owes_response: bool) -> Verdict {
    match (owes_response, has_waiter) {
        (true, _) => Verdict::Violated,
        (false, true) => Verdict::Stuck,
        (false, false) => Verdict::Ok,
    }
}

/// Whether a heal is not bound to come for now. Recovery has to serve a majority while a partition lasts.
pub(crate) fn can_heal_wait(
    barriers: &Barriers,
    processes: usize,
    phase: impl Fn(ProcessId) -> Phase,
) -> bool {
    let out_of_reach = |me| barriers.out_of_reach(me, processes, |it| phase(it) == Phase::Down);
    let is_in_majority = |me| 2 * (out_of_reach(me).count_ones() as usize) < processes;
    barriers.cuts.is_empty()
        && (0..processes).any(|me| phase(me) == Phase::Waiting && is_in_majority(me))
}

/// Its place in an [`Allowance`], if it begins new work.
pub(crate) fn opening(step: &Step) -> Option<usize> {
    let Step::Invoke(operation) = step else { return None };
    (operation.role() == Role::Opening).then(|| operation.input().unwrap_or(0))
}

impl Move {
    /// The process at which a trace notes it.
    pub(crate) fn place(&self) -> ProcessId {
        match self.step {
            Step::Message(_, fate) if !fate.is_arrival() => self.from,
            _ => self.process,
        }
    }

    /// Whether it is optional, and yet cannot come again and again.
    pub(crate) fn is_new_work(&self) -> bool {
        self.need == Need::Optional && !self.step.is_action()
    }

    /// Whether the two are the same, but for which message of their link they are about.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (self.from, self.process, self.step.renumbered(0))
            == (other.from, other.process, other.step.renumbered(0))
    }
}

impl Allowance {
    pub(crate) const UNBOUNDED: u64 = u64::MAX;

    pub(crate) fn new(times: u64, inputs: Vec<Operation>) -> Self {
        Self { left: vec![times; inputs.len().max(1)].into(), inputs: inputs.into() }
    }

    pub(crate) fn spend(&mut self, step: &Step) {
        if let Some(left) = opening(step).and_then(|slot| self.left.get_mut(slot))
            && *left != Self::UNBOUNDED
        {
            *left = left.saturating_sub(1);
        }
    }

    pub(crate) fn most_spent_since(&self, earlier: &Self) -> u64 {
        earlier.left.iter().zip(&self.left).map(|(earlier, now)| earlier - now).max().unwrap_or(0)
    }

    /// What the process could do by itself, if the budgets allow it.
    pub(crate) fn steps_of(&self, node: &Node<Boxed>) -> Vec<Step> {
        if node.is_down() {
            return vec![Step::Restart];
        }
        let is_left = |slot| self.left.get(slot).is_some_and(|&left| left > 0);
        let inputs = self.inputs.iter().copied().filter(|&input| !node.machine.puts_off(input));
        let work = node.operations().into_iter().chain(inputs).map(Step::Invoke);
        work.filter(|step| opening(step).is_none_or(is_left))
            .chain(node.timers().iter().copied().filter(|&it| node.is_due(it)).map(Step::Timeout))
            .chain([Step::Crash])
            .collect()
    }
}

impl<M> Obligation<M> {
    /// The one that a process meets with a step of its own.
    pub(crate) fn of(step: &Step, process: ProcessId) -> Option<Self> {
        match *step {
            Step::Timeout(timer) => Some(Self::Timer(process, timer)),
            Step::Invoke(operation) => match operation.role() {
                Role::Opening | Role::Action | Role::Withdrawal => None,
                Role::Closing | Role::Suspicion | Role::Repetition => {
                    Some(Self::Operation(process, operation))
                }
                Role::Reply => Some(Self::Process(process)),
            },
            Step::Restart => Some(Self::Process(process)),
            Step::Elapse(_) => Some(Self::Time),
            _ => None,
        }
    }

    pub(crate) fn arrival(from: ProcessId, to: ProcessId, message: M, reorder: bool) -> Self {
        if reorder { Self::Message(message) } else { Self::Link(from, to) }
    }
}

impl Budgets {
    pub(crate) fn new(bounds: &Bounds, spec: &Spec, header: &Header) -> Self {
        let Bounds { crashes, abandons, suspicions, restarts, message_set, .. } = *bounds;
        let of_links = [bounds.losses, bounds.duplicates, bounds.partitions, bounds.cuts];
        let [losses, duplicates, partitions, cuts] =
            if header.perfect_links { [0; 4] } else { of_links };
        let early_timeouts = bounds.early_timeouts.or(spec.family.early_timeouts);
        let early = early_timeouts.unwrap_or(0);
        Self {
            left: [losses, duplicates, crashes, abandons, early, partitions, cuts, suspicions],
            limits_timeouts: early_timeouts.is_some(),
            restarts,
            heals: partitions > 0 || cuts > 0,
            perfect_links: header.perfect_links,
            message_set,
        }
    }

    pub(crate) fn limit_timeouts(&self) -> bool {
        self.limits_timeouts
    }

    /// Whether one process's step can change what the budgets allow another.
    pub(crate) fn couple_processes(&self) -> bool {
        self.left != [0; 8] || self.limits_timeouts
    }

    /// Whether a message between two live processes can only arrive.
    pub(crate) fn spares_messages(&self) -> bool {
        !self.heals && self.spending(Budget::Losses).or(self.spending(Budget::Duplicates)).is_none()
    }

    pub(crate) fn spend(&mut self, budget: Budget) {
        self.left[budget as usize] = self.left[budget as usize].saturating_sub(1);
    }

    /// `None` if the step cannot be taken. Some are free only at times, which `is_timely` tells:
    ///
    /// - a timeout, while no message or reply is due;
    /// - a suspicion, while it is of just those who are [out of reach](Barriers::out_of_reach);
    /// - a repetition, while no control message is on its way.
    #[inline]
    pub(crate) fn need(&self, step: &Step, is_timely: impl FnOnce() -> bool) -> Option<Need> {
        let free_or =
            |budget| if is_timely() { Some(Need::Inevitable) } else { self.spending(budget) };
        match step {
            Step::Invoke(operation) => match operation.role() {
                Role::Opening | Role::Action => Some(Need::Optional),
                Role::Withdrawal => self.spending(Budget::Abandons),
                Role::Reply | Role::Closing => Some(Need::Inevitable),
                Role::Suspicion => free_or(Budget::Suspicions),
                Role::Repetition => free_or(Budget::EarlyTimeouts),
            },
            Step::Timeout(_) if self.limits_timeouts => free_or(Budget::EarlyTimeouts),
            Step::Timeout(_) => Some(Need::Inevitable),
            Step::Crash => self.spending(Budget::Crashes),
            Step::Restart => self.restarts.then_some(Need::Inevitable),
            _ => None,
        }
    }

    pub(crate) fn has_barriers(&self) -> bool {
        self.heals
    }

    /// The partitions and cuts that can begin or end.
    pub(crate) fn barrier_steps(&self, barriers: &Barriers, processes: usize) -> Vec<(Step, Need)> {
        let mut steps = Vec::new();
        if self.heals {
            steps.extend(barriers.endings().into_iter().map(|step| (step, Need::Inevitable)));
        }
        if let Some(need) = self.spending(Budget::Partitions) {
            steps.extend(barriers.new_partitions(processes).map(|step| (step, need)));
        }
        if let Some(need) = self.spending(Budget::Cuts) {
            steps.extend(barriers.new_cuts(processes).map(|step| (step, need)));
        }
        steps
    }

    /// Visits what can become of a message. `is_next` says that no other has to arrive before it.
    #[inline]
    pub(crate) fn for_each_fate<E>(
        &self,
        (from, to): (ProcessId, ProcessId),
        is_down: impl Fn(ProcessId) -> bool,
        barriers: &Barriers,
        is_next: bool,
        mut visit: impl FnMut(Fate, Need) -> Result<(), E>,
    ) -> Result<(), E> {
        // A set keeps it, so nothing can be gained by losing or copying it.
        if self.message_set && from != to {
            return if is_down(to) { Ok(()) } else { visit(Fate::Deliver, Need::Inevitable) };
        }
        // What a process mails itself takes no link.
        let on_link = |budget| self.spending(budget).filter(|_| from != to);
        if is_down(from) {
            // A perfect link leaves no gap, so it loses all that is behind the message too.
            if is_next || !self.perfect_links {
                visit(Fate::Lose(LossCause::SenderCrashed), Need::Optional)?;
            }
        } else if let Some(cause) = barriers.between(from, to).filter(|_| self.heals) {
            visit(Fate::Lose(cause), Need::Optional)?;
        } else if let Some(need) = on_link(Budget::Losses) {
            visit(Fate::Lose(LossCause::Link), need)?;
        }
        // A copy makes no difference until the message is about to arrive.
        if !is_next {
            return Ok(());
        }
        let arrival =
            if is_down(to) { Fate::Lose(LossCause::ReceiverCrashed) } else { Fate::Deliver };
        visit(arrival, Need::Inevitable)?;
        on_link(Budget::Duplicates).map_or(Ok(()), |need| visit(Fate::Duplicate, need))
    }

    fn spending(&self, budget: Budget) -> Option<Need> {
        (self.left[budget as usize] > 0).then_some(Need::Spends(budget))
    }
}
