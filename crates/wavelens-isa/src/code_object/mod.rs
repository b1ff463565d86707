//! A code object: an ELF file of GPU code.

mod budget;
mod compression;
mod dwarf;
mod elf;
mod kernels;
mod source;

use std::ops::Range;
use std::sync::OnceLock;

pub use kernels::Kernel;
pub use source::{SourceLines, SourceRange, SourceStyle};

use crate::{Disassembler, Processor};

/// Why a code object, or a part of it, cannot be read. The message reads well after the file's name and a colon.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// rocprofv3 writes an empty file for a code object that the process loaded from a file.
    #[error("the file is empty")]
    Empty,
    /// Some other kind of file.
    #[error("not an ELF file")]
    NotElf,
    /// What `hipcc --genco` writes.
    #[error("an offload bundle, which holds code objects; `wavelens disasm` lists them")]
    Bundle,
    /// An ELF file with this `e_machine`.
    #[error("an ELF file for another machine (e_machine {0}), not for an AMD GPU")]
    Foreign(u16),
    /// The low byte of `e_flags`.
    #[error("unknown processor {0:#04x} in e_flags; gfx9 to gfx12 are known")]
    UnknownProcessor(u8),
    /// The headers, symbols or notes are wrong.
    #[error("the ELF file is cut short or damaged: {0}")]
    Damaged(String),
    /// The kernels' metadata is wrong.
    #[error("the kernel metadata is damaged: {0}")]
    Metadata(String),
    /// The debug information is wrong, or past a limit.
    #[error("the DWARF cannot be read: {0}")]
    Dwarf(String),
}

/// A function symbol.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Function {
    /// The ELF address of the first instruction.
    pub address: u64,
    /// The symbol, which may be mangled.
    pub symbol: String,
    /// In bytes; 0 where hand-written assembly gives none.
    pub size: u64,
}

impl Function {
    /// The addresses that the symbol covers.
    pub fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.size)
    }

    /// The C++ name, if the symbol is mangled.
    pub fn demangled(&self) -> Option<String> {
        crate::demangle(&self.symbol)
    }
}

/// An untyped symbol whose name starts with `label`, as hand-written assembly has at branch targets.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The ELF address.
    pub address: u64,
    /// The symbol.
    pub name: String,
}

/// One disassembled instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// The ELF address.
    pub address: u64,
    /// In bytes.
    pub size: u8,
    /// LLVM's text, with branch targets as numbers; `.long` and its words if the opcode is unknown.
    pub text: String,
}

/// An ELF file of GPU code. All addresses are ELF virtual addresses.
#[derive(Debug)]
pub struct CodeObject {
    image: elf::Image,
    disassembler: Disassembler,
    kernels: OnceLock<Result<Vec<Kernel>, Error>>,
    source_lines: OnceLock<Result<SourceLines, Error>>,
}

impl CodeObject {
    /// Reads the headers and symbols.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, Error> {
        let image = elf::Image::parse(bytes)?;
        let disassembler = Disassembler::new(image.processor);
        Ok(Self { image, disassembler, kernels: OnceLock::new(), source_lines: OnceLock::new() })
    }

    /// The GPU that the code is for.
    pub fn processor(&self) -> Processor {
        self.image.processor
    }

    /// The functions, by address and then by symbol.
    pub fn functions(&self) -> &[Function] {
        &self.image.functions
    }

    /// The function that covers `address`: the nearest that starts at or before it.
    pub fn function_at(&self, address: u64) -> Option<&Function> {
        let functions = self.functions();
        let before = &functions[..functions.partition_point(|function| function.address <= address)];
        let start = before.last()?.address;
        let aliases = &before[before.partition_point(|function| function.address < start)..];
        aliases.iter().find(|function| function.range().contains(&address))
    }

    /// The labels, by address.
    pub fn labels(&self) -> &[Label] {
        &self.image.labels
    }

    /// The kernels, by entry address.
    pub fn kernels(&self) -> Result<&[Kernel], Error> {
        self.kernels.get_or_init(|| kernels::read(&self.image)).as_deref().map_err(Clone::clone)
    }

    /// The addresses of the executable sections, in order.
    pub fn executable_ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.image.code.iter().map(elf::Section::addresses)
    }

    /// The bytes that the loader reserves, from address 0 to the end of the last section.
    pub fn image_size(&self) -> u64 {
        self.image.size
    }

    /// The bytes of the first section with this name.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        self.image.section(name).map(|section| self.image.data(section))
    }

    /// The instruction that starts at `address`; `None` outside the executable sections or off a word boundary.
    pub fn instruction_at(&self, address: u64) -> Option<Line> {
        self.instructions(address..address.saturating_add(1)).next()
    }

    /// The instructions that start in `addresses`, up to the end of the section that holds the first.
    pub fn instructions(&self, addresses: Range<u64>) -> Instructions<'_> {
        let code = self.image.code_from(addresses.start).filter(|_| addresses.start.is_multiple_of(4));
        Instructions { disassembler: self.disassembler, code: code.unwrap_or_default(), addresses }
    }

    /// The line table, which is empty without DWARF.
    pub fn source_lines(&self) -> Result<&SourceLines, Error> {
        self.source_lines.get_or_init(|| dwarf::read(&self.image)).as_ref().map_err(Clone::clone)
    }
}

/// Consecutive instructions, from [`CodeObject::instructions`].
#[derive(Debug, Clone)]
pub struct Instructions<'a> {
    disassembler: Disassembler,
    code: &'a [u8],
    addresses: Range<u64>,
}

impl Instructions<'_> {
    /// Like `next` without allocating: appends the text, and gives the address and size.
    pub fn write_next(&mut self, text: &mut String) -> Option<(u64, u8)> {
        if self.addresses.is_empty() {
            return None;
        }
        let address = self.addresses.start;
        let size = self.disassembler.write(self.code, text)?;
        self.code = &self.code[size..];
        self.addresses.start = address.saturating_add(size as u64);
        Some((address, size as u8))
    }
}

impl Iterator for Instructions<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        // Room for nearly any instruction, whose text is appended in many small pieces.
        let mut text = String::with_capacity(64);
        self.write_next(&mut text).map(|(address, size)| Line { address, size, text })
    }
}
