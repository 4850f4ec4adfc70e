//! A channel in a model.
//!
//! A sender draws a ticket from the channel's word, and then publishes a word of that ticket's own,
//! for which the receiver waits. So only the order of the senders makes executions.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{TryRecvError, TrySendError};

use parking_lot::Mutex;

use crate::model::graph::{Otherwise, Request, Site, Word, Words};
use crate::model::runtime::{Kind, Object};

// The word counts the tickets, and above them the messages in a bounded channel.
const QUEUED_ONE: u64 = 1 << 24;
const NO_SENDER: u64 = 1 << 48;
const NO_RECEIVER: u64 = 1 << 49;
/// A channel with no room takes a message from `try_send` only then.
const RECEIVER_WAITS: u64 = 1 << 50;

// What a ticket's words say.
const DONE: u64 = 1;
const DISCONNECTED: u64 = 2;

pub(super) struct Channel<T> {
    object: Object,
    capacity: Option<u64>,
    state: Mutex<State<T>>,
}

struct State<T> {
    messages: VecDeque<T>,
    /// The ticket that the receiver takes next.
    next: u64,
}

fn tickets(word: u64) -> u64 {
    word % QUEUED_ONE
}

fn queued(word: u64) -> u64 {
    word % NO_SENDER / QUEUED_ONE
}

impl<T> Channel<T> {
    #[track_caller]
    pub(super) fn new(capacity: Option<usize>) -> Self {
        let state = Mutex::new(State { messages: VecDeque::new(), next: 0 });
        Self { object: Object::new(), capacity: capacity.map(|it| it as u64), state }
    }

    pub(super) fn send(&self, message: T, blocks: bool, site: Site) -> Result<(), TrySendError<T>> {
        let word = self.word();
        let operands = [self.capacity.unwrap_or(u64::MAX), blocks.into()];
        let draw = word.update(SeqCst, operands, |old, [capacity, blocks]| {
            let room = capacity.max(u64::from(blocks == 1 || old & RECEIVER_WAITS != 0));
            match capacity {
                _ if old & NO_RECEIVER != 0 => Some(old),
                u64::MAX => Some(old + 1),
                _ => (queued(old) < room).then_some(old + 1 + QUEUED_ONE),
            }
        });
        let words = &const {
            Words { done: "sends on {}", failed: "finds {} full", waiting: "waits for room in {}" }
        };
        let draw = Request { failure_order: SeqCst, ..draw }.at(site).told(words);
        let answer = if blocks { draw.otherwise(Otherwise::Blocks) } else { draw }.run();
        if !answer.has_written {
            return Err(TrySendError::Full(message));
        } else if answer.value & NO_RECEIVER != 0 {
            return Err(TrySendError::Disconnected(message));
        }

        let ticket = tickets(answer.value);
        self.state.lock().messages.push_back(message);
        word.part(2 * ticket).publish(DONE).at(site).run();
        let words = &const { Words { waiting: "waits for a receiver on {}", ..Words::NONE } };
        if self.capacity == Some(0)
            && blocks
            && word.part(2 * ticket + 1).published().at(site).told(words).run().value
                == DISCONNECTED
        {
            let message = self.state.lock().messages.pop_back().expect("the receiver has left it");
            return Err(TrySendError::Disconnected(message));
        }
        Ok(())
    }

    pub(super) fn receive(&self, site: Site) -> Option<T> {
        self.announce_receiver(site);
        self.take(site)
    }

    pub(super) fn try_receive(&self, site: Site) -> Result<T, TryRecvError> {
        let look = self.word().load(SeqCst).at(site).told(&const { Words::done("looks at {}") });
        self.take_if_there(look.run().value, site)
    }

    /// Like `try_receive`, but a sender that does not wait may meet it.
    pub(super) fn receive_in_time(&self, site: Site) -> Result<T, TryRecvError> {
        if !self.announce_receiver(site) {
            return self.try_receive(site);
        }
        let leave = self.word().update(SeqCst, [0; 2], |old, _| Some(old & !RECEIVER_WAITS));
        self.take_if_there(leave.at(site).run().value, site)
    }

    pub(super) fn disconnect_senders(&self, site: Site) {
        let word = self.word();
        let old = word.update(SeqCst, [0; 2], |old, _| Some(old | NO_SENDER)).at(site).run().value;
        word.part(2 * tickets(old)).publish(DISCONNECTED).run();
    }

    /// Drops the messages, but for one whose sender still waits to hand it over.
    pub(super) fn disconnect_receiver(&self, site: Site) {
        let word = self.word();
        let old =
            word.update(SeqCst, [0; 2], |old, _| Some(old | NO_RECEIVER)).at(site).run().value;
        let next = self.state.lock().next;
        for ticket in next..tickets(old) {
            word.part(2 * ticket).published().at(site).run();
            if self.capacity == Some(0) {
                word.part(2 * ticket + 1).publish(DISCONNECTED).at(site).run();
            } else {
                let message = self.state.lock().messages.pop_front();
                drop(message);
            }
        }
    }

    fn take_if_there(&self, word: u64, site: Site) -> Result<T, TryRecvError> {
        let is_there = tickets(word) > self.state.lock().next || word & NO_SENDER != 0;
        is_there
            .then(|| self.take(site))
            .ok_or(TryRecvError::Empty)?
            .ok_or(TryRecvError::Disconnected)
    }

    fn take(&self, site: Site) -> Option<T> {
        let (word, ticket) = (self.word(), self.state.lock().next);
        let words = &const {
            Words { done: "receives from {}", failed: "", waiting: "waits for a message on {}" }
        };
        if word.part(2 * ticket).published().at(site).told(words).run().value == DISCONNECTED {
            return None;
        }
        self.state.lock().next += 1;
        let message = self.state.lock().messages.pop_front();
        if self.capacity.is_some() {
            word.update(SeqCst, [0; 2], |old, _| Some((old - QUEUED_ONE) & !RECEIVER_WAITS))
                .at(site)
                .run();
        }
        if self.capacity == Some(0) {
            word.part(2 * ticket + 1).publish(DONE).at(site).run();
        }
        message
    }

    /// Returns whether the channel needs that.
    fn announce_receiver(&self, site: Site) -> bool {
        let announce = || {
            self.word().update(SeqCst, [0; 2], |old, _| Some(old | RECEIVER_WAITS)).at(site).run()
        };
        (self.capacity == Some(0)).then(announce).is_some()
    }

    fn word(&self) -> Word {
        let word = self.object.word(&const { Kind::new("channel") });
        word.expect(
            "a model's channel is used only by that model's threads, which dimex's `thread` spawns",
        )
    }
}
