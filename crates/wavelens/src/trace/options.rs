//! How a run is decoded.

use std::str::FromStr;
use std::sync::Arc;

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
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            let text = text.trim().to_ascii_lowercase();
            text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16))
        };
        let (id, base) = text.split_once('=').map_or((None, text), |(id, base)| (Some(id), base));
        Ok(Self { code_object: id.map(number).transpose()?, base: number(base)? })
    }
}

/// Settings for a [`super::Run`]. Start from the default and set what differs.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which release of AMD's decoder to agree with.
    pub rules: Rules,
    /// Where instruction text comes from.
    pub isa: Isa,
    /// Load addresses, in place of inferring them.
    pub load_addresses: Vec<LoadAddress>,
    /// Told how many more bytes of traces have been read.
    #[doc(hidden)]
    pub progress: Option<Arc<dyn Fn(u64) + Send + Sync>>,
    /// Decodes in place of ours, by whatever rules it has.
    #[doc(hidden)]
    pub library: Option<Arc<wavelens_foreign::Library>>,
}

impl std::fmt::Debug for Options {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { rules, isa, load_addresses, .. } = self;
        f.debug_struct("Options")
            .field("rules", rules)
            .field("isa", isa)
            .field("load_addresses", load_addresses)
            .finish()
    }
}
