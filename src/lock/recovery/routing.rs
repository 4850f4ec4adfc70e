//! Link-state routing, which hides cuts from the membership above it.
//!
//! Views need a network in which processes fall into groups that hear each other. With one link
//! cut, each end would exclude the other for ever. So messages go round by other processes, and a
//! peer that no answer can reach is ignored. What is left is at worst a partition.

use std::collections::BTreeMap;
use std::{fmt, mem};

use super::detector::{BEATS_PER_TIMEOUT, Detector};
use super::envelope::Envelope;
use super::heartbeats::{HEARTBEAT, Heartbeats};
use super::instance::Constructor;
use super::link_state::{LinkState, Path, Route};
use super::reliable::Packet;
use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::spec::Timeouts;
use crate::trace::Output;

/// Processes notice a crash at different times, which looks like a cut. A real one calls for the
/// same route for so many beats.
const BEATS_TO_CONFIRM: u32 = 2 * BEATS_PER_TIMEOUT;

type Out = Outbox<Frame<Packet<BoxedMessage>>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Routing {
    pub(super) above: Heartbeats,
    /// Unlike the heartbeats' detector, it does not hear what is relayed.
    neighbours: Detector,
    links: LinkState,
    /// The links have changed since the routes were worked out.
    is_outdated: bool,
    /// Each with the beats for which it has been called for.
    routes: BTreeMap<ProcessId, (Route, u32)>,
    /// Whether the routes have been called for long enough to be used.
    is_confirmed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Frame<M> {
    /// A heartbeat has the sender's link state.
    Direct(Envelope<M>, Option<LinkState>),
    Relayed(Envelope<M>, Path),
    /// Tries a link whose heartbeats are relayed, to find out when it is mended.
    Probe(LinkState),
}

impl Routing {
    pub(super) fn new(
        algorithm: Constructor,
        me: ProcessId,
        processes: usize,
        timeouts: Timeouts,
    ) -> Self {
        Self {
            above: Heartbeats::new(algorithm, me, processes, timeouts),
            neighbours: Detector::new(processes),
            links: LinkState::default(),
            is_outdated: false,
            routes: BTreeMap::new(),
            is_confirmed: false,
        }
    }

    fn route(&self, peer: ProcessId) -> Option<&Route> {
        self.routes.get(&peer).filter(|_| self.is_confirmed).map(|(route, _)| route)
    }

    fn beat(&mut self, out: &mut Out) {
        self.neighbours.beat(out.me());
        self.is_outdated |= self.links.advertise(out.me(), self.neighbours.suspected());
        if mem::take(&mut self.is_outdated) {
            self.update_routes(out);
        }
        if !self.is_confirmed {
            self.routes.values_mut().for_each(|(_, age)| *age += 1);
            self.is_confirmed = self.routes.values().any(|(_, age)| *age >= BEATS_TO_CONFIRM);
        }
        let is_relayed = |peer: &ProcessId| matches!(self.route(*peer), Some(Route::Relay(_)));
        out.multicast(
            self.routes.keys().copied().filter(is_relayed),
            Frame::Probe(self.links.clone()),
        );
    }

    fn update_routes(&mut self, out: &Out) {
        let with_age = |(peer, route)| match self.routes.get(&peer) {
            Some((same, age)) if *same == route => (peer, (route, *age)),
            _ => (peer, (route, 0)),
        };
        self.routes =
            self.links.routes(out.me(), out.processes()).into_iter().map(with_age).collect();
        self.is_confirmed &= !self.routes.is_empty();
    }

    /// Returns what is for the layer above, and from whom.
    fn receive(
        &mut self,
        from: ProcessId,
        frame: Frame<Packet<BoxedMessage>>,
        out: &mut Out,
    ) -> Option<(ProcessId, Envelope<Packet<BoxedMessage>>)> {
        self.neighbours.heard(from);
        if let Frame::Direct(_, Some(links)) | Frame::Probe(links) = &frame {
            self.is_outdated |= self.links.merge(links);
        }
        match frame {
            Frame::Direct(envelope, _) if self.route(from) != Some(&Route::Ignore) => {
                return Some((from, envelope));
            }
            Frame::Relayed(envelope, path) => {
                match path.iter().skip_while(|&&hop| hop != out.me()).nth(1) {
                    Some(&next) => out.send(next, Frame::Relayed(envelope, path)),
                    None => return Some((path[0], envelope)),
                }
            }
            Frame::Direct(..) | Frame::Probe(_) => {}
        }
        None
    }

    fn forget(&mut self, out: &Out) {
        self.neighbours = Detector::new(out.processes());
        self.links = self.links.own_part(out.me());
        (self.routes, self.is_confirmed) = (BTreeMap::new(), false);
    }
}

impl StateMachine for Routing {
    type Message = Frame<Packet<BoxedMessage>>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out, outputs: &mut Vec<Output>) {
        match input {
            Input::Start | Input::Timeout(HEARTBEAT) => self.beat(out),
            Input::Crash => self.forget(out),
            _ => {}
        }
        let input = match input {
            Input::Message(from, frame) => match self.receive(from, frame, out) {
                Some((origin, envelope)) => Input::Message(origin, envelope),
                None => return,
            },
            other => other.map(|_| unreachable!("messages are handled above")),
        };
        let mut inner = out.nested();
        self.above.step(input, &mut inner, outputs);
        out.absorb(inner, |to, envelope| match self.route(to) {
            Some(Route::Relay(path)) => (path[1], Frame::Relayed(envelope, path.clone())),
            _ => {
                let is_heartbeat = matches!(envelope, Envelope::Heartbeat { .. });
                (to, Frame::Direct(envelope, is_heartbeat.then(|| self.links.clone())))
            }
        });
    }

    fn awaited(&self) -> ProcessSet {
        self.above.awaited()
    }

    fn suspected(&self) -> ProcessSet {
        self.above.suspected()
    }

    fn epoch(&self) -> u64 {
        self.above.epoch()
    }
}

/// Shows the layer above alone for as long as no route is in use.
impl fmt::Debug for Routing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_confirmed {
            return self.above.fmt(f);
        }
        f.debug_struct("Routing").field("routes", &self.routes).field("above", &self.above).finish()
    }
}

/// Keeps the link state out of the log.
impl<M: Message> fmt::Debug for Frame<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label())
    }
}

impl<M: Message> Message for Frame<M> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Direct(envelope, _) | Self::Relayed(envelope, _) => envelope.kind(),
            Self::Probe(_) => "PROBE",
        }
    }

    fn label(&self) -> String {
        match self {
            Self::Direct(envelope, _) => envelope.label(),
            Self::Relayed(envelope, path) => {
                format!(
                    "{} (relayed from P{} to P{})",
                    envelope.label(),
                    path[0],
                    path[path.len() - 1]
                )
            }
            Self::Probe(_) => "a probe of the link".to_owned(),
        }
    }

    fn is_control(&self) -> bool {
        match self {
            Self::Direct(envelope, _) | Self::Relayed(envelope, _) => envelope.is_control(),
            Self::Probe(_) => true,
        }
    }
}
