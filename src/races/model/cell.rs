//! Plain memory under loom, which knows whether one access happens before another.

use std::cell::RefCell;

use loom::cell::UnsafeCell;

use super::execution::{Finding, Place, record, record_read, with};
use super::variable::Variable;

pub(in crate::races) struct Cell {
    variable: Variable,
    /// The last write, and then the reads since.
    accesses: RefCell<Vec<Access>>,
}

struct Access {
    step: usize,
    who: &'static str,
    kind: &'static str,
    /// loom panics if a thread reads this without being ordered after the access. With one for
    /// each access, a panic tells which two of them race.
    witness: UnsafeCell<()>,
}

impl Cell {
    pub(in crate::races) fn new(name: &str, value: String) -> Self {
        let accesses = RefCell::new(vec![Access::new(0, "write")]);
        Self { variable: Variable::new(name, value), accesses }
    }

    pub(in crate::races) fn get(&self, value: String, at: Place) {
        let mut accesses = self.accesses.borrow_mut();
        let action = format!("reads {} = {value}", self.variable.name);
        let step = record_read(action, Some(at), Some(accesses[0].step), Vec::new());
        let read = Access::new(step, "read");
        self.require_order(&accesses[0], &read);
        accesses.push(read);
        self.variable.observe(value);
    }

    pub(in crate::races) fn set(&self, value: String, at: Place) {
        let action = format!("writes {} = {value}", self.variable.name);
        let write = Access::new(record(action, Some(at)), "write");
        self.accesses.take().iter().for_each(|earlier| self.require_order(earlier, &write));
        self.accesses.replace(vec![write]);
        self.variable.assign(value);
    }

    fn require_order(&self, earlier: &Access, later: &Access) {
        let [first, second] = [earlier, later]
            .map(|Access { step, who, kind, .. }| format!("{who}'s {kind} in step {step}"));
        let name = &self.variable.name;
        let symptom = format!("data race on {name}: nothing orders {first} and {second}");
        with(|execution| execution.finding = Some(Finding::Failure(symptom)));
        earlier.witness.with(|_| ());
        with(|execution| execution.finding = None);
    }
}

impl Access {
    fn new(step: usize, kind: &'static str) -> Self {
        let witness = UnsafeCell::new(());
        witness.with_mut(|_| ());
        Self { step, who: with(|execution| execution.who()), kind, witness }
    }
}
