//! What a run, a check or a replay found, and the evidence.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{ProcessId, ProcessSet};

/// Whether the properties held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Everything held.
    Ok,
    /// Processes were inside together that may not be.
    Overlap,
    /// A process waits for ever.
    Stuck,
    /// One transaction was both committed and aborted.
    Inconsistent,
    /// A limit ended a check before it had a verdict.
    Inconclusive,
    /// A [`Property`](crate::Property) failed. Its name is given beside the verdict.
    Violated,
    /// There is a fair loop in which somebody waits and nobody enters.
    Livelock,
    /// There is a fair loop in which one process waits while others enter.
    Starvation,
    /// A handler or a property panicked.
    Panicked,
    /// A handler did different things in the same state with the same input.
    Impure,
    /// A handler did not return.
    Hung,
}

impl Verdict {
    /// `None` unless it is a failure. Code that misbehaves is gravest: it puts all else in doubt.
    pub(crate) fn gravity(self) -> Option<u8> {
        Some(match self {
            Self::Ok | Self::Inconclusive => return None,
            Self::Starvation => 0,
            Self::Livelock => 1,
            Self::Stuck => 2,
            Self::Violated => 3,
            Self::Overlap | Self::Inconsistent => 4,
            Self::Panicked => 5,
            Self::Impure => 6,
            Self::Hung => 7,
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Two holders at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// The process that was already inside.
    pub inside: ProcessId,
    /// The process that entered all the same.
    pub entering: ProcessId,
}

impl fmt::Display for Overlap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} entered while process {} was inside", self.entering, self.inside)
    }
}

/// Who waits for ever, and what may have caused it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stuck {
    /// The live processes that wait.
    pub waiters: Vec<Waiter>,
    /// The processes that are down.
    pub crashed: Vec<ProcessId>,
    /// The groups of each partition that is still in force.
    pub partitions: Vec<Vec<Vec<ProcessId>>>,
    /// The links that are still cut.
    pub cuts: Vec<Cut>,
    /// Some of the last messages that were lost, oldest first.
    pub lost: Vec<LostMessage>,
}

/// One link that is down. It prints as the command line takes it: `0-1`, or `0to1` for one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cut {
    /// One end.
    pub from: ProcessId,
    /// The other end.
    pub to: ProcessId,
    /// Whether messages still get back from `to` to `from`.
    pub one_way: bool,
}

/// A process that waits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Waiter {
    /// Who waits.
    pub process: ProcessId,
    /// For whom. It is empty where the algorithm cannot tell.
    pub waiting_for: Vec<ProcessId>,
}

/// A message that never arrived.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LostMessage {
    /// Its [kind](crate::Message::kind).
    pub kind: &'static str,
    /// Its sender.
    pub from: ProcessId,
    /// Its addressee.
    pub to: ProcessId,
    /// What happened to it.
    pub cause: LossCause,
}

/// Why a message never arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LossCause {
    /// The link dropped it.
    Link,
    /// A partition lay between the two processes.
    Partition,
    /// It reached a process that was down.
    ReceiverCrashed,
    /// Its sender crashed before it was out.
    SenderCrashed,
    /// Its link was cut.
    Cut,
    /// Its receiver was paused, and had a full mailbox.
    Overflow,
}

impl Cut {
    pub(crate) fn blocks(&self, from: ProcessId, to: ProcessId) -> bool {
        let ends = (self.from, self.to);
        ends == (from, to) || (!self.one_way && ends == (to, from))
    }
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.from, if self.one_way { "to" } else { "-" }, self.to)
    }
}

impl Stuck {
    /// How many waiters and lost messages a diagnosis spells out.
    pub(crate) const SHOWN: usize = 8;
}

impl Waiter {
    pub(crate) fn new(process: ProcessId, awaited: &ProcessSet) -> Self {
        Self { process, waiting_for: awaited.iter().filter(|&other| other != process).collect() }
    }
}

/// Writes `process 1` or `processes 1, 2`, and abridges a long list.
pub(crate) fn name_processes(processes: &[ProcessId]) -> String {
    let shown: Vec<String> = processes.iter().take(Stuck::SHOWN).map(ToString::to_string).collect();
    match processes.len() {
        1 => format!("process {}", shown[0]),
        count if count == shown.len() => format!("processes {}", shown.join(", ")),
        count => format!("processes {} and {} more", shown.join(", "), count - shown.len()),
    }
}

/// Writes a partition as the command line takes it: `0,1/2,3`.
pub(crate) fn name_groups(groups: &[Vec<ProcessId>]) -> String {
    let name = |group: &Vec<ProcessId>| {
        group.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
    };
    let rest = (groups.len() == 1).then(|| "the rest".to_owned());
    groups.iter().map(name).chain(rest).collect::<Vec<_>>().join("/")
}

impl fmt::Display for Waiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "process {} waits", self.process)?;
        if !self.waiting_for.is_empty() {
            write!(f, " for {}", name_processes(&self.waiting_for))?;
        }
        Ok(())
    }
}

impl fmt::Display for LostMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, from, to, cause } = self;
        write!(f, "{kind} from process {from} to process {to} was lost {cause}")
    }
}

impl fmt::Display for LossCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Link => "on the link",
            Self::Partition => "to a partition",
            Self::ReceiverCrashed => "because its receiver had crashed",
            Self::SenderCrashed => "because its sender crashed",
            Self::Cut => "to a cut",
            Self::Overflow => "because its receiver's mailbox was full",
        })
    }
}

/// One finding on each line.
impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, others) = self.waiters.split_at(self.waiters.len().min(Self::SHOWN));
        let mut lines: Vec<String> = shown.iter().map(ToString::to_string).collect();
        if !others.is_empty() {
            lines.push(format!("{} more wait", others.len()));
        }
        if !self.crashed.is_empty() {
            lines.push(format!("{} crashed and did not restart", name_processes(&self.crashed)));
        }
        let unhealed = self.partitions.iter().map(|groups| name_groups(groups));
        lines.extend(unhealed.map(|groups| format!("the partition {groups} did not heal")));
        lines.extend(self.cuts.iter().map(|cut| format!("the link {cut} is still cut")));
        for lost in self.lost.iter().map(ToString::to_string) {
            if !lines.contains(&lost) {
                lines.push(lost);
            }
        }
        f.write_str(&lines.join("\n"))
    }
}
