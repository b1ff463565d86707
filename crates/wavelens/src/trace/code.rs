//! The code that a dispatch ran, from its code objects or its listing.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use wavelens_analysis::CodeSource;
use wavelens_analysis::markers::Funcmap;
use wavelens_core::{Counts, Diagnostic, DiagnosticKind, Error, Input, Listing, Order, Row};
use wavelens_formats::read_listing;
use wavelens_isa::{CodeObject, Processor, SourceStyle};
use wavelens_sqtt::{InstructionSource, Pc};

use super::Dispatch;
use super::process::{ObjectEntry, Process};
use super::replay::ViewerTables;
use crate::Isa;

/// The first of a dispatch's listings that can be read, and why those before it cannot.
#[derive(Debug, Default)]
pub(super) struct ListingChoice {
    pub listing: Option<Listing>,
    pub inputs: Vec<Input>,
    pub errors: Vec<Error>,
}

impl ListingChoice {
    /// With `join`, the listings are parts of one, and all are read.
    pub fn read(inputs: &[Input], join: bool) -> Self {
        let mut choice = Self::default();
        for input in inputs {
            let listing = match read_listing(input) {
                Ok(listing) => listing,
                Err(cause) => {
                    choice.errors.push(input.error(cause));
                    continue;
                }
            };
            choice.inputs.push(input.clone());
            choice.listing = Some(match choice.listing {
                Some(earlier) => Listing::new([earlier.rows(), listing.rows()].concat()),
                None => listing.sorted(),
            });
            if !join {
                break;
            }
        }
        choice
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.inputs.iter().map(|input| input.path().to_owned())
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = Diagnostic> {
        self.errors.iter().map(|error| Diagnostic::new(DiagnosticKind::UnreadableFile, error.to_string()))
    }
}

/// Instruction text and source lines by PC, wherever they come from.
#[derive(Debug)]
pub(crate) struct Code {
    process: Arc<Process>,
    dispatch_number: Option<u64>,
    isa: Isa,
    listings: Vec<Input>,
    joins_listings: bool,
    pub(super) chosen_listing: OnceLock<ListingChoice>,
    /// Set while GPU addresses may yet be placed in a code object, so that the listing must not answer for them.
    pub(super) awaits_placement: bool,
    /// For an id of the traces, that of the bundled code object which stands for it.
    pub(super) adopted: BTreeMap<u64, u64>,
    pub(super) viewer: ViewerTables,
}

impl Code {
    pub fn new(dispatch: &Dispatch) -> Self {
        let isa = dispatch.decoder.isa;
        Self {
            process: Arc::clone(&dispatch.process),
            dispatch_number: dispatch.number(),
            isa,
            listings: if isa == Isa::Objects { Vec::new() } else { dispatch.files.listings.clone() },
            joins_listings: dispatch.files.joins_listings,
            chosen_listing: OnceLock::new(),
            awaits_placement: isa != Isa::Listing && dispatch.process.object_ids().next().is_some(),
            adopted: BTreeMap::new(),
            viewer: ViewerTables::default(),
        }
    }

    /// The code of a viewer folder, whose `code.json` is `input`.
    pub(super) fn of_viewer(dispatch: &Dispatch, listing: Listing, input: Input, viewer: ViewerTables) -> Self {
        let chosen_listing = ListingChoice { listing: Some(listing), inputs: vec![input], errors: Vec::new() }.into();
        Self { isa: Isa::Listing, chosen_listing, awaits_placement: false, viewer, ..Self::new(dispatch) }
    }

    /// The code object with this id, if it can be read and is to be used.
    pub fn object(&self, id: u64) -> Option<&CodeObject> {
        self.object_entry(id)?.object().ok()
    }

    fn object_entry(&self, id: u64) -> Option<&ObjectEntry> {
        self.process.object(self.adopted.get(&id).copied().unwrap_or(id)).filter(|_| self.isa != Isa::Listing)
    }

    /// The ids of the code objects that have files.
    pub fn object_ids(&self) -> impl Iterator<Item = u64> {
        self.process.object_ids().filter(|_| self.isa != Isa::Listing)
    }

    /// The listing that stands in for missing code objects, with the counts that its file has.
    pub fn listing(&self) -> Option<&Listing> {
        self.chosen_listing.get_or_init(|| ListingChoice::read(&self.listings, self.joins_listings)).listing.as_ref()
    }

    /// Supplies the decoder with instructions.
    pub fn reader(&self) -> Reader<'_> {
        Reader { code: self, text: String::new() }
    }

    /// The symbol of the function that begins exactly at `pc`.
    pub fn symbol_at(&self, pc: Pc) -> Option<&str> {
        if let Some(object) = self.object(pc.code_object) {
            return object.function_at(pc.address).filter(|at| at.address == pc.address).map(|at| &*at.symbol);
        }
        if let Some(symbol) = self.viewer.symbols.get(&pc) {
            return Some(symbol);
        }
        self.listing()?.rows().iter().filter(|row| row.pc == pc).find_map(Row::function)
    }

    /// The label and instructions of the function that holds `pc`, without counts. Empty outside any function.
    pub fn function(&self, pc: Pc) -> Vec<Row> {
        let Some(object) = self.object(pc.code_object) else {
            let rows = self.listing().and_then(|listing| Some(&listing.rows()[listing.function_around(pc)?]));
            let rows = rows.unwrap_or_default().iter().filter(|row| !row.is_label() || row.function().is_some());
            return rows.map(without_counts).collect();
        };
        let Some(function) = object.function_at(pc.address) else { return Vec::new() };
        let mut rows = vec![Row {
            pc: Pc { address: function.address, ..pc },
            text: format!("; {}", function.symbol),
            source: function.demangled().unwrap_or_default(),
            counts: Counts::default(),
        }];
        for line in object.instructions(function.range()) {
            rows.push(object_row(object, Pc { address: line.address, ..pc }, line.text));
        }
        rows
    }

    /// The rows of rocprofv3's stats CSV: every function that ran, whole, by code object and address.
    pub(super) fn counted(&self, mut counts: BTreeMap<Pc, Counts>) -> Listing {
        let mut rows: Vec<Row> = Vec::new();
        while let Some((&pc, &own)) = counts.first_key_value() {
            let function = self.function(pc);
            let is_listed_already = function.first().zip(rows.last()).is_some_and(|(first, last)| last.pc >= first.pc);
            if !is_listed_already {
                for row in function {
                    let counts = if row.is_label() { None } else { counts.remove(&row.pc) };
                    rows.push(Row { counts: counts.unwrap_or_default(), ..row });
                }
            }
            // An instruction outside any function, or between two of a function's.
            if counts.remove(&pc).is_some() {
                let row = Row { pc, counts: own, ..self.row(pc).unwrap_or_default() };
                rows.insert(rows.partition_point(|earlier| earlier.pc <= pc), row);
            }
        }
        rows.least_first(|row| row.pc);
        Listing::new(rows)
    }

    /// The files that gave the text of the code objects `ids`.
    pub(super) fn files(&self, ids: &[u64]) -> Vec<PathBuf> {
        let entries = ids.iter().filter_map(|id| self.object_entry(*id)).filter(|entry| entry.object().is_ok());
        let listings = self.chosen_listing.get().into_iter().flat_map(ListingChoice::paths);
        entries.map(|entry| entry.input.path().to_owned()).chain(listings).collect()
    }

    /// What is wrong with the files of the code objects `ids`. `has_match` says whether any instruction matched one.
    pub fn diagnostics(&self, ids: &[u64], has_match: impl Fn(u64) -> bool) -> Vec<Diagnostic> {
        let of_objects = ids.iter().filter_map(|id| self.object_diagnostic(*id, has_match(*id)));
        of_objects.chain(self.chosen_listing.get().into_iter().flat_map(ListingChoice::diagnostics)).collect()
    }

    fn object_diagnostic(&self, id: u64, has_match: bool) -> Option<Diagnostic> {
        let kind = if has_match { DiagnosticKind::UnreadableFile } else { DiagnosticKind::MissingCode };
        let Some(entry) = self.object_entry(id) else {
            let message = format!("waves ran code object {id}, and there is no file or listing of it to use");
            let advice = format!("keep rocprofv3's *_code_object_id_{id}.out beside the traces");
            return (!has_match).then(|| Diagnostic::new(kind, message).advise(advice));
        };
        match entry.object() {
            Err(error) => Some(Diagnostic::new(kind, error.to_string())),
            Ok(object) => {
                let error = entry.input.error(object.source_lines().err()?);
                Some(Diagnostic::new(DiagnosticKind::UnreadableFile, error.to_string()))
            }
        }
    }
}

impl CodeSource for Code {
    fn row(&self, pc: Pc) -> Option<Row> {
        match self.object(pc.code_object) {
            Some(object) => object.instruction_at(pc.address).map(|line| object_row(object, pc, line.text)),
            None => self.listing()?.get(pc).map(without_counts),
        }
    }

    fn processor(&self, code_object: u64) -> Option<Processor> {
        match self.object(code_object) {
            Some(object) => Some(object.processor()),
            None => Processor::from_name(&self.process.tables().gpu(self.dispatch_number?)?.name),
        }
    }

    fn funcmap(&self, code_object: u64) -> Funcmap {
        self.funcmap_of(code_object)
    }
}

fn without_counts(row: &Row) -> Row {
    Row { counts: Counts::default(), ..row.clone() }
}

fn object_row(object: &CodeObject, pc: Pc, text: String) -> Row {
    let source = object.source_lines().map(|lines| lines.source(pc.address, SourceStyle::Rocprofv3));
    Row { pc, text, source: source.unwrap_or_default(), counts: Counts::default() }
}

/// One thread's view of some [`Code`].
#[derive(Debug)]
pub(crate) struct Reader<'a> {
    code: &'a Code,
    text: String,
}

impl InstructionSource for Reader<'_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        if let Some(object) = self.code.object(pc.code_object) {
            self.text.clear();
            let (_, size) = object.instructions(pc.address..pc.address.saturating_add(1)).write_next(&mut self.text)?;
            return Some((self.text.as_bytes(), size.into()));
        }
        if pc.code_object == 0 && self.code.awaits_placement {
            return None;
        }
        self.code.listing()?.text_and_size(pc).map(|(text, size)| (text.as_bytes(), size))
    }
}
