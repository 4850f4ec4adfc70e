//! Renames every local state, message and history, and holds the protocol to its claim of symmetry.
//!
//! Each transition is worked out under every renaming too, and must come to the renamed result. So for the
//! handlers the claim is proved, as far as the search goes.

use super::locals::{Local, Locals};
use super::renamings::{Images, Renamings};
use super::symmetry::{Orbits, wrong_symmetry};
use super::tables::{LocalId, MessageId, Shared, TransitionId};
use crate::actor::history::History;
use crate::actor::{Message, ProcessId, Renaming};
use crate::drivers::spec::Spec;
use crate::error::{Error, Result, require};
use crate::trace::Step;

impl Locals {
    pub(super) fn use_symmetry(&mut self, spec: &Spec) -> Result<()> {
        let processes = self.tables.processes;
        let symmetry = spec.call("symmetry", || spec.symmetry(processes))?.ok_or_else(|| {
            Error::Invalid(format!(
                "{} declares no processes interchangeable, so symmetry would be unsound; leave it off",
                spec.name
            ))
        })?;
        let swaps = symmetry.swaps.clone();
        let orbits = Orbits { spec: spec.clone(), symmetry, tested: 0 };
        for (&swap, process) in swaps.iter().flat_map(|it| (0..processes).map(move |id| (it, id))) {
            let inputs = |id: ProcessId| {
                (0..).map_while(|number| self.inputs.get(id, number)).collect::<Vec<_>>()
            };
            let rename = |(operation, message)| Ok((operation, orbits.message(message, swap)?));
            let renamed: Vec<_> = inputs(process).into_iter().map(rename).collect::<Result<_>>()?;
            if renamed != inputs(swap.of(process)) {
                let how = format!(
                    "renaming the inputs of process {process} gives other ones, or another order"
                );
                return Err(wrong_symmetry(spec, swap, &how));
            }
        }
        self.tables.uses_symmetry = !swaps.is_empty();
        (self.tables.renamings, self.orbits) =
            (Renamings { swaps, ..Renamings::default() }, Some(orbits));
        Ok(())
    }

    /// Gives the tables the images of all that they have got since the last time.
    pub(super) fn close_orbits(&mut self) -> Result<()> {
        // While it is taken, working out an image starts no closing of its own.
        let Some(mut orbits) = self.orbits.take_if(|_| self.tables.uses_symmetry) else {
            return Ok(());
        };
        let closed = self.close(&mut orbits);
        self.orbits = Some(orbits);
        closed
    }

    fn close(&mut self, orbits: &mut Orbits) -> Result<()> {
        self.rename_all(orbits)?;
        while orbits.tested < self.tables.transitions.len() {
            for swap in 0..orbits.symmetry.swaps.len() {
                self.test_transition(orbits, orbits.tested as TransitionId, swap)?;
            }
            orbits.tested += 1;
        }
        Ok(())
    }

    fn rename_all(&mut self, orbits: &Orbits) -> Result<()> {
        self.rename_each(
            orbits,
            |all| &mut all.locals,
            |it| it.tables.facts.len(),
            |this, local, swap| {
                let Local { process, mut node, allowance } = this.local(local).clone();
                let machine = node.machine;
                node.machine = orbits.call(|| (orbits.symmetry.process)(machine, swap))?;
                Ok(this.intern(Local { process: swap.of(process), node, allowance }))
            },
        )?;
        self.rename_each(
            orbits,
            |all| &mut all.messages,
            |it| it.tables.links.len(),
            |this, id, swap| {
                let ((from, to, message), time_left) = this.messages[id as usize].clone();
                let message = (swap.of(from), swap.of(to), orbits.message(message, swap)?);
                Ok(this.intern_message(message, time_left))
            },
        )?;
        self.rename_each(
            orbits,
            |all| &mut all.shared,
            |it| it.tables.shared.len(),
            |this, id, swap| {
                let shared = this.tables.shared[id as usize];
                let entries = this.histories[shared.history as usize].entries().iter();
                let entries: Vec<_> =
                    entries.map(|one| orbits.entry(one, swap)).collect::<Result<_>>()?;
                let history = this.intern_history(History::of(entries))?;
                let broken = |history: u32| this.tables.broken_by_history[history as usize];
                if let Some(name) = this.properties.first(broken(history) ^ broken(shared.history))
                {
                    let how = format!("`{}` tells them apart", name.escape_debug());
                    return Err(wrong_symmetry(&orbits.spec, swap, &how));
                }
                Ok(this.tables.shared.insert_full(Shared { history, ..shared }).0 as u32)
            },
        )
    }

    /// For one kind of value, of which there are `count`. Each image is a value too, and gets its own.
    fn rename_each(
        &mut self,
        orbits: &Orbits,
        images: fn(&mut Renamings) -> &mut Images,
        count: fn(&Self) -> usize,
        rename: impl Fn(&mut Self, u32, Renaming) -> Result<u32>,
    ) -> Result<()> {
        let (swaps, processes) = (&orbits.symmetry.swaps, self.tables.processes);
        let first = images(&mut self.tables.renamings).after.len() / swaps.len();
        let mut value = first;
        while value < count(self) {
            self.require_room()?;
            for &swap in swaps {
                let image = rename(self, value as u32, swap)?;
                images(&mut self.tables.renamings).after.push(image);
            }
            self.quota.charge(swaps.len());
            self.bytes += 2 * size_of::<u32>() * (swaps.len() + processes);
            value += 1;
        }
        let Images { after, parts } = images(&mut self.tables.renamings);
        let image = |value: usize, swap: usize| after[value * swaps.len() + swap] as usize;
        let mut all =
            (first..value).flat_map(|value| (0..swaps.len()).map(move |swap| (value, swap)));
        if let Some((_, swap)) = all.find(|&(value, swap)| image(image(value, swap), swap) != value)
        {
            return Err(wrong_symmetry(
                &orbits.spec,
                swaps[swap],
                "swapping them twice changes something",
            ));
        }
        // All pairs of a value and a process that renamings lead to get the number of the first.
        parts.resize(value * processes, u32::MAX);
        for pair in first * processes..parts.len() {
            let mut open = vec![pair];
            while let Some(next) = open.pop() {
                if parts[next] == u32::MAX {
                    parts[next] = pair as u32;
                    let (value, process) = (next / processes, next % processes);
                    let renamed = |(swap, it): (usize, &Renaming)| {
                        image(value, swap) * processes + it.of(process)
                    };
                    open.extend(swaps.iter().enumerate().map(renamed));
                }
            }
        }
        Ok(())
    }

    /// One state has as many renamings as there are orders of the ids in it.
    fn require_room(&mut self) -> Result<()> {
        self.is_out_of_room = self.limits.is_exceeded(0, self.bytes);
        require!(
            !self.is_out_of_room,
            "a limit came before a state was renamed in all ways; check fewer processes"
        );
        Ok(())
    }

    fn test_transition(
        &mut self,
        orbits: &Orbits,
        transition: TransitionId,
        swap: usize,
    ) -> Result<()> {
        self.require_room()?;
        let (all, renaming) = (&self.tables.renamings, orbits.symmetry.swaps[swap]);
        let details = self.tables.details(transition).clone();
        let before: LocalId = all.image(&all.locals, details.before, swap);
        let message =
            Some(details.step.number() as MessageId).filter(|_| details.step.is_of_message());
        let twin = match message.map(|message| all.image(&all.messages, message, swap)) {
            Some(message) => self.ask(|tables| tables.delivery(before, message).map(Some)),
            None => self.ask(|tables| {
                Ok(tables
                    .own_transitions(before)?
                    .find(|&own| tables.details(own).step == details.step))
            }),
        };
        let twin = match twin {
            Err(Error::Panicked { .. }) => None,
            twin => twin?,
        };
        self.rename_all(orbits)?;
        let (tables, all) = (&self.tables, &self.tables.renamings);
        let own = tables.transition(transition);
        // Messages that may overtake each other have no order.
        let sorted = |mut sends: Vec<MessageId>| {
            sends.sort_by_key(|&it| (tables.link(it), if tables.reorder { it } else { 0 }));
            sends
        };
        let sends = sorted(
            tables.sends(own).iter().map(|&it| all.image(&all.messages, it, swap)).collect(),
        );
        let entries =
            self.entries[own.entries as usize].iter().map(|one| orbits.entry(one, renaming));
        let entries: Vec<_> = entries.collect::<Result<_>>()?;
        let is_alike = twin.map(|twin| tables.transition(twin)).is_some_and(|twin| {
            twin.next == all.image(&all.locals, own.next, swap)
                && sorted(tables.sends(twin).to_vec()) == sends
                && self.entries[twin.entries as usize] == entries
        });
        if is_alike {
            return Ok(());
        }
        let Local { process, node, .. } = self.local(details.before);
        let what = match details.step {
            Step::Message(id, _) => {
                let (from, _, message) = self.message(id as MessageId);
                format!("on {} from process {from}", message.label())
            }
            ref step => format!("in `{}`", self.input(*process, step).method()),
        };
        let how = format!(
            "with their ids swapped, process {process} does something else {what}, in the state {:?}",
            node.machine
        );
        Err(wrong_symmetry(&orbits.spec, renaming, &how))
    }
}
