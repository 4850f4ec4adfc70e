//! Classic races, each broken and mended. They use nothing but what `dimex::races` exports.

mod aba;
mod bakery;
mod check_then_act;
mod dekker;
mod double_checked;
mod independent_reads;
mod lock_order;
mod lock_upgrade;
mod lost_update;
mod lost_wakeup;
mod peterson;
mod publication;
mod spin_lock;
mod stolen_wakeup;
mod ticket_lock;

use crate::Result;
use crate::races::{Cell, Race};

/// A race of the [`gallery`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Example {
    /// As `dimex races` takes it.
    pub name: &'static str,
    /// What the broken form does wrong.
    pub flaw: &'static str,
    /// What the mended form does instead.
    pub repair: &'static str,
    /// The form that fails.
    pub broken: Race,
    /// The form that passes.
    pub mended: Race,
}

/// The races that `dimex races` shows, from the simplest on.
pub fn gallery() -> Vec<Example> {
    vec![
        lost_update::example(),
        check_then_act::example(),
        lock_order::example(),
        lock_upgrade::example(),
        lost_wakeup::example(),
        stolen_wakeup::example(),
        publication::example(),
        double_checked::example(),
        spin_lock::example(),
        ticket_lock::example(),
        peterson::example(),
        dekker::example(),
        bakery::example(),
        aba::example(),
        independent_reads::example(),
    ]
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Broken,
    Mended,
}

impl Example {
    fn new(
        name: &'static str,
        flaw: &'static str,
        repair: &'static str,
        race: fn(Form) -> Result<Race>,
    ) -> Self {
        let [broken, mended] =
            [Form::Broken, Form::Mended].map(|form| race(form).expect("it has enough threads"));
        Self { name, flaw, repair, broken, mended }
    }
}

/// The critical section of the home-made locks. Only the lock keeps it from racing.
#[track_caller]
fn increment(counter: &Cell<usize>) {
    counter.set(counter.get() + 1);
}

#[track_caller]
fn assert_two_increments(counter: &Cell<usize>) {
    let total = counter.get();
    assert!(total == 2, "two locked increments left the counter at {total}");
}
