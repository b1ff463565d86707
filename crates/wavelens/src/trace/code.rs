//! The code that a dispatch ran, from its code objects or its listing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use wavelens_formats::read_listing;
use wavelens_formats::run::ObjectFile;
use wavelens_isa::{CodeObject, SourceStyle};
use wavelens_listing::{Counts, Listing, Row};
use wavelens_sqtt::{InstructionSource, Pc};

use super::dispatch::Process;
use super::saved::Saved;
use super::{Dispatch, Error, Finding, FindingKind, Isa};

/// The code objects of a process, each read when a wave first reaches it.
#[derive(Debug, Default)]
pub(super) struct Objects(BTreeMap<u64, (PathBuf, OnceLock<Result<CodeObject, String>>)>);

impl Objects {
    pub fn new(files: &[ObjectFile]) -> Self {
        let mut objects = BTreeMap::new();
        for ObjectFile { path, id } in files {
            let (first, object) = objects.entry(*id).or_insert_with(|| (path.clone(), OnceLock::new()));
            if first != path {
                let _ = object.set(Err(format!("{} and {} have the same id, {id}", first.display(), path.display())));
            }
        }
        Self(objects)
    }

    fn get(&self, id: u64) -> Option<(&Path, &Result<CodeObject, String>)> {
        let (path, object) = self.0.get(&id)?;
        Some((path, object.get_or_init(|| crate::code::open(path).map_err(|error| error.to_string()))))
    }
}

/// The first of a dispatch's listings that can be read, and why those before it cannot.
#[derive(Debug, Default)]
pub(super) struct Listed {
    pub listing: Option<Listing>,
    pub paths: Vec<PathBuf>,
    pub errors: Vec<Error>,
}

impl Listed {
    pub fn read(paths: &[PathBuf], join: bool) -> Self {
        let mut listed = Self::default();
        for path in paths {
            match read_listing(path) {
                Err(error) => listed.errors.push(Error::file(path, error)),
                Ok(listing) => {
                    listed.paths.push(path.clone());
                    listed.listing = Some(match listed.listing {
                        Some(earlier) => Listing::new([earlier.rows(), listing.rows()].concat()),
                        None => listing.sorted(),
                    });
                    if !join {
                        break;
                    }
                }
            }
        }
        listed
    }

    pub fn findings(&self) -> impl Iterator<Item = Finding> {
        self.errors.iter().map(|error| Finding::new(FindingKind::UnreadableFile, error.to_string()))
    }
}

/// Instruction text and source lines by PC, wherever they come from.
#[derive(Debug)]
pub struct Code {
    process: Arc<Process>,
    isa: Isa,
    listings: Vec<PathBuf>,
    joins_listings: bool,
    listed: OnceLock<Listed>,
    /// Set while GPU addresses may yet be placed in a code object, so that the listing must not answer for them.
    pub(super) awaits_placement: bool,
    /// What a viewer folder knows in place of code objects.
    pub(super) saved: Saved,
}

impl Code {
    pub(super) fn new(dispatch: &Dispatch) -> Self {
        let (process, isa) = (Arc::clone(&dispatch.process), dispatch.options.isa);
        let listings = if isa == Isa::Objects { Vec::new() } else { dispatch.files.listings.clone() };
        let awaits_placement = isa != Isa::Listing && !process.objects.0.is_empty();
        Self {
            process,
            isa,
            listings,
            joins_listings: dispatch.joins_listings,
            listed: OnceLock::new(),
            awaits_placement,
            saved: Saved::default(),
        }
    }

    /// The code of a viewer folder, whose `code.json` is at `path`.
    pub(super) fn saved(dispatch: &Dispatch, listing: Listing, path: PathBuf, saved: Saved) -> Self {
        let listed = Listed { listing: Some(listing), paths: vec![path], errors: Vec::new() }.into();
        Self { isa: Isa::Listing, listed, awaits_placement: false, saved, ..Self::new(dispatch) }
    }

    /// The code object with this id, if it can be read and is to be used.
    pub fn object(&self, id: u64) -> Option<&CodeObject> {
        self.object_file(id)?.1.as_ref().ok()
    }

    fn object_file(&self, id: u64) -> Option<(&Path, &Result<CodeObject, String>)> {
        (self.isa != Isa::Listing).then(|| self.process.objects.get(id))?
    }

    /// The ids of the code objects that have files.
    pub fn object_ids(&self) -> impl Iterator<Item = u64> {
        self.process.objects.0.keys().copied().filter(|_| self.isa != Isa::Listing)
    }

    /// The listing that stands in for missing code objects, with the counts that its file has.
    pub fn listing(&self) -> Option<&Listing> {
        self.listed.get_or_init(|| Listed::read(&self.listings, self.joins_listings)).listing.as_ref()
    }

    /// Supplies the decoder with instructions.
    pub fn reader(&self) -> Reader<'_> {
        Reader { code: self, text: String::new() }
    }

    /// The instruction at `pc`, without counts.
    pub fn row(&self, pc: Pc) -> Option<Row> {
        match self.object(pc.code_object) {
            Some(object) => object.instruction_at(pc.address).map(|line| object_row(object, pc, line.text)),
            None => self.listing()?.get(pc).map(|row| Row { counts: Counts::default(), ..row.clone() }),
        }
    }

    /// The symbol of the function that begins exactly at `pc`.
    pub fn symbol_at(&self, pc: Pc) -> Option<&str> {
        if let Some(object) = self.object(pc.code_object) {
            return object.function_at(pc.address).filter(|at| at.address == pc.address).map(|at| &*at.symbol);
        }
        let listed = || self.listing()?.rows().iter().filter(|row| row.pc == pc).find_map(Row::function);
        self.saved.symbols.get(&pc).map(String::as_str).or_else(listed)
    }

    /// The label and instructions of the function that holds `pc`, without counts. Empty outside any function.
    pub fn function(&self, pc: Pc) -> Vec<Row> {
        let Some(object) = self.object(pc.code_object) else {
            let rows = self.listing().and_then(|listing| Some(&listing.rows()[listing.function_around(pc)?]));
            let rows = rows.unwrap_or_default().iter().filter(|row| !row.is_label() || row.function().is_some());
            return rows.map(|row| Row { counts: Counts::default(), ..row.clone() }).collect();
        };
        let Some(function) = object.function_at(pc.address) else { return Vec::new() };
        let at = |address| Pc { address, ..pc };
        let (text, source) = (format!("; {}", function.symbol), function.demangled().unwrap_or_default());
        let label = Row { pc: at(function.address), text, source, counts: Counts::default() };
        let instructions =
            object.instructions(function.range()).map(|line| object_row(object, at(line.address), line.text));
        std::iter::once(label).chain(instructions).collect()
    }

    /// The rows of rocprofv3's stats CSV: every function that ran, whole, by code object and address.
    pub(super) fn counted(&self, mut counts: BTreeMap<Pc, Counts>) -> Listing {
        let mut rows = Vec::new();
        while let Some((&pc, &own)) = counts.first_key_value() {
            let known = |row: &Row| rows.last().is_some_and(|last: &Row| last.pc >= row.pc);
            let function = Some(self.function(pc)).filter(|function| !function.first().is_some_and(known));
            for row in function.into_iter().flatten() {
                let counts = if row.is_label() { None } else { counts.remove(&row.pc) };
                rows.push(Row { counts: counts.unwrap_or_default(), ..row });
            }
            if counts.remove(&pc).is_some() {
                let row = Row { pc, counts: own, ..self.row(pc).unwrap_or_default() };
                rows.insert(rows.partition_point(|earlier| earlier.pc <= pc), row);
            }
        }
        rows.sort_by_key(|row| row.pc);
        Listing::new(rows)
    }

    /// The files that gave the text of the code objects `ids`.
    pub(super) fn files(&self, ids: &[u64]) -> Vec<PathBuf> {
        let objects = ids.iter().filter_map(|id| self.object_file(*id)).filter(|(_, object)| object.is_ok());
        let listings = self.listed.get().into_iter().flat_map(|listed| listed.paths.iter().cloned());
        objects.map(|(path, _)| path.to_owned()).chain(listings).collect()
    }

    /// What is wrong with the files of the code objects `ids`. `id_matched` says whether any instruction matched one.
    pub fn findings(&self, ids: &[u64], id_matched: impl Fn(u64) -> bool) -> Vec<Finding> {
        let of_object = |&id: &u64| {
            let kind = if id_matched(id) { FindingKind::UnreadableFile } else { FindingKind::MissingCode };
            match self.object_file(id) {
                Some((_, Err(error))) => Some(Finding::new(kind, error)),
                Some((path, Ok(object))) => {
                    let error = object.source_lines().err()?;
                    Some(Finding::new(FindingKind::UnreadableFile, format!("{}: {error}", path.display())))
                }
                None if id_matched(id) => None,
                None => {
                    let message = format!("waves ran code object {id}, and there is no file or listing of it to use");
                    Some(
                        Finding::new(kind, message)
                            .advise(format!("keep rocprofv3's *_code_object_id_{id}.out beside the traces")),
                    )
                }
            }
        };
        ids.iter().filter_map(of_object).chain(self.listed.get().into_iter().flat_map(Listed::findings)).collect()
    }
}

fn object_row(object: &CodeObject, pc: Pc, text: String) -> Row {
    let source = object.source_lines().map(|lines| lines.source(pc.address, SourceStyle::Rocprofv3));
    Row { pc, text, source: source.unwrap_or_default(), counts: Counts::default() }
}

/// One thread's view of some [`Code`].
#[derive(Debug)]
pub struct Reader<'a> {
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
