//! The fingerprints of all states so far, in shards that the cores fill side by side.
//!
//! Most of a check is spent waiting for this memory. A general hash set makes two trips there for
//! each fingerprint, one after the other. This one makes one, and starts many at once.

use std::hint::black_box;
use std::mem;

use rayon::prelude::*;

const SHARDS: usize = 256;
const EMPTY: u64 = 0;

pub(super) struct Seen {
    shards: Vec<Shard>,
    pub(super) bytes: usize,
}

/// Open addressing with linear probing. Fingerprints are random, so they are their own hashes.
#[derive(Clone)]
struct Shard {
    slots: Vec<u64>,
    used: usize,
}

impl Seen {
    pub(super) fn new() -> Self {
        Self { shards: vec![Shard { slots: vec![EMPTY; 4], used: 0 }; SHARDS], bytes: 0 }
    }

    /// Adds the fingerprints of `lists`, as if one after the other. Returns for each list the places
    /// of those that were new, in order.
    pub(super) fn insert_all(&mut self, lists: &[&[u64]]) -> Vec<Vec<u32>> {
        let new = match lists {
            [list] => vec![insert(&mut self.shards, 0, list)],
            _ => self.insert_on_all_cores(lists),
        };
        self.bytes = self.shards.iter().map(|shard| size_of_val(&shard.slots[..])).sum();
        new
    }

    fn insert_on_all_cores(&mut self, lists: &[&[u64]]) -> Vec<Vec<u32>> {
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
    // With no branch, since a coin decides whose each fingerprint is.
    let (mut places, mut count) = (vec![0; list.len()], 0);
    for (place, &fingerprint) in (0..).zip(list) {
        places[count] = place;
        count += usize::from(shard_of(fingerprint) < shards.len());
    }
    places.truncate(count);
    // Reads that do not depend on each other fetch their cache lines together.
    let ahead =
        places.iter().map(|&place| list[place as usize]).map(|one| shards[shard_of(one)].peek(one));
    black_box(ahead.fold(0, u64::wrapping_add));
    places.retain(|&place| shards[shard_of(list[place as usize])].insert(list[place as usize]));
    places
}

impl Shard {
    fn home(&self, fingerprint: u64) -> usize {
        ((u128::from(fingerprint) * self.slots.len() as u128) >> u64::BITS) as usize
    }

    fn peek(&self, fingerprint: u64) -> u64 {
        self.slots[self.home(fingerprint)]
    }

    fn insert(&mut self, fingerprint: u64) -> bool {
        let fingerprint = fingerprint.max(EMPTY + 1);
        let mut place = self.home(fingerprint);
        while self.slots[place] != EMPTY {
            if self.slots[place] == fingerprint {
                return false;
            }
            place = if place + 1 == self.slots.len() { 0 } else { place + 1 };
        }
        self.slots[place] = fingerprint;
        self.used += 1;
        if 4 * self.used > 3 * self.slots.len() {
            self.grow();
        }
        true
    }

    #[cold]
    fn grow(&mut self) {
        let larger = Self { slots: vec![EMPTY; 2 * self.slots.len()], used: 0 };
        for fingerprint in
            mem::replace(self, larger).slots.into_iter().filter(|&slot| slot != EMPTY)
        {
            self.insert(fingerprint);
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
            assert_eq!(seen.insert_all(&Vec::from_iter(lists.iter().map(Vec::as_slice))), expected);
        }
    }
}
