//! Users' text, cut to a length that a message or a trace can hold.

use std::fmt;

const MAX_NOTE_CHARS: usize = 200;

pub(crate) const MAX_ECHOED_CHARS: usize = 300;

/// Text from a file, which may be anything and of any length, as a message may quote it.
pub(crate) fn echo(text: &str) -> String {
    abridge(text, MAX_ECHOED_CHARS).escape_debug().to_string()
}

/// At most `limit` characters, the last of them `…` if some are missing.
pub(crate) fn abridge(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit - 1).chain(['…']).collect()
}

pub(crate) fn abridge_note(text: &dyn fmt::Display) -> String {
    text.to_string().chars().take(MAX_NOTE_CHARS).collect()
}
