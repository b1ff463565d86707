//! Numbers as the profilers and as spreadsheets write them.

/// Why a cell has no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is not a number")]
    NotANumber,
    #[error("is not a whole number from 0 to 2^64 - 1")]
    NotWhole,
    #[error("may have a decimal mark or a thousands separator; save the file without thousands separators")]
    Ambiguous,
}

/// What a number's spelling says of its decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Unneeded,
    Is(char),
    /// As in `1.234`: this character is the decimal mark or else separates thousands.
    Perhaps(char),
}

pub(super) fn other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

pub(super) fn is_missing(text: &str) -> bool {
    text.is_empty() || text.eq_ignore_ascii_case("none")
}

/// Up to 19 plain digits, which cannot overflow.
#[inline]
pub(crate) fn digits(bytes: &[u8]) -> Option<u64> {
    if bytes.is_empty() || bytes.len() > 19 {
        return None;
    }
    let (words, rest) = bytes.as_chunks();
    let high = words.iter().try_fold(0, |value, word| Some(value * 100_000_000 + eight_digits(*word)?))?;
    rest.iter().try_fold(high, |value, byte| byte.is_ascii_digit().then(|| value * 10 + u64::from(byte - b'0')))
}

/// Folds neighbouring digits into pairs, then fours, then the whole.
#[inline]
fn eight_digits(word: [u8; 8]) -> Option<u64> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let value = u64::from_le_bytes(word) ^ (ONES * 0x30);
    if (value | value.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (value * 10 + (value >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff)
}

pub(super) fn mark(text: &str) -> Mark {
    let Some(at) = text.rfind(['.', ',']) else { return Mark::Unneeded };
    let last = char::from(text.as_bytes()[at]);
    let (before, after) = (text[..at].trim_start_matches(['-', '+']), &text[at + 1..]);
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let leads_a_group = (1..=3).contains(&before.len()) && all_digits(before) && !before.starts_with('0');
    match () {
        () if before.contains(last) => Mark::Is(other_mark(last)),
        () if leads_a_group && after.len() == 3 && all_digits(after) => Mark::Perhaps(last),
        () => Mark::Is(last),
    }
}

/// The number with a point for `decimal` and no thousands separators, if those were in their right places.
pub(super) fn plain(text: &str, decimal: char) -> Option<String> {
    let (whole, fraction) = text.split_once(decimal).map_or((text, None), |(whole, rest)| (whole, Some(rest)));
    let mut groups = whole.split([other_mark(decimal), ' ', '\u{a0}', '\u{202f}', '\'', '’']);
    let mut result = groups.next()?.to_owned();
    let leading = result.trim_start_matches(['-', '+']).len();
    for group in groups {
        if group.len() != 3 || !(1..=3).contains(&leading) {
            return None;
        }
        result.push_str(group);
    }
    if let Some(fraction) = fraction {
        result.extend([".", fraction]);
    }
    result.parse::<f64>().is_ok_and(f64::is_finite).then_some(result)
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

/// The whole part of a [`plain`] number, without going through a float.
pub(super) fn whole_part(plain: &str) -> Option<(u64, Precision)> {
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((plain, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let shift = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
    let scale = 10_u128.checked_pow(shift.unsigned_abs())?;
    let (value, precision) = match () {
        () if shift > 0 => (digits.checked_mul(scale)?, Precision::Rounded),
        () if digits.is_multiple_of(scale) => (digits / scale, Precision::Exact),
        () => (digits / scale, Precision::Fraction),
    };
    Some((value.try_into().ok()?, precision))
}
