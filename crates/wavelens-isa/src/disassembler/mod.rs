//! Machine code to LLVM's text.

use std::fmt::Write;

use crate::Processor;

/// Decodes the instructions of one processor.
#[derive(Debug, Clone, Copy)]
pub struct Disassembler {}

impl Disassembler {
    /// A disassembler for `processor`.
    pub fn new(_processor: Processor) -> Self {
        Self {}
    }

    /// Appends the text of the instruction that starts `code`, and gives its size. `None` if `code` has no whole word.
    pub fn write(&self, code: &[u8], text: &mut String) -> Option<usize> {
        let word = u32::from_le_bytes(*code.first_chunk()?);
        write!(text, ".long {word:#010x}").ok()?;
        Some(4)
    }
}
