//! Reads line tables, inlined calls and embedded source text from DWARF.
//!
//! The `addr2line` crate does not serve here. It puts the compilation directory before every relative path, where
//! rocprofv3 writes `./helpers.h`, and it gives only the joined path, where AMD's Python package needs the parts. It
//! also walks the entries itself, so their attributes could not be charged to a [`Budget`].

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use gimli::{Abbreviations, AttributeValue, DebugAbbrevOffset, Reader as _};

use super::Error;
use super::budget::{Budget, MeteredSlice};
use super::elf::Image;
use super::source::{File, LineRow, Location, SourceLines};

type Unit<'u, 'a> = gimli::UnitRef<'u, MeteredSlice<'a>>;
type Entry<'e, 'a> = gimli::DebuggingInformationEntry<'e, 'e, MeteredSlice<'a>>;
type LineProgram<'a> = gimli::IncompleteLineProgram<MeteredSlice<'a>>;
type LineHeader<'a> = gimli::LineProgramHeader<MeteredSlice<'a>>;
type FileEntry<'a> = gimli::FileEntry<MeteredSlice<'a>>;

const DEEPEST_INLINING: usize = 256;
const LONGEST_PATH: usize = 4096;
/// How much work reading the DWARF may take, as a multiple of its size.
const EXPANSION: usize = 16;
/// How large the DWARF may be once it is decompressed, as a multiple of the file's size.
const DECOMPRESSION: usize = 32;
/// What keeping a range of an inlined call is charged, besides the bytes that it is read from.
const RANGE_COST: usize = 16;

impl From<gimli::Error> for Error {
    fn from(cause: gimli::Error) -> Self {
        Self::Dwarf(cause.to_string())
    }
}

pub(super) fn read(image: &Image) -> Result<SourceLines, Error> {
    let mut size = 0;
    let sections = gimli::DwarfSections::load(|id| load_section(image, id.name(), &mut size))?;
    let budget = Budget::new((size + LONGEST_PATH) * EXPANSION);
    let dwarf = sections.borrow(|data| MeteredSlice::new(data, &budget));
    let lines = Reader { lines: SourceLines::default(), budget: &budget }.read_units(&dwarf);
    // gimli passes over some errors, so the budget itself says whether it has run out.
    if budget.is_exhausted() {
        return Err(Error::Dwarf(format!("it expands past the limit of {EXPANSION} times its size")));
    }
    lines
}

/// A section's bytes, which are empty if the file lacks it. `total` adds up the sizes of the sections loaded so far.
fn load_section<'a>(image: &'a Image, name: &str, total: &mut usize) -> Result<Cow<'a, [u8]>, Error> {
    let Some(section) = image.section(name) else { return Ok(Cow::default()) };
    let mut data = Cow::Borrowed(image.data(section));
    if section.is_compressed() {
        let compressed = super::compression::CompressedSection::parse(&data)?;
        if total.saturating_add(compressed.full_size) > image.file_size().saturating_mul(DECOMPRESSION) {
            let limit = format!("the limit of {DECOMPRESSION} times the file's size");
            return Err(Error::Dwarf(format!("it decompresses past {limit}; build without -gz")));
        }
        data = Cow::Owned(compressed.decompress()?);
    }
    *total += data.len();
    image.relocate(section, &mut data)?;
    Ok(data)
}

struct Reader<'a> {
    lines: SourceLines,
    budget: &'a Budget,
}

/// Where the files of one unit are in [`SourceLines::files`].
struct UnitFiles {
    indices: Range<usize>,
    /// The number by which the unit names its first file: 1 before DWARF 5, and 0 since.
    first_number: u64,
}

impl UnitFiles {
    fn index_of(&self, number: u64) -> Option<usize> {
        let position = usize::try_from(number.checked_sub(self.first_number)?).ok()?;
        self.indices.clone().nth(position)
    }
}

/// Where an inlined call starts or stops covering addresses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    address: u64,
    starts: bool,
    call: usize,
}

/// An inlined call whose entry encloses the one being read.
struct EnclosingCall {
    /// The depth of its entry in the tree.
    depth: isize,
    call: usize,
}

impl<'a> Reader<'a> {
    fn read_units(mut self, dwarf: &gimli::Dwarf<MeteredSlice<'a>>) -> Result<SourceLines, Error> {
        // Units that share a table of abbreviations follow each other, so only the last table is kept.
        let mut last_table: Option<(DebugAbbrevOffset, Arc<Abbreviations>)> = None;
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let offset = header.debug_abbrev_offset();
            let abbreviations = match last_table {
                Some((last_offset, table)) if last_offset == offset => table,
                _ => dwarf.abbreviations(&header)?,
            };
            last_table = Some((offset, abbreviations.clone()));
            let unit = gimli::Unit::new_with_abbreviations(dwarf, header, abbreviations)?;
            self.read_unit(unit.unit_ref(dwarf))?;
        }
        self.lines.rows.sort_by_key(|row| row.addresses.start);
        Ok(self.lines)
    }

    fn read_unit(&mut self, unit: Unit<'_, 'a>) -> Result<(), Error> {
        // gimli has gone through the attributes of the first entry to open the unit.
        if let Some((_, root)) = unit.entries().next_dfs()? {
            self.charge_attributes(unit, root)?;
        }
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let files = self.read_files(unit, program.header())?;
        let mut rows = read_rows(program, &files)?;
        attach_callers(&mut rows, self.read_calls(unit, &files)?);
        self.lines.rows.append(&mut rows);
        Ok(())
    }

    /// Some attributes, such as a `flag_present`, take no bytes of their entry, so reading them would cost nothing.
    fn charge_attributes(&self, unit: Unit<'_, 'a>, entry: &Entry<'_, 'a>) -> gimli::Result<()> {
        let abbreviation = unit.abbreviations.get(entry.code());
        self.budget.spend(abbreviation.map_or(0, |abbreviation| abbreviation.attributes().len()))
    }

    fn read_files(&mut self, unit: Unit<'_, 'a>, header: &LineHeader<'a>) -> Result<UnitFiles, Error> {
        let first = self.lines.files.len();
        for entry in header.file_names() {
            let file = read_file(unit, header, entry)?;
            self.read_embedded_source(unit, entry, &file)?;
            self.lines.files.push(file);
        }
        Ok(UnitFiles { indices: first..self.lines.files.len(), first_number: u64::from(header.version() < 5) })
    }

    /// Keeps the first text that a unit has for a path. An empty text stands for a file that is not embedded.
    fn read_embedded_source(&mut self, unit: Unit<'_, 'a>, entry: &FileEntry<'a>, file: &File) -> Result<(), Error> {
        let Some(source) = entry.source() else { return Ok(()) };
        let path = file.normalised_path();
        if self.lines.embedded.contains_key(&path) {
            return Ok(());
        }
        let text = unit.attr_string(source)?;
        if !text.is_empty() {
            self.budget.spend(text.len())?;
            self.lines.embedded.insert(path, text.to_string_lossy()?.into_owned());
        }
        Ok(())
    }

    fn read_calls(&mut self, unit: Unit<'_, 'a>, files: &UnitFiles) -> Result<Vec<Edge>, Error> {
        let mut edges = Vec::new();
        let mut enclosing: Vec<EnclosingCall> = Vec::new();
        let mut entries = unit.entries();
        let mut depth = 0;
        while let Some((step, entry)) = entries.next_dfs()? {
            self.charge_attributes(unit, entry)?;
            depth += step;
            enclosing.truncate(enclosing.partition_point(|outer| outer.depth < depth));
            if entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            if enclosing.len() == DEEPEST_INLINING {
                return Err(Error::Dwarf(format!("calls are inlined past the limit of {DEEPEST_INLINING} levels")));
            }
            let call = self.lines.calls.len();
            self.lines.calls.push(Location {
                file: match entry.attr_value(gimli::DW_AT_call_file)? {
                    Some(AttributeValue::FileIndex(number)) => files.index_of(number),
                    _ => None,
                },
                line: entry.attr_value(gimli::DW_AT_call_line)?.and_then(|line| line.udata_value()).unwrap_or(0),
                caller: enclosing.last().map(|outer| outer.call),
            });
            enclosing.push(EnclosingCall { depth, call });
            for range in addresses(unit, entry)? {
                self.budget.spend(RANGE_COST)?;
                if range.begin < range.end {
                    edges.push(Edge { address: range.begin, starts: true, call });
                    edges.push(Edge { address: range.end, starts: false, call });
                }
            }
        }
        Ok(edges)
    }
}

/// Runs a line program. Each row of its table lasts until the address of the next.
fn read_rows(program: LineProgram<'_>, files: &UnitFiles) -> Result<Vec<LineRow>, Error> {
    let mut rows = Vec::new();
    let mut open: Option<(u64, Location)> = None;
    let mut machine = program.rows();
    while let Some((_, row)) = machine.next_row()? {
        if let Some((start, location)) = open.take()
            && start < row.address()
        {
            rows.push(LineRow { addresses: start..row.address(), location });
        }
        if !row.end_sequence() {
            let line = row.line().map_or(0, u64::from);
            open = Some((row.address(), Location { file: files.index_of(row.file_index()), line, caller: None }));
        }
    }
    Ok(rows)
}

/// The addresses that an entry covers. gimli's `die_ranges` overflows on a damaged size.
fn addresses<'a>(unit: Unit<'_, 'a>, entry: &Entry<'_, 'a>) -> Result<Vec<gimli::Range>, Error> {
    let mut ranges = Vec::new();
    if let Some(value) = entry.attr_value(gimli::DW_AT_ranges)?
        && let Some(mut list) = unit.attr_ranges(value)?
    {
        while let Some(range) = list.next()? {
            ranges.push(range);
        }
        return Ok(ranges);
    }
    let begin = address(unit, entry.attr_value(gimli::DW_AT_low_pc)?)?;
    let end = match entry.attr_value(gimli::DW_AT_high_pc)? {
        Some(AttributeValue::Udata(size)) => begin.and_then(|begin| begin.checked_add(size)),
        other => address(unit, other)?,
    };
    if let (Some(begin), Some(end)) = (begin, end) {
        ranges.push(gimli::Range { begin, end });
    }
    Ok(ranges)
}

fn address<'a>(unit: Unit<'_, 'a>, value: Option<AttributeValue<MeteredSlice<'a>>>) -> gimli::Result<Option<u64>> {
    match value {
        Some(value) => unit.attr_address(value),
        None => Ok(None),
    }
}

fn read_file<'a>(unit: Unit<'_, 'a>, header: &LineHeader<'a>, entry: &FileEntry<'a>) -> Result<File, Error> {
    let name = read_path(unit, entry.path_name())?;
    let directory = match entry.directory(header) {
        Some(directory) if !name.starts_with('/') => read_path(unit, directory)?,
        _ => String::new(),
    };
    let implied_directory = header.version() < 5 && entry.directory_index() == 0;
    Ok(File { directory, name, implied_directory })
}

fn read_path<'a>(unit: Unit<'_, 'a>, value: AttributeValue<MeteredSlice<'a>>) -> Result<String, Error> {
    let path = unit.attr_string(value)?;
    if path.len() > LONGEST_PATH {
        return Err(Error::Dwarf(format!("a path is past the limit of {LONGEST_PATH} bytes")));
    }
    Ok(path.to_string_lossy()?.into_owned())
}

/// Gives each row the innermost call that covers its start, which is the one that was read last.
fn attach_callers(rows: &mut [LineRow], mut edges: Vec<Edge>) {
    rows.sort_by_key(|row| row.addresses.start);
    edges.sort_unstable();
    let mut edges = edges.into_iter().peekable();
    let mut covering = BTreeSet::new();
    for row in rows {
        while let Some(edge) = edges.next_if(|edge| edge.address <= row.addresses.start) {
            if edge.starts {
                covering.insert(edge.call);
            } else {
                covering.remove(&edge.call);
            }
        }
        row.location.caller = covering.last().copied();
    }
}
