//! Follows a history for one property, whatever its specification and its messages.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::linearizable::Linearizer;
use super::sequential::Sequencer;
use super::{Entry, History, Specification};
use crate::actor::{BoxedMessage, Caller, Constant, Message};

pub(crate) trait HistoryJudge: Send {
    /// Whether the property holds with this entry too. `None` if that is too hard to tell.
    /// Unless it does, this must be the last.
    fn follow(&mut self, entry: Entry<BoxedMessage>) -> Option<bool>;

    fn duplicate(&self) -> Box<dyn HistoryJudge>;
}

impl Clone for Box<dyn HistoryJudge> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

/// What a property claims of the history.
#[derive(Clone, Copy, Debug)]
pub(crate) enum HistoryRule<M> {
    /// That there is an order of its calls.
    Order(fn(Progress) -> Box<dyn HistoryJudge>),
    Condition(fn(&History<M>) -> bool),
}

impl<M: Message> HistoryRule<M> {
    pub(crate) fn linearizable<S: Specification<M> + Default>() -> Self {
        Self::Order(|progress| {
            erase(
                Linearizer::new(Reporting(S::default(), Constant(progress))),
                Linearizer::<_, M>::follow,
            )
        })
    }

    pub(crate) fn sequential<S: Specification<M> + Default>() -> Self {
        Self::Order(|progress| {
            erase(
                Sequencer::new(Reporting(S::default(), Constant(progress))),
                Sequencer::<_, M>::follow,
            )
        })
    }

    pub(crate) fn judge(self, progress: Progress) -> Box<dyn HistoryJudge> {
        match self {
            Self::Order(new) => new(progress),
            Self::Condition(holds) => erase((History::new(), holds), |(history, holds), entry| {
                history.push(entry);
                Some(holds(history))
            }),
        }
    }
}

/// Is called for each try of a search, so that a long one is not taken for user's code that hangs.
pub(crate) type Progress = fn();

#[derive(Clone, PartialEq, Eq, Hash)]
struct Reporting<S>(S, Constant<Progress>);

impl<M, S: Specification<M>> Specification<M> for Reporting<S> {
    fn apply(&mut self, operation: &M) -> M {
        self.1.0();
        self.0.apply(operation)
    }
}

type Follow<J, M> = fn(&mut J, Entry<M>) -> Option<bool>;

fn erase<J: Clone + Send + 'static, M: Message>(
    judge: J,
    follow: Follow<J, M>,
) -> Box<dyn HistoryJudge> {
    Box::new((judge, follow))
}

impl<J: Clone + Send + 'static, M: Message> HistoryJudge for (J, Follow<J, M>) {
    fn follow(&mut self, entry: Entry<BoxedMessage>) -> Option<bool> {
        self.1(&mut self.0, entry.map(BoxedMessage::unbox))
    }

    fn duplicate(&self) -> Box<dyn HistoryJudge> {
        Box::new(self.clone())
    }
}

impl<M: Clone + Eq + Hash> History<M> {
    /// Whether the calls have an order in which `object` gives the same answers, and in which none comes after
    /// one that it [precedes](super::Call::precedes). A call with no answer may be left out.
    ///
    /// `None` if so many calls overlap that the search gives up.
    pub fn is_linearizable(&self, object: impl Specification<M>) -> Option<bool> {
        let mut linearizer = Linearizer::new(object);
        let calls = self.calls();
        self.passes(|entry| {
            let caller = entry.caller();
            let lost =
                calls[caller.number as usize].answer.is_none().then_some(Entry::Lose(caller));
            let holds = linearizer.follow(entry);
            lost.map_or(holds, |lost| linearizer.follow(lost))
        })
    }

    /// The same, but only calls at one process have to keep their order. That must hold after each return, so
    /// no call may have seen one that had not begun.
    pub fn is_sequentially_consistent(&self, object: impl Specification<M>) -> Option<bool> {
        let mut sequencer = Sequencer::new(object);
        self.passes(|entry| sequencer.follow(entry))
    }

    /// Each call gets its place among the [`calls`](Self::calls) for a number, so that no two have one.
    pub(crate) fn passes(&self, follow: impl FnMut(Entry<M>) -> Option<bool>) -> Option<bool> {
        let (mut numbers, mut open) = (0.., FxHashMap::default());
        let renumber = |entry: &Entry<M>| match entry.clone() {
            Entry::Invoke(caller, operation) => {
                let renumbered = Caller { number: numbers.next()?, ..caller };
                open.insert(caller, renumbered);
                Some(Entry::Invoke(renumbered, operation))
            }
            Entry::Return(caller, answer) => Some(Entry::Return(open.remove(&caller)?, answer)),
            Entry::Lose(_) => None,
        };
        let mut findings = self.entries().iter().filter_map(renumber).map(follow);
        findings.find(|holds| *holds != Some(true)).unwrap_or(Some(true))
    }

    /// A few calls that have no order, whatever the others return and when. `fails` asks of a history.
    pub(crate) fn culprits(&self, fails: impl Fn(&Self) -> bool) -> Vec<Caller> {
        let answered = |history: &Self| {
            let calls = history.calls().into_iter();
            Vec::from_iter(calls.filter(|call| call.answer.is_some()).map(|call| call.caller))
        };
        let least = answered(self).into_iter().fold(self.clone(), |history, caller| {
            let is_kept =
                |entry: &&_| !matches!(entry, Entry::Return(other, _) if *other == caller);
            let without = Self::of(history.entries().iter().filter(is_kept).cloned());
            if fails(&without) { without } else { history }
        });
        answered(&least)
    }
}
