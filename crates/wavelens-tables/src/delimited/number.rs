//! Numbers as the profilers and as spreadsheets write them. Each is read from its own cell alone.

/// Why a cell has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a whole number from 0 to 2^64 - 1")]
    NotWhole,
    #[error(
        "may have a decimal mark or a thousands separator; save the file with commas between cells, a decimal point \
         and no thousands separators"
    )]
    Ambiguous,
}

/// How near a decimal number is to the integer taken for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Exact,
    /// A fraction was dropped.
    Fraction,
    /// It had an exponent and too few digits to reach the units, as `8.1097E+14` has.
    Rounded,
}

/// Up to 19 plain digits, which cannot overflow. Most cells are such, and need no check that they are UTF-8.
#[inline]
pub(crate) fn digits(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        1..8 => followed_by(0, bytes),
        8..=19 => many_digits(bytes),
        _ => None,
    }
}

/// A number as rocprofv3 writes its counters, unless it has too many digits for one division to round it right.
#[inline]
pub(super) fn with_six_decimals(bytes: &[u8]) -> Option<f64> {
    let (whole, [b'.', decimals @ ..]) = bytes.split_last_chunk::<7>()? else { return None };
    let whole = digits(whole)?;
    if decimals == b"000000" {
        return Some(whole as f64);
    }
    if whole >= 1_000_000_000 {
        return None;
    }
    Some(followed_by(whole, decimals)? as f64 / 1e6)
}

#[inline]
fn followed_by(value: u64, digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(value, |value, byte| byte.is_ascii_digit().then(|| value * 10 + u64::from(byte - b'0')))
}

#[inline(never)]
fn many_digits(bytes: &[u8]) -> Option<u64> {
    let (words, rest) = bytes.as_chunks();
    let mut value = 0;
    for word in words {
        value = value * 100_000_000 + eight_digits(*word)?;
    }
    followed_by(value, rest)
}

/// Timestamps are long, so their digits are joined side by side: into pairs, into fours, and into one number.
#[inline]
fn eight_digits(word: [u8; 8]) -> Option<u64> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let digits = u64::from_le_bytes(word) ^ (EACH * u64::from(b'0'));
    // Only a byte from 0 to 9 stays under 16 with 6 added.
    if (digits | digits.wrapping_add(EACH * 6)) & (EACH * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours * 10_000 + (fours >> 32)) & 0xffff_ffff)
}

/// A cell of a column of integers, where groups of three are thousands. `separator` is the file's.
pub(super) fn whole_part(text: &str, separator: u8) -> Result<(u64, Precision), Fault> {
    if let Some(hex) = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        return u64::from_str_radix(hex, 16).map(|value| (value, Precision::Exact)).map_err(|_| Fault::NotANumber);
    }
    let decimal = doubtful_mark(text, separator).map_or_else(|| decimal_mark(text), other_mark);
    exact_whole_part(&plain(text, decimal)?).ok_or(Fault::NotWhole)
}

/// A cell of a column that may hold fractions. `separator` is the file's.
#[inline]
pub(super) fn real(text: &str, separator: u8) -> Result<f64, Fault> {
    if doubtful_mark(text, separator).is_some() {
        return Err(Fault::Ambiguous);
    }
    match text.parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ => plain(text, decimal_mark(text))?.parse().map_err(|_| Fault::NotANumber),
    }
}

/// The mark of `1.234` or `1,234`, which may be either kind. In a comma-separated file a point is the decimal mark.
#[inline]
fn doubtful_mark(text: &str, separator: u8) -> Option<char> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
    let (before, [mark, after @ ..]) = unsigned.split_last_chunk::<4>()?;
    let is_doubtful = (*mark == b',' || (*mark == b'.' && separator != b','))
        && matches!(before, [b'1'..=b'9', ..] if before.len() <= 3)
        && before.iter().chain(after).all(u8::is_ascii_digit);
    is_doubtful.then_some(char::from(*mark))
}

/// The last point or comma, unless it comes twice and so separates thousands.
fn decimal_mark(text: &str) -> char {
    match text.chars().rfind(|mark| matches!(mark, '.' | ',')) {
        Some(last) if text.matches(last).count() > 1 => other_mark(last),
        Some(last) => last,
        None => '.',
    }
}

fn other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// The number with a point for `decimal` and no thousands separators, if those were in their right places.
fn plain(text: &str, decimal: char) -> Result<String, Fault> {
    let whole = text.split(decimal).next().unwrap_or_default();
    let mut groups = whole.split([other_mark(decimal), ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut plain = groups.next().unwrap_or_default().to_owned();
    let leading = plain.trim_start_matches(['-', '+']).len();
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&leading) {
            return Err(Fault::NotANumber);
        }
        plain.push_str(group);
    }
    plain.push_str(&text[whole.len()..].replacen(decimal, ".", 1));
    if plain.parse::<f64>().is_ok_and(f64::is_finite) { Ok(plain) } else { Err(Fault::NotANumber) }
}

/// The whole part of a [`plain`] number. A float would lose the last digits of a timestamp.
fn exact_whole_part(plain: &str) -> Option<(u64, Precision)> {
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
    let scale = 10_u128.checked_pow(shift.unsigned_abs())?;
    if shift > 0 {
        return Some((digits.checked_mul(scale)?.try_into().ok()?, Precision::Rounded));
    }
    let precision = if digits.is_multiple_of(scale) { Precision::Exact } else { Precision::Fraction };
    Some(((digits / scale).try_into().ok()?, precision))
}
