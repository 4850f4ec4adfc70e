//! A check under recovery repeats messages by its oracle. Here the links use their own timer.

use std::time::Duration;

use super::OverFaultyLinks;
use super::instance::Links;
use crate::actor::{Outbox, ProcessId, Property, Timer, Verdict};
use crate::drivers::bounds::Bounds;
use crate::drivers::boxed::Boxed;
use crate::drivers::checker::check;
use crate::drivers::machine::{Input, StateMachine};
use crate::lock::algorithms::Central;
use crate::lock::operations::{RELEASE, REQUEST};
use crate::lock::{Algorithm, spec_of};

type Packet = <OverFaultyLinks as StateMachine>::Message;

/// The central algorithm over reliable links, and nothing else.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Linked<const RESENDS: bool>(OverFaultyLinks);

impl<const RESENDS: bool> Algorithm for Linked<RESENDS> {
    const NAME: &'static str = "linked";
    type Message = Packet;

    fn new(me: ProcessId, processes: usize) -> Self {
        Self(Links::new(Boxed::new(Central::new(me, processes)), 0, Duration::from_millis(1)))
    }

    fn request(&mut self, out: &mut Outbox<Packet>) {
        self.0.step(Input::Invoke(REQUEST, None), out, &mut Vec::new());
    }

    fn receive(&mut self, from: ProcessId, packet: Packet, out: &mut Outbox<Packet>) {
        self.0.step(Input::Message(from, packet), out, &mut Vec::new());
    }

    fn release(&mut self, out: &mut Outbox<Packet>) {
        self.0.step(Input::Invoke(RELEASE, None), out, &mut Vec::new());
    }

    fn timeout(&mut self, timer: Timer, out: &mut Outbox<Packet>) {
        if RESENDS {
            self.0.step(Input::Timeout(timer), out, &mut Vec::new());
        }
    }

    fn properties() -> Vec<Property<Self, Packet>> {
        vec![Property::always("once and in order", |world| {
            world.states().all(|it: &Self| !it.0.inner().is_number_wrong)
        })]
    }
}

#[test]
fn links_deliver_each_message_once_and_in_order_by_their_own_timer() {
    let bounds = Bounds::new().processes(2).active([1]).entries(2).early_timeouts(2);
    let bounds = bounds.losses(1).duplicates(1).reorder(true);
    let verdict = |spec| check(spec, &bounds, &bounds.quota()).unwrap().verdict;
    assert_eq!(verdict(spec_of::<Linked<true>>()), Verdict::Ok);
    assert_eq!(verdict(spec_of::<Linked<false>>()), Verdict::Stuck);
}
