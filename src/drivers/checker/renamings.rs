//! The tables of symmetry: what becomes of each part of a state when two processes swap their ids.

use crate::actor::Renaming;

#[derive(Default)]
pub(super) struct Renamings {
    /// Of neighbours, in ascending order.
    pub(super) swaps: Vec<Renaming>,
    pub(super) locals: Images,
    pub(super) shared: Images,
    pub(super) messages: Images,
}

/// For values of one kind, by their numbers.
#[derive(Default)]
pub(super) struct Images {
    /// For each value and swap, the value that comes of it.
    pub(super) after: Vec<u32>,
    /// For each value and process, what the process is to the value. Renaming both keeps that.
    pub(super) parts: Vec<u32>,
}

impl Renamings {
    pub(super) fn image(&self, images: &Images, value: u32, swap: usize) -> u32 {
        images.after[value as usize * self.swaps.len() + swap]
    }
}
