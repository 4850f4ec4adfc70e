//! The primitives that loom replaces.

pub(super) use std::sync::atomic::AtomicU64;

pub(super) use crossbeam_channel::{Receiver, Sender, unbounded};
pub(super) use crossbeam_utils::sync::{Parker, Unparker};

pub(super) use crate::guard::sync::{Condvar, Mutex, spin_wait};
