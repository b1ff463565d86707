//! Builds instructions and asks LLVM about them.

use anyhow::Result;
use wavelens_isa::Generation;
use wavelens_isa::disassembler::encoding::{Bits, Encoding, Field, Kind};

use crate::layout;
use crate::llvm::{Code, Disassembly, Llvm};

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
        let word = &mut self.0[usize::from(field.low / 64)];
        let shift = field.low % 64;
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
    pub fn decode(&mut self, probes: &[Bits]) -> Result<Vec<Option<Disassembly>>> {
        let mut positions = Vec::new();
        let mut codes = Vec::new();
        for (position, bits) in probes.iter().enumerate() {
            if self.is_worth_asking(bits) {
                positions.push(position);
                codes.push(self.code(bits));
            }
        }
        let mut answers: Vec<Option<Disassembly>> = probes.iter().map(|_| None).collect();
        if !codes.is_empty() {
            for (position, answer) in positions.into_iter().zip(self.llvm.decode(&codes)?) {
                answers[position] = answer.filter(|answer| self.is_of_this_encoding(answer));
            }
        }
        Ok(answers)
    }

    fn is_worth_asking(&self, bits: &Bits) -> bool {
        let Some(found) = Encoding::of(bits, self.generation) else { return false };
        // On gfx12 some VOP3P instructions have the leading bits of an image instruction.
        let behind_image = self.is_vop3p() && self.encoding.extension.is_none() && found.format.kind == Kind::Image;
        (found.index() == self.encoding.index() || behind_image)
            && !layout::misleads_llvm(self.encoding, self.llvm.processor, bits)
    }

    fn is_of_this_encoding(&self, answer: &Disassembly) -> bool {
        answer.size >= self.encoding.size() && !(self.is_vop3p() && answer.text.starts_with("image_"))
    }

    fn is_vop3p(&self) -> bool {
        self.encoding.format.kind == Kind::Vop3p
    }

    /// The bytes of an instruction, followed by its literal.
    fn code(&self, bits: &Bits) -> Code {
        let size = self.encoding.size();
        let mut code = Code::default();
        code[..size].copy_from_slice(&bits.0.map(u64::to_le_bytes).as_flattened()[..size]);
        code[size..size + 8].copy_from_slice(&bits.get(LITERAL).to_le_bytes());
        code
    }
}
