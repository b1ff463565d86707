//! One traced dispatch.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use wavelens_formats::run::DispatchFiles;
use wavelens_sqtt::{Batch, Sink, Wants};

use super::code::{Code, Objects};
use super::{Error, Options, Profile};
use crate::tables::TracedRun;

/// What the dispatches of one profiled process share.
#[derive(Debug)]
pub(super) struct Process {
    pub objects: Objects,
    tables: OnceLock<TracedRun>,
}

impl Process {
    pub fn new(objects: Objects) -> Self {
        Self { objects, tables: OnceLock::new() }
    }
}

/// One kernel launch, with the traces of its shader engines or what was decoded from them.
#[derive(Debug, Clone)]
pub struct Dispatch {
    name: String,
    pub(super) files: DispatchFiles,
    pub(super) process: Arc<Process>,
    pub(super) options: Options,
    /// Its listings are parts of one, not copies.
    pub(super) joins_listings: bool,
    /// How many dispatches may be decoded at the same time, itself included.
    pub(super) siblings: usize,
}

/// For when the profile is all that is wanted.
struct Nothing;

impl Sink for Nothing {
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    fn accept(&mut self, _: Batch<'_>) -> std::ops::ControlFlow<()> {
        std::ops::ControlFlow::Continue(())
    }
}

impl Dispatch {
    pub(super) fn new(name: String, files: DispatchFiles, process: Arc<Process>, options: Options) -> Self {
        Self { name, files, process, options, joins_listings: false, siblings: 1 }
    }

    /// A name that tells it from the others of its run, such as `dispatch 5`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its number within its process, where the file names give one.
    pub fn number(&self) -> Option<u64> {
        self.files.id.as_ref().map(|id| id.number)
    }

    /// Its raw traces, by shader engine.
    pub fn traces(&self) -> impl ExactSizeIterator<Item = &Path> {
        self.files.traces.iter().map(|trace| &*trace.path)
    }

    /// Its stats CSVs and `code.json` files.
    pub fn listings(&self) -> &[PathBuf] {
        &self.files.listings
    }

    /// Decodes it. Without waves to decode, the counts are those of its listing.
    pub fn profile(&self) -> Result<Profile, Error> {
        Ok(self.decode(|_| Nothing, |tally| tally.waves.waves > 0)?.profile)
    }

    /// All its files.
    #[doc(hidden)]
    pub fn files(&self) -> &DispatchFiles {
        &self.files
    }

    /// Whether decoding it gives waves, and not only the counts of a listing.
    #[doc(hidden)]
    pub fn has_waves(&self) -> bool {
        !self.files.traces.is_empty() || self.has_saved_waves()
    }

    /// Its code, for when nothing is to be decoded.
    #[doc(hidden)]
    pub fn code(&self) -> Code {
        Code::new(self)
    }

    /// The same dispatch under other rules.
    #[doc(hidden)]
    pub fn under(&self, rules: super::Rules) -> Self {
        Self { options: Options { rules, ..self.options.clone() }, ..self.clone() }
    }

    /// What the tables beside its traces say. A table that cannot be read says nothing; `summary` reports it.
    #[doc(hidden)]
    pub fn tables(&self) -> &TracedRun {
        // Not `get_or_init`: reading uses the thread pool, which could come back here on this thread.
        if self.process.tables.get().is_none() && !self.files.traces.is_empty() {
            let _ =
                self.process.tables.set(TracedRun::beside(&self.files.folder, &self.files.prefix).unwrap_or_default());
        }
        self.process.tables.get_or_init(TracedRun::default)
    }

    /// The bytes that the launch records of its gfx9 traces count for each block of LDS, which goes by their header.
    pub(crate) fn gfx9_lds_block(&self) -> u32 {
        let read = |path| {
            let mut header = [0; 8];
            File::open(path).and_then(|mut file| file.read_exact(&mut header)).ok().map(|()| header)
        };
        wavelens_sqtt::gfx9_lds_block(self.traces().find_map(read).unwrap_or_default())
    }

    pub(super) fn trace_bytes(&self) -> u64 {
        self.traces().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum()
    }
}
