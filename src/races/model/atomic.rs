//! Atomics and fences under loom, which chooses the write that each read sees.
//!
//! A value cannot tell which write that was (a flag goes false, true, false), so loom's atomic
//! holds the write's index. That also serves to make up for three gaps in loom 0.7:
//!
//! - It lets a `SeqCst` load be as stale as an `Acquire` one. Such executions are abandoned.
//!   Fences around each access would do too, but would hide races among the weaker accesses.
//! - It lets a store fall between the two halves of a read-modify-write.
//! - It reorders a write with the latest load only, and so misses one thread's load if another
//!   thread loads and then stores.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

use loom::sync::Condvar;
use loom::sync::atomic::AtomicUsize;

use super::coherence::Coherence;
use super::execution::{Phase, Place, is_live, record, record_read, with};
use super::schedule::{abandon, same_turn, turn};
use super::variable::Variable;

pub(in crate::races) struct Atomic {
    variable: Variable,
    show: fn(usize) -> String,
    /// An index into `writes`.
    word: AtomicUsize,
    /// In the order in which they ran, from the initial value on.
    writes: RefCell<Vec<Write>>,
    coherence: RefCell<Coherence>,
    /// One for each thread. A load touches its own, and a write touches all. Notifying nobody is
    /// an operation that loom reorders, and that orders no memory.
    readers: Vec<Condvar>,
}

#[derive(Clone, Copy)]
struct Write {
    value: usize,
    thread: usize,
    step: usize,
    order: Ordering,
    is_update: bool,
}

impl Atomic {
    pub(in crate::races) fn new(name: &str, value: usize, show: fn(usize) -> String) -> Self {
        let initial = Write { value, thread: 0, step: 0, order: Relaxed, is_update: false };
        Self {
            variable: Variable::new(name, show(value)),
            show,
            word: AtomicUsize::new(0),
            writes: RefCell::new(vec![initial]),
            coherence: RefCell::new(Coherence::new()),
            readers: (0..with(|execution| execution.threads.len()))
                .map(|_| Condvar::new())
                .collect(),
        }
    }

    pub(in crate::races) fn load(&self, order: Ordering, at: Place) -> usize {
        let index = turn(|| self.word.load(order));
        let me = with(|execution| execution.running);
        same_turn(|| self.readers[me].notify_one());

        let (seen, newer) = {
            let writes = self.writes.borrow();
            (writes[index], writes[index + 1..].to_vec())
        };
        if !self.is_coherent(index) || !newer.is_empty() && !self.may_miss(seen, &newer, order) {
            abandon();
        }
        let value = (self.show)(seen.value);
        let action = format!("reads {} = {value} ({order:?})", self.variable.name);
        let misses = newer.iter().map(|write| write.step).collect();
        record_read(action, Some(at), Some(seen.step), misses);
        self.variable.observe(value);
        seen.value
    }

    fn is_coherent(&self, seen: usize) -> bool {
        let mut coherence = self.coherence.borrow_mut();
        match with(|execution| (execution.phase, execution.running)) {
            (Phase::Checking, _) => coherence.end_with(seen),
            (_, me) => coherence.see(me, seen),
        }
    }

    /// `SeqCst` operations take effect in the order in which they run.
    fn may_miss(&self, seen: Write, newer: &[Write], order: Ordering) -> bool {
        with(|execution| {
            let is_check = execution.phase == Phase::Checking;
            let must_see = |write: &Write| {
                let has_fenced_since = |id: usize| execution.threads[id].fenced_at > write.step;
                match write.order {
                    SeqCst => order == SeqCst || is_check || has_fenced_since(execution.running),
                    _ => order == SeqCst && has_fenced_since(write.thread),
                }
            };
            if newer.iter().any(must_see) {
                return false;
            }
            if is_check {
                let (name, step) = (&self.variable.name, seen.step);
                execution.notes.push(format!("\nThe write of step {step} reached {name} last."));
            }
            execution.thread().stale_reads += 1;
            execution.totals.skipped_stale_read |= !execution.allows_stale_reads;
            execution.allows_stale_reads
        })
    }

    pub(in crate::races) fn store(&self, value: usize, order: Ordering, at: Place) {
        self.begin_write();
        // Having seen the update, loom puts the store after it.
        if self.writes.borrow().iter().any(|write| write.is_update) {
            self.read_newest(None, Relaxed);
        }
        let index = self.writes.borrow().len();
        same_turn(|| self.word.store(index, order));
        let action = format!("writes {} = {} ({order:?})", self.variable.name, (self.show)(value));
        self.push(value, record(action, Some(at)), order, false);
    }

    /// A read-modify-write. If `change` refuses the value, it is a read with the second ordering.
    pub(in crate::races) fn update(
        &self,
        change: impl FnOnce(usize) -> Option<usize>,
        (success, failure): (Ordering, Ordering),
        at: Place,
    ) {
        self.begin_write();
        let (index, seen) = self.newest();
        let value = change(seen.value);
        let order = if value.is_some() { success } else { failure };
        self.read_newest(value.map(|_| index + 1), order);

        let (name, before) = (&self.variable.name, (self.show)(seen.value));
        let action = match value.map(self.show) {
            Some(after) => format!("updates {name} = {before} -> {after} ({order:?})"),
            None => format!("fails to exchange {name} = {before} ({order:?})"),
        };
        let step = record_read(action, Some(at), Some(seen.step), Vec::new());
        self.variable.observe(before);
        if let Some(value) = value {
            self.push(value, step, order, true);
        }
    }

    fn begin_write(&self) {
        turn(|| self.readers[0].notify_one());
        same_turn(|| self.readers[1..].iter().for_each(Condvar::notify_one));
    }

    /// Makes loom read the newest write, and replace it if there is a `successor`.
    fn read_newest(&self, successor: Option<usize>, order: Ordering) {
        let (newest, _) = self.newest();
        let read = || match successor {
            Some(successor) => self.word.swap(successor, order),
            None => self.word.compare_exchange(usize::MAX, 0, order, order).unwrap_or_else(|i| i),
        };
        let index = if self.has_rival_stores() { turn(read) } else { same_turn(read) };
        if index != newest || self.newest().0 != newest || !self.is_coherent(index) {
            abandon();
        }
    }

    /// Whether loom may take more than one write for the newest, and must be left to choose.
    fn has_rival_stores(&self) -> bool {
        let writes = self.writes.borrow();
        let mut stores = writes[1..].iter().take_while(|write| !write.is_update);
        stores.next().is_some_and(|first| stores.any(|store| store.thread != first.thread))
    }

    fn newest(&self) -> (usize, Write) {
        let writes = self.writes.borrow();
        (writes.len() - 1, writes[writes.len() - 1])
    }

    fn push(&self, value: usize, step: usize, order: Ordering, is_update: bool) {
        let thread = with(|execution| execution.running);
        self.writes.borrow_mut().push(Write { value, thread, step, order, is_update });
        self.coherence.borrow_mut().write(thread, is_update);
        self.variable.assign((self.show)(value));
    }
}

pub(in crate::races) fn fence(order: Ordering, at: Place) {
    if !is_live() {
        return;
    }
    if order == SeqCst {
        // The order of two such fences matters, but loom by itself would try only one.
        let fences = with(|execution| Rc::clone(&execution.fences));
        turn(|| fences.notify_one());
    }
    loom::sync::atomic::fence(order);
    let step = record(format!("fences ({order:?})"), Some(at));
    if order == SeqCst {
        with(|execution| execution.thread().fenced_at = step);
    }
}
