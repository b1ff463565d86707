//! Numbers and names as the terminal shows them.

use std::borrow::Cow;
use std::fmt::Display;

/// Text from a file with its control characters spelled out, so that it cannot steer the terminal.
pub fn safe(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    Cow::Owned(text.chars().map(spelled).collect())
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
    let innermost = source.split(" -> ").next().unwrap_or(source);
    clip_start(innermost.rsplit(['/', '\\']).next().unwrap_or(innermost), 36)
}

/// An integer with commas between thousands.
pub fn grouped(number: impl Display) -> String {
    let text = number.to_string();
    let digits = text.trim_start_matches(['-', '+']);
    let mut result = text[..text.len() - digits.len()].to_owned();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            result.push(',');
        }
        result.push(digit);
    }
    result
}

/// `part` as a percentage of `whole`, or a dash if there is no whole.
pub fn percent(part: f64, whole: f64) -> String {
    if whole == 0.0 { "-".to_owned() } else { format!("{:.1}%", 100.0 * part / whole) }
}

/// A count with its noun, which takes an `s` or `es` unless there is one.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    let ending = match () {
        () if count == "1" => "",
        () if noun.ends_with("ch") || noun.ends_with('s') => "es",
        () => "s",
    };
    format!("{count} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_stay_text() {
        assert_eq!(safe("a\u{1b}[2Jb\n"), "a\\u{1b}[2Jb\\n");
        assert_eq!(clip("kernel_name", 7), "kernel…");
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!([grouped(999), grouped(-1000), grouped(12_345_678)], ["999", "-1,000", "12,345,678"]);
        assert_eq!([counted(1, "wave"), counted(2, "dispatch")], ["1 wave", "2 dispatches"]);
    }
}
