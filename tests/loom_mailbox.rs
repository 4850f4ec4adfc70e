//! loom checks that the shipped mailbox never sleeps through its mail.
//!
//! The mailbox imports from `std` and `crossbeam_channel` directly. So this crate takes both names
//! for itself, and answers with what loom sees. It cannot share a crate with the other models.

#![no_std]

extern crate self as crossbeam_channel;
extern crate self as std;
extern crate std as real_std;

#[path = "../src/drivers/threads/mailbox.rs"]
#[allow(dead_code, reason = "the models use only part of it")]
mod mailbox;
#[path = "loom_mailbox/stand_ins.rs"]
mod stand_ins;

use real_std::println;
use real_std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mailbox::{Address, Mailbox, mailbox};
use stand_ins::*;

/// Tries every schedule, whatever caps the `LOOM_*` variables set. A lost wake-up is a deadlock.
fn explore(model: fn()) {
    let mut builder = loom::model::Builder::new();
    (builder.max_duration, builder.max_permutations) = (None, None);
    (builder.preemption_bound, builder.checkpoint_file) = (None, None);
    let schedules = sync::Arc::new(AtomicUsize::new(0));
    let started = schedules.clone();
    builder.check(move || {
        started.fetch_add(1, Relaxed);
        model();
    });
    println!("{schedules:?} schedules");
    assert!(schedules.load(Relaxed) > 1, "nothing raced");
}

fn send(address: &Address<()>) {
    address.post(());
    Address::ring([address]);
}

fn receive(mailbox: &Mailbox<()>) {
    while mailbox.take().is_none() {
        mailbox.wait(None);
    }
}

#[test]
fn a_letter_wakes_the_owner() {
    explore(|| {
        let (address, mailbox) = mailbox();
        loom::thread::spawn(move || send(&address));
        receive(&mailbox);
    });
}

#[test]
fn the_owner_wakes_again_for_a_second_letter() {
    explore(|| {
        let (address, mailbox) = mailbox();
        loom::thread::spawn(move || (0..2).for_each(|_| send(&address)));
        (0..2).for_each(|_| receive(&mailbox));
    });
}

#[test]
#[should_panic(expected = "deadlock")]
fn a_ring_before_the_post_is_caught() {
    explore(|| {
        let (address, mailbox) = mailbox();
        loom::thread::spawn(move || {
            Address::ring([&address]);
            address.post(());
        });
        receive(&mailbox);
    });
}
