//! What the pictures of traces and those of threads share: colours, the font, and safe text.

pub(crate) const PAPER: &str = "#ffffff";
pub(crate) const INK: &str = "#1f2937";
pub(crate) const GREY: &str = "#6b7280";
pub(crate) const RED: &str = "#d01c1c";

pub(crate) const FONTS: &str = "'DejaVu Sans Mono', Menlo, Consolas, monospace";

/// An upper bound in a monospace font, where a character outside ASCII may take two cells.
pub(crate) fn text_width(text: &str, size: f64) -> f64 {
    let cells: usize = text.chars().map(|character| if character.is_ascii() { 1 } else { 2 }).sum();
    cells as f64 * 0.61 * size + 4.0
}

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
