//! What the learner is told about each format: where its wider fields lie, and which of their values are special.
//! Every other bit is a field of its own.

use wavelens_isa::Generation::{self, Gfx9, Gfx10, Gfx11, Gfx12};
use wavelens_isa::Processor;
use wavelens_isa::disassembler::encoding::{Bits, Encoding, Extension, Field, Kind};

use crate::probe::Assign;

/// A field, and how its values are explored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand {
    pub field: Field,
    /// It names only vector registers, which are regular but for the last few.
    pub vector: bool,
}

/// The 16-bit immediate of scalar and LDS instructions, which often packs several controls.
pub const IMMEDIATE: Field = Field::new(0, 16);

/// The codes by which a source field names a literal of 32 and of 64 bits.
pub const LITERAL_32: u64 = 255;
pub const LITERAL_64: u64 = 254;

/// Inline constants as f16, bf16, f32 and the high half of f64: 0.5, 1, 2, 4 and 1/(2 pi).
const FLOATS: [[u64; 5]; 4] = [
    [0x3800, 0x3c00, 0x4000, 0x4400, 0x3118],
    [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22],
    [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000, 0x3e22_f983],
    [0x3fe0_0000, 0x3ff0_0000, 0x4000_0000, 0x4010_0000, 0x3fc4_5f30],
];
const INVERSE_TWO_PI: u64 = 0x3fc4_5f30_6dc9_c882;

/// Literals that tell the operand types apart.
#[rustfmt::skip]
pub const TELLING_LITERALS: [u64; 14] = [
    0, 5, 0x3c00, 0x3f80, 0xfff0, 0x1234_3c00, 0x3c00_3c00, 0x3f80_0000, 0x3ff0_0000, 0x8765_4321, 0xffff_fff0,
    0x3ff0 << 48, 0x4567 << 48, u64::MAX,
];

impl Operand {
    pub fn new(low: u8, width: u8) -> Self {
        Self { field: Field::new(low, width), vector: false }
    }

    fn vector(low: u8) -> Self {
        Self { field: Field::new(low, 8), vector: true }
    }

    pub fn is_literal(self) -> bool {
        self.field.low >= Field::LITERAL
    }

    /// Whether every value is probed. Otherwise the landmarks are, and the gaps between unlike ones are halved.
    pub fn is_dense(self) -> bool {
        !self.vector && (self.field.width <= 10 || self.field == IMMEDIATE)
    }

    /// Values on both sides of the places where the text may change its form, in order.
    pub fn landmarks(self) -> Vec<u64> {
        let most = self.field.most();
        let mut values: Vec<u64> = match self.field.width {
            _ if self.vector => (0..4).chain(240..256).collect(),
            ..=6 => (0..=most).collect(),
            7..=10 => {
                let scalars = (0..5).chain([8, 96]).chain(100..113).chain(120..140);
                let constants = [192, 193, 208, 209].into_iter().chain(230..256);
                let vectors = [256, 257, 258, 384, 385, 480, 496, 504, 508, 510, 511];
                scalars.chain(constants).chain(vectors).chain([0x111, 0x121, 0x130, 0x142, 0x151, 0x161]).collect()
            }
            _ if self.field == IMMEDIATE => (0..=65).chain(128..144).chain(powers()).chain([0xe123, 0xf801]).collect(),
            _ if self.field.low == Field::LITERAL + 32 => {
                let floats = FLOATS[3].into_iter().flat_map(|high| [high, high | 1 << 31]);
                floats.flat_map(|high| high - 1..=high + 1).chain([0, 1, 2, most - 1]).collect()
            }
            _ if self.is_literal() => literals().chain(powers()).chain([most - 16, most - 15]).collect(),
            _ => powers().collect(),
        };
        values.push(most);
        values.retain(|&value| value <= most);
        values.sort_unstable();
        values.dedup();
        values
    }
}

fn powers() -> impl Iterator<Item = u64> {
    (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1])
}

/// A float of 16 or 32 bits, and its negative.
fn with_both_signs(value: u64) -> [u64; 2] {
    let sign = if value >> 16 == 0 { 1 << 15 } else { 1 << 31 };
    [value, value | sign]
}

/// A float alone, and widened: one of 16 bits in both halves of a word, one of 32 as the high half of a double.
fn in_both_widths(value: u64) -> [u64; 2] {
    [value, if value >> 16 == 0 { value * 0x1_0001 } else { value << 32 }]
}

fn literals() -> impl Iterator<Item = u64> {
    let floats = FLOATS.into_iter().flatten().flat_map(with_both_signs).flat_map(in_both_widths);
    let special = floats.chain([INVERSE_TWO_PI, 0xf983, 0xfff0, 0xffff_fff0]).chain(TELLING_LITERALS);
    special.flat_map(|value| [value.wrapping_sub(1), value, value.wrapping_add(1)])
}

/// The fields of an opcode, without those that select it.
pub fn operands(encoding: Encoding, generation: Generation, mnemonic: &str) -> Vec<Operand> {
    let format = encoding.format;
    let end = encoding.format.size * 8;
    let mut operands = wide_fields(encoding, generation, mnemonic);
    let announcing = usize::from(encoding.extension.is_some());
    operands.extend(format.sources()[announcing..].iter().map(|source| Operand::new(source.low, source.width)));
    match encoding.extension {
        Some(Extension::Dpp) => operands.extend([Operand::new(end, 8), Operand::new(end + 8, 9)]),
        Some(_) => operands.push(Operand::new(end, 8)),
        None => {}
    }
    let mut taken = Bits([format.mask as u64, (format.mask >> 64) as u64, 0, 0]);
    for field in operands.iter().map(|operand| &operand.field).chain(format.opcode).chain(format.sources()) {
        taken = taken.with(*field, field.most());
    }
    let bits = (0..encoding.size() as u8 * 8).map(|bit| Operand::new(bit, 1));
    operands.extend(bits.filter(|bit| taken.get(bit.field) == 0));
    operands.sort_by_key(|operand| operand.field.low);
    operands
}

fn wide_fields(encoding: Encoding, generation: Generation, mnemonic: &str) -> Vec<Operand> {
    let field = Operand::new;
    let vector = Operand::vector;
    let kind = encoding.format.kind;
    let two_offsets = ["2addr", "read2", "write2", "xchg2"].iter().any(|part| mnemonic.contains(part));
    let tensor = kind == Kind::Image && generation == Gfx12 && mnemonic.starts_with("tensor");
    let mut fields = match (kind, generation) {
        (Kind::Sop1 | Kind::Sop2, _) => vec![field(16, 7)],
        (Kind::Sopc, _) => vec![],
        (Kind::Sopk, _) => vec![field(0, 16), field(16, 7)],
        (Kind::Sopp, _) => vec![field(0, 16)],
        (Kind::Smem, Gfx12) => vec![field(0, 6), field(6, 7), field(32, 24), field(57, 7)],
        (Kind::Smem, _) => vec![field(0, 6), field(6, 7), field(32, 21), field(57, 7)],
        (Kind::Vop1, _) => vec![field(17, 8)],
        (Kind::Vop2, _) => vec![field(9, 8), field(17, 8)],
        (Kind::Vopc, _) => vec![field(9, 8)],
        (Kind::Vop3 | Kind::Vop3p | Kind::Vinterp, _) => vec![field(0, 8)],
        (Kind::Scaled, _) => vec![field(64, 8), field(96, 9), field(105, 9), field(114, 9)],
        (Kind::Vopd, _) => vec![field(9, 8), field(41, 8), field(49, 7), field(56, 8)],
        (Kind::Vopd3, _) => [48, 56, 64, 72, 80, 88].map(|low| field(low, 8)).into(),
        (Kind::Vintrp, _) => vec![field(0, 8), field(8, 2), field(10, 6), vector(18)],
        (Kind::LdsDirect, _) => vec![vector(0), field(8, 2), field(10, 6)],
        (Kind::Ds, _) if two_offsets => vec![field(0, 8), field(8, 8)],
        (Kind::Ds, _) => vec![field(0, 16)],
        (Kind::Flat, Gfx12) => vec![field(0, 7), vector(32), vector(55), vector(64), field(72, 24)],
        (Kind::Flat, Gfx10) => vec![field(0, 12), vector(32), vector(40), field(48, 7), vector(56)],
        (Kind::Flat, _) => vec![field(0, 13), vector(32), vector(40), field(48, 7), vector(56)],
        (Kind::Buffer, Gfx12) => vec![field(0, 7), vector(32), field(41, 9), vector(64), field(72, 24)],
        (Kind::Buffer, _) => vec![field(0, 12), vector(32), vector(40), field(48, 5), field(56, 8)],
        (Kind::Image, _) if tensor => {
            vec![field(32, 8), field(41, 9), field(56, 8), field(64, 8), field(72, 8), field(80, 8), field(88, 8)]
        }
        (Kind::Image, Gfx12) => vec![field(0, 3), field(22, 4), vector(32), field(41, 9)],
        (Kind::Image, Gfx11) => vec![field(2, 3), field(8, 4), vector(32), vector(40), field(48, 5), field(58, 5)],
        (Kind::Image, _) => vec![field(3, 3), field(8, 4), vector(32), vector(40), field(48, 5), field(53, 5)],
        (Kind::Sample, _) => vec![field(0, 3), field(22, 4), vector(32), field(41, 9), field(55, 9)],
        (Kind::Export, _) => vec![field(4, 6)],
    };
    // In some formats every byte from a certain bit to the end names a vector register.
    let end = encoding.format.size * 8;
    let first_register = match (kind, generation) {
        (Kind::Ds | Kind::Export, _) => 32,
        (Kind::Image, _) if tensor => end,
        (Kind::Image, Gfx12) => 56,
        (Kind::Image | Kind::Sample, _) => 64,
        _ => end,
    };
    fields.extend((first_register..end).step_by(8).map(vector));
    if kind == Kind::Buffer && mnemonic.starts_with("tbuffer") {
        let data_format = field(if generation == Gfx12 { 55 } else { 19 }, 7);
        fields.push(data_format);
    }
    // On gfx12 the spelling of a cache hint depends on its scope, so the two are one field.
    match (kind, generation) {
        (Kind::Smem, Gfx12) => fields.push(field(21, 4)),
        (Kind::Flat | Kind::Buffer | Kind::Image | Kind::Sample, Gfx12) => fields.push(field(50, 5)),
        _ => {}
    }
    fields
}

/// Groups of bits that some opcodes need set, such as a source that must be a vector register or an unused address
/// that must be `null`. Every combination is tried.
pub fn needed_bits(encoding: Encoding, generation: Generation) -> Vec<u128> {
    match (encoding.format.kind, generation) {
        (Kind::Vop3, _) => vec![1 << 40, 1 << 49, 1 << 58, 0x7e],
        (Kind::Vop3p | Kind::Vinterp, _) => vec![1 << 40, 1 << 49, 1 << 58, 1 << 59, 1 << 60, 1 << 14],
        (Kind::Scaled, _) => vec![1 << 58, 1 << 78, 1 << 123, 1 << 124, 1 << 104 | 1 << 113],
        (Kind::Smem, _) => vec![1 << 17, 0x7c << 57, 1 << 57],
        (Kind::Flat, Gfx12) => vec![0x7c, 1 << 49, 1 << 52],
        (Kind::Flat, _) => vec![0x7c << 48, 1 << 48, 2 << 48, 1 << 13, 1 << 14, 1 << 16, 1 << 55],
        (Kind::Buffer, _) => vec![1 << 14, 1 << 15, 1 << 16],
        (Kind::Image, Gfx12) => vec![1 << 22, 14 << 22, 1 << 4, 1 | 0x7c << 56, 0x7c << 80 | 0x7c << 88],
        (Kind::Image, Gfx9 | Gfx10) => vec![15 << 8, 1 << 12, 1 << 15],
        (Kind::Image, _) => vec![15 << 8, 1 << 7, 1 << 15],
        _ => vec![],
    }
}

/// Bits that LLVM 22 fixes but the hardware ignores: the third source of the word that loads a matrix's scales. Newer
/// compilers put another filler there.
pub fn ignored_bits(encoding: Encoding) -> u128 {
    if encoding.format.kind == Kind::Scaled { 0x1ff << 50 } else { 0 }
}

/// Instructions that are not worth asking about, because LLVM crashes on them or prints bytes from elsewhere.
pub fn misleads_llvm(encoding: Encoding, processor: Processor, bits: &Bits) -> bool {
    if encoding.extension == Some(Extension::Sdwa) {
        return selects_nothing(encoding.format.kind, bits);
    }
    has_literal_past_longest(encoding, processor, bits)
        || (processor.name() == "gfx1250" && has_misplaced_wide_literal(encoding, bits))
        || has_constant_as_narrow_matrix(encoding.format.kind, processor, bits)
}

/// Whether an SDWA word has the selector 7, which no byte or half has.
fn selects_nothing(kind: Kind, bits: &Bits) -> bool {
    const DESTINATION: Field = Field::new(40, 3);
    const SOURCES: [Field; 2] = [Field::new(48, 3), Field::new(56, 3)];
    any_is(&SOURCES, 7, bits) || (kind != Kind::Vopc && bits.get(DESTINATION) == 7)
}

fn any_is(fields: &[Field], value: u64, bits: &Bits) -> bool {
    fields.iter().any(|&field| bits.get(field) == value)
}

/// Whether a literal would make the instruction longer than the processor's longest.
fn has_literal_past_longest(encoding: Encoding, processor: Processor, bits: &Bits) -> bool {
    const MATRIX_SOURCES: [Field; 3] = [Field::new(96, 9), Field::new(105, 9), Field::new(114, 9)];
    const SCALAR_OFFSET: Field = Field::new(56, 8);
    const OPCODE_GROUP: Field = Field::new(19, 7);
    const V_INTERP: u64 = 0x4e;
    let kind = encoding.format.kind;
    let names_literal = any_is(encoding.format.sources(), LITERAL_32, bits);
    if processor.name() == "gfx950" {
        return kind == Kind::Scaled && (names_literal || any_is(&MATRIX_SOURCES, LITERAL_32, bits));
    }
    if processor.generation() != Gfx9 {
        return false;
    }
    // In v_interp the first source is an attribute.
    let is_attribute = kind == Kind::Vop3 && bits.get(OPCODE_GROUP) == V_INTERP;
    (kind == Kind::Buffer && bits.get(SCALAR_OFFSET) == LITERAL_32)
        || (encoding.format.size == 8 && names_literal && !is_attribute)
}

/// Whether a 64-bit literal follows three words, even as the lane mask of `v_dual_cndmask_b32` or as a tensor.
fn has_misplaced_wide_literal(encoding: Encoding, bits: &Bits) -> bool {
    /// The opcode and the lane mask of each half of a pair.
    const HALVES: [(Field, Field); 2] =
        [(Field::new(18, 6), Field::new(56, 8)), (Field::new(12, 6), Field::new(80, 8))];
    const CNDMASK: u64 = 9;
    const OPCODE_GROUP: Field = Field::new(15, 7);
    const TENSOR: u64 = 0x62;
    const TENSORS: [Field; 4] = [Field::new(64, 8), Field::new(72, 8), Field::new(80, 8), Field::new(88, 8)];
    let as_source = encoding.size() >= 12 && any_is(encoding.format.sources(), LITERAL_64, bits);
    as_source
        || match encoding.format.kind {
            Kind::Vopd3 => {
                HALVES.iter().any(|&(opcode, mask)| bits.get(opcode) == CNDMASK && bits.get(mask) == LITERAL_64)
            }
            Kind::Image => bits.get(OPCODE_GROUP) == TENSOR && any_is(&TENSORS, LITERAL_64, bits),
            _ => false,
        }
}

/// Whether a constant stands for a matrix of 6-bit or 4-bit numbers, which LLVM narrows as if it were a register.
fn has_constant_as_narrow_matrix(kind: Kind, processor: Processor, bits: &Bits) -> bool {
    const OPCODE: Field = Field::new(16, 8);
    const MATRICES: [Field; 2] = [Field::new(32, 9), Field::new(41, 9)];
    const GFX950_FORMATS: [Field; 2] = [Field::new(8, 3), Field::new(61, 3)];
    const FORMAT_A: Field = Field::new(11, 3);
    const FORMAT_B_LOW: Field = Field::new(59, 2);
    const FORMAT_B_HIGH: Field = Field::new(14, 1);
    let matrix = match kind {
        Kind::Vop3p => *bits,
        Kind::Scaled => Bits([bits.0[1], 0, 0, 0]),
        _ => return false,
    };
    let formats = match matrix.get(OPCODE) {
        0xad | 0xae if processor.name() == "gfx950" => GFX950_FORMATS.map(|format| matrix.get(format)),
        0x33 if processor.generation() != Gfx9 => {
            [matrix.get(FORMAT_A), matrix.get(FORMAT_B_LOW) | matrix.get(FORMAT_B_HIGH) << FORMAT_B_LOW.width]
        }
        _ => return false,
    };
    let narrow_formats = 2..5;
    let constants = 128..256;
    let mut operands = formats.into_iter().zip(MATRICES);
    operands.any(|(format, source)| narrow_formats.contains(&format) && constants.contains(&matrix.get(source)))
}
