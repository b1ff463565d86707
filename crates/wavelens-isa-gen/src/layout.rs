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

fn literals() -> impl Iterator<Item = u64> {
    let signed = |value: u64| [value, value | if value >> 16 == 0 { 1 << 15 } else { 1 << 31 }];
    let placed = |value: u64| [value, if value >> 16 == 0 { value * 0x1_0001 } else { value << 32 }];
    let floats = FLOATS.into_iter().flatten().flat_map(signed).flat_map(placed);
    let special = floats.chain([INVERSE_TWO_PI, 0xf983, 0xfff0, 0xffff_fff0]).chain(TELLING_LITERALS);
    special.flat_map(|value| [value.wrapping_sub(1), value, value.wrapping_add(1)])
}

/// The fields of an opcode, without those that select it.
pub fn operands(encoding: Encoding, generation: Generation, mnemonic: &str) -> Vec<Operand> {
    let (format, end) = (encoding.format, encoding.format.size * 8);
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
    let (field, vector) = (Operand::new, Operand::vector);
    let two_offsets = ["2addr", "read2", "write2", "xchg2"].iter().any(|part| mnemonic.contains(part));
    let bytes = |from: u8| (from..encoding.format.size * 8).step_by(8).map(vector).collect::<Vec<_>>();
    let typed = mnemonic.starts_with("tbuffer").then_some(field(if generation == Gfx12 { 55 } else { 19 }, 7));
    // On gfx12 the spelling of a cache hint depends on its scope.
    let policy = match (encoding.format.kind, generation) {
        (Kind::Smem, Gfx12) => vec![field(21, 4)],
        (Kind::Flat | Kind::Buffer | Kind::Image | Kind::Sample, Gfx12) => vec![field(50, 5)],
        _ => vec![],
    };
    let (some, more) = match (encoding.format.kind, generation) {
        (Kind::Sop1 | Kind::Sop2, _) => (vec![field(16, 7)], vec![]),
        (Kind::Sopc, _) => (vec![], vec![]),
        (Kind::Sopk, _) => (vec![field(0, 16), field(16, 7)], vec![]),
        (Kind::Sopp, _) => (vec![field(0, 16)], vec![]),
        (Kind::Smem, Gfx12) => (vec![field(0, 6), field(6, 7), field(32, 24), field(57, 7)], vec![]),
        (Kind::Smem, _) => (vec![field(0, 6), field(6, 7), field(32, 21), field(57, 7)], vec![]),
        (Kind::Vop1, _) => (vec![field(17, 8)], vec![]),
        (Kind::Vop2, _) => (vec![field(9, 8), field(17, 8)], vec![]),
        (Kind::Vopc, _) => (vec![field(9, 8)], vec![]),
        (Kind::Vop3 | Kind::Vop3p | Kind::Vinterp, _) => (vec![field(0, 8)], vec![]),
        (Kind::Scaled, _) => (vec![field(64, 8), field(96, 9), field(105, 9), field(114, 9)], vec![]),
        (Kind::Vopd, _) => (vec![field(9, 8), field(41, 8), field(49, 7), field(56, 8)], vec![]),
        (Kind::Vopd3, _) => ([48, 56, 64, 72, 80, 88].map(|low| field(low, 8)).into(), vec![]),
        (Kind::Vintrp, _) => (vec![field(0, 8), field(8, 2), field(10, 6), vector(18)], vec![]),
        (Kind::LdsDirect, _) => (vec![vector(0), field(8, 2), field(10, 6)], vec![]),
        (Kind::Ds, _) if two_offsets => (vec![field(0, 8), field(8, 8)], bytes(32)),
        (Kind::Ds, _) => (vec![field(0, 16)], bytes(32)),
        (Kind::Flat, Gfx12) => (vec![field(0, 7), vector(32), vector(55), vector(64), field(72, 24)], vec![]),
        (Kind::Flat, _) => {
            let offset = field(0, if generation == Gfx10 { 12 } else { 13 });
            (vec![offset, vector(32), vector(40), field(48, 7), vector(56)], vec![])
        }
        (Kind::Buffer, Gfx12) => {
            (vec![field(0, 7), vector(32), field(41, 9), vector(64), field(72, 24)], typed.into_iter().collect())
        }
        (Kind::Buffer, _) => {
            (vec![field(0, 12), vector(32), vector(40), field(48, 5), field(56, 8)], typed.into_iter().collect())
        }
        (Kind::Image, Gfx12) if mnemonic.starts_with("tensor") => {
            ([32, 56, 64, 72, 80, 88].map(|low| field(low, 8)).into(), vec![field(41, 9)])
        }
        (Kind::Image, Gfx12) => (vec![field(0, 3), field(22, 4), vector(32), field(41, 9)], bytes(56)),
        (Kind::Sample, _) => (vec![field(0, 3), field(22, 4), vector(32), field(41, 9), field(55, 9)], bytes(64)),
        (Kind::Image, _) => {
            let (dimension, sampler) = if generation == Gfx11 { (2, 58) } else { (3, 53) };
            (vec![field(dimension, 3), field(8, 4), vector(32), vector(40), field(48, 5), field(sampler, 5)], bytes(64))
        }
        (Kind::Export, _) => (vec![field(4, 6)], bytes(32)),
    };
    [some, more, policy].concat()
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
    let (kind, gfx9) = (encoding.format.kind, processor.generation() == Gfx9);
    let get = |low, width| bits.get(Field::new(low, width));
    let names = |code| encoding.format.sources().iter().any(|&source| bits.get(source) == code);
    if encoding.extension == Some(Extension::Sdwa) {
        // No byte or word has the selector 7.
        return get(48, 3) == 7 || get(56, 3) == 7 || kind != Kind::Vopc && get(40, 3) == 7;
    }
    // A literal past the processor's longest instruction. In v_interp the first source is an attribute.
    let attribute = kind == Kind::Vop3 && get(19, 7) == 0x4e;
    let too_long = match processor.name() {
        "gfx950" => kind == Kind::Scaled && (names(255) || [96, 105, 114].iter().any(|&low| get(low, 9) == 255)),
        _ if gfx9 => kind == Kind::Buffer && get(56, 8) == 255 || encoding.format.size == 8 && names(255) && !attribute,
        _ => false,
    };
    // A 64-bit literal after three words, even as the lane mask of v_dual_cndmask_b32 or as a tensor.
    let as_mask = kind == Kind::Vopd3 && (get(18, 6) == 9 && get(56, 8) == 254 || get(12, 6) == 9 && get(80, 8) == 254);
    let as_tensor = kind == Kind::Image && get(15, 7) == 0x62 && [64, 72, 80, 88].iter().any(|&low| get(low, 8) == 254);
    let misplaced = processor.name() == "gfx1250" && (encoding.size() >= 12 && names(254) || as_mask || as_tensor);
    // A constant as a matrix of 6-bit or 4-bit numbers, which LLVM narrows as if it were a register.
    let at = if kind == Kind::Scaled { 64 } else { 0 };
    let (opcodes, a, b): (&[u64], _, _) = match gfx9 {
        true if processor.name() == "gfx950" => (&[0xad, 0xae], get(at + 8, 3), get(at + 61, 3)),
        true => (&[], 0, 0),
        false => (&[0x33], get(at + 11, 3), get(at + 59, 2) | get(at + 14, 1) << 2),
    };
    let narrowed = |format, source| (2..5).contains(&format) && (128..256).contains(&get(at + source, 9));
    let mixed = matches!(kind, Kind::Vop3p | Kind::Scaled) && opcodes.contains(&get(at + 16, 8));
    too_long || misplaced || mixed && (narrowed(a, 32) || narrowed(b, 41))
}
