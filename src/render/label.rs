//! Makes text from an algorithm or a trace file safe to print on one line.

pub(crate) use crate::style::printable;
pub(crate) use crate::trace::abridge;

/// The time or the number that is all that a message holds, as in `Request(3.1)` or `Commit(7)`.
pub(super) fn argument(label: &str) -> Option<&str> {
    let (argument, _) = label.split_once('(')?.1.split_once(')')?;
    let is_number = argument.chars().all(|it| it.is_ascii_digit() || it == '.');
    (is_number && !argument.is_empty()).then_some(argument)
}
