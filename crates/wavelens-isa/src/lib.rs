//! Internal to wavelens: AMD GPU code objects and instructions.
//!
//! The crate is linked into a C library that clients unload, so it starts no threads, and no input makes it panic.
//! Opening a [`CodeObject`] reads only its headers and symbols; instructions, metadata and DWARF are read when asked
//! for. Analyses work on an [`Instruction`], which is parsed from text so that it is the same whether the text came
//! from a code object or from a profiler's listing.
//!
//! ```
//! use wavelens_isa::{Class, Counter, Generation, Instruction};
//!
//! let wait = Instruction::parse("s_wait_loadcnt_dscnt 0x201", Generation::Gfx12);
//! assert_eq!(wait.class, Class::Wait);
//! assert_eq!(wait.waits().collect::<Vec<_>>(), [(Counter::Load, 2), (Counter::Ds, 1)]);
//! ```

mod code_object;
mod demangle;
pub mod disassembler;
mod instruction;
mod kernel_name;
pub mod offload;
mod source_location;

pub use code_object::{
    CodeObject, Error, Function, Instructions, Kernel, Label, Line, SourceLines, SourceRange, SourceStyle,
};
pub use demangle::demangle;
pub use disassembler::Disassembler;
pub use instruction::{
    Access, Branch, Class, Counter, Increment, Instruction, RegisterUse, Registers, matrix_operation, mnemonic,
};
pub use kernel_name::{KernelName, canonical_name, short_name};
pub use source_location::SourceLocation;
pub use wavelens_gpu::{Accumulators, Capacity, Generation, Processor};
