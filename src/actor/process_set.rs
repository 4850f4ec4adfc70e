//! A set of process ids.

use std::fmt;
use std::iter;

use super::ProcessId;

const WORD_BITS: usize = u64::BITS as usize;

/// An ordered set of process ids, one bit each.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ProcessSet {
    /// Never ends in a zero, so that equal sets compare and hash alike.
    words: Vec<u64>,
}

impl ProcessSet {
    /// The empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a process, and returns whether it is new to the set.
    #[inline]
    pub fn insert(&mut self, process: ProcessId) -> bool {
        let (word, bit) = position(process);
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        let is_new = self.words[word] & bit == 0;
        self.words[word] |= bit;
        is_new
    }

    /// Removes a process, and returns whether it was in the set.
    #[inline]
    pub fn remove(&mut self, process: ProcessId) -> bool {
        if !self.contains(process) {
            return false;
        }
        let (word, bit) = position(process);
        self.words[word] &= !bit;
        while self.words.last() == Some(&0) {
            self.words.pop();
        }
        true
    }

    /// Removes every process.
    pub fn clear(&mut self) {
        self.words.clear();
    }

    /// Whether the process is in the set.
    #[inline]
    pub fn contains(&self, process: ProcessId) -> bool {
        let (word, bit) = position(process);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    /// How many processes the set has.
    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether the set has no process.
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The ids, smallest first.
    pub fn iter(&self) -> impl Iterator<Item = ProcessId> {
        self.words.iter().enumerate().flat_map(|(index, &word)| {
            iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)))
                .take_while(|&rest| rest != 0)
                .map(move |rest| index * WORD_BITS + rest.trailing_zeros() as usize)
        })
    }
}

fn position(process: ProcessId) -> (usize, u64) {
    (process / WORD_BITS, 1 << (process % WORD_BITS))
}

impl Extend<ProcessId> for ProcessSet {
    fn extend<I: IntoIterator<Item = ProcessId>>(&mut self, processes: I) {
        for process in processes {
            self.insert(process);
        }
    }
}

impl FromIterator<ProcessId> for ProcessSet {
    fn from_iter<I: IntoIterator<Item = ProcessId>>(processes: I) -> Self {
        let mut set = Self::new();
        set.extend(processes);
        set
    }
}

impl fmt::Debug for ProcessSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
