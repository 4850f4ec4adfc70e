//! Judges a protocol's own properties, one state at a time. Every driver asks here.

use std::sync::Arc;

use super::boxed::Boxed;
use super::handler::Call;
use super::node::Node;
use crate::actor::{AnyProperty, Claim, ProcessId, Snapshot};
use crate::error::{Error, Result, catch_message, quietly, require};

/// A set of properties: a bit for each, in the order of their listing.
pub(crate) type PropertySet = u32;

#[derive(Clone, Default)]
pub(crate) struct Properties(Arc<[AnyProperty]>);

/// What one state means for the properties.
#[derive(Clone, Copy, Debug, Default)]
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

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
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
            };
            Call::Property(name)
                .run(|| quietly(|| catch_message(assess)))
                .map_err(|message| Error::PropertyPanicked { property: name, message })?;
        }
        Ok(found)
    }

    fn those(&self, is_wanted: impl Fn(&AnyProperty) -> bool) -> PropertySet {
        self.0
            .iter()
            .enumerate()
            .map(|(index, one)| PropertySet::from(is_wanted(one)) << index)
            .sum()
    }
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
}

impl Judge {
    pub(crate) fn new(properties: Properties) -> Self {
        Self {
            focus: properties.those(|_| true),
            properties,
            pending: 0,
            witnessed: 0,
            broken: Vec::new(),
        }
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
