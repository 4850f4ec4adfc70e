//! A state's fingerprint is the sum of the keys of its parts, so a step changes only a few terms.

use super::tables::{LocalId, MessageId};

/// Spreads a number over 64 bits (the finaliser of SplitMix64).
pub(super) fn scramble(number: u64) -> u64 {
    let mixed = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}

pub(super) fn local_key(local: LocalId) -> u64 {
    scramble(u64::from(local))
}

/// `place` is the message's place in the queue of a FIFO link, or else 0.
pub(super) fn message_key(message: MessageId, place: u64) -> u64 {
    scramble((place + 2) << 32 | u64::from(message))
}

pub(super) fn shared_key(shared: u32) -> u64 {
    scramble(1 << 32 | u64::from(shared))
}
