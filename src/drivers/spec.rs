//! All that the drivers know about a protocol.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use super::boxed::Boxed;
use super::handler::Call;
use super::machine::StateMachine;
use super::network::{When, nanos};
use super::node::Node;
use super::properties::{Projection, Properties};
use crate::actor::{
    AnyProperty, BoxedMessage, FaultKind, MAX_PROCESSES, Message, ProcessId, Renaming, Symmetry,
};
use crate::error::{Error, Result, catch_message, catch_panic, require};
use crate::trace::{Header, MAX_ECHOED_CHARS, Monitor, Signature, Source, abridge, echo};

/// The most processes of which a check tries every subset, as suspects or as the side of a partition.
pub(crate) const MAX_SPLIT_PROCESSES: usize = 8;

/// A protocol as a value, with its configuration.
#[derive(Clone)]
pub(crate) struct Spec {
    pub(crate) name: &'static str,
    pub(crate) family: &'static Family,
    pub(crate) survives: &'static [FaultKind],
    definition: Held,
    uses_rebase: bool,
}

#[derive(Clone)]
enum Held {
    Static(&'static dyn Definition),
    Shared(Arc<dyn Definition>),
}

/// What a protocol does. All of it may be users' code.
pub(crate) trait Definition: Send + Sync + RefUnwindSafe {
    fn build(&self, me: ProcessId, options: &Options) -> Boxed;

    fn supports(&self, _processes: usize) -> bool {
        true
    }

    /// Whether it still has the rules of that [revision](Family::revision).
    fn has_rules_of(&self, _options: &Options) -> bool {
        true
    }

    fn monitor(&self, _options: &Options) -> Box<dyn Monitor> {
        Box::new(())
    }

    fn properties(&self) -> Vec<AnyProperty> {
        Vec::new()
    }

    /// Those that are judged in its place, where the options put a layer around it.
    fn properties_under(&self, _options: &Options) -> Vec<AnyProperty> {
        self.properties()
    }

    /// `None` if the properties are about the whole system as it is.
    fn projection(&self, _options: &Options) -> Option<Box<dyn Projection>> {
        None
    }

    /// The messages that a process, of so many, may get from outside.
    fn inputs(&self, _me: ProcessId, _processes: usize) -> Vec<(&'static Signature, BoxedMessage)> {
        Vec::new()
    }

    /// Adds its configuration.
    fn describe(&self, _header: &mut Header) {}

    /// See [`Algorithm::rebase`](crate::Algorithm::rebase).
    fn rebase(&self, _states: Vec<&mut dyn Any>, _messages: &mut Vec<Addressed>) {}

    /// Whether every check needs its `rebase`, and not only one for starvation.
    fn is_bounded_by_rebase(&self) -> bool {
        false
    }

    /// See [`Protocol::timed`](crate::Protocol::timed).
    fn is_timed(&self) -> bool {
        false
    }

    fn max_delay(&self) -> Option<Duration> {
        None
    }

    fn symmetry(&self, _processes: usize) -> Option<AnySymmetry> {
        None
    }
}

/// A [`Symmetry`](crate::Symmetry) of any protocol.
pub(crate) struct AnySymmetry {
    pub(crate) swaps: Vec<Renaming>,
    pub(crate) process: Box<dyn Fn(Boxed, Renaming) -> Boxed + Send>,
    pub(crate) message: Box<dyn Fn(BoxedMessage, Renaming) -> BoxedMessage + Send>,
}

impl AnySymmetry {
    /// `rename` applies it to a whole process.
    pub(crate) fn new<S: 'static, P: StateMachine + Clone>(
        symmetry: Symmetry<S, P::Message>,
        processes: usize,
        rename: fn(&mut P, &Symmetry<S, P::Message>, Renaming),
    ) -> Self {
        let in_message = symmetry.message;
        Self {
            swaps: symmetry.swaps(processes),
            process: Box::new(move |process, renaming| {
                let mut process = process.unbox();
                rename(&mut process, &symmetry, renaming);
                Boxed::new(process)
            }),
            message: Box::new(move |message, renaming| {
                let mut message = message.unbox();
                in_message(&mut message, renaming);
                BoxedMessage::new(message)
            }),
        }
    }
}

/// Gives the states and the messages to a user's `rebase`, unless the states are of another type.
pub(crate) fn rebase_as<S: Clone + 'static, M: Message>(
    rebase: Rebase<S, M>,
    places: Vec<&mut dyn Any>,
    boxed: &mut Vec<Addressed>,
) {
    let places: Option<Vec<&mut S>> = places.into_iter().map(<dyn Any>::downcast_mut).collect();
    let Some(places) = places else { return };
    let mut states: Vec<S> = places.iter().map(|state| S::clone(state)).collect();
    let mut messages = boxed.drain(..).map(|(from, to, one)| (from, to, one.unbox())).collect();
    rebase(&mut states, &mut messages);
    for (place, state) in places.into_iter().zip(states) {
        *place = state;
    }
    boxed.extend(messages.into_iter().map(|(from, to, one)| (from, to, BoxedMessage::new(one))));
}

pub(crate) type Rebase<S, M> = fn(&mut [S], &mut Vec<(ProcessId, ProcessId, M)>);

/// A message with its sender and its receiver.
pub(crate) type Addressed = (ProcessId, ProcessId, BoxedMessage);

/// The limits and defaults that all protocols of one kind share.
#[derive(Debug)]
pub(crate) struct Family {
    pub(crate) fewest_processes: usize,
    /// The moment in a process's work at which a fault can be planned.
    pub(crate) milestone: Option<When>,
    /// Why recovery cannot wrap it, unless it can.
    pub(crate) no_recovery: Option<&'static str>,
    /// Whether it waits out the [`Timeouts`], even without recovery.
    pub(crate) uses_timeouts: bool,
    /// The default of [`Bounds::early_timeouts`](crate::Bounds::early_timeouts).
    pub(crate) early_timeouts: Option<u8>,
    /// Whether a run is recorded whole by default, and its report has the recording unasked.
    pub(crate) records_all: bool,
    /// It rises when the same steps come to do something else.
    pub(crate) revision: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options {
    pub(crate) processes: usize,
    pub(crate) recover: bool,
    pub(crate) fencing: bool,
    pub(crate) oracle: bool,
    pub(crate) perfect_links: bool,
    pub(crate) revision: u32,
    /// They set the length of timers and nothing else, so a replay or a check needs none.
    pub(crate) timeouts: Timeouts,
}

/// How long a process waits before it suspects that something is lost.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Timeouts {
    /// The silence after which a peer is suspected.
    pub(crate) suspect: Duration,
    /// The wait for an acknowledgement before a message is sent again.
    pub(crate) resend: Duration,
}

/// Shows no lengths. States are shown from a replay, where the trace says when each timer fires.
impl fmt::Debug for Timeouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Options {
    pub(crate) fn of(header: &Header) -> Self {
        let Header { processes, recover, fencing, oracle, perfect_links, revision, .. } = *header;
        let timeouts = Timeouts::default();
        Self { processes, recover, fencing, oracle, perfect_links, revision, timeouts }
    }
}

impl Deref for Spec {
    type Target = dyn Definition;

    fn deref(&self) -> &Self::Target {
        match &self.definition {
            Held::Static(definition) => *definition,
            Held::Shared(definition) => &**definition,
        }
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

impl Spec {
    pub(crate) const fn new(
        name: &'static str,
        family: &'static Family,
        survives: &'static [FaultKind],
        definition: &'static dyn Definition,
    ) -> Self {
        Self { name, family, survives, definition: Held::Static(definition), uses_rebase: true }
    }

    /// That of a definition which is made at run time.
    pub(crate) fn shared(
        name: &'static str,
        family: &'static Family,
        survives: &'static [FaultKind],
        definition: impl Definition + 'static,
    ) -> Self {
        Self {
            name,
            family,
            survives,
            definition: Held::Shared(Arc::new(definition)),
            uses_rebase: true,
        }
    }

    pub(crate) fn header(&self, processes: usize, source: Source) -> Header {
        let mut header =
            Header { revision: self.family.revision, ..Header::new(self.name, processes, source) };
        self.describe(&mut header);
        header
    }

    /// The same header, with time as a check of this protocol has it.
    pub(crate) fn with_time(&self, header: Header) -> Header {
        Header { timed: self.is_timed(), max_delay_ns: self.max_delay().map(nanos), ..header }
    }

    /// Calls the user's `method`, and names it if it panics.
    pub(crate) fn call<T>(&self, method: &str, call: impl FnOnce() -> T) -> Result<T> {
        catch_message(call).map_err(|message| {
            Error::Invalid(format!("`{method}` of {} panicked: {message}", self.name))
        })
    }

    pub(crate) fn checked_properties(&self) -> Result<Properties> {
        Properties::new(self.name, self.call("properties", || self.properties())?)
    }

    pub(crate) fn checked_properties_under(&self, options: &Options) -> Result<Properties> {
        let name = format!("{}{}", self.name, if options.oracle { " with recovery" } else { "" });
        Properties::new(&name, self.call("properties", || self.properties_under(options))?)
    }

    /// Otherwise a trace with that header can only be read.
    pub(crate) fn can_execute(&self, header: &Header) -> bool {
        self.has_rules_of(&Options::of(header))
    }

    pub(crate) fn new_process(&self, me: ProcessId, options: &Options) -> Result<Boxed> {
        Call::Method("new", me).run(|| catch_panic(me, || self.build(me, options)))
    }

    /// Shifts the clocks and counters of a whole system down.
    pub(crate) fn rebase_all<'a>(
        &self,
        nodes: impl Iterator<Item = &'a mut Node<Boxed>>,
        messages: &mut Vec<Addressed>,
    ) -> Result<()> {
        let states = nodes.map(|node| node.machine.state_mut()).collect();
        if self.uses_rebase {
            self.call("rebase", || self.rebase(states, messages))
        } else {
            Ok(())
        }
    }

    /// For all that needs no `rebase`, and so must not suffer from a wrong one.
    pub(crate) fn without_rebase(&self) -> Self {
        Self { uses_rebase: false, ..self.clone() }
    }

    /// Whether a check within these bounds shifts clocks down.
    pub(crate) fn rebases(&self, starvation: bool) -> bool {
        self.uses_rebase && (starvation || self.is_bounded_by_rebase())
    }

    pub(crate) fn is_meant_for(&self, processes: usize) -> Result<bool> {
        self.call("supports", || self.supports(processes))
    }

    /// `usual`, or else the fewest that it is meant for.
    #[cfg(feature = "cli")]
    pub(crate) fn processes_by_default(&self, usual: usize) -> usize {
        let mut counts = [usual].into_iter().chain(self.family.fewest_processes..=MAX_PROCESSES);
        counts.find(|&count| self.is_meant_for(count).unwrap_or(true)).unwrap_or(usual)
    }

    /// Fails unless a trace with this header was made by this protocol, as it is configured.
    pub(crate) fn check_header(&self, header: &Header) -> Result<()> {
        let (name, own) = (self.name, self.header(header.processes, header.source));
        require!(
            header.algorithm == name,
            "the trace is of `{}`, not of `{name}`; replay it with its own algorithm",
            echo(&header.algorithm)
        );
        require!(
            header.parameters == own.parameters,
            "the trace was made with the parameters {}, and {name} has {:?}; build it with those of the trace",
            abridge(&format!("{:?}", header.parameters), MAX_ECHOED_CHARS),
            own.parameters
        );
        require!(
            header.revision <= own.revision,
            "the trace was made under newer rules; upgrade dimex"
        );
        require!(
            !(header.oracle || header.perfect_links)
                || (header.oracle && header.recover && header.processes <= MAX_SPLIT_PROCESSES),
            "the trace has a header that no check writes; record it again"
        );
        self.check_process_count(header.processes)
    }

    pub(crate) fn check_process_count(&self, processes: usize) -> Result<()> {
        let fewest = self.family.fewest_processes;
        require!(
            (fewest..=MAX_PROCESSES).contains(&processes),
            "{} cannot have N = {processes}; give {fewest} to {MAX_PROCESSES} processes",
            self.name
        );
        require!(
            self.is_meant_for(processes)?,
            "{} is not meant for N = {processes}; give a number that its `supports` accepts",
            self.name
        );
        Ok(())
    }
}
