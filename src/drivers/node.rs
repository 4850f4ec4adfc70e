//! One process as every driver steps it: a protocol, its phase and its running timers.

use crate::actor::{Command, Input, Notice, Outbox, ProcessSet, Protocol, Timer};

/// More messages to itself than this in one step mean that an algorithm is looping.
const MAX_SELF_DELIVERIES: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    Idle,
    Waiting,
    /// The caller gave up, but no algorithm can withdraw a request. It runs on, and its grant is
    /// released at once unless a new request has adopted it.
    Abandoned,
    Holding,
    Crashed,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node<P> {
    pub(crate) protocol: P,
    phase: Phase,
    /// Sorted, so that equal states compare alike.
    timers: Vec<Timer>,
}

impl<P: Protocol> Node<P> {
    pub(crate) fn new(protocol: P) -> Self {
        Self { protocol, phase: Phase::Idle, timers: Vec::new() }
    }

    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    pub(crate) fn timers(&self) -> &[Timer] {
        &self.timers
    }

    /// Whether the process is up and needs something from the others.
    pub(crate) fn is_waiting(&self) -> bool {
        self.phase == Phase::Waiting || (self.phase != Phase::Crashed && self.protocol.is_blocked())
    }

    /// The other processes that this one needs to hear from, as far as its protocol can tell.
    pub(crate) fn awaited(&self) -> ProcessSet {
        self.protocol.awaited()
    }

    pub(crate) fn accepts(&self, command: Command) -> bool {
        match command {
            Command::Request => matches!(self.phase, Phase::Idle | Phase::Abandoned),
            Command::Abandon => self.phase == Phase::Waiting,
            Command::Release => self.phase == Phase::Holding,
            Command::Begin | Command::Vote { .. } => self.phase == Phase::Idle,
        }
    }

    /// Takes one step, messages to itself included. `out` must be empty.
    #[inline]
    pub(crate) fn step(&mut self, input: Input<P::Message>, out: &mut Outbox<P::Message>) {
        match (&input, self.phase) {
            (Input::Message(..), _) => {}
            (Input::Timeout(fired), _) => self.timers.retain(|timer| timer != fired),
            (Input::Start | Input::Command(Command::Release), _) => self.phase = Phase::Idle,
            (Input::Crash, _) => {
                self.phase = Phase::Crashed;
                out.timers.extend(self.timers.iter().map(|&timer| (timer, None)));
            }
            (Input::Command(Command::Abandon), _) => return self.phase = Phase::Abandoned,
            (Input::Command(Command::Request), Phase::Abandoned) => {
                return self.phase = Phase::Waiting;
            }
            (Input::Command(Command::Request), _) => self.phase = Phase::Waiting,
            (Input::Command(Command::Begin | Command::Vote { .. }), _) => {}
        }
        self.protocol.step(input, out);
        if !(out.notices.is_empty() && out.to_self.is_empty() && out.timers.is_empty()) {
            self.finish_step(out);
        }
    }

    fn finish_step(&mut self, out: &mut Outbox<P::Message>) {
        let mut seen = 0;
        for deliveries in 0.. {
            assert!(deliveries < MAX_SELF_DELIVERIES, "it keeps sending messages to itself");
            self.follow_entries(&mut seen, out);
            let Some(message) = out.to_self.pop_front() else { break };
            self.protocol.step(Input::Message(out.me(), message), out);
        }
        for &(timer, after) in &out.timers {
            match (self.timers.binary_search(&timer), after) {
                (Err(place), Some(_)) => self.timers.insert(place, timer),
                (Ok(place), None) => _ = self.timers.remove(place),
                _ => {}
            }
        }
    }

    /// Goes through the notices after the first `seen`, and keeps only an entry that is awaited.
    fn follow_entries(&mut self, seen: &mut usize, out: &mut Outbox<P::Message>) {
        while let Some(notice) = out.notices.get(*seen) {
            if !matches!(notice, Notice::Enter { .. }) {
                *seen += 1;
            } else if self.phase == Phase::Waiting {
                self.phase = Phase::Holding;
                *seen += 1;
            } else {
                out.notices.remove(*seen);
                if self.phase == Phase::Abandoned {
                    self.phase = Phase::Idle;
                    self.protocol.step(Input::Command(Command::Release), out);
                }
            }
        }
    }
}
