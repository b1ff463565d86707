//! Builds instructions and asks LLVM about them.

use anyhow::Result;
use wavelens_isa::Generation;
use wavelens_isa::disassembler::encoding::{Bits, Encoding, Field, Kind};

use crate::layout;
use crate::llvm::{Code, Decoded, Llvm};

/// The whole literal.
pub const LITERAL: Field = Field::new(Field::LITERAL, 64);
/// The literal of a probe that is not about the literal.
pub const MARKER: u64 = 0x1234_5678_7654_9abc;
/// Shows that a text has [`MARKER`] in it, even cut to 16 bits.
pub const MARKER_TEXT: &str = "9abc";

/// Sets fields.
pub trait Assign {
    /// A copy with one field changed.
    fn with(self, field: Field, value: u64) -> Self;
}

impl Assign for Bits {
    fn with(mut self, field: Field, value: u64) -> Self {
        let (word, shift) = (&mut self.0[usize::from(field.low / 64)], field.low % 64);
        *word = *word & !(field.most() << shift) | (value & field.most()) << shift;
        self
    }
}

/// Values for some of an instruction's fields.
#[derive(Debug, Clone, Copy, Default)]
pub struct Partial {
    mask: Bits,
    values: Bits,
}

impl Assign for Partial {
    fn with(self, field: Field, value: u64) -> Self {
        Self { mask: self.mask.with(field, u64::MAX), values: self.values.with(field, value) }
    }
}

impl Partial {
    /// The instruction that takes its other fields from `rest`.
    pub fn over(&self, rest: &Bits) -> Bits {
        Bits(std::array::from_fn(|word| rest.0[word] & !self.mask.0[word] | self.values.0[word]))
    }
}

/// LLVM, for the instructions of one encoding.
pub struct Prober<'a> {
    pub llvm: &'a mut Llvm,
    pub generation: Generation,
    pub encoding: Encoding,
}

impl Prober<'_> {
    /// LLVM's answers. An instruction whose fields have turned it into another encoding gives `None`.
    pub fn decode(&mut self, probes: &[Bits]) -> Result<Vec<Option<Decoded>>> {
        let (encoding, size) = (self.encoding, self.encoding.size());
        let vop3p = encoding.format.kind == Kind::Vop3p;
        let behind_image = |found: Encoding| vop3p && encoding.extension.is_none() && found.format.kind == Kind::Image;
        let belongs = |decoded: &Decoded| decoded.size >= size && !(vop3p && decoded.text.starts_with("image_"));
        let fits = |bits: &Bits| {
            Encoding::of(bits, self.generation)
                .is_some_and(|found| found.index() == encoding.index() || behind_image(found))
                && !layout::misleads_llvm(encoding, self.llvm.processor, bits)
        };
        let code = |bits: &Bits| {
            let mut code = Code::default();
            code[..size].copy_from_slice(&bits.0.map(u64::to_le_bytes).as_flattened()[..size]);
            code[size..size + 8].copy_from_slice(&bits.get(LITERAL).to_le_bytes());
            code
        };
        let asked: Vec<bool> = probes.iter().map(fits).collect();
        let codes: Vec<Code> =
            probes.iter().zip(&asked).filter(|(_, asked)| **asked).map(|(bits, _)| code(bits)).collect();
        let mut answers = if codes.is_empty() { Vec::new() } else { self.llvm.decode(&codes)? }.into_iter();
        let answer = |&asked: &bool| if asked { answers.next()?.filter(belongs) } else { None };
        Ok(asked.iter().map(answer).collect())
    }
}
