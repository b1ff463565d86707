//! Telling the files of thread traces from all others.

use std::io::Read;

use wavelens_core::paths::has_extension;
use wavelens_core::{Input, Role};
use wavelens_formats::{LISTING_SIZE_LIMIT, code_json, stats_csv};
use wavelens_sqtt::Rules;

/// A named JSON file of up to this many bytes is tried as a `code.json`.
const JSON_LIMIT: u64 = 64 << 20;
/// Its list of code begins within so many bytes.
const JSON_HEAD: u64 = 256 << 10;

/// The files that can be part of a thread-trace run, by kind.
#[derive(Debug, Default)]
pub struct TraceInputs {
    pub traces: Vec<Input>,
    pub objects: Vec<Input>,
    pub listings: Vec<Input>,
    /// The `code.json` files with PC samples. One that also has the counts of a trace is among the listings too.
    pub sampled_listings: Vec<Input>,
}

impl TraceInputs {
    /// Adds a file if it is one of those, and says whether it is. One that the user named is told by its content.
    pub fn add(&mut self, input: &Input) -> bool {
        if let Some(contents) = sampled_listing(input) {
            self.sampled_listings.push(input.clone());
            if contents.has_only_samples() {
                return true;
            }
        }
        let list = match input.role() {
            Role::Trace => &mut self.traces,
            Role::CodeObject => &mut self.objects,
            // A file with a listing's name is one even if it is damaged, so that the damage gets reported.
            Role::Listing => &mut self.listings,
            _ if input.is_named() && input.head() == Some(*b"\x7fELF") => &mut self.objects,
            _ if holds_listing(input) => &mut self.listings,
            _ if input.is_named() && input.head().is_some_and(is_trace_header) => &mut self.traces,
            _ => return false,
        };
        list.push(input.clone());
        true
    }
}

/// Every header begins with 0x11, except the gfx9 one of rocprofv2.
fn is_trace_header(header: [u8; 8]) -> bool {
    matches!(header[0] & 0x7f, 0 | 0x11) && wavelens_sqtt::generation_of_header(header, Rules::default()).is_some()
}

/// The contents of a `code.json` that has PC samples.
fn sampled_listing(input: &Input) -> Option<code_json::Contents> {
    let may_be_one = has_extension(input.path(), &["json"]) && (input.role() == Role::Listing || input.is_named());
    if !may_be_one || !code_json::has_sample_cells(input.open().ok()?) || input.size().ok()? > LISTING_SIZE_LIMIT {
        return None;
    }
    code_json::read_all(input.open().ok()?).ok().filter(|contents| !contents.samples.is_empty())
}

/// It spares reading all of a profiler's JSON to find that it is no listing.
fn names_code_early(input: &Input) -> bool {
    let mut head = Vec::new();
    let is_read = input.open().is_ok_and(|file| file.take(JSON_HEAD).read_to_end(&mut head).is_ok());
    // Without its zeros, UTF-16 spells the key too.
    head.retain(|byte| *byte != 0);
    is_read && String::from_utf8_lossy(&head).contains("\"code\"")
}

fn holds_listing(input: &Input) -> bool {
    if has_extension(input.path(), &["json"]) {
        let is_small = input.is_named() && input.size().is_ok_and(|size| size < JSON_LIMIT);
        return is_small && names_code_early(input) && input.open().is_ok_and(|reader| code_json::read(reader).is_ok());
    }
    (input.is_named() || has_extension(input.path(), &["csv", "tsv"])) && input.open().is_ok_and(stats_csv::is_one)
}
