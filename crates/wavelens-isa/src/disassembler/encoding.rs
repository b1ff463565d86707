//! The instruction formats: which bits select each, how long it is, and where its opcode lies.

use crate::{Generation, Processor};

/// Consecutive bits of an instruction, within one 64-bit word of [`Bits`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field {
    /// The position of the lowest bit.
    pub low: u8,
    /// From 1 to 64.
    pub width: u8,
}

impl Field {
    /// Where [`Bits`] keeps the constant that follows an instruction, whatever the instruction's size.
    pub const LITERAL: u8 = 192;

    /// The `width` bits from `low` up.
    pub const fn new(low: u8, width: u8) -> Self {
        Self { low, width }
    }

    /// The highest value.
    pub fn most(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }
}

/// The first 24 bytes of an instruction, then the 8 bytes where its literal would be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Bits(pub [u64; 4]);

/// The first `N` bytes, with zeros past the end.
fn padded<const N: usize>(code: &[u8]) -> [u8; N] {
    code.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|index| code.get(index).copied().unwrap_or(0)))
}

impl Bits {
    pub(super) fn read(code: &[u8]) -> Self {
        let bytes = padded::<24>(code);
        Self(std::array::from_fn(|index| bytes.as_chunks().0.get(index).map_or(0, |&word| u64::from_le_bytes(word))))
    }

    pub(super) fn read_literal(&mut self, code: &[u8]) {
        self.0[3] = u64::from_le_bytes(padded(code));
    }

    /// The value of a field.
    pub fn get(&self, field: Field) -> u64 {
        self.0[usize::from(field.low / 64)] >> (field.low % 64) & field.most()
    }

    /// The first 16 bytes, which select the format.
    pub fn head(&self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }
}

/// A format, by the name in AMD's ISA guides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
#[rustfmt::skip]
pub enum Kind {
    Sop1, Sop2, Sopc, Sopk, Sopp, Smem,
    Vop1, Vop2, Vopc, Vop3, Vop3p, Vopd, Vopd3, Vintrp, Vinterp,
    /// A matrix instruction behind the VOP3P that loads its scales.
    Scaled,
    Ds, LdsDirect, Flat, Buffer, Image, Sample, Export,
}

/// One format of one generation.
#[derive(Debug, PartialEq, Eq)]
pub struct Format {
    /// Its name.
    pub kind: Kind,
    /// The bits that select it.
    pub mask: u128,
    /// Their values.
    pub value: u128,
    /// In bytes, without extension or literal.
    pub size: u8,
    /// The fields that select an operation.
    pub opcode: &'static [Field],
}

const fn format(kind: Kind, mask: u32, value: u32, size: u8, opcode: &'static [Field]) -> Format {
    Format { kind, mask: mask as u128, value: value as u128, size, opcode }
}

/// Two VOP3P words that execute as one. `mask` and `value` are for the second.
const fn scaled(prefix: u32, mask: u32, value: u32) -> Format {
    let mask = 0xffff_0000 | (mask as u128) << 64;
    let value = prefix as u128 | (value as u128) << 64;
    Format { kind: Kind::Scaled, mask, value, size: 16, opcode: &[] }
}

const fn at(low: u8, width: u8) -> Field {
    Field::new(low, width)
}

// In every list the first match wins.
const NARROW: [Format; 8] = [
    format(Kind::Vop1, 0xfe00_0000, 0x7e00_0000, 4, &[at(9, 8)]),
    format(Kind::Vopc, 0xfe00_0000, 0x7c00_0000, 4, &[at(17, 8)]),
    format(Kind::Vop2, 0x8000_0000, 0x0000_0000, 4, &[at(25, 6)]),
    format(Kind::Sopp, 0xff80_0000, 0xbf80_0000, 4, &[at(16, 7)]),
    format(Kind::Sopc, 0xff80_0000, 0xbf00_0000, 4, &[at(16, 7)]),
    format(Kind::Sop1, 0xff80_0000, 0xbe80_0000, 4, &[at(8, 8)]),
    format(Kind::Sopk, 0xf000_0000, 0xb000_0000, 4, &[at(23, 5)]),
    format(Kind::Sop2, 0xc000_0000, 0x8000_0000, 4, &[at(23, 7)]),
];

const TOP_6: u32 = 0xfc00_0000;
const TOP_8: u32 = 0xff00_0000;

/// LLVM reads some VOP3P instructions of gfx9 on the later generations too.
const GFX9_VOP3P: Format = format(Kind::Vop3p, 0xff80_0000, 0xd380_0000, 8, &[at(16, 7)]);

const GFX9: &[Format] = &[
    scaled(0xd3ac_0000, 0xffff_7800, 0xd3ad_0800),
    scaled(0xd3ac_0000, 0xffff_7800, 0xd3ae_0800),
    GFX9_VOP3P,
    format(Kind::Vop3, TOP_6, 0xd000_0000, 8, &[at(22, 4), at(16, 6)]),
    format(Kind::Ds, TOP_6, 0xd800_0000, 8, &[at(17, 8)]),
    format(Kind::Flat, TOP_6, 0xdc00_0000, 8, &[at(14, 2), at(18, 7)]),
    format(Kind::Smem, TOP_6, 0xc000_0000, 8, &[at(18, 8)]),
    format(Kind::Buffer, TOP_6, 0xe000_0000, 8, &[at(18, 7)]),
    format(Kind::Buffer, TOP_6, 0xe800_0000, 8, &[at(15, 4)]),
    format(Kind::Image, TOP_6, 0xf000_0000, 8, &[at(0, 1), at(18, 7)]),
    format(Kind::Vintrp, TOP_6, 0xd400_0000, 4, &[at(16, 2)]),
    format(Kind::Export, TOP_6, 0xc400_0000, 8, &[]),
];

const GFX10: &[Format] = &[
    format(Kind::Vop3, TOP_6, 0xd400_0000, 8, &[at(22, 4), at(16, 6)]),
    format(Kind::Vop3p, TOP_6, 0xcc00_0000, 8, &[at(16, 7)]),
    format(Kind::Ds, TOP_6, 0xd800_0000, 8, &[at(18, 8)]),
    format(Kind::Flat, TOP_6, 0xdc00_0000, 8, &[at(14, 2), at(18, 7)]),
    format(Kind::Smem, TOP_6, 0xf400_0000, 8, &[at(18, 8)]),
    format(Kind::Buffer, TOP_6, 0xe000_0000, 8, &[at(18, 8)]),
    format(Kind::Buffer, TOP_6, 0xe800_0000, 8, &[at(53, 1), at(16, 3)]),
    // Bits 1 and 2 count the words of further address registers.
    format(Kind::Image, TOP_6 | 6, 0xf000_0000, 8, &[at(0, 1), at(18, 7)]),
    format(Kind::Image, TOP_6 | 6, 0xf000_0002, 12, &[at(0, 1), at(18, 7)]),
    format(Kind::Image, TOP_6 | 6, 0xf000_0004, 16, &[at(0, 1), at(18, 7)]),
    format(Kind::Image, TOP_6 | 6, 0xf000_0006, 20, &[at(0, 1), at(18, 7)]),
    format(Kind::Vintrp, TOP_6, 0xc800_0000, 4, &[at(16, 2)]),
    format(Kind::Export, TOP_6, 0xf800_0000, 8, &[]),
    GFX9_VOP3P,
];

const GFX11: &[Format] = &[
    format(Kind::Vop3, TOP_6, 0xd400_0000, 8, &[at(22, 4), at(16, 6)]),
    format(Kind::Vopd, TOP_6, 0xc800_0000, 8, &[at(22, 4), at(17, 5)]),
    format(Kind::Vop3p, TOP_8, 0xcc00_0000, 8, &[at(16, 8)]),
    format(Kind::Ds, TOP_6, 0xd800_0000, 8, &[at(18, 8)]),
    format(Kind::Flat, TOP_6, 0xdc00_0000, 8, &[at(16, 2), at(18, 7)]),
    format(Kind::Smem, TOP_6, 0xf400_0000, 8, &[at(18, 8)]),
    format(Kind::Buffer, TOP_6, 0xe000_0000, 8, &[at(18, 8)]),
    format(Kind::Buffer, TOP_6, 0xe800_0000, 8, &[at(15, 4)]),
    format(Kind::Image, TOP_6 | 1, 0xf000_0000, 8, &[at(18, 8)]),
    format(Kind::Image, TOP_6 | 1, 0xf000_0001, 12, &[at(18, 8)]),
    format(Kind::Vinterp, TOP_8, 0xcd00_0000, 8, &[at(16, 7)]),
    format(Kind::LdsDirect, TOP_8, 0xce00_0000, 4, &[at(20, 2)]),
    format(Kind::Export, TOP_6, 0xf800_0000, 8, &[]),
    GFX9_VOP3P,
];

const GFX12: &[Format] = &[
    format(Kind::Vop3, TOP_6, 0xd400_0000, 8, &[at(22, 4), at(16, 6)]),
    format(Kind::Vopd, TOP_6, 0xc800_0000, 8, &[at(22, 4), at(17, 5)]),
    format(Kind::Vopd3, TOP_8, 0xcf00_0000, 12, &[at(18, 6), at(12, 6)]),
    scaled(0xcc35_0000, 0xffff_0000, 0xcc33_0000),
    scaled(0xcc35_0000, 0xffff_0000, 0xcc88_0000),
    scaled(0xcc3a_0000, 0xffff_0000, 0xcc33_0000),
    scaled(0xcc3a_0000, 0xffff_0000, 0xcc88_0000),
    format(Kind::Vop3p, TOP_8, 0xcc00_0000, 8, &[at(16, 8)]),
    format(Kind::Ds, TOP_6, 0xd800_0000, 8, &[at(18, 8)]),
    format(Kind::Flat, TOP_6, 0xec00_0000, 12, &[at(24, 2), at(14, 8)]),
    format(Kind::Smem, TOP_6, 0xf400_0000, 8, &[at(13, 6)]),
    format(Kind::Buffer, TOP_6, 0xc400_0000, 12, &[at(14, 8)]),
    format(Kind::Image, TOP_6, 0xd000_0000, 12, &[at(14, 8)]),
    // What remains of `GFX9_VOP3P`, as a fallback from images.
    format(Kind::Vop3p, 0xfffc_0000, 0xd3a0_0000, 8, &[at(16, 2)]),
    format(Kind::Sample, TOP_6, 0xe400_0000, 12, &[at(14, 8)]),
    format(Kind::Vinterp, TOP_8, 0xcd00_0000, 8, &[at(16, 7)]),
    format(Kind::LdsDirect, TOP_8, 0xce00_0000, 4, &[at(20, 2)]),
    format(Kind::Export, TOP_6, 0xf800_0000, 8, &[]),
];

fn formats(generation: Generation) -> [&'static [Format]; 2] {
    [&NARROW, [GFX9, GFX10, GFX11, GFX12][generation.instruction_formats() as usize]]
}

/// A word of further controls, which a vector instruction announces with a code in place of its first source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Extension {
    /// Selects bytes and halves of the operands.
    Sdwa,
    /// Moves data within rows of 16 lanes.
    Dpp,
    /// Moves data within groups of 8 lanes.
    Dpp8,
    /// The same, reading inactive lanes too.
    Dpp8Inactive,
}

impl Extension {
    const ALL: [Self; 4] = [Self::Sdwa, Self::Dpp, Self::Dpp8, Self::Dpp8Inactive];

    /// The source code that announces it.
    pub fn code(self) -> u64 {
        [0xf9, 0xfa, 0xe9, 0xea][self as usize]
    }

    fn applies(self, kind: Kind, generation: Generation) -> bool {
        let narrow = matches!(kind, Kind::Vop1 | Kind::Vop2 | Kind::Vopc);
        match generation {
            Generation::Gfx9 => narrow && matches!(self, Self::Sdwa | Self::Dpp),
            Generation::Gfx10 => narrow,
            _ => self != Self::Sdwa && (narrow || matches!(kind, Kind::Vop3 | Kind::Vop3p)),
        }
    }
}

/// A format with its extension.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Encoding {
    /// The format.
    pub format: &'static Format,
    /// The word that follows it, if any.
    pub extension: Option<Extension>,
    format_index: usize,
}

impl Encoding {
    /// Every encoding of a generation.
    pub fn all(generation: Generation) -> impl Iterator<Item = Self> {
        formats(generation).into_iter().flatten().enumerate().flat_map(move |(format_index, format)| {
            let extensions = Extension::ALL.into_iter().filter(move |more| more.applies(format.kind, generation));
            [None].into_iter().chain(extensions.map(Some)).map(move |extension| Self {
                format,
                extension,
                format_index,
            })
        })
    }

    /// The encoding that an instruction has.
    pub fn of(bits: &Bits, generation: Generation) -> Option<Self> {
        let mut formats = formats(generation).into_iter().flatten().enumerate();
        let (format_index, format) = formats.find(|(_, format)| format.matches(bits))?;
        let source = format.sources().first().map(|&field| bits.get(field));
        let extension = Extension::ALL
            .into_iter()
            .find(|more| source == Some(more.code()) && more.applies(format.kind, generation));
        Some(Self { format, extension, format_index })
    }

    /// The shorter encodings to try where this one has no such instruction: `v_nop` ignores the field that announces
    /// an extension, and the first half of a pair is an instruction too.
    pub(super) fn fallbacks(self, bits: &Bits, generation: Generation) -> impl Iterator<Item = Self> {
        Self::all(generation)
            .filter(move |other| other.size() < self.size() && other.extension.is_none() && other.format.matches(bits))
    }

    /// A small number that no other encoding of the generation has.
    pub fn index(self) -> usize {
        self.format_index * (Extension::ALL.len() + 1) + self.extension.map_or(0, |extension| extension as usize + 1)
    }

    /// In bytes, without a literal.
    pub fn size(self) -> usize {
        usize::from(self.format.size) + if self.extension.is_some() { 4 } else { 0 }
    }

    /// The bytes of literal that the source fields ask for, whatever the opcode is.
    pub(super) fn literal_size(self, bits: &Bits, processor: Processor) -> usize {
        // The codes by which a source field names a literal of 32 and of 64 bits.
        const LITERAL_32: u64 = 255;
        const LITERAL_64: u64 = 254;
        let longest = if processor.generation() == Generation::Gfx9 && processor.name() != "gfx950" { 4 } else { 8 };
        let possible = self.extension.is_none() && self.size() <= longest;
        let mut size = 0;
        for &source in self.format.sources() {
            match bits.get(source) {
                LITERAL_64 if self.size() == 4 && processor.generation() == Generation::Gfx1250 => return 8,
                LITERAL_32 if possible => size = 4,
                _ => {}
            }
        }
        size
    }
}

impl Format {
    fn matches(&self, bits: &Bits) -> bool {
        bits.head() & self.mask == self.value
    }

    /// The operands that may name a register, a constant or the literal.
    pub fn sources(&self) -> &'static [Field] {
        match self.kind {
            Kind::Sop1 => const { &[at(0, 8)] },
            Kind::Sop2 | Kind::Sopc => const { &[at(0, 8), at(8, 8)] },
            Kind::Vop1 | Kind::Vop2 | Kind::Vopc => const { &[at(0, 9)] },
            Kind::Vopd | Kind::Vopd3 => const { &[at(0, 9), at(32, 9)] },
            Kind::Vop3 | Kind::Vop3p | Kind::Vinterp | Kind::Scaled => const { &[at(32, 9), at(41, 9), at(50, 9)] },
            _ => &[],
        }
    }
}
