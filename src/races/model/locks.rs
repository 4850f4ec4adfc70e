//! Locks and condition variables under loom. They stand on its atomics, since its own would
//! block, and a thread that waits must stop instead.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Release};

use loom::sync::atomic::AtomicUsize;

use super::execution::{Place, record, with};
use super::schedule::{same_turn, turn, wait};
use super::variable::Variable;
use crate::races::program::thread_name;
use crate::races::sleepers::Sleepers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::races) enum Hold {
    Mutex,
    Read,
    Write,
}

impl Hold {
    fn prefix(self) -> &'static str {
        match self {
            Self::Mutex => "",
            Self::Read => "read-",
            Self::Write => "write-",
        }
    }
}

pub(in crate::races) struct Lock {
    variable: Variable,
    /// Orders each holder after those that have left. Its value means nothing.
    word: AtomicUsize,
    holders: RefCell<Vec<(usize, Hold)>>,
}

impl Lock {
    pub(in crate::races) fn new(name: &str, value: String) -> Self {
        let variable = Variable::new(name, value);
        Self { variable, word: AtomicUsize::new(0), holders: RefCell::default() }
    }

    pub(in crate::races) fn acquire(self: &Rc<Self>, hold: Hold, at: Place) {
        turn(|| self.word.swap(0, Acquire));
        let blockers = self.blockers(hold);
        if !blockers.is_empty() {
            let (prefix, name) = (hold.prefix(), &self.variable.name);
            let holders = blockers.join(" and ");
            let lock = Rc::clone(self);
            let is_still_held = Box::new(move || lock.blockers(hold) == blockers);
            wait(
                format!("waits to {prefix}lock {name}, held by {holders}"),
                at,
                vec![is_still_held],
            );
        }
        self.holders.borrow_mut().push((with(|execution| execution.running), hold));
    }

    /// Follows `acquire`, once the value can be read.
    pub(in crate::races) fn acquired(&self, hold: Hold, value: String, at: Place) {
        record(format!("{}locks {} = {value}", hold.prefix(), self.variable.name), Some(at));
        self.variable.observe(value);
    }

    pub(in crate::races) fn release(&self, hold: Hold, value: String) {
        // Whatever another thread could do just before this, it can do just after.
        same_turn(|| self.word.swap(0, Release));
        let mine = (with(|execution| execution.running), hold);
        let mut holders = self.holders.borrow_mut();
        let index = holders.iter().position(|holder| *holder == mine);
        holders.remove(index.expect("a guard stays on its thread"));
        record(format!("unlocks {} = {value}", self.variable.name), None);
        self.variable.assign(value);
    }

    fn blockers(&self, wanted: Hold) -> Vec<&'static str> {
        let holders = self.holders.borrow();
        let blockers =
            holders.iter().filter(|(_, hold)| (*hold, wanted) != (Hold::Read, Hold::Read));
        blockers.map(|(thread, _)| thread_name(*thread)).collect()
    }
}

pub(in crate::races) struct Condvar {
    name: String,
    /// Makes loom try each order of the operations on `sleepers`.
    operations: loom::sync::Condvar,
    sleepers: RefCell<Sleepers>,
}

impl Condvar {
    pub(in crate::races) fn new(name: &str) -> Self {
        let operations = loom::sync::Condvar::new();
        Self { name: name.to_owned(), operations, sleepers: RefCell::default() }
    }

    pub(in crate::races) fn wait(self: &Rc<Self>, unlock: impl FnOnce(), at: Place) {
        turn(|| self.operations.notify_one());
        let ticket = self.sleepers.borrow_mut().join();
        unlock();
        record(format!("sleeps on {}", self.name), Some(at));

        turn(|| self.operations.notify_one());
        if !self.sleepers.borrow_mut().leave(ticket) {
            let condvar = Rc::clone(self);
            let still_sleeps = Box::new(move || !condvar.sleepers.borrow().may_leave(ticket));
            wait(format!("waits for a wake-up on {}", self.name), at, vec![still_sleeps]);
        }
        record(format!("wakes on {}", self.name), Some(at));
    }

    pub(in crate::races) fn notify(&self, at_most: usize, at: Place) {
        turn(|| self.operations.notify_one());
        let woken = match self.sleepers.borrow_mut().wake(at_most) {
            0 => "nobody".to_owned(),
            1 => "one sleeper".to_owned(),
            woken => format!("{woken} sleepers"),
        };
        record(format!("notifies {}, waking {woken}", self.name), Some(at));
    }
}
