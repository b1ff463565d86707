//! Text from the user's files, made fit to be shown.

use std::borrow::Cow;
use std::fmt::Display;

use wavelens_core::words::grouped;
use wavelens_isa::SourceLocation;

/// Whether a character steers the terminal, or the order in which the rest of its line is shown.
fn is_steering(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with its control characters and direction marks spelled out.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(is_steering) {
        return Cow::Borrowed(text);
    }
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        if is_steering(c) {
            spelled.extend(c.escape_default());
        } else {
            spelled.push(c);
        }
    }
    Cow::Owned(spelled)
}

/// At most `width` characters of `text`, made [`safe`], with the cut marked at the end.
pub fn clip(text: &str, width: usize) -> String {
    let text = safe(text);
    if text.chars().count() <= width {
        return text.into_owned();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// Like [`clip`], keeping the end.
pub fn clip_start(text: &str, width: usize) -> String {
    let text = safe(text);
    match text.chars().count().checked_sub(width) {
        None | Some(0) => text.into_owned(),
        Some(excess) => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}

/// The innermost line of a Source cell, without its folders.
pub fn short_source(source: &str) -> String {
    clip_start(SourceLocation::innermost(source).without_folders(), 36)
}

/// A kernel's name in at most `width` characters, or words that say that it has none.
pub fn kernel_label(name: Option<&str>, width: usize) -> String {
    match name {
        None | Some("") => "(kernel not named)".to_owned(),
        Some(name) => safe(&wavelens_isa::short_name(name, width)).into_owned(),
    }
}

/// An integer in groups, or a dash for one that is not known.
pub fn or_dash(number: Option<impl Display>) -> String {
    number.map_or("-".to_owned(), grouped)
}

/// How the command line spells the options that a message is about, as ` (see --kernel)`. Empty if there are none.
pub fn see_flags(options: &[&str]) -> String {
    if options.is_empty() { String::new() } else { format!(" (see --{})", options.join(", --")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_marks_stay_text() {
        assert_eq!(safe("a\u{1b}[2Jb\n"), "a\\u{1b}[2Jb\\n");
        assert_eq!(safe("gemm\u{202e}tsaf"), "gemm\\u{202e}tsaf");
        assert_eq!(clip("kernel_name", 7), "kernel…");
    }
}
