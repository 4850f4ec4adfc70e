//! Decides linearizability while a history grows, after Wing and Gong, and Lowe.
//!
//! A call need not take effect until some call returns. So the search goes from one return to the next,
//! depth first, and there tries which of the open calls take effect. It stops at the latest return, and keeps
//! the ways that it has not tried, in case a later answer refutes this one.

use std::collections::{BTreeMap, VecDeque};
use std::hash::Hash;
use std::mem;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::specification::MOST_TRIES;
use super::{Entry, Specification};
use crate::actor::Caller;

/// Older returns are searched to the end and forgotten, so a long history takes no more memory.
const RETURNS_KEPT: usize = 64;
/// Where that takes more tries than this for each, it is put off.
const TRIES_TO_FORGET: usize = 256;

#[derive(Clone)]
pub(super) struct Linearizer<S, M> {
    /// The operation of each call that still matters, and its answer once that has come.
    calls: FxHashMap<Caller, (M, Option<M>)>,
    open: Vec<Caller>,
    /// The operations of the calls that never return, each with how many returns came before each such call
    /// was lost. It may take effect at any later time, and one does as well as another.
    lost: IndexMap<M, Vec<usize>, FxBuildHasher>,
    returns: VecDeque<Return<S, M>>,
    /// How many returns came before those.
    forgotten: usize,
    returns_kept: usize,
    /// Each with the number of the return that it has come to. The last is tried first.
    untried: Vec<(usize, Way<S, M>)>,
    /// The ways that have passed all returns.
    arrived: Vec<Way<S, M>>,
}

/// The open calls that have taken effect, sorted, with the answers that they must get.
type Early<M> = Vec<(Caller, M)>;
/// How many lost calls have taken effect, by the place of their operation.
type Spent = BTreeMap<usize, usize>;

/// What an order of some calls leaves behind.
#[derive(Clone)]
struct Way<S, M> {
    state: S,
    early: Early<M>,
    spent: Spent,
}

#[derive(Clone)]
struct Return<S, M> {
    caller: Caller,
    /// Just before it, so with this one.
    open: Vec<Caller>,
    /// The ways that have come to it: each `spent`, by `state` and `early`.
    seen: FxHashMap<(S, Early<M>), Vec<Spent>>,
}

impl<S: Specification<M>, M: Clone + Eq + Hash> Linearizer<S, M> {
    pub(super) fn new(state: S) -> Self {
        Self {
            calls: FxHashMap::default(),
            open: Vec::new(),
            lost: IndexMap::default(),
            returns: VecDeque::new(),
            forgotten: 0,
            returns_kept: RETURNS_KEPT,
            untried: Vec::new(),
            arrived: vec![Way { state, early: Vec::new(), spent: Spent::new() }],
        }
    }

    /// Whether the history is linearizable with this entry too. `None` if there are too many orders to try.
    pub(super) fn follow(&mut self, entry: Entry<M>) -> Option<bool> {
        let place = self.open.iter().position(|&open| open == entry.caller());
        match (entry, place) {
            (Entry::Invoke(caller, operation), _) => {
                self.calls.insert(caller, (operation, None));
                self.open.push(caller);
            }
            (Entry::Lose(_), Some(place)) => {
                let operation = self.calls[&self.open.remove(place)].0.clone();
                self.lost.entry(operation).or_default().push(self.forgotten + self.returns.len());
            }
            (Entry::Return(caller, answer), Some(place)) => {
                self.add_return(caller, answer);
                self.open.remove(place);
                return self.search();
            }
            (_, None) => {}
        }
        Some(true)
    }

    fn add_return(&mut self, caller: Caller, answer: M) {
        self.calls.get_mut(&caller).expect("it is open").1 = Some(answer);
        let (open, seen) = (self.open.clone(), FxHashMap::default());
        let number = self.forgotten + self.returns.len();
        // It may have only looked, at any time since it began.
        let earlier = self.returns.iter().rev().take_while(|one| one.open.contains(&caller));
        let mut looks = Vec::new();
        for earlier in number - earlier.count()..number {
            let looked = |way: Way<S, M>| {
                Some((earlier, self.after(&way, caller).filter(|it| it.state == way.state)?))
            };
            looks.extend(self.seen_at(earlier).filter_map(looked));
        }
        self.returns.push_back(Return { caller, open, seen });
        let (likely, unlikely): (Vec<_>, Vec<_>) = mem::take(&mut self.arrived)
            .into_iter()
            .map(|way| (number, way))
            .partition(|(_, way)| way.has_done(caller) || self.after(way, caller).is_some());
        for (number, way) in unlikely.into_iter().chain(looks).chain(likely) {
            self.add(number, way);
        }
    }

    fn search(&mut self) -> Option<bool> {
        for _ in 0..MOST_TRIES {
            if !self.arrived.is_empty() {
                if self.returns.len() > 2 * self.returns_kept {
                    self.forget();
                }
                return Some(true);
            }
            let Some((number, way)) = self.untried.pop() else { return Some(false) };
            self.go_on(number, way, false);
        }
        None
    }

    /// Tries all that is left at the older returns. If that is too much, it keeps more of them.
    fn forget(&mut self) {
        let end = self.forgotten + self.returns_kept;
        let (mut older, mut newer): (Vec<_>, Vec<_>) =
            mem::take(&mut self.untried).into_iter().partition(|(number, _)| *number < end);
        // The answer of a call that is still open will come too late to look back.
        for number in self.forgotten..end {
            if self.at(number).open.iter().any(|caller| self.open.contains(caller)) {
                older.extend(self.seen_at(number).map(|way| (number, way)));
            }
        }
        // In the order of the returns, so that the ways that spend fewer lost calls come first.
        let mut by_return = vec![VecDeque::new(); self.returns_kept];
        older
            .into_iter()
            .for_each(|(number, way)| by_return[number - self.forgotten].push_back(way));
        let (mut found, mut tries, most) = (Vec::new(), 0, TRIES_TO_FORGET * self.returns_kept);
        for number in self.forgotten..end {
            while let Some(way) = by_return[number - self.forgotten].pop_front() {
                tries += 1;
                if tries > most {
                    found.push((number, way));
                    continue;
                }
                self.go_on(number, way, true);
                for (next, way) in self.untried.drain(..) {
                    match by_return.get_mut(next - self.forgotten) {
                        Some(ways) => ways.push_back(way),
                        None => found.push((next, way)),
                    }
                }
            }
        }
        found.append(&mut newer);
        self.untried = found;
        if tries > most {
            return self.returns_kept *= 4;
        }
        for Return { caller, .. } in self.returns.drain(..self.returns_kept) {
            self.calls.remove(&caller);
        }
        self.forgotten = end;
    }

    /// Adds the ways that are one call longer. Unless it `guesses`, a call that only looks waits for its answer.
    fn go_on(&mut self, number: usize, mut way: Way<S, M>, guesses: bool) {
        let is_refuted = |(caller, answer): &(Caller, M)| {
            self.calls[caller].1.as_ref().is_some_and(|real| real != answer)
        };
        if way.early.iter().any(is_refuted) {
            return;
        }
        let Return { caller: returning, ref open, .. } = *self.at(number);
        if way.has_done(returning) {
            way.early.retain(|(caller, _)| *caller != returning);
            return self.add(number + 1, way);
        }
        let (changes, mut longer) = (|next: &Way<S, M>| next.state != way.state, Vec::new());
        for (place, (operation, since)) in self.lost.iter().enumerate() {
            let spent = way.spent.get(&place).copied().unwrap_or(0);
            if since.get(spent).is_some_and(|&since| since <= number) {
                let mut next = way.clone();
                next.state.apply(operation);
                next.spent.insert(place, spent + 1);
                longer.extend(Some(next).filter(changes));
            }
        }
        for &caller in open.iter().rev().filter(|&&one| one != returning) {
            let may_look = guesses || self.calls[&caller].1.is_some();
            longer.extend(self.after(&way, caller).filter(|next| may_look || changes(next)));
        }
        longer.extend(self.after(&way, returning));
        longer.into_iter().for_each(|next| self.add(number, next));
    }

    /// `None` if the call has taken effect already, or would get the wrong answer.
    fn after(&self, way: &Way<S, M>, caller: Caller) -> Option<Way<S, M>> {
        let place = way.early.binary_search_by_key(&caller, |(early, _)| *early).err()?;
        let ((operation, real), mut state) = (&self.calls[&caller], way.state.clone());
        let answer = state.apply(operation);
        real.as_ref().is_none_or(|real| *real == answer).then(|| {
            let mut early = way.early.clone();
            early.insert(place, (caller, answer));
            Way { state, early, spent: way.spent.clone() }
        })
    }

    /// Leaves a way out if one has come as far with no more lost calls.
    fn add(&mut self, number: usize, mut way: Way<S, M>) {
        let Some(Return { open, seen, .. }) = self.returns.get_mut(number - self.forgotten) else {
            return self.arrived.push(way);
        };
        for (lost, _) in way.early.extract_if(.., |(caller, _)| !open.contains(caller)) {
            let place = self.lost.get_index_of(&self.calls[&lost].0).expect("it is lost");
            *way.spent.entry(place).or_default() += 1;
        }
        let alike = seen.entry((way.state.clone(), way.early.clone())).or_default();
        let is_within = |fewer: &Spent, more: &Spent| {
            fewer.iter().all(|(it, count)| more.get(it) >= Some(count))
        };
        if !alike.iter().any(|known| is_within(known, &way.spent)) {
            alike.retain(|known| !is_within(&way.spent, known));
            alike.push(way.spent.clone());
            self.untried.push((number, way));
        }
    }

    fn at(&self, number: usize) -> &Return<S, M> {
        &self.returns[number - self.forgotten]
    }

    fn seen_at(&self, number: usize) -> impl Iterator<Item = Way<S, M>> {
        self.at(number).seen.iter().flat_map(|((state, early), all)| {
            all.iter().map(|it| Way {
                state: state.clone(),
                early: early.clone(),
                spent: it.clone(),
            })
        })
    }
}

impl<S, M> Way<S, M> {
    fn has_done(&self, caller: Caller) -> bool {
        self.early.iter().any(|(early, _)| *early == caller)
    }
}
