//! The folder that ROCprof Compute Viewer opens.
//!
//! Wave files refer to instructions by line number, so writing starts from finished [`Lines`]. Each trace then goes
//! through a [`TraceWriter`] of its own, on any thread, and [`FolderWriter::finish`] writes what spans the engines.
//! A [`Replay`] of a [`Folder`] goes the other way, from the files to the records.
//!
//! ```
//! use wavelens_formats::viewer::{EngineOutput, FolderWriter, Lines, Style};
//! use wavelens_sqtt::{Batch, Generation, Pc, Sink};
//!
//! let scratch = tempfile::tempdir()?;
//! let folder = FolderWriter::new(scratch.path(), Style::Python);
//! let mut lines = Lines::default();
//! lines.insert(Pc::new(1, 0x100), 1, "s_endpgm");
//! let mut trace = folder.trace(EngineOutput::new(0), &lines);
//! let _ = trace.accept(Batch::Generation(Generation::Gfx11));
//! folder.finish(vec![trace.finish()?], |_| None, &[])?;
//! assert!(scratch.path().join("filenames.json").exists());
//! # Ok::<(), std::io::Error>(())
//! ```

mod integer_rows;
pub(crate) mod json;
mod read;
pub mod snapshots;
mod write;

pub use read::{Folder, FolderContents, Replay};
pub use write::{EngineOutput, FolderWriter, Lines, Style, TraceWriter};

/// The version of the format that is written.
pub const VERSION: &str = "3.1.0";

/// Whether a viewer folder of any version can have a file of this name.
pub fn is_own_file(name: &str) -> bool {
    const JSON_STEMS: &str =
        "code filenames occupancy realtime snapshots wstates se_sm_sl_wv se_perfcounter shaderdata__ other_simd_se_";
    let without_numbers = name.replace(|c: char| c.is_ascii_digit(), "");
    without_numbers.starts_with("source__")
        || name == "att_output.csv"
        || JSON_STEMS.split(' ').any(|stem| without_numbers.strip_suffix(".json") == Some(stem))
}
