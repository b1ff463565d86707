//! Quoted and strong passages within a line.
//!
//! They are marked by noncharacters, which Unicode keeps for such use, so that lines can be put together with
//! `format!`. Whatever else a line holds is made safe when it is written.

use crate::Format;
use crate::text::safe;

const QUOTE: char = '\u{fdd0}';
const END_QUOTE: char = '\u{fdd1}';
const STRONG: char = '\u{fdd2}';
const END_STRONG: char = '\u{fdd3}';
const GOOD: char = '\u{fdd4}';
const BAD: char = '\u{fdd5}';
const DOUBTFUL: char = '\u{fdd6}';
const END_TONE: char = '\u{fdd7}';
const MARKS: [char; 8] = [QUOTE, END_QUOTE, STRONG, END_STRONG, GOOD, BAD, DOUBTFUL, END_TONE];

/// What a verdict means for the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tone {
    /// Green.
    Good,
    /// Red.
    Bad,
    /// Yellow.
    Doubtful,
}

/// Marks text from the user's files. In Markdown it is code, which keeps a forge from linking `@name` and `#1`.
pub fn quote(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{QUOTE}{}{END_QUOTE}", text.replace(MARKS, "\u{fffd}")) }
}

/// Marks words that must not be missed.
pub fn strong(text: &str) -> String {
    format!("{STRONG}{text}{END_STRONG}")
}

/// Marks a verdict, which has a colour on a screen that shows them.
pub fn toned(tone: Tone, text: &str) -> String {
    let mark = match tone {
        Tone::Good => GOOD,
        Tone::Bad => BAD,
        Tone::Doubtful => DOUBTFUL,
    };
    format!("{mark}{text}{END_TONE}")
}

/// A line of text with its marks as a terminal's escape codes.
pub(crate) fn coloured(line: &str) -> String {
    let mut coloured = String::new();
    for c in safe(line).chars() {
        match c {
            STRONG => coloured.push_str("\x1b[1m"),
            END_STRONG => coloured.push_str("\x1b[22m"),
            GOOD => coloured.push_str("\x1b[32m"),
            BAD => coloured.push_str("\x1b[31m"),
            DOUBTFUL => coloured.push_str("\x1b[33m"),
            END_TONE => coloured.push_str("\x1b[39m"),
            QUOTE | END_QUOTE => {}
            _ => coloured.push(c),
        }
    }
    coloured
}

/// A line or cell as it is written.
pub(crate) fn spell(line: &str, format: Format) -> String {
    let line = safe(line);
    if format == Format::Text {
        return line.replace(MARKS, "");
    }
    let mut markdown = String::new();
    let mut rest = &*line;
    while let Some((plain, after)) = rest.split_once(QUOTE) {
        let (quoted, after) = after.split_once(END_QUOTE).unwrap_or((after, ""));
        push_plain(&mut markdown, plain);
        push_code(&mut markdown, quoted);
        rest = after;
    }
    push_plain(&mut markdown, rest);
    markdown
}

fn push_plain(markdown: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            STRONG | END_STRONG => markdown.push_str("**"),
            GOOD | BAD | DOUBTFUL | END_TONE => {}
            '\\' | '`' | '*' | '_' | '[' | '<' | '|' | '&' => markdown.extend(['\\', c]),
            _ => markdown.push(c),
        }
    }
}

fn push_code(markdown: &mut String, text: &str) {
    // These would end a code span or a table's cell, or be taken for HTML by a careless renderer.
    if !text.contains(['`', '|', '\\', '<']) {
        return markdown.extend(["`", text, "`"]);
    }
    markdown.push_str("<code>");
    for c in text.chars() {
        if c.is_ascii_punctuation() {
            markdown.push_str(&format!("&#{};", u32::from(c)));
        } else {
            markdown.push(c);
        }
    }
    markdown.push_str("</code>");
}
