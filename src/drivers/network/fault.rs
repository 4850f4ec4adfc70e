//! The faults that users can cause.

use std::time::Duration;

use super::{check_duration, check_probability, check_process};
use crate::actor::{Cut, ProcessId, ProcessSet};
use crate::error::{Result, require};
use crate::trace::{Groups, Step};

/// Something that goes wrong, or comes right again.
///
/// Plan one with [`Setup::fault`](crate::Setup::fault), or cause one now with
/// [`Cluster::inject`](crate::Cluster::inject).
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub(crate) change: Change,
    /// `None` for a fault of the network, which concerns every process.
    pub(crate) process: Option<ProcessId>,
    pub(crate) length: Option<Duration>,
    /// Chaos drew it, so nobody needs to be told if it changes nothing.
    pub(crate) is_drawn: bool,
}

/// When a planned [`Fault`] strikes.
///
/// `Holding` and `Voted` are about the fault's own process. For a partition or a cut that is the
/// first process named, and for other faults of the network it is process 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// This long after the start.
    At(Duration),
    /// The first time that the process is inside the critical section.
    Holding,
    /// In two-phase commit: when the participant has first voted yes, or when the coordinator has
    /// first heard yes from all and has yet to decide.
    Voted,
}

/// A fault, or the end of one, as a single process meets it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Change {
    Step(Step),
    /// Ends every partition and cut.
    HealAll,
    /// `None` returns to the setup's probability.
    Loss(Option<f64>),
    Duplication(Option<f64>),
}

impl Change {
    pub(crate) fn undo(&self) -> Option<Self> {
        match self {
            Self::Step(step) => step.ending().map(Self::Step),
            Self::Loss(_) => Some(Self::Loss(None)),
            Self::Duplication(_) => Some(Self::Duplication(None)),
            Self::HealAll => None,
        }
    }

    /// Whether it makes trouble, as opposed to ending some.
    pub(crate) fn is_onset(&self) -> bool {
        self.undo().is_some_and(|undone| undone != *self)
    }

    pub(crate) fn is_of_network(&self) -> bool {
        !matches!(self, Self::Step(step) if !step.is_of_barrier())
    }

    /// In words, as `process` meets it.
    pub(crate) fn describe(&self, process: ProcessId) -> String {
        match self {
            Self::Step(step) => step.event(1).expect("it is a fault").sentence(process),
            Self::HealAll => "every partition heals".to_owned(),
            Self::Loss(Some(share)) => format!("links lose {:.1}%", share * 100.0),
            Self::Loss(None) => "the spell of loss ends".to_owned(),
            Self::Duplication(Some(share)) => format!("links duplicate {:.1}%", share * 100.0),
            Self::Duplication(None) => "the spell of duplication ends".to_owned(),
        }
    }

    /// Whether a run that waits for this may yet go on.
    pub(crate) fn is_relief(&self) -> bool {
        self.undo().is_none() || matches!(self, Self::Loss(_))
    }
}

impl Fault {
    /// The process stops, and forgets all that it has not persisted. Messages to it are lost.
    pub fn crash(process: ProcessId) -> Self {
        Self::of_process(Change::Step(Step::Crash), process)
    }

    /// The process starts again, if it is down.
    pub fn restart(process: ProcessId) -> Self {
        Self::of_process(Change::Step(Step::Restart), process)
    }

    /// The process takes no step for a while, and does not notice. Its messages wait for it.
    ///
    /// Under recovery and in two-phase commit, which send again, those beyond 4,096 are lost.
    pub fn pause(process: ProcessId, length: Duration) -> Self {
        Self::of_process(Change::Step(Step::Pause), process).lasting(length)
    }

    /// Messages sent from one group to another are lost. The processes left out form one more group.
    pub fn partition<Group: IntoIterator<Item = ProcessId>>(
        groups: impl IntoIterator<Item = Group>,
    ) -> Self {
        Self::of_network(Change::Step(Step::Partition(
            groups.into_iter().map(Vec::from_iter).collect(),
        )))
    }

    /// Messages between the two processes are lost, both ways. Their other links stay up.
    pub fn cut(one: ProcessId, other: ProcessId) -> Self {
        Self::of_network(Change::Step(Step::Cut(Cut { from: one, to: other, one_way: false })))
    }

    /// Messages from `from` to `to` are lost, and those that go back still arrive.
    pub fn cut_one_way(from: ProcessId, to: ProcessId) -> Self {
        Self::of_network(Change::Step(Step::Cut(Cut { from, to, one_way: true })))
    }

    /// Ends every partition and every cut.
    pub fn heal() -> Self {
        Self::of_network(Change::HealAll)
    }

    /// Each message is lost with this probability.
    pub fn loss(probability: f64) -> Self {
        Self::of_network(Change::Loss(Some(probability)))
    }

    /// Each message arrives twice with this probability.
    pub fn duplication(probability: f64) -> Self {
        Self::of_network(Change::Duplication(Some(probability)))
    }

    /// Undoes the fault after `length`: a restart follows a crash, a heal a partition, and so on.
    ///
    /// Pauses, partitions and cuts that overlap each end by themselves. A restart ends any crash of
    /// its process, and the end of a loss or duplication brings back the setup's probability.
    #[must_use]
    pub fn lasting(self, length: Duration) -> Self {
        Self { length: Some(length), ..self }
    }

    fn of_network(change: Change) -> Self {
        Self { change, process: None, length: None, is_drawn: false }
    }

    fn of_process(change: Change, process: ProcessId) -> Self {
        Self { process: Some(process), ..Self::of_network(change) }
    }

    /// The process whose progress sets the fault off.
    pub(crate) fn trigger_process(&self) -> ProcessId {
        match &self.change {
            Change::Step(Step::Partition(groups)) => groups.iter().flatten().next().copied(),
            Change::Step(Step::Cut(cut)) => Some(cut.from),
            _ => self.process,
        }
        .unwrap_or(0)
    }

    pub(crate) fn crashes(&self, process: ProcessId) -> bool {
        self.change == Change::Step(Step::Crash) && self.concerns(process)
    }

    pub(crate) fn concerns(&self, process: ProcessId) -> bool {
        self.process.is_none_or(|target| target == process)
    }

    pub(crate) fn validate(&self, processes: usize) -> Result<()> {
        check_process(self.process.unwrap_or(0), processes)?;
        if let Some(length) = self.length {
            require!(
                self.change.undo().is_some(),
                "a restart or a heal has no length; leave it out"
            );
            check_duration("fault's length", length)?;
        }
        match &self.change {
            Change::Loss(Some(probability)) => check_probability("loss", *probability),
            Change::Duplication(Some(probability)) => {
                check_probability("duplication", *probability)
            }
            Change::Step(Step::Partition(groups)) => check_groups(groups, processes),
            Change::Step(Step::Cut(cut)) => {
                require!(cut.from != cut.to, "the cut {cut} has one end; name two, such as 0-1");
                check_process(cut.from.max(cut.to), processes)
            }
            _ => Ok(()),
        }
    }
}

fn check_groups(groups: &Groups, processes: usize) -> Result<()> {
    let mut named = ProcessSet::new();
    for &process in groups.iter().flatten() {
        check_process(process, processes)?;
        require!(
            named.insert(process),
            "the partition names process {process} twice; put it in one group"
        );
    }
    require!(
        groups.iter().any(|group| (1..processes).contains(&group.len())),
        "the partition separates nobody; give two groups, such as 0,1/2,3,4"
    );
    Ok(())
}
