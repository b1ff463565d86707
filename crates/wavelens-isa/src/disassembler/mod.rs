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

/// By [`Generation::instruction_formats`].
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
        // The tables have no root for gfx1251, which only adds DPP forms of 64-bit instructions to those of gfx1250.
        let processor = match processor.name() {
            "gfx1251" => Processor::from_name("gfx1250").unwrap_or(processor),
            _ => processor,
        };
        Self { processor, generation: processor.generation().instruction_formats() }
    }

    /// Appends the text of the instruction that starts `code`, and gives its size. `None` if `code` has no whole word.
    ///
    /// What cannot be decoded is written as `.long` and its words, with the size that its format gives it.
    pub fn write(&self, code: &[u8], text: &mut String) -> Option<usize> {
        let (words, _) = code.as_chunks::<4>();
        if words.is_empty() {
            return None;
        }
        let bits = Bits::read(code);
        let encoding = Encoding::of(&bits, self.generation);
        if let Some(encoding) = encoding {
            if let Some(size) = self.write_as(encoding, bits, code, text) {
                return Some(size);
            }
            for fallback in encoding.fallbacks(&bits, self.generation) {
                if let Some(size) = self.write_as(fallback, bits, code, text) {
                    return Some(size);
                }
            }
        }
        let size = encoding.map_or(4, |encoding| encoding.size() + encoding.literal_size(&bits, self.processor));
        let words = &words[..words.len().min(size / 4)];
        for (index, &word) in words.iter().enumerate() {
            write!(text, "{} {:#010x}", if index == 0 { ".long" } else { "," }, u32::from_le_bytes(word)).ok()?;
        }
        Some(words.len() * 4)
    }

    /// Writes nothing unless `code` starts with a whole, valid instruction of `encoding`.
    fn write_as(&self, encoding: Encoding, mut bits: Bits, code: &[u8], text: &mut String) -> Option<usize> {
        let tables = &TABLES[self.generation as usize];
        let start = text.len();
        bits.read_literal(code.get(encoding.size()..)?);
        let literal_size = tables.write(tables.root(self.processor, encoding), &bits, text);
        let size = literal_size.map(|more| encoding.size() + more).filter(|&size| size <= code.len());
        if size.is_none() {
            text.truncate(start);
        }
        size
    }
}
