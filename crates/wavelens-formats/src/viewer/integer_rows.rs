//! JSON lists of rows of integers, such as `[[1,2],[3,4]]`, which are nearly all of a viewer folder.
//!
//! These take a fraction of the time of `serde_json`, which is their oracle in the tests.

use std::io::Write;

/// The numbers below this have at most eight digits, which are made together in one word.
const EIGHT_DIGITS: i64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);
/// So many digits cannot overflow.
const MOST_DIGITS: usize = 18;

/// Appends a list of rows.
#[inline]
pub fn write<const N: usize>(text: &mut Vec<u8>, rows: impl Iterator<Item = [i64; N]>) {
    text.push(b'[');
    for row in rows {
        write_row(text, row);
    }
    close_list(text);
}

/// Appends a row and a comma.
#[inline(always)]
pub fn write_row<const N: usize>(text: &mut Vec<u8>, row: [i64; N]) {
    text.push(b'[');
    for number in row {
        write_cell(text, number);
    }
    text.pop();
    text.extend_from_slice(b"],");
}

/// Ends a list, each of whose items has a comma after it.
#[inline]
pub fn close_list(text: &mut Vec<u8>) {
    text.pop_if(|last| *last == b',');
    text.push(b']');
}

/// Appends a number and a comma.
#[inline(always)]
pub fn write_cell(text: &mut Vec<u8>, number: i64) {
    match number {
        0..10 => text.extend_from_slice(&[b'0' + number as u8, b',']),
        10..EIGHT_DIGITS => {
            let digits = eight_digits(number as u64);
            let leading_zeros = digits.trailing_zeros() / 8;
            let cell = (u128::from(b',') << 64 | u128::from(digits | ZEROS)) >> (8 * leading_zeros);
            // Copying a fixed length is quicker than copying the right one.
            let length = text.len() + 9 - leading_zeros as usize;
            text.extend_from_slice(&cell.to_le_bytes());
            text.truncate(length);
        }
        _ => write_long_cell(text, number),
    }
}

fn write_long_cell(text: &mut Vec<u8>, number: i64) {
    if number < 0 {
        let _cannot_fail = write!(text, "{number},");
        return;
    }
    write_cell(text, number / EIGHT_DIGITS);
    text.pop();
    text.extend_from_slice(&(eight_digits((number % EIGHT_DIGITS) as u64) | ZEROS).to_le_bytes());
    text.push(b',');
}

/// A digit in each byte, the first in the lowest. Each step halves all groups of digits at once.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

/// Reads the list at the start of `text`, and gives its length in bytes. `None` unless it has rows, is written without
/// spaces or signs, and `take` takes every row.
#[inline]
pub fn read<const N: usize>(text: &[u8], mut take: impl FnMut([u64; N]) -> Option<()>) -> Option<usize> {
    let mut rest = text.strip_prefix(b"[")?;
    loop {
        rest = rest.strip_prefix(b"[")?;
        let mut row = [0; N];
        for (column, number) in row.iter_mut().enumerate() {
            (*number, rest) = read_cell(rest, if column + 1 < N { b',' } else { b']' })?;
        }
        take(row)?;
        match rest.split_first()? {
            (b',', later) => rest = later,
            (b']', later) => return Some(text.len() - later.len()),
            _ => return None,
        }
    }
}

/// A number, and what follows the `end` after it.
#[inline(always)]
fn read_cell(text: &[u8], end: u8) -> Option<(u64, &[u8])> {
    if let [digit @ b'0'..=b'9', after, rest @ ..] = text
        && *after == end
    {
        return Some((u64::from(digit - b'0'), rest));
    }
    let Some(word) = text.first_chunk().map(|bytes| u64::from_le_bytes(*bytes) ^ ZEROS) else {
        return read_long_cell(text, end);
    };
    // The high bit of the first byte that is no digit.
    let others = (word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080;
    let length = others.trailing_zeros() as usize / 8;
    if !(2..8).contains(&length) || text[0] == b'0' || text[length] != end {
        return read_long_cell(text, end);
    }
    Some((number_of(word << (64 - 8 * length)), &text[length + 1..]))
}

/// The reverse of [`eight_digits`].
#[inline(always)]
fn number_of(digits: u64) -> u64 {
    let twos = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours & 0xffff) * 10_000 + (fours >> 32)
}

fn read_long_cell(text: &[u8], end: u8) -> Option<(u64, &[u8])> {
    let mut number = 0u64;
    let mut length = 0;
    while let digit @ b'0'..=b'9' = *text.get(length)? {
        number = number.wrapping_mul(10).wrapping_add(u64::from(digit - b'0'));
        length += 1;
    }
    let is_plain = length == 1 || (2..=MOST_DIGITS).contains(&length) && text[0] != b'0';
    (is_plain && text[length] == end).then(|| (number, &text[length + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each power of ten with its neighbours, and numbers with every pair of digits in every place.
    fn numbers() -> Vec<i64> {
        let around_powers = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
        let patterns = (0..10_000).flat_map(|digits| [digits, digits * 10_001, digits * 1_000_100_010_001]);
        around_powers.chain(patterns).collect()
    }

    fn read_pairs(text: &str) -> Option<(Vec<[u64; 2]>, usize)> {
        let mut rows = Vec::new();
        let length = read(text.as_bytes(), |row| {
            rows.push(row);
            Some(())
        })?;
        Some((rows, length))
    }

    #[test]
    fn rows_are_written_as_serde_writes_them() {
        let rows: Vec<[i64; 2]> = numbers().into_iter().map(|number| [number, -number]).collect();
        for rows in [&rows[..], &[[i64::MIN, i64::MAX]], &[]] {
            let mut text = Vec::new();
            write(&mut text, rows.iter().copied());
            assert_eq!(String::from_utf8(text).unwrap(), serde_json::to_string(rows).unwrap());
        }
    }

    #[test]
    fn rows_are_read_as_serde_reads_them() {
        let short = numbers().into_iter().filter(|number| *number < 10i64.pow(18));
        let rows: Vec<[u64; 2]> = short.map(|number| [number as u64, 7]).collect();
        let text = serde_json::to_string(&rows).unwrap();
        assert_eq!(read_pairs(&format!("{text},[[1,2]]")), Some((rows, text.len())));
    }

    #[test]
    fn anything_else_is_left_to_serde() {
        let unusual =
            ["[]", "[[1, 2]]", "[[1,-2]]", "[[1,2.0]]", "[[1,2],[3]]", "[[1,2,3]]", "[[1,99999999999999999999]]"];
        for text in unusual.into_iter().chain([
            "[[01,2]]",
            "[[012,3456789]]",
            "[[12x,3456789]]",
            "[[1,]]",
            "[[1,2],]",
            "[[1,2][3,4]]",
            "[[1,2]",
            "[[1,2",
        ]) {
            assert_eq!(read_pairs(text), None, "{text}");
        }
    }
}
