//! Machine code to LLVM's text.
//!
//! [`encoding`] tells an instruction's format and size from its leading bits. The text comes from a decision graph,
//! [`tables`], which the `wavelens-isa-gen` crate learns by probing LLVM. Both modules are public for that crate.

pub mod encoding;
pub mod tables;
#[cfg(test)]
mod tests;

use std::fmt::Write;

use crate::{Generation, Processor};
use encoding::{Bits, Encoding};
use tables::Tables;

macro_rules! tables {
    ($folder:literal) => {
        Tables {
            nodes: include_bytes!(concat!("../../tables/", $folder, "/nodes.bin")).as_chunks().0,
            numbers: include_bytes!(concat!("../../tables/", $folder, "/numbers.bin")).as_chunks().0,
            text: include_str!(concat!("../../tables/", $folder, "/text.txt")),
        }
    };
}

/// By generation.
static TABLES: [Tables<'static>; 4] = [tables!("gfx9"), tables!("gfx10"), tables!("gfx11"), tables!("gfx12")];

/// Decodes the instructions of one processor.
#[derive(Debug, Clone, Copy)]
pub struct Disassembler {
    processor: Processor,
    generation: Generation,
}

impl Disassembler {
    /// A disassembler for `processor`.
    pub fn new(processor: Processor) -> Self {
        Self { processor, generation: processor.generation() }
    }

    /// Appends the text of the instruction that starts `code`, and gives its size. `None` if `code` has no whole word.
    ///
    /// What cannot be decoded is written as `.long` and its words, with the size that its format gives it.
    pub fn write(&self, code: &[u8], text: &mut String) -> Option<usize> {
        let words = code.as_chunks::<4>().0;
        words.first()?;
        let (start, mut bits) = (text.len(), Bits::read(code));
        let mut size = 4;
        if let Some(encoding) = Encoding::of(&bits, self.generation) {
            bits.read_literal(code.get(encoding.size()..).unwrap_or_default());
            let tables = &TABLES[self.generation as usize];
            let literal = tables.write(tables.root(self.processor, encoding), &bits, text);
            size = encoding.size() + literal.unwrap_or_else(|| encoding.literal_size(&bits, self.processor));
            if literal.is_some() && size <= code.len() {
                return Some(size);
            }
        }
        text.truncate(start);
        let words = &words[..words.len().min(size / 4)];
        for (index, &word) in words.iter().enumerate() {
            write!(text, "{} {:#010x}", if index == 0 { ".long" } else { "," }, u32::from_le_bytes(word)).ok()?;
        }
        Some(words.len() * 4)
    }
}
