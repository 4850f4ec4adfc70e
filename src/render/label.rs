//! Makes text from an algorithm or a trace file safe to print on one line.

pub(crate) use crate::trace::abridge;

/// Spells out, as `\n` or `\u{1b}`, each character that a terminal, an XML parser or a reader of
/// lines would act on.
pub(crate) fn printable(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || steers_layout(character) {
            printable.extend(character.escape_default());
        } else {
            printable.push(character);
        }
    }
    printable
}

/// Line separators, changes of direction, and the two non-characters that XML forbids.
fn steers_layout(character: char) -> bool {
    matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The time or the number that is all that a message holds, as in `Request(3.1)` or `Commit(7)`.
pub(super) fn argument(label: &str) -> Option<&str> {
    let (argument, _) = label.split_once('(')?.1.split_once(')')?;
    let is_number = argument.chars().all(|it| it.is_ascii_digit() || it == '.');
    (is_number && !argument.is_empty()).then_some(argument)
}
