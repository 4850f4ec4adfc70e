//! The fingerprints of all states so far, in shards that the cores fill side by side.
//!
//! Most of a check is spent waiting for this memory. A general hash set makes two trips there for
//! each fingerprint, one after the other. This one makes one, and starts many at once.

use std::hint::black_box;
use std::mem;

use rayon::prelude::*;

use super::cores::on_all_cores;
use crate::error::Result;

const SHARDS: usize = 256;
const SLOTS: usize = 7;
const EMPTY: u64 = 0;
/// A 1 in the byte of each slot.
const EACH_TAG: u64 = 0x0001_0101_0101_0101;

pub(super) struct Seen {
    shards: Vec<Shard>,
    pub(super) bytes: usize,
}

/// Open addressing, probed bucket by bucket. Fingerprints are random, so they are their own hashes.
#[derive(Clone)]
struct Shard {
    buckets: Vec<Bucket>,
    used: usize,
}

/// One cache line, which fills from its start.
#[derive(Clone, Default)]
#[repr(align(64))]
struct Bucket {
    /// A byte of each fingerprint, so that all are compared at once. The top byte counts them.
    tags: u64,
    slots: [u64; SLOTS],
}

impl Seen {
    pub(super) fn new() -> Self {
        Self { shards: vec![Shard::new(1); SHARDS], bytes: 0 }
    }

    /// Returns the places of those that were new, in order.
    pub(super) fn insert(&mut self, list: &[u64]) -> Vec<u32> {
        insert(&mut self.shards, 0, list)
    }

    pub(super) fn contains(&self, fingerprint: u64) -> bool {
        let (shard, sought) =
            (&self.shards[fingerprint as usize % SHARDS], fingerprint.max(EMPTY + 1));
        let (before, from_home) = shard.buckets.split_at(shard.home(sought));
        let mut slots = from_home.iter().chain(before).flat_map(|bucket| &bucket.slots);
        slots.find(|&&slot| slot == sought || slot == EMPTY) == Some(&sought)
    }

    /// Inserts `lists`, as if one after the other.
    pub(super) fn insert_all(&mut self, lists: &[&[u64]]) -> Result<Vec<Vec<u32>>> {
        let new = match lists {
            [list] => vec![self.insert(list)],
            _ => on_all_cores(|| self.insert_in_parallel(lists))?,
        };
        self.bytes = self.shards.iter().map(|shard| size_of_val(&shard.buckets[..])).sum();
        Ok(new)
    }

    fn insert_in_parallel(&mut self, lists: &[&[u64]]) -> Vec<Vec<u32>> {
        let share = SHARDS.div_ceil(rayon::current_num_threads());
        let fill = |(index, shards): (usize, &mut [Shard])| -> Vec<Vec<u32>> {
            lists.iter().map(|list| insert(shards, index * share, list)).collect()
        };
        let by_share: Vec<_> = self.shards.par_chunks_mut(share).enumerate().map(fill).collect();
        let merge = |list: usize| {
            let mut places: Vec<u32> =
                by_share.iter().flat_map(|share| &share[list]).copied().collect();
            places.sort();
            places
        };
        (0..lists.len()).into_par_iter().map(merge).collect()
    }
}

/// Adds those of `list` that belong to `shards`, the first of which has the number `first`.
fn insert(shards: &mut [Shard], first: usize, list: &[u64]) -> Vec<u32> {
    let shard_of = |fingerprint: u64| (fingerprint as usize % SHARDS).wrapping_sub(first);
    let (mut places, mine) = (Vec::from_iter(0..list.len() as u32), shards.len());
    retain_without_branch(&mut places, |place| shard_of(list[place]) < mine);
    // Reads that do not depend on each other fetch their cache lines together.
    let ahead =
        places.iter().map(|&place| list[place as usize]).map(|one| shards[shard_of(one)].peek(one));
    black_box(ahead.fold(0, u64::wrapping_add));
    retain_without_branch(&mut places, |place| shards[shard_of(list[place])].insert(list[place]));
    places
}

/// For a test whose results are as hard to guess as a coin's.
fn retain_without_branch(places: &mut Vec<u32>, mut keep: impl FnMut(usize) -> bool) {
    let mut kept = 0;
    for index in 0..places.len() {
        let place = places[index];
        places[kept] = place;
        kept += usize::from(keep(place as usize));
    }
    places.truncate(kept);
}

impl Shard {
    fn new(buckets: usize) -> Self {
        Self { buckets: vec![Bucket::default(); buckets], used: 0 }
    }

    fn home(&self, fingerprint: u64) -> usize {
        ((u128::from(fingerprint) * self.buckets.len() as u128) >> u64::BITS) as usize
    }

    fn peek(&self, fingerprint: u64) -> u64 {
        self.buckets[self.home(fingerprint)].tags
    }

    #[inline(always)]
    fn insert(&mut self, fingerprint: u64) -> bool {
        if 4 * self.used >= 3 * SLOTS * self.buckets.len() {
            self.grow();
        }
        let fingerprint = fingerprint.max(EMPTY + 1);
        let (mut place, tag) = (self.home(fingerprint), fingerprint >> 8 & 0xff);
        loop {
            let Bucket { tags, slots } = &mut self.buckets[place];
            // Arithmetic takes no branch, where a search would guess wrong where it ends.
            let differences = *tags ^ (tag * EACH_TAG);
            let alike = differences.wrapping_sub(EACH_TAG) & !differences & (EACH_TAG << 7);
            let is_new = if alike & alike.wrapping_sub(1) == 0 {
                slots[(alike.trailing_zeros() as usize / 8).min(SLOTS - 1)] != fingerprint
            } else {
                !slots.contains(&fingerprint)
            };
            let count = (*tags >> (8 * SLOTS)) as usize;
            if let Some(free) = slots.get_mut(count) {
                *free = fingerprint * u64::from(is_new);
                *tags += (tag << (8 * count) | 1 << (8 * SLOTS)) * u64::from(is_new);
                self.used += usize::from(is_new);
            }
            if count < SLOTS || !is_new {
                return is_new;
            }
            place = (place + 1) % self.buckets.len();
        }
    }

    #[cold]
    fn grow(&mut self) {
        let old = mem::replace(self, Self::new(2 * self.buckets.len()));
        for fingerprint in old.buckets.iter().flat_map(|bucket| &bucket.slots) {
            if *fingerprint != EMPTY {
                self.insert(*fingerprint);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::super::fingerprint::scramble;
    use super::*;

    #[test]
    fn it_calls_new_just_what_a_plain_set_does() {
        let (mut seen, mut plain) = (Seen::new(), HashSet::new());
        for round in 0..4 {
            let list = |number: u64| {
                Vec::from_iter((0..2000).map(|k| scramble(scramble(number << 32 | k) % 9000)))
            };
            let lists = Vec::from_iter((0..=round).map(|number| list(10 * round + number)));
            let new = |list: &Vec<u64>| {
                Vec::from_iter((0..2000).filter(|&place| plain.insert(list[place as usize])))
            };
            let expected = Vec::from_iter(lists.iter().map(new));
            assert_eq!(
                seen.insert_all(&Vec::from_iter(lists.iter().map(Vec::as_slice))).unwrap(),
                expected
            );
        }
    }
}
