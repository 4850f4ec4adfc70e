//! A word that one thread sets and another waits for and clears, as in `park`.

use std::sync::atomic::Ordering::{Acquire, Release};

use crate::model::graph::{Otherwise, Request, Word};

pub(crate) fn give(token: Word) -> Request {
    token.update(Release, [0; 2], |_, _| Some(1))
}

pub(crate) fn take(token: Word, blocks: bool) -> Request {
    let take = token.update(Acquire, [0; 2], |old, _| (old == 1).then_some(0));
    if blocks { take.otherwise(Otherwise::Blocks) } else { take }
}
