//! The states that wait to be expanded, in blocks that the cores take one at a time.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::cores::on_all_cores;
use super::edges::{Edge, SleepSet};
use super::tables::State;
use crate::error::Result;

const STATES_PER_BLOCK: usize = 512;
/// A state of many processes has many edges, so a batch is cut by its words too.
const WORDS_PER_BATCH: usize = 1 << 18;
const BLOCKS_PER_BATCH: usize = 32;

#[derive(Default)]
pub(super) struct Frontier {
    blocks: VecDeque<Block>,
    pub(super) bytes: usize,
}

#[derive(Default)]
pub(super) struct Block {
    words: Vec<u32>,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy)]
struct Slot {
    fingerprint: u64,
    /// Where its words end.
    end: u32,
    asleep: SleepSet,
}

/// The edges of a block's states, in order.
pub(super) struct Expansion {
    /// With the state's place in the block, and the edge's place among that state's.
    pub(super) edges: Vec<(u32, u32, Edge)>,
    /// Where each of them leads, side by side for the look-up.
    pub(super) targets: Vec<u64>,
    /// The states that only the owner of the model can judge or expand.
    pub(super) left_over: Vec<u32>,
}

impl Frontier {
    pub(super) fn extend(&mut self, blocks: impl IntoIterator<Item = Block>) {
        for block in blocks {
            self.bytes += block.bytes();
            match self.blocks.back_mut().filter(|last| last.len() + block.len() <= STATES_PER_BLOCK)
            {
                Some(last) => last.append(&block),
                None => self.blocks.push_back(block),
            }
        }
    }

    /// The next blocks. Their number does not depend on that of the cores, and so nothing else does.
    pub(super) fn take_batch(&mut self) -> Vec<Block> {
        let (mut batch, mut words) = (Vec::new(), 0);
        while batch.len() < BLOCKS_PER_BATCH
            && words < WORDS_PER_BATCH
            && let Some(block) = self.blocks.pop_front()
        {
            words += block.words.len();
            self.bytes -= block.bytes();
            batch.push(block);
        }
        batch
    }
}

impl Block {
    /// Adds a state to the last of `blocks`, or to a new one. `write` appends its words.
    #[inline]
    pub(super) fn push_to(
        blocks: &mut Vec<Self>,
        fingerprint: u64,
        asleep: SleepSet,
        write: impl FnOnce(&mut Vec<u32>),
    ) {
        let is_full = |block: &Self| {
            block.len() == STATES_PER_BLOCK
                || block.words.len() > WORDS_PER_BATCH / BLOCKS_PER_BATCH * 2
        };
        if blocks.last().is_none_or(is_full) {
            blocks.push(Self::default());
        }
        let block = blocks.last_mut().expect("there is one now");
        write(&mut block.words);
        block.slots.push(Slot { fingerprint, end: block.words.len() as u32, asleep });
    }

    pub(super) fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(super) fn get(&self, place: u32) -> (&State, u64, SleepSet) {
        let Slot { fingerprint, end, asleep } = self.slots[place as usize];
        let start = place.checked_sub(1).map_or(0, |before| self.slots[before as usize].end);
        (&self.words[start as usize..end as usize], fingerprint, asleep)
    }

    /// A vector that has grown may be up to twice its length.
    fn bytes(&self) -> usize {
        (size_of_val(&self.words[..]) + size_of_val(&self.slots[..])) * 2
    }

    fn append(&mut self, other: &Self) {
        let offset = self.words.len() as u32;
        self.words.extend(&other.words);
        self.slots.extend(other.slots.iter().map(|&slot| Slot { end: slot.end + offset, ..slot }));
    }
}

impl Expansion {
    /// With room for a few edges of each state, since growing costs more than the room does.
    pub(super) fn for_block(block: &Block) -> Self {
        let room = 4 * block.len();
        let (edges, targets) = (Vec::with_capacity(room), Vec::with_capacity(room));
        Self { edges, targets, left_over: Vec::new() }
    }

    pub(super) fn add(&mut self, place: u32, edges: &[Edge]) {
        self.edges.extend((0..).zip(edges).map(|(index, &edge)| (place, index, edge)));
        self.targets.extend(edges.iter().map(|edge| edge.after));
    }

    /// Puts the edges that were added late in their order, and keeps those of the first `states`.
    pub(super) fn settle(&mut self, states: u32) {
        self.edges.retain(|&(place, ..)| place < states);
        self.edges.sort_by_key(|&(place, ..)| place);
        self.targets = self.edges.iter().map(|(.., edge)| edge.after).collect();
    }
}

/// Does `work` for each block of a batch. A small check has one, and starts no thread.
pub(super) fn for_each_block<T: Send>(
    batch: &[Block],
    work: impl Fn(usize, &Block) -> T + Sync,
) -> Result<Vec<T>> {
    match batch {
        [block] => Ok(vec![work(0, block)]),
        _ => on_all_cores(|| {
            batch.par_iter().enumerate().map(|(index, block)| work(index, block)).collect()
        }),
    }
}
