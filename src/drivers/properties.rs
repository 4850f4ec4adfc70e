//! Judges a protocol's own properties, one state at a time. Every driver asks here.

use std::sync::Arc;

use super::boxed::Boxed;
use super::handler::{Call, show_progress};
use super::node::Node;
use crate::actor::history::{Entry, History, HistoryJudge};
use crate::actor::{AnyHistoryRule, AnyProperty, BoxedMessage, Caller, Claim, ProcessId, Snapshot};
use crate::error::{Error, Result, catch_message, quietly, require};

/// A set of properties: a bit for each, in the order of their listing.
pub(crate) type PropertySet = u32;

/// A history of up to so many invocations and returns is kept, to say what is wrong with it.
const ENTRIES_KEPT: usize = 128;

#[derive(Clone, Default)]
pub(crate) struct Properties(Arc<[AnyProperty]>);

/// What one state means for the properties.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assessment {
    /// The *always* that it breaks.
    pub(crate) broken: PropertySet,
    /// The *sometimes* that it bears out.
    pub(crate) witnessed: PropertySet,
    /// The *leads-to* whose trigger has held, now or earlier, with no response since.
    pub(crate) pending: PropertySet,
}

/// Shows the properties something other than the whole system, such as one layer of it.
pub(crate) trait Projection: Send {
    /// Takes a process after its step. `None` if that has changed nothing that a property can see.
    fn follow(
        &mut self,
        process: ProcessId,
        node: &Node<Boxed>,
        properties: &Properties,
    ) -> Result<Option<Assessment>>;

    fn duplicate(&self) -> Box<dyn Projection>;
}

impl Clone for Box<dyn Projection> {
    fn clone(&self) -> Self {
        self.duplicate()
    }
}

impl Properties {
    /// `name` is the protocol's.
    pub(crate) fn new(name: &str, all: Vec<AnyProperty>) -> Result<Self> {
        let most = PropertySet::BITS as usize;
        require!(all.len() <= most, "{name} has {} properties; the limit is {most}", all.len());
        for (index, property) in all.iter().enumerate() {
            require!(
                all[..index].iter().all(|earlier| earlier.name != property.name),
                "{name} has two properties `{}`; give each a name of its own",
                property.name.escape_debug()
            );
        }
        Ok(Self(all.into()))
    }

    /// Each with the number of its bit.
    pub(crate) fn all(&self) -> impl Iterator<Item = (usize, &AnyProperty)> {
        self.0.iter().enumerate()
    }

    /// Whether none claims anything.
    pub(crate) fn is_empty(&self) -> bool {
        self.of_states() | self.of_history() == 0
    }

    /// Those that one state, or the history up to it, can break.
    pub(crate) fn always(&self) -> PropertySet {
        self.those(|property| matches!(property.claim, Claim::Always(_) | Claim::History(_)))
    }

    pub(crate) fn of_history(&self) -> PropertySet {
        self.those(|property| matches!(property.claim, Claim::History(_)))
    }

    /// Those that [`assess`](Self::assess) asks.
    pub(crate) fn of_states(&self) -> PropertySet {
        self.those(|property| !matches!(property.claim, Claim::History(_) | Claim::Constraint(_)))
    }

    pub(crate) fn constraints(&self) -> PropertySet {
        self.those(|property| matches!(property.claim, Claim::Constraint(_)))
    }

    pub(crate) fn sometimes(&self) -> PropertySet {
        self.those(|property| matches!(property.claim, Claim::Sometimes(_)))
    }

    pub(crate) fn leads_to(&self) -> PropertySet {
        self.those(|property| matches!(property.claim, Claim::LeadsTo(..)))
    }

    pub(crate) fn named(&self, name: &str) -> PropertySet {
        self.those(|property| property.name == name)
    }

    pub(crate) fn names(&self, set: PropertySet) -> impl Iterator<Item = &'static str> {
        let members = self.0.iter().enumerate().filter(move |(index, _)| set >> index & 1 != 0);
        members.map(|(_, property)| property.name)
    }

    /// The property of that name, as one that outlives the name.
    pub(crate) fn find(&self, name: Option<&str>) -> Option<&'static str> {
        self.first(self.named(name?))
    }

    /// The name of the first in `set`.
    pub(crate) fn first(&self, set: PropertySet) -> Option<&'static str> {
        self.names(set).next()
    }

    /// `pending` is what the state before left open. The *always* in `held` are known to hold.
    pub(crate) fn assess(
        &self,
        held: PropertySet,
        world: &dyn Snapshot,
        pending: PropertySet,
    ) -> Result<Assessment> {
        let mut found = Assessment::default();
        for (index, AnyProperty { name, claim, .. }) in
            self.all().filter(|(index, _)| held >> index & 1 == 0)
        {
            let bit_if = |holds: bool| PropertySet::from(holds) << index;
            let assess = || match claim {
                Claim::Always(condition) => found.broken |= bit_if(!condition(world)),
                Claim::Sometimes(condition) => found.witnessed |= bit_if(condition(world)),
                Claim::LeadsTo(trigger, response) => {
                    let is_owed = pending & bit_if(true) != 0 || trigger(world);
                    found.pending |= bit_if(is_owed && !response(world));
                }
                Claim::Constraint(_) | Claim::History(_) => {}
            };
            ask(name, assess)?;
        }
        Ok(found)
    }

    /// Those of the constraints in `set` that the state lies beyond.
    pub(crate) fn exceeded(&self, set: PropertySet, world: &dyn Snapshot) -> Result<PropertySet> {
        let mut exceeded = 0;
        for (index, AnyProperty { name, claim, .. }) in self.all() {
            if let (Claim::Constraint(holds), 1) = (claim, set >> index & 1) {
                exceeded |= PropertySet::from(!ask(name, || holds(world))?) << index;
            }
        }
        Ok(exceeded)
    }

    /// Those that a whole history breaks, and those for which that is too hard to tell.
    pub(crate) fn assess_history(
        &self,
        history: &History<BoxedMessage>,
    ) -> Result<(PropertySet, PropertySet)> {
        let (mut broken, mut undecided) = (0, 0);
        for (bit, name, rule) in self.history_rules() {
            match ask(name, || holds(rule, history))? {
                Some(true) => {}
                Some(false) => broken |= bit,
                None => undecided |= bit,
            }
        }
        Ok((broken, undecided))
    }

    fn history_rules(&self) -> impl Iterator<Item = (PropertySet, &'static str, &AnyHistoryRule)> {
        self.all().filter_map(|(index, property)| match &property.claim {
            Claim::History(rule) => Some((1 << index, property.name, rule)),
            _ => None,
        })
    }

    fn those(&self, is_wanted: impl Fn(&AnyProperty) -> bool) -> PropertySet {
        self.0
            .iter()
            .enumerate()
            .map(|(index, one)| PropertySet::from(is_wanted(one)) << index)
            .sum()
    }
}

/// Runs a property's code.
fn ask<T>(name: &'static str, question: impl FnOnce() -> T) -> Result<T> {
    Call::Property(name)
        .run(|| quietly(|| catch_message(question)))
        .map_err(|message| Error::PropertyPanicked { property: name, message })
}

fn holds(rule: &AnyHistoryRule, history: &History<BoxedMessage>) -> Option<bool> {
    let mut judge = (rule.judge)(show_progress);
    history.passes(|entry| judge.follow(entry))
}

/// Why a verdict says nothing about that property of the history.
pub(crate) fn undecided(name: &str) -> String {
    format!(
        "`{}` was not decided, as the calls have too many orders; make fewer at once, as with `Actor::CALLS_AT_ONCE`",
        name.escape_debug()
    )
}

/// Follows the properties along one execution.
#[derive(Clone)]
pub(crate) struct Judge {
    pub(crate) properties: Properties,
    /// The properties that count.
    pub(crate) focus: PropertySet,
    pub(crate) pending: PropertySet,
    /// The *sometimes* that some state has borne out.
    pub(crate) witnessed: PropertySet,
    /// Each time that some *always* broke for the first time, and after how many steps.
    broken: Vec<(PropertySet, usize)>,
    /// One for each property of the history, from the first call on.
    history_judges: Vec<Option<Box<dyn HistoryJudge>>>,
    /// Those whose judges have given up.
    undecided: PropertySet,
    /// `None` if no property asks about it, or it has grown beyond `entries_kept`.
    pub(crate) history: Option<History<BoxedMessage>>,
    pub(crate) entries_kept: usize,
    /// For each of those that has broken, the call that did it and the history up to then.
    witnesses: Vec<(PropertySet, Caller, Option<History<BoxedMessage>>)>,
}

impl Judge {
    pub(crate) fn new(properties: Properties) -> Self {
        Self {
            focus: properties.those(|_| true),
            history_judges: properties.history_rules().map(|_| None).collect(),
            undecided: 0,
            history: (properties.of_history() != 0).then(History::new),
            entries_kept: ENTRIES_KEPT,
            witnesses: Vec::new(),
            properties,
            pending: 0,
            witnessed: 0,
            broken: Vec::new(),
        }
    }

    /// Takes what the step with that number adds to the history.
    pub(crate) fn follow(&mut self, entry: Entry<BoxedMessage>, steps: usize) -> Result<()> {
        self.history.take_if(|history| history.entries().len() >= self.entries_kept);
        self.history.iter_mut().for_each(|history| history.push(entry.clone()));
        let settled = self.witnesses.iter().fold(self.undecided, |set, witness| set | witness.0);
        for ((bit, name, rule), judge) in
            self.properties.history_rules().zip(&mut self.history_judges)
        {
            if bit & self.focus & !settled == 0 {
                continue;
            }
            match ask(name, || {
                judge.get_or_insert_with(|| (rule.judge)(show_progress)).follow(entry.clone())
            })? {
                Some(true) => {}
                Some(false) => {
                    self.broken.push((bit, steps));
                    self.witnesses.push((bit, entry.caller(), self.history.clone()));
                }
                None => self.undecided |= bit,
            }
        }
        Ok(())
    }

    /// The first property of the history that it has given up on.
    pub(crate) fn undecided(&self) -> Option<&'static str> {
        self.properties.first(self.undecided & self.focus)
    }

    /// The calls that have no order, if the broken property of that name asks for one. Of a long history
    /// it knows only the last.
    pub(crate) fn unordered(&self, name: &str) -> Vec<Caller> {
        let mut rules = self.properties.history_rules();
        let found = rules.find(|rule| rule.1 == name && rule.2.asks_for_order).and_then(
            |(bit, name, rule)| {
                let (_, last, history) = self.witnesses.iter().find(|witness| witness.0 == bit)?;
                let fails = |history: &_| holds(rule, history) == Some(false);
                let culprits =
                    history.as_ref().and_then(|all| ask(name, || all.culprits(fails)).ok());
                Some(culprits.unwrap_or(vec![*last]))
            },
        );
        found.unwrap_or_default()
    }

    /// A name that no property has, perhaps since it was reworded, changes nothing.
    pub(crate) fn focus_on(&mut self, name: &str) {
        self.focus =
            Some(self.properties.named(name)).filter(|&set| set != 0).unwrap_or(self.focus);
    }

    pub(crate) fn note(&mut self, assessment: Assessment, steps: usize) {
        let known = self.broken.iter().fold(0, |known, (set, _)| known | set);
        let new = assessment.broken & !known;
        self.broken.extend((new != 0).then_some((new, steps)));
        self.pending = assessment.pending;
        self.witnessed |= assessment.witnessed;
    }

    /// The first *always* that broke, and after how many steps.
    pub(crate) fn broken(&self) -> Option<(&'static str, usize)> {
        let mut all = self.broken.iter();
        all.find_map(|&(set, steps)| Some((self.properties.first(set & self.focus)?, steps)))
    }

    pub(crate) fn pending(&self) -> PropertySet {
        self.pending & self.focus
    }

    /// The first *leads-to* that waits for its response.
    pub(crate) fn open(&self) -> Option<&'static str> {
        self.properties.first(self.pending())
    }
}
