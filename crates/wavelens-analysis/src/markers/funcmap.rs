//! The `.sqtt_funcmap` section: what a code object's marker ids stand for.

use std::collections::BTreeMap;

use wavelens_isa::CodeObject;

/// What a row of the section names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MarkerKind {
    /// The scope of a function.
    Function,
    /// A scope that the programmer named.
    User,
    /// A moment.
    Point,
    /// A kernel, which has no id.
    Kernel,
}

impl MarkerKind {
    /// The letter that starts its rows.
    pub fn letter(self) -> &'static str {
        match self {
            Self::Function => "F",
            Self::User => "U",
            Self::Point => "P",
            Self::Kernel => "K",
        }
    }

    /// The kind whose rows start with `letter`.
    pub fn from_letter(letter: &str) -> Option<Self> {
        [Self::Function, Self::User, Self::Point, Self::Kernel].into_iter().find(|kind| kind.letter() == letter)
    }
}

/// A named scope, point or kernel.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Marker {
    /// Which it is.
    pub kind: MarkerKind,
    /// For a function or kernel, its symbol.
    pub name: String,
    /// Written like an instruction's source, or empty.
    pub location: String,
}

/// How the top bits of a marker hold part of the shader clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Packing {
    bits: u32,
    shift: u32,
}

impl Packing {
    /// `None` unless at least one bit is left for the id, and the window lies within the clock's low word.
    pub fn new(bits: u32, shift: u32) -> Option<Self> {
        ((1..=29).contains(&bits) && shift <= 32 - bits).then_some(Self { bits, shift })
    }

    /// How many bits of the marker hold the clock.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The lowest bit of the clock that is kept.
    pub fn shift(self) -> u32 {
        self.shift
    }

    /// The marker without the clock, and the clock.
    pub(super) fn split(self, word: u32) -> (u32, u32) {
        (word & (u32::MAX >> self.bits), word >> (32 - self.bits) << self.shift)
    }
}

/// The marker tables of one code object. Empty for code without markers.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Funcmap {
    /// Scopes and points, by id.
    pub markers: BTreeMap<u32, Marker>,
    /// The kernels, in the section's order.
    pub kernels: Vec<Marker>,
    /// Lanes of a wave, where addresses are traced.
    pub wave_size: Option<u32>,
    /// By id, how many words of raw data follow the marker.
    pub payloads: BTreeMap<u32, u32>,
    /// Where markers carry the clock.
    pub packing: Option<Packing>,
}

impl Funcmap {
    /// The tables in a code object.
    pub fn of(object: &CodeObject) -> Self {
        Self::parse(object.section(".sqtt_funcmap").unwrap_or_default())
    }

    /// Reads the section. Rows that are bad or of an unknown kind are skipped, and a later row for an id wins.
    pub fn parse(section: &[u8]) -> Self {
        let mut funcmap = Self::default();
        for row in String::from_utf8_lossy(section).split(['\n', '\0']) {
            funcmap.add_row(row.trim_end_matches([' ', '\t', '\r']));
        }
        funcmap
    }

    /// Whether some marker is followed by raw data.
    pub fn has_payloads(&self) -> bool {
        self.payloads.values().any(|words| *words > 0)
    }

    fn add_row(&mut self, row: &str) -> Option<()> {
        let (letter, rest) = row.split_once(':')?;
        match letter {
            "W" => self.wave_size = Some(number(rest)?),
            "M" => {
                let packing = Packing::new(setting(rest, "shader_clock_bits")?, setting(rest, "shader_clock_shift")?);
                self.packing = Some(packing?);
            }
            "R" => {
                let (id, settings) = rest.split_once(':')?;
                self.payloads.insert(number(id)?, setting(settings, "extra_payload_count")?);
            }
            "K" => self.kernels.push(marker(MarkerKind::Kernel, rest)?),
            _ => {
                let (id, text) = rest.split_once(':')?;
                self.markers.insert(number(id)?, marker(MarkerKind::from_letter(letter)?, text)?);
            }
        }
        Some(())
    }
}

fn marker(kind: MarkerKind, text: &str) -> Option<Marker> {
    let (name, location) = text.split_once('@').unwrap_or((text, ""));
    (!name.is_empty()).then(|| Marker { kind, name: name.to_owned(), location: location.to_owned() })
}

fn number(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

/// The value of `key` in `key=value;key=value`.
fn setting(settings: &str, key: &str) -> Option<u32> {
    number(settings.rsplit(';').find_map(|setting| setting.strip_prefix(key)?.strip_prefix('='))?)
}
