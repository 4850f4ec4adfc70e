//! What a search that has passed has left out, in words for people.

use super::model::Model;
use super::safety::Safety;
use crate::actor::history::Entry;

/// The constraints and the depth that have kept the search from some states.
pub(super) fn cut_by(model: &Model) -> Vec<String> {
    let Model { properties, exceeded, bounds, is_too_deep, .. } = model;
    let constraints =
        properties.names(*exceeded).map(|it| format!("the constraint `{}`", it.escape_debug()));
    let depth = bounds.depth.filter(|_| *is_too_deep).map(|steps| format!("a depth of {steps}"));
    constraints.chain(depth).collect()
}

pub(super) fn caveats(model: &Model, safety: &Safety, states: u64) -> Vec<String> {
    let Model { bounds, has_left_out_timers, properties, locals, spec, .. } = model;
    let asks_history = properties.of_history() & !bounds.ignored != 0;
    let has_answer = |entries: &Vec<_>| entries.iter().any(|it| matches!(it, Entry::Return(..)));
    let uses_symmetry = locals.tables.uses_symmetry;
    let all = [
        (
            states == 1,
            "nothing can happen at all; an actor lists its messages from outside in `inputs`",
        ),
        (
            *has_left_out_timers,
            "a loop counts only if its timers outlast the messages, or fire together with one \
                 of their length",
        ),
        (
            model.has_barred_timers(),
            "only a few timers may fire while a message is on its way; `check \
                 --early-timeouts` allows more",
        ),
        (
            bounds.recover
                && bounds.partitions == 0
                && bounds.cuts < 2
                && bounds.crashes == 0
                && bounds.suspicions == 0,
            "no view ever changes; that takes `--crashes`, `--suspicions` or `--partitions`",
        ),
        (
            locals.tables.has_oracle && bounds.early_timeouts.is_none(),
            "recovery sends a heartbeat or a resend only when no other of its messages is on its \
                 way; `--early-timeouts` allows some sooner",
        ),
        (
            bounds.duplicates > 0 && !bounds.reorder,
            "on a FIFO link a copy comes right behind its message; `--reorder` lets it come late",
        ),
        (
            asks_history && !locals.entries.iter().any(has_answer),
            "no call was answered and judged; an actor lists what it may be asked in `operations`",
        ),
        (
            bounds.symmetry && !uses_symmetry && !locals.tables.renamings.swaps.is_empty(),
            "symmetry was left off, since a wait may go on around a loop; `--safety` keeps it on",
        ),
        (
            uses_symmetry && !safety.has_tried_all_renamings,
            "that the properties treat renamed states alike was tested only on a sample",
        ),
    ];
    let cut = cut_by(model).into_iter().map(|bound| format!("nothing was checked beyond {bound}"));
    let delay = spec.max_delay().map(|most| format!(", and no message takes over {most:?}"));
    let time = spec.is_timed().then(|| {
        format!("it holds only if every timer fires on time{}", delay.unwrap_or_default())
    });
    let all = all.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned());
    cut.chain(time).chain(all).collect()
}
