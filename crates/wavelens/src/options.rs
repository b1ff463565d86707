//! How a capture is opened and decoded.

use std::num::ParseIntError;
use std::path::PathBuf;
use std::str::FromStr;

use wavelens_core::Monitor;
use wavelens_sqtt::Rules;

/// Where instruction text comes from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Isa {
    /// Each code object that is there, and the listing for the others.
    #[default]
    Auto,
    /// Code objects alone.
    Objects,
    /// The stats CSV or `code.json` alone.
    Listing,
}

/// Where a code object was loaded, for traces without code object markers. Parsed from `ADDRESS` or `ID=ADDRESS`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LoadAddress {
    /// The code object's id. Without one, it is the object that fits best at that address.
    pub code_object: Option<u64>,
    /// The GPU address of its ELF address 0.
    pub base: u64,
}

impl FromStr for LoadAddress {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (code_object, base) = parse_address(text, '=')?;
        Ok(Self { code_object, base })
    }
}

/// An address, with the id of its code object if that stands before `separator`. Each is hex with `0x`, or decimal.
pub(crate) fn parse_address(text: &str, separator: char) -> Result<(Option<u64>, u64), ParseIntError> {
    match text.split_once(separator) {
        Some((id, address)) => Ok((Some(parse_number(id)?), parse_number(address)?)),
        None => Ok((None, parse_number(text)?)),
    }
}

fn parse_number(text: &str) -> Result<u64, ParseIntError> {
    let text = text.trim().to_ascii_lowercase();
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => text.parse(),
    }
}

/// Settings for opening a [`Capture`](crate::Capture). Start from the default and set what differs.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which release of AMD's decoder to agree with.
    pub rules: Rules,
    /// Where instruction text comes from.
    pub isa: Isa,
    /// Load addresses, in place of inferring them.
    pub load_addresses: Vec<LoadAddress>,
    /// A `librocprof-trace-decoder.so` that decodes in place of ours, inside this process and by its own rules.
    pub decoder_library: Option<PathBuf>,
    /// Subfolders that are not searched, such as one that holds earlier output.
    pub exclude: Vec<PathBuf>,
    /// Follows the progress of every request, and can stop them.
    pub monitor: Monitor,
}
