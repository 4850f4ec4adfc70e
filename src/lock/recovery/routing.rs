//! Link-state routing, which hides cuts from the membership above it.
//!
//! Views need a network in which processes fall into groups that hear each other. With one link
//! cut, each end would exclude the other for ever. So messages go round by other processes, and a
//! peer that no answer can reach is ignored. What is left is at worst a partition.

use std::collections::BTreeMap;
use std::time::Duration;
use std::{fmt, mem};

use super::detector::{BEATS_PER_TIMEOUT, Detector};
use super::instance::Constructor;
use super::link_state::{LinkState, Path, Route};
use super::membership::{Envelope, HEARTBEAT, Recovering};
use crate::actor::{BoxedMessage, Message, Outbox, ProcessId, ProcessSet, Timer};
use crate::drivers::machine::{Input, StateMachine};
use crate::drivers::spec::Timeouts;
use crate::trace::{EventKind, Output};

const REROUTE: Timer = Timer::named("recovery: reroute");
const REVIEW: Timer = Timer::named("recovery: review links");
/// Processes notice a crash at different times, which looks like a cut. A real one calls for the
/// same route for so many beats.
const BEATS_TO_CONFIRM: u32 = 2 * BEATS_PER_TIMEOUT;

type Out = Outbox<Frame<BoxedMessage>>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Routing {
    pub(super) membership: Recovering,
    /// Unlike the membership's detector, it does not hear what is relayed.
    neighbours: Detector,
    links: LinkState,
    /// The links have changed since the routes were worked out.
    is_outdated: bool,
    /// Each with the beats for which it has been called for.
    routes: BTreeMap<ProcessId, (Route, u32)>,
    /// Whether the routes have been called for long enough to be used.
    is_confirmed: bool,
    timeouts: Timeouts,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Frame<M> {
    /// A heartbeat has the sender's link state.
    Direct(Envelope<M>, Option<LinkState>),
    Relayed(Envelope<M>, Path),
    /// Tries a link whose heartbeats are relayed, to find out when it is mended.
    Probe(LinkState),
}

impl Routing {
    pub(crate) fn new(
        algorithm: Constructor,
        me: ProcessId,
        processes: usize,
        timeouts: Timeouts,
    ) -> Self {
        Self {
            membership: Recovering::new(algorithm, me, processes, timeouts),
            neighbours: Detector::new(processes, REVIEW),
            links: LinkState::default(),
            is_outdated: false,
            routes: BTreeMap::new(),
            is_confirmed: false,
            timeouts,
        }
    }

    fn route(&self, peer: ProcessId) -> Option<&Route> {
        self.routes.get(&peer).filter(|_| self.is_confirmed).map(|(route, _)| route)
    }

    fn beat(&mut self, out: &mut Out) {
        self.neighbours.beat(self.timeouts.suspect, out);
        self.is_outdated |= self.links.advertise(out.me(), self.neighbours.suspected());
        if mem::take(&mut self.is_outdated) {
            self.update_routes(out);
        }
        for (_, age) in self.routes.values_mut().filter(|_| !self.is_confirmed) {
            *age = age.saturating_add(1);
            if *age == BEATS_TO_CONFIRM {
                out.set_timer(REROUTE, Duration::ZERO);
            }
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

    fn receive(&mut self, from: ProcessId, frame: Frame<BoxedMessage>, out: &mut Out) {
        self.neighbours.heard(from);
        if let Frame::Direct(_, Some(links)) | Frame::Probe(links) = &frame {
            self.is_outdated |= self.links.merge(links);
        }
        match frame {
            Frame::Direct(envelope, _) if self.route(from) != Some(&Route::Ignore) => {
                self.step_membership(Input::Message(from, envelope), out);
            }
            Frame::Relayed(envelope, path) => {
                match path.iter().skip_while(|&&hop| hop != out.me()).nth(1) {
                    Some(&next) => out.send(next, Frame::Relayed(envelope, path)),
                    None => self.step_membership(Input::Message(path[0], envelope), out),
                }
            }
            Frame::Direct(..) | Frame::Probe(_) => {}
        }
    }

    fn step_membership(&mut self, input: Input<Envelope<BoxedMessage>>, out: &mut Out) {
        let mut inner = out.nested();
        self.membership.step(input, &mut inner, &mut Vec::new());
        out.absorb(inner, |to, envelope| match self.route(to) {
            Some(Route::Relay(path)) => (path[1], Frame::Relayed(envelope, path.clone())),
            _ => {
                let is_heartbeat = matches!(envelope, Envelope::Heartbeat { .. });
                (to, Frame::Direct(envelope, is_heartbeat.then(|| self.links.clone())))
            }
        });
    }

    fn handle(&mut self, input: Input<Frame<BoxedMessage>>, out: &mut Out) {
        match input {
            Input::Message(from, frame) => return self.receive(from, frame, out),
            Input::Timeout(REROUTE) => return self.is_confirmed = !self.routes.is_empty(),
            Input::Timeout(REVIEW) => return self.neighbours.review(),
            Input::Start | Input::Timeout(HEARTBEAT) => self.beat(out),
            Input::Crash => {
                self.neighbours = Detector::new(out.processes(), REVIEW);
                self.links = self.links.own_part(out.me());
                (self.routes, self.is_confirmed) = (BTreeMap::new(), false);
            }
            Input::Invoke(..) | Input::Timeout(_) => {}
        }
        self.step_membership(input.map(|_| unreachable!("messages are handled above")), out);
    }
}

impl StateMachine for Routing {
    type Message = Frame<BoxedMessage>;

    fn step(&mut self, input: Input<Self::Message>, out: &mut Out, outputs: &mut Vec<Output>) {
        let before = self.membership.instance().map(|(epoch, _)| epoch);
        self.handle(input, out);
        if let Some((epoch, instance)) = self.membership.instance()
            && Some(epoch) != before
        {
            outputs
                .push(Output::Event(EventKind::View { epoch, members: instance.members.clone() }));
        }
    }

    fn awaited(&self) -> ProcessSet {
        self.membership.awaited()
    }

    fn suspected(&self) -> ProcessSet {
        self.membership.suspected()
    }

    fn epoch(&self) -> u64 {
        self.membership.instance().map_or(0, |(epoch, _)| epoch)
    }
}

/// Shows the membership alone for as long as no route is in use.
impl fmt::Debug for Routing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_confirmed {
            return self.membership.fmt(f);
        }
        let mut state = f.debug_struct("Routing");
        state.field("routes", &self.routes).field("membership", &self.membership).finish()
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
