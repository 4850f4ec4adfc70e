//! One of dimex's state machines, stepped through the public API by somebody else's runtime.

use std::sync::Arc;

use dimex::{Algorithm, Effect, Outbox, ProcessId};
use parking_lot::Mutex;

pub type Counter = Arc<Mutex<u64>>;

/// The critical section, as in `dimex run`: a read and then a write.
pub fn increment(counter: &Counter) {
    let read = *counter.lock();
    *counter.lock() = read + 1;
}

/// Sends what a step wrote, delivers its messages to itself, and returns whether it entered.
///
/// Timers are dropped. Only the token ring has one, to rest a token that nobody wants.
pub fn carry_out<A: Algorithm>(
    algorithm: &mut A,
    out: &mut Outbox<A::Message>,
    mut send: impl FnMut(ProcessId, A::Message),
) -> bool {
    let (me, mut has_entered, mut to_self) = (out.me(), false, Vec::new());
    loop {
        for effect in out.drain() {
            match effect {
                Effect::Send(to, message) if to == me => to_self.push(message),
                Effect::Send(to, message) => send(to, message),
                Effect::Enter => has_entered = true,
                _ => {}
            }
        }
        if to_self.is_empty() {
            return has_entered;
        }
        algorithm.receive(me, to_self.remove(0), out);
    }
}

/// A process that enters so many times, and runs the critical section itself.
pub struct Hammer<A: Algorithm> {
    algorithm: A,
    out: Outbox<A::Message>,
    remaining: u64,
    counter: Counter,
}

impl<A: Algorithm> Hammer<A> {
    pub fn new(me: ProcessId, processes: usize, entries: u64, counter: &Counter) -> Self {
        let (mut algorithm, mut out) = (A::new(me, processes), Outbox::new(me, processes));
        algorithm.start(&mut out);
        Self { algorithm, out, remaining: entries, counter: Arc::clone(counter) }
    }

    /// Takes a message or, with none, makes the first request. Returns whether that was the last
    /// entry.
    pub fn step(
        &mut self,
        message: Option<(ProcessId, A::Message)>,
        mut send: impl FnMut(ProcessId, A::Message),
    ) -> bool {
        match message {
            Some((from, message)) => self.algorithm.receive(from, message, &mut self.out),
            None => self.algorithm.request(&mut self.out),
        }
        let before = self.remaining;
        while carry_out(&mut self.algorithm, &mut self.out, &mut send) {
            increment(&self.counter);
            self.algorithm.release(&mut self.out);
            self.remaining -= 1;
            if self.remaining > 0 {
                self.algorithm.request(&mut self.out);
            }
        }
        before > 0 && self.remaining == 0
    }
}
