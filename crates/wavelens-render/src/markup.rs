//! Quoted and strong passages within a line.
//!
//! They are marked by four noncharacters, which Unicode keeps for such use, so that lines can be put together with
//! `format!`. Whatever else a line holds is made safe when it is written.

use crate::Format;
use crate::text::safe;

const QUOTE: char = '\u{fdd0}';
const END_QUOTE: char = '\u{fdd1}';
const STRONG: char = '\u{fdd2}';
const END_STRONG: char = '\u{fdd3}';
const MARKS: [char; 4] = [QUOTE, END_QUOTE, STRONG, END_STRONG];

/// Marks text from the user's files. In Markdown it is code, which keeps a forge from linking `@name` and `#1`.
pub fn quote(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("{QUOTE}{}{END_QUOTE}", text.replace(MARKS, "\u{fffd}")) }
}

/// Marks words that must not be missed.
pub fn strong(text: &str) -> String {
    format!("{STRONG}{text}{END_STRONG}")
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
