//! Loading a decoder library and calling it.
//!
//! This is sound as far as the library keeps AMD's interface, which the user vouches for by naming it. Its functions
//! are called only while it is loaded.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};

use wavelens_abi::{DataFn, IsaFn, STAMP, Status, TraceFn};
use wavelens_sqtt::{InstructionSource, Sink};

use crate::client::{self, Client};

type ParseFn = unsafe extern "C" fn(DataFn, TraceFn, IsaFn, *mut c_void) -> Status;
type TextFn = unsafe extern "C" fn(u32) -> *const c_char;

/// Why a library cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The system's loader refused it, with this message.
    #[error("cannot load the decoder library: {0}")]
    Open(String),
    /// It is some other library.
    #[error("{} is not a decoder library: it has no {symbol}", path.display())]
    Symbol {
        /// As it was given.
        path: PathBuf,
        /// The function that is missing.
        symbol: &'static str,
    },
}

/// A library's verdict on a trace that it could not decode to the end. The records delivered so far stand.
#[derive(Debug, thiserror::Error)]
#[error("the decoder library returned {text}")]
pub struct Failure {
    /// AMD's number.
    pub status: u32,
    /// The library's name for it.
    pub text: String,
}

/// A loaded decoder library. Several threads may decode with it at once.
#[derive(Debug)]
pub struct Library {
    path: PathBuf,
    parse_data: ParseFn,
    info_string: TextFn,
    status_string: TextFn,
    /// Of release 0.2 or later, whose records use the bytes that were reserved before.
    extended: bool,
    _keeps_loaded: libloading::Library,
}

impl Library {
    /// Loads a library. A name without a slash is left to the system's search.
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        // SAFETY: see the module.
        let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
            LoadError::Open(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
        })?;
        Ok(Self {
            path: path.to_owned(),
            parse_data: function(&library, path, "rocprof_trace_decoder_parse_data")?,
            info_string: function(&library, path, "rocprof_trace_decoder_get_info_string")?,
            status_string: function(&library, path, "rocprof_trace_decoder_get_status_string")?,
            extended: function::<*const c_void>(&library, path, "rocprof_trace_decoder_create_handle").is_ok(),
            _keeps_loaded: library,
        })
    }

    /// Whether it is the C library of this version of wavelens, so that calling the decoder directly gives the same
    /// records. The file itself must say so: a library that forwards some calls to ours does not pass.
    pub fn is_own(&self) -> bool {
        let names_a_file = self.path.components().count() > 1;
        names_a_file
            && std::fs::read(&self.path).is_ok_and(|file| memchr::memmem::find(&file, STAMP.as_bytes()).is_some())
    }

    /// Decodes one whole trace as one parse. `code` and `sink` are called on this thread.
    ///
    /// AMD's structs do not say whether a wave ended or where it started: every wave counts as ended, and as having
    /// started at its first instruction. A sink that breaks gets nothing more, though the library runs on.
    pub fn decode(&self, trace: &[u8], code: &mut dyn InstructionSource, sink: &mut dyn Sink) -> Result<(), Failure> {
        let mut client = Client::new(trace, self.extended, code, sink);
        // SAFETY: the three callbacks expect a `Client`, and this one is not touched until the call returns.
        let status = unsafe {
            (self.parse_data)(client::next_trace, client::on_records, client::instruction, (&raw mut client).cast())
        };
        client.finish();
        match status {
            Status::SUCCESS => Ok(()),
            Status(status) => Err(Failure { status, text: self.status_string(status) }),
        }
    }

    /// The library's description of an info record.
    pub fn info_string(&self, info: u32) -> String {
        self.text(self.info_string, info)
    }

    /// The library's name for a status.
    pub fn status_string(&self, status: u32) -> String {
        self.text(self.status_string, status)
    }

    fn text(&self, function: TextFn, number: u32) -> String {
        // SAFETY: both string functions take any number.
        let text = unsafe { function(number) };
        if text.is_null() {
            return String::new();
        }
        // SAFETY: what they return is static text that ends with a NUL.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }
}

/// `F` must be the function's type.
fn function<F: Copy>(library: &libloading::Library, path: &Path, symbol: &'static str) -> Result<F, LoadError> {
    // SAFETY: see the module.
    let found = unsafe { library.get::<F>(symbol) };
    found.map(|function| *function).map_err(|_| LoadError::Symbol { path: path.to_owned(), symbol })
}
