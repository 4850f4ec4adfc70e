//! The primitives that loom replaces.

pub(super) use std::sync::atomic::AtomicU64;

pub(super) use crossbeam_channel::{Receiver, Sender, unbounded};
pub(super) use crossbeam_utils::sync::{Parker, Unparker};

pub(super) use crate::blocking::{Condvar, Mutex, spin_wait};
