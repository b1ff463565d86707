//! Numbers, counts and lists as every message and every text spells them.

use std::fmt::Display;
use std::io::{self, Write};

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

/// A count with its noun, which takes an `s` or `es` unless there is one.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = grouped(count);
    if count == "1" {
        return format!("1 {noun}");
    }
    let ending = if noun.ends_with("ch") || noun.ends_with('s') { "es" } else { "s" };
    format!("{count} {noun}{ending}")
}

/// `part` as a percentage of `whole`, or a dash if there is no whole.
pub fn percent(part: f64, whole: f64) -> String {
    if whole == 0.0 { "-".to_owned() } else { format!("{:.1}%", 100.0 * part / whole) }
}

/// A real number to so many significant figures. All the digits before the point stay, in groups.
pub fn significant(value: f64, figures: u8) -> String {
    let size = value.abs();
    if !size.is_finite() || size >= 1e20 || (size > 0.0 && size < 1e-3) {
        return format!("{value:.*e}", usize::from(figures) - 1);
    }
    let whole_digits = if size == 0.0 { 1.0 } else { size.log10().floor() + 1.0 };
    let decimals = (f64::from(figures) - whole_digits).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { grouped(text) } else { text }
}

/// Like [`significant`], without the zeros at the end of a fraction.
pub fn trimmed(value: f64, figures: u8) -> String {
    let text = significant(value, figures);
    if text.contains('.') && !text.contains('e') {
        return text.trim_end_matches('0').trim_end_matches('.').to_owned();
    }
    text
}

/// A time to four figures, in the unit that suits it.
pub fn duration(ns: f64) -> String {
    for (size, unit) in [(1e9, "s"), (1e6, "ms"), (1e3, "us")] {
        if ns >= size {
            return format!("{} {unit}", significant(ns / size, 4));
        }
    }
    format!("{ns:.0} ns")
}

/// A number such as `12.5` in units of its `decimals`-th decimal place, rounded. `None` if it has a sign or an exponent.
pub fn fixed_point(text: &str, decimals: u32) -> Option<u64> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mut fraction = fraction.bytes().chain(std::iter::repeat(b'0'));
    let mut units: u64 = 0;
    for digit in whole.bytes().chain(fraction.by_ref().take(decimals as usize)) {
        units = units.checked_mul(10)?.checked_add(u64::from(digit - b'0'))?;
    }
    units.checked_add(u64::from(fraction.next() >= Some(b'5')))
}

/// Says how many a list leaves out.
pub fn and_more(rest: impl Display) -> String {
    format!("and {} more", grouped(rest))
}

/// The first `most` of `items` with commas between them, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} {}", shown.join(", "), and_more(rest)),
    }
}

/// Whether a spreadsheet would run this cell as a formula, which it does quoted or not unless an apostrophe leads it.
pub fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Writes a quoted CSV cell that stays text.
pub fn write_csv_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    out.write_all(if is_formula(text) { b"\"'" } else { b"\"" })?;
    if text.contains('"') {
        out.write_all(text.replace('"', "\"\"").as_bytes())?;
    } else {
        out.write_all(text.as_bytes())?;
    }
    out.write_all(b"\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped() {
        assert_eq!([grouped(999), grouped(-1000), grouped(12_345_678)], ["999", "-1,000", "12,345,678"]);
        assert_eq!([counted(1, "wave"), counted(2, "dispatch")], ["1 wave", "2 dispatches"]);
        assert_eq!(some_of(1..=1004, 2), "1, 2 and 1,002 more");
    }

    #[test]
    fn fixed_point_numbers_are_exact() {
        let texts = ["1682725898236567.001", "7", ".5", "2.0004", "2.0005", "1e3", "-1", ".", "99999999999999999999"];
        let units = [Some(1_682_725_898_236_567_001), Some(7000), Some(500), Some(2000), Some(2001)];
        assert_eq!(texts.map(|text| fixed_point(text, 3))[..], [&units[..], &[None; 4]].concat());
    }

    #[test]
    fn real_numbers_keep_their_figures() {
        let values = [0.0, 0.012_34, 1.5, 10.0, 99.96, 100.4, 12_345.6, -2500.0];
        assert_eq!(
            values.map(|value| trimmed(value, 3)),
            ["0", "0.0123", "1.5", "10", "100", "100", "12,346", "-2,500"]
        );
        assert_eq!([519.0, 4727.0, 12_960.0, 3e9].map(duration), ["519 ns", "4.727 us", "12.96 us", "3.000 s"]);
    }
}
