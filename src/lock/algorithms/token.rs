//! The property that all token algorithms have.

use crate::actor::{Message, ProcessId, Property, World};

/// The state of an algorithm whose token travels in messages of the kind `TOKEN`.
pub(super) trait HasToken: 'static {
    /// Whether process `me` has the token. One that is inside counts as having it anyway.
    fn has_token(&self, me: ProcessId) -> bool;
}

const TOKEN: &str = "TOKEN";

/// At most one, since a token can be lost.
pub(super) fn one_token<S: HasToken, M: Message>() -> Property<S, M> {
    let property = Property::always("there is at most one token", |world: &World<'_, S, M>| {
        let held = (0..world.processes()).filter(|&id| has_token(world, id)).count();
        held + world.messages().filter(|(_, _, message)| message.kind() == TOKEN).count() <= 1
    });
    property.counting(TOKEN, has_token)
}

fn has_token<S: HasToken, M: Message>(world: &World<'_, S, M>, id: ProcessId) -> bool {
    world.is_inside(id) || (world.state(id).has_token(id) && !world.is_down(id))
}
