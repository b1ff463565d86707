//! Code objects: their kernels, instructions and source lines.
//!
//! ```no_run
//! let object = wavelens::code::open("kernel.hsaco")?;
//! for function in object.functions() {
//!     for line in object.instructions(function.range()) {
//!         println!("{:x} {}", line.address, line.text);
//!     }
//! }
//! # Ok::<(), wavelens::code::OpenError>(())
//! ```

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use wavelens_isa::{
    CodeObject, Error, Function, Generation, Instructions, Kernel, Label, Line, Processor, SourceLines, SourceRange,
    SourceStyle,
};

/// Why [`open`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file is no usable code object.
    #[error("{}: {cause}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: Error,
    },
}

/// Opens a code object, such as a `.out`, `.hsaco` or `.co` file.
pub fn open(path: impl AsRef<Path>) -> Result<CodeObject, OpenError> {
    let path = path.as_ref();
    let bytes = read(path).map_err(|cause| OpenError::Unreadable { path: path.into(), cause })?;
    CodeObject::parse(bytes).map_err(|cause| OpenError::Invalid { path: path.into(), cause })
}

/// The largest code object, in bytes.
const SIZE_LIMIT: u64 = 2 << 30;

/// An ELF file whole; of any other, which may be a trace of gigabytes, only enough to say what it is.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(64).read_to_end(&mut bytes)?;
    if bytes.starts_with(b"\x7fELF") {
        if file.metadata()?.len() > SIZE_LIMIT {
            return Err(io::Error::other("larger than the limit of 2 GiB for a code object"));
        }
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
