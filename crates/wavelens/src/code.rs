//! Code objects: their kernels, instructions and source lines.
//!
//! ```no_run
//! let object = wavelens::code::open("kernel.hsaco")?;
//! for function in object.functions() {
//!     for line in object.instructions(function.range()) {
//!         println!("{:x} {}", line.address, line.text);
//!     }
//! }
//! # Ok::<(), wavelens::Error>(())
//! ```

use std::io::{self, Read};
use std::path::Path;

use wavelens_core::{Error, Input};
pub use wavelens_isa::{
    Access, Accumulators, Branch, Capacity, Class, CodeObject, Counter, Error as ParseError, Function, Generation,
    Increment, Instruction, Instructions, Kernel, Label, Line, Processor, RegisterUse, Registers, SourceLines,
    SourceLocation, SourceRange, SourceStyle, mnemonic,
};

/// The largest code object, in bytes.
const SIZE_LIMIT: u64 = 2 << 30;

/// Opens a code object, such as a `.out`, `.hsaco` or `.co` file.
pub fn open(path: impl AsRef<Path>) -> Result<CodeObject, Error> {
    read(&Input::file(path.as_ref()))
}

pub(crate) fn read(input: &Input) -> Result<CodeObject, Error> {
    let bytes = read_if_elf(input).map_err(|cause| input.error(cause))?;
    CodeObject::parse(bytes).map_err(|cause| input.error(cause))
}

/// An ELF file whole; of any other, which may be a trace of gigabytes, only enough to say what it is.
fn read_if_elf(input: &Input) -> io::Result<Vec<u8>> {
    let mut reader = input.open()?;
    let mut bytes = Vec::new();
    reader.by_ref().take(64).read_to_end(&mut bytes)?;
    if bytes.starts_with(b"\x7fELF") {
        let size = input.size()?;
        if size > SIZE_LIMIT {
            return Err(io::Error::other("larger than the limit of 2 GiB for a code object"));
        }
        bytes.reserve(size as usize);
        reader.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
