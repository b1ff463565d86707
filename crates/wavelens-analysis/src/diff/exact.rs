//! Whether two listings have the same instructions and counts at the same addresses.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::Pc;

/// How a row differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// On both sides, with other text or counts.
    Changed,
    /// Only on the first side.
    Missing,
    /// Only on the second side.
    Extra,
}

/// What is compared of a row.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Cells {
    /// The instruction, in the spelling of [`respelled`].
    pub text: String,
    /// Stall and idle are 0 unless both sides have them.
    #[serde(flatten)]
    pub counts: Counts,
}

/// A row that differs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Difference {
    /// How.
    pub status: Kind,
    /// Where.
    #[serde(flatten)]
    pub pc: Pc,
    /// The row of the first side.
    pub before: Option<Cells>,
    /// The row of the second side.
    pub after: Option<Cells>,
}

/// The rows that differ, by code object and address. Source is ignored, and so are rows with no hits and no latency.
pub fn compare(sides: [&Listing; 2]) -> Vec<Difference> {
    let has_all = sides.iter().all(|side| side.has_stall_and_idle());
    let rows = sides.map(|side| side.rows().iter().filter(|row| row.counts.hits != 0 || row.counts.latency != 0));
    let mut differences = Vec::new();
    for (pc, rows) in by_address(rows, |row| row.pc) {
        for position in 0..rows[0].len().max(rows[1].len()) {
            let [before, after] = rows.each_ref().map(|rows| Some(Cells::of(rows.get(position)?, has_all)));
            let status = match (&before, &after) {
                _ if before == after => continue,
                (_, None) => Kind::Missing,
                (None, _) => Kind::Extra,
                _ => Kind::Changed,
            };
            differences.push(Difference { status, pc, before, after });
        }
    }
    differences
}

impl Cells {
    fn of(row: &Row, with_stall_and_idle: bool) -> Self {
        let counts = if with_stall_and_idle { row.counts } else { Counts { stall: 0, idle: 0, ..row.counts } };
        Self { text: respelled(&row.text).into_owned(), counts }
    }
}

/// The rows of two sides, by the address that `address` gives each. Those that share one stay in their order.
pub(crate) fn by_address<'a, A: Ord>(
    sides: [impl IntoIterator<Item = &'a Row>; 2],
    address: impl Fn(&Row) -> A,
) -> BTreeMap<A, [Vec<&'a Row>; 2]> {
    let mut places = BTreeMap::<A, [Vec<&Row>; 2]>::new();
    for (side, rows) in sides.into_iter().enumerate() {
        for row in rows {
            places.entry(address(row)).or_default()[side].push(row);
        }
    }
    places
}

/// Text in one spelling of what versions of LLVM print differently: literals, and the scheduling mode register.
pub fn respelled(text: &str) -> Cow<'_, str> {
    if !text.contains(['(', 'H']) {
        return Cow::Borrowed(text);
    }
    let text = without_wrapper(text, "lit(0x", |digits| {
        let value = i128::from_str_radix(digits, 16).ok()?;
        Some((if value >= 1 << 31 { value - (1 << 32) } else { value }).to_string())
    });
    let text = without_wrapper(&text, "lit64(0x", |digits| Some(format!("0x{digits}")));
    text.replace("HW_REG_WAVE_SCHED_MODE", "26").replace("HW_REG_SCHED_MODE", "26").into()
}

/// Replaces each `opening`, hex digits and `)` with what `value` makes of the digits.
fn without_wrapper(text: &str, opening: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let mut pieces = text.split(opening);
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let literal = piece.split_once(')').filter(|(digits, _)| is_hex(digits));
        match literal.and_then(|(digits, rest)| Some((value(digits)?, rest))) {
            Some((value, rest)) => result.extend([&value, rest]),
            None => result.extend([opening, piece]),
        }
    }
    result
}

fn is_hex(digits: &str) -> bool {
    !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::respelled;

    #[test]
    fn spellings_meet() {
        assert_eq!(respelled("s_add_i32 s0, lit(0xFFFFFFFe), lit(0x7fffffff)"), "s_add_i32 s0, -2, 2147483647");
        assert_eq!(respelled("s_mov_b64 s[0:1], lit64(0xAb)"), "s_mov_b64 s[0:1], 0xAb");
        assert_eq!(respelled("hwreg(HW_REG_WAVE_SCHED_MODE) hwreg(HW_REG_SCHED_MODE)"), "hwreg(26) hwreg(26)");
        assert_eq!(respelled("lit(0x) lit(0x-1) lit(0x1"), "lit(0x) lit(0x-1) lit(0x1");
    }
}
