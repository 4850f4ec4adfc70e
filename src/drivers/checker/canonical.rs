//! Picks one state for all that differ from it only by renaming processes.
//!
//! It sorts the processes by a key that no renaming changes, and among those with equal keys tries every order.
//! So the choice is exact, and a way through such states can be taken again with real ids.

use rustc_hash::FxHashSet;

use super::fingerprint::scramble;
use super::renamings::Images;
use super::tables::{State, Tables};
use crate::actor::Renaming;

impl Tables {
    pub(super) fn rename(&self, state: &mut State, swap: usize) {
        let (all, Renaming(one, other)) = (&self.renamings, self.renamings.swaps[swap]);
        let (locals, rest) = state.split_at_mut(self.processes);
        let (shared, messages) = rest.split_first_mut().expect("a state has a shared part");
        locals.swap(one, other);
        locals.iter_mut().for_each(|local| *local = all.image(&all.locals, *local, swap));
        *shared = all.image(&all.shared, *shared, swap);
        messages.iter_mut().for_each(|it| *it = all.image(&all.messages, *it, swap));
        if !self.reorder {
            messages.sort_by_key(|&message| self.link(message));
        }
    }

    /// Renames `state` to the one that stands for it, if the search uses symmetry.
    #[inline]
    pub(super) fn canonicalize(&self, state: &mut State) {
        if self.uses_symmetry {
            self.sort_processes(state);
        }
    }

    fn sort_processes(&self, state: &mut State) {
        let (swaps, mut keys) = (self.renamings.swaps.iter().enumerate(), self.keys(state));
        while let Some((swap, it)) = swaps.clone().find(|(_, it)| keys[it.0] > keys[it.1]) {
            keys.swap(it.0, it.1);
            self.rename(state, swap);
        }
        let ties = Vec::from_iter(swaps.filter(|(_, it)| keys[it.0] == keys[it.1]).map(|it| it.0));
        if !ties.is_empty() {
            let all = self.orbit(state, &ties, usize::MAX);
            state.copy_from_slice(&all.iter().min_by_key(|one| one.0).expect("it has itself").1);
        }
    }

    /// About `most` of the states that these swaps lead to, with their fingerprints, and `state` first.
    pub(super) fn orbit(
        &self,
        state: &State,
        swaps: &[usize],
        most: usize,
    ) -> Vec<(u64, Vec<u32>)> {
        let mut all = vec![(self.fingerprint(state), state.to_vec())];
        let (mut seen, mut renamed, mut next) = (FxHashSet::from_iter([all[0].0]), Vec::new(), 0);
        while next < all.len() && all.len() < most {
            for &swap in swaps {
                renamed.clone_from(&all[next].1);
                self.rename(&mut renamed, swap);
                let fingerprint = self.fingerprint(&renamed);
                all.extend(seen.insert(fingerprint).then(|| (fingerprint, renamed.clone())));
            }
            next += 1;
        }
        all
    }

    fn keys(&self, state: &State) -> Vec<u64> {
        let (all, mut keys) = (&self.renamings, vec![0_u64; self.processes]);
        let mut add = |images: &Images, value: u32, salt: u64| {
            let parts = &images.parts[value as usize * self.processes..];
            for (key, &part) in keys.iter_mut().zip(parts) {
                *key = key.wrapping_add(scramble(salt << 32 | u64::from(part)));
            }
        };
        self.locals(state).iter().for_each(|&local| add(&all.locals, local, 0));
        add(&all.shared, state[self.processes], 1);
        self.messages(state).iter().for_each(|&message| add(&all.messages, message, 2));
        keys
    }
}
