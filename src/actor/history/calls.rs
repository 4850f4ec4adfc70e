//! A history as a value.

use std::mem::discriminant;

use rustc_hash::FxHashMap;

use crate::actor::Caller;

/// The operations `M` that clients have invoked, and the answers that they have got.
///
/// Of time it keeps only which calls had returned before which others began. Two histories that agree in
/// that are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History<M> {
    /// Invocations that follow each other are sorted by caller, and so are such returns.
    entries: Vec<Entry<M>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Entry<M> {
    Invoke(Caller, M),
    Return(Caller, M),
    /// It will never return, and may take effect all the same. That only spares a search some work.
    Lose(Caller),
}

/// One operation in a [`History`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a, M> {
    /// Which call it is, at which actor.
    pub caller: Caller,
    /// What was asked.
    pub operation: &'a M,
    /// `None` if it is still open, has timed out, or was ended by a crash.
    pub answer: Option<&'a M>,
    invoked: usize,
    returned: usize,
}

impl<M> Call<'_, M> {
    /// Whether it had returned before `other` was invoked.
    pub fn precedes(&self, other: &Self) -> bool {
        self.returned < other.invoked
    }
}

impl<M> Entry<M> {
    pub(crate) fn caller(&self) -> Caller {
        let (Self::Invoke(caller, _) | Self::Return(caller, _) | Self::Lose(caller)) = self;
        *caller
    }

    pub(crate) fn map<Other>(self, convert: impl FnOnce(M) -> Other) -> Entry<Other> {
        match self {
            Self::Invoke(caller, operation) => Entry::Invoke(caller, convert(operation)),
            Self::Return(caller, answer) => Entry::Return(caller, convert(answer)),
            Self::Lose(caller) => Entry::Lose(caller),
        }
    }
}

impl<M> Default for History<M> {
    fn default() -> Self {
        Self { entries: Vec::new() }
    }
}

impl<M> History<M> {
    /// One with no call.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a call. If `caller` has one open, that one will never return.
    pub fn invoke(&mut self, caller: Caller, operation: M) {
        self.push(Entry::Invoke(caller, operation));
    }

    /// Adds the return of a call. It counts only if that call is open.
    pub fn answer(&mut self, caller: Caller, answer: M) {
        self.push(Entry::Return(caller, answer));
    }

    /// All calls. None comes after one that it [precedes](Call::precedes).
    pub fn calls(&self) -> Vec<Call<'_, M>> {
        let (mut calls, mut open) = (Vec::new(), FxHashMap::default());
        for (time, entry) in self.entries.iter().enumerate() {
            match *entry {
                Entry::Invoke(caller, ref operation) => {
                    open.insert(caller, calls.len());
                    let (invoked, returned) = (time, usize::MAX);
                    calls.push(Call { caller, operation, answer: None, invoked, returned });
                }
                Entry::Return(caller, ref answer) => {
                    if let Some(call) = open.remove(&caller).map(|place| &mut calls[place]) {
                        (call.answer, call.returned) = (Some(answer), time);
                    }
                }
                Entry::Lose(_) => {}
            }
        }
        calls
    }

    pub(crate) fn entries(&self) -> &[Entry<M>] {
        &self.entries
    }

    pub(crate) fn push(&mut self, entry: Entry<M>) {
        let is_later = |other: &&Entry<M>| {
            discriminant(*other) == discriminant(&entry) && other.caller() > entry.caller()
        };
        if !matches!(entry, Entry::Lose(_)) {
            let later = self.entries.iter().rev().take_while(is_later).count();
            self.entries.insert(self.entries.len() - later, entry);
        }
    }

    pub(crate) fn of(entries: impl IntoIterator<Item = Entry<M>>) -> Self {
        let mut history = Self::new();
        entries.into_iter().for_each(|entry| history.push(entry));
        history
    }
}
