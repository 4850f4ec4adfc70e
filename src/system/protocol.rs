//! Actors and their configuration, as a value.

use std::any::Any;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use super::process::{ASK, ActorProcess, Constructor, TELL};
use crate::actor::{Actor, AnyProperty, BoxedMessage, ProcessId, Property, Symmetry};
use crate::drivers::boxed::Boxed;
use crate::drivers::spec::{
    Addressed, AnySymmetry, Definition, Family, Options, Rebase, Spec, rebase_as,
};
use crate::error::{catch_message, quietly};
use crate::trace::{Header, Signature};

const ACTORS: Family = Family {
    fewest_processes: 1,
    milestone: None,
    no_recovery: Some("recovery starts a lock afresh, and would lose an actor's state"),
    uses_timeouts: false,
    early_timeouts: None,
    records_all: true,
    // Since 1, an actor's messages to itself go through its mailbox.
    revision: 1,
};

type Range = (Bound<usize>, Bound<usize>);
type Messages<M> = Arc<dyn Fn(ProcessId, usize) -> Vec<M> + Send + Sync>;

/// [Actors](Actor) with a configuration, such as the size of a quorum.
///
/// ```
/// use dimex::{Actor, AnyAlgorithm, Bounds, Outbox, ProcessId, Protocol, Setup, Verdict};
/// # #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// # struct Tick;
/// # impl dimex::Message for Tick { fn kind(&self) -> &'static str { "TICK" } }
///
/// #[derive(Clone, Debug, PartialEq, Eq, Hash)]
/// struct Countdown(u32);
///
/// impl Actor for Countdown {
///     type Message = Tick;
///     fn receive(&mut self, _from: ProcessId, _tick: Tick, _out: &mut Outbox<Tick>) {
///         self.0 -= 1;
///     }
/// }
///
/// let from = 10;
/// let countdown = Protocol::new("countdown", move |_me, _processes| Countdown(from))
///     .parameter("from", from)
///     .inputs(|_me, _processes| vec![Tick]);
/// let (states, _) = countdown.simulate(&Setup::new().processes(2), [(1, Tick)])?;
/// assert_eq!(states, [Countdown(10), Countdown(9)]);
/// assert_eq!(AnyAlgorithm::from(countdown).check(&Bounds::new())?.verdict, Verdict::Ok);
/// # Ok::<(), dimex::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Protocol<A: Actor> {
    name: &'static str,
    new: Constructor<A>,
    processes: Range,
    roles: Vec<(String, Range)>,
    parameters: BTreeMap<String, String>,
    inputs: Messages<A::Message>,
    operations: Messages<A::Message>,
    symmetry: Option<Symmetry<A, A::Message>>,
    rebase: Option<Rebase<A, A::Message>>,
    is_timed: bool,
    max_delay: Option<Duration>,
}

impl<A: Actor> Protocol<A> {
    /// `new(me, processes)` makes each actor's first state, and the fresh one after a crash. It must
    /// give the same each time. It and `name` take the place of [`Actor::new`] and [`Actor::NAME`].
    pub fn new(
        name: &'static str,
        new: impl Fn(ProcessId, usize) -> A + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            new: Arc::new(new),
            processes: range(..),
            roles: Vec::new(),
            parameters: BTreeMap::new(),
            inputs: Arc::new(A::inputs),
            operations: Arc::new(A::operations),
            symmetry: None,
            rebase: None,
            is_timed: false,
            max_delay: None,
        }
    }

    /// The numbers of processes that it is meant for, such as `3..` or `5..=5`, beside [`Actor::supports`].
    pub fn supports(self, processes: impl RangeBounds<usize>) -> Self {
        Self { processes: range(processes), ..self }
    }

    /// Names the lanes of these processes in pictures, by up to 12 characters. A later role comes first.
    pub fn role(mut self, name: impl Into<String>, processes: impl RangeBounds<ProcessId>) -> Self {
        self.roles.push((name.into(), range(processes)));
        self
    }

    /// Notes a part of the configuration in the [header](Header::parameters) of each trace. A replay
    /// refuses a trace that has other parameters.
    pub fn parameter(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.parameters.insert(name.into(), value.to_string());
        self
    }

    /// Takes the place of [`Actor::inputs`].
    pub fn inputs(
        self,
        inputs: impl Fn(ProcessId, usize) -> Vec<A::Message> + Send + Sync + 'static,
    ) -> Self {
        Self { inputs: Arc::new(inputs), ..self }
    }

    /// Takes the place of [`Actor::operations`].
    pub fn operations(
        self,
        operations: impl Fn(ProcessId, usize) -> Vec<A::Message> + Send + Sync + 'static,
    ) -> Self {
        Self { operations: Arc::new(operations), ..self }
    }

    /// Declares some processes interchangeable, for a check with [symmetry](crate::Bounds::symmetry).
    pub fn symmetry(self, symmetry: Symmetry<A, A::Message>) -> Self {
        Self { symmetry: Some(symmetry), ..self }
    }

    /// Gives a protocol whose counters grow for ever an end of states. Every check shifts them down with
    /// `rebase`, and tests it, as it does [`Algorithm::rebase`](crate::Algorithm::rebase).
    pub fn rebase(self, rebase: Rebase<A, A::Message>) -> Self {
        Self { rebase: Some(rebase), ..self }
    }

    /// Gives timers their lengths in a check, where otherwise any may fire at any step.
    ///
    /// All clocks run alike, a step takes no time, and a timer fires just when it is due. A message takes any
    /// time. Time passes in units of the greatest common divisor of all lengths, so round ones make fewer states.
    pub fn timed(self) -> Self {
        Self { is_timed: true, ..self }
    }

    /// It is [timed](Self::timed), and in a check no message takes longer than this.
    pub fn max_delay(self, longest: Duration) -> Self {
        Self { max_delay: Some(longest), ..self.timed() }
    }

    /// That of a type which needs no configuration.
    pub(super) fn of_type() -> Self {
        Self::new(A::NAME, A::new)
    }

    pub(crate) fn spec(&self) -> Spec {
        // Nothing in it ever changes, so a panic cannot leave it half changed.
        Spec::shared(self.name, &ACTORS, A::SURVIVES, Configured(AssertUnwindSafe(self.clone())))
    }
}

fn range(bounds: impl RangeBounds<usize>) -> Range {
    (bounds.start_bound().cloned(), bounds.end_bound().cloned())
}

impl<A: Actor> fmt::Debug for Protocol<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Protocol")
            .field("name", &self.name)
            .field("parameters", &self.parameters)
            .finish_non_exhaustive()
    }
}

/// Gives the protocol. One that is a type alone is made anew each time, so that it can be a constant.
trait Source: Send + Sync + std::panic::RefUnwindSafe {
    type Actor: Actor;
    fn with<T>(&self, read: impl FnOnce(&Protocol<Self::Actor>) -> T) -> T;
}

struct Configured<A: Actor>(AssertUnwindSafe<Protocol<A>>);

struct OfType<A>(PhantomData<fn() -> A>);

impl<A: Actor> Source for Configured<A> {
    type Actor = A;
    fn with<T>(&self, read: impl FnOnce(&Protocol<A>) -> T) -> T {
        read(&self.0)
    }
}

impl<A: Actor> Source for OfType<A> {
    type Actor = A;
    fn with<T>(&self, read: impl FnOnce(&Protocol<A>) -> T) -> T {
        read(&Protocol::of_type())
    }
}

pub(crate) const fn spec_of<A: Actor>() -> &'static Spec {
    const { &Spec::new(A::NAME, &ACTORS, A::SURVIVES, &OfType::<A>(PhantomData)) }
}

impl<S: Source> Definition for S {
    fn build(&self, me: ProcessId, options: &Options) -> Boxed {
        let new = self.with(|protocol| Arc::clone(&protocol.new));
        Boxed::new(ActorProcess::new(new(me, options.processes), new, options.revision >= 1))
    }

    fn supports(&self, processes: usize) -> bool {
        self.with(|protocol| protocol.processes.contains(&processes))
            && S::Actor::supports(processes)
    }

    fn properties(&self) -> Vec<AnyProperty> {
        S::Actor::properties().into_iter().map(Property::erase).collect()
    }

    fn inputs(&self, me: ProcessId, processes: usize) -> Vec<(&'static Signature, BoxedMessage)> {
        self.with(|protocol| {
            let told = (protocol.inputs)(me, processes).into_iter().map(|one| (TELL, one));
            let asked = (protocol.operations)(me, processes).into_iter().map(|one| (ASK, one));
            told.chain(asked).map(|(signature, one)| (signature, BoxedMessage::new(one))).collect()
        })
    }

    fn rebase(&self, states: Vec<&mut dyn Any>, messages: &mut Vec<Addressed>) {
        if let Some(rebase) = self.with(|protocol| protocol.rebase) {
            rebase_as(rebase, states, messages);
        }
    }

    fn is_bounded_by_rebase(&self) -> bool {
        self.with(|protocol| protocol.rebase.is_some())
    }

    fn is_timed(&self) -> bool {
        self.with(|protocol| protocol.is_timed)
    }

    fn max_delay(&self) -> Option<Duration> {
        self.with(|protocol| protocol.max_delay)
    }

    fn symmetry(&self, processes: usize) -> Option<AnySymmetry> {
        let symmetry = self.with(|protocol| protocol.symmetry.clone())?;
        Some(AnySymmetry::new(symmetry, processes, ActorProcess::rename))
    }

    fn describe(&self, header: &mut Header) {
        self.with(|protocol| {
            header.parameters = protocol.parameters.clone();
            for (role, range) in &protocol.roles {
                let processes = (0..header.processes).filter(|id| range.contains(id));
                header.roles.extend(processes.map(|id| (id, role.clone())));
            }
        });
    }
}

/// Whether any actor lists operations, with any of these numbers of processes.
pub(crate) fn takes_operations(spec: &Spec, counts: impl IntoIterator<Item = usize>) -> bool {
    let has_some = |count| {
        spec.supports(count)
            && (0..count)
                .any(|me| spec.inputs(me, count).iter().any(|(signature, _)| *signature == ASK))
    };
    // A panic is for the check to report.
    counts.into_iter().any(|count| quietly(|| catch_message(|| has_some(count))) == Ok(true))
}
