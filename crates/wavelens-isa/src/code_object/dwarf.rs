//! Reads line tables and inlined calls from DWARF.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gimli::{AttributeValue, EndianSlice, LittleEndian};

use super::Error;
use super::elf::Image;
use super::source::{File, Place, Row, SourceLines};

type Slice<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'u, 'a> = gimli::UnitRef<'u, Slice<'a>>;

const DEEPEST_INLINING: usize = 256;
const LONGEST_PATH: usize = 4096;
/// Units can share tables, so a small file could stand for gigabytes. Real DWARF expands to less than its own size.
const EXPANSION: usize = 16;

impl From<gimli::Error> for Error {
    fn from(cause: gimli::Error) -> Self {
        Self::Dwarf(cause.to_string())
    }
}

pub(super) fn read(image: &Image) -> Result<SourceLines, Error> {
    let mut size = 0;
    let sections = gimli::DwarfSections::load(|id| match image.section(id.name()) {
        None => Ok(Cow::default()),
        Some(section) if section.is_compressed() => Err(Error::Dwarf("it is compressed; build without -gz".into())),
        Some(section) => image.relocated(section).inspect(|data| size += data.len()),
    })?;
    let mut dwarf = sections.borrow(|data| Slice::new(data, LittleEndian));
    dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
    let mut reader = Reader { lines: SourceLines::default(), budget: (size + LONGEST_PATH) * EXPANSION };
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        reader.read_unit(dwarf.unit(header)?.unit_ref(&dwarf))?;
    }
    reader.lines.rows.sort_by_key(|row| row.addresses.start);
    Ok(reader.lines)
}

struct Reader {
    lines: SourceLines,
    /// Bytes of paths, rows and ranges that may still be read.
    budget: usize,
}

/// Where an inlined call starts or stops covering addresses.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    address: u64,
    starts: bool,
    call: usize,
}

impl Reader {
    fn spend(&mut self, amount: usize) -> Result<(), Error> {
        let past_limit = || Error::Dwarf(format!("it expands past the limit of {EXPANSION} times its size"));
        self.budget = self.budget.checked_sub(amount).ok_or_else(past_limit)?;
        Ok(())
    }

    fn read_unit(&mut self, unit: Unit<'_, '_>) -> Result<(), Error> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        self.spend(program.header().unit_length())?;
        let first_file = self.lines.files.len();
        for entry in program.header().file_names() {
            let file = read_file(unit, program.header(), entry)?;
            self.spend(1 + (file.directory.len() + file.name.len()) / 8)?;
            self.lines.files.push(file);
        }
        let (files, first_index) = (first_file..self.lines.files.len(), u64::from(program.header().version() < 5));
        let file = |index: u64| files.clone().nth(usize::try_from(index.checked_sub(first_index)?).ok()?);

        let mut rows = Vec::new();
        let mut open: Option<(u64, Place)> = None;
        let mut machine = program.rows();
        while let Some((_, row)) = machine.next_row()? {
            if let Some((start, place)) = open.take().filter(|&(start, _)| start < row.address()) {
                rows.push(Row { addresses: start..row.address(), place });
            }
            let place = Place { file: file(row.file_index()), line: row.line().map_or(0, u64::from), caller: None };
            open = (!row.end_sequence()).then_some((row.address(), place));
        }
        attach_callers(&mut rows, self.read_calls(unit, file)?);
        self.lines.rows.append(&mut rows);
        Ok(())
    }

    fn read_calls(&mut self, unit: Unit<'_, '_>, file: impl Fn(u64) -> Option<usize>) -> Result<Vec<Edge>, Error> {
        let mut edges = Vec::new();
        // The calls that enclose the current entry, each with its depth in the tree.
        let mut enclosing: Vec<(isize, usize)> = Vec::new();
        let (mut entries, mut depth) = (unit.entries(), 0);
        while let Some((step, entry)) = entries.next_dfs()? {
            depth += step;
            enclosing.truncate(enclosing.partition_point(|&(outer, _)| outer < depth));
            if entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            if enclosing.len() == DEEPEST_INLINING {
                return Err(Error::Dwarf(format!("calls are inlined past the limit of {DEEPEST_INLINING} levels")));
            }
            let call = self.lines.calls.len();
            self.lines.calls.push(Place {
                file: match entry.attr_value(gimli::DW_AT_call_file)? {
                    Some(AttributeValue::FileIndex(index)) => file(index),
                    _ => None,
                },
                line: entry.attr_value(gimli::DW_AT_call_line)?.and_then(|line| line.udata_value()).unwrap_or(0),
                caller: enclosing.last().map(|&(_, outer)| outer),
            });
            enclosing.push((depth, call));
            for range in addresses(unit, entry)? {
                self.spend(16)?;
                if range.begin < range.end {
                    edges.push(Edge { address: range.begin, starts: true, call });
                    edges.push(Edge { address: range.end, starts: false, call });
                }
            }
        }
        Ok(edges)
    }
}

/// The addresses that an entry covers. gimli's `die_ranges` overflows on a damaged size.
fn addresses<'a>(
    unit: Unit<'_, 'a>,
    entry: &gimli::DebuggingInformationEntry<'_, '_, Slice<'a>>,
) -> Result<Vec<gimli::Range>, Error> {
    if let Some(mut list) = entry.attr_value(gimli::DW_AT_ranges)?.map_or(Ok(None), |list| unit.attr_ranges(list))? {
        return Ok(std::iter::from_fn(|| list.next().transpose()).collect::<Result<_, _>>()?);
    }
    let address = |value: Option<_>| value.map_or(Ok(None), |value| unit.attr_address(value));
    let begin = address(entry.attr_value(gimli::DW_AT_low_pc)?)?;
    let end = match entry.attr_value(gimli::DW_AT_high_pc)? {
        Some(AttributeValue::Udata(size)) => begin.and_then(|begin| begin.checked_add(size)),
        other => address(other)?,
    };
    Ok(begin.zip(end).map(|(begin, end)| gimli::Range { begin, end }).into_iter().collect())
}

fn read_file<'a>(
    unit: Unit<'_, 'a>,
    header: &gimli::LineProgramHeader<Slice<'a>>,
    entry: &gimli::FileEntry<Slice<'a>>,
) -> Result<File, Error> {
    let text = |value| match unit.attr_string(value)? {
        text if text.len() > LONGEST_PATH => {
            Err(Error::Dwarf(format!("a path is past the limit of {LONGEST_PATH} bytes")))
        }
        text => Ok(text.to_string_lossy().into_owned()),
    };
    let name = text(entry.path_name())?;
    let directory = entry.directory(header).filter(|_| !name.starts_with('/')).map(text).transpose()?;
    let implied_directory = header.version() < 5 && entry.directory_index() == 0;
    Ok(File { directory: directory.unwrap_or_default(), name, implied_directory })
}

/// Gives each row the innermost call that covers its start, which is the one that was read last.
fn attach_callers(rows: &mut [Row], mut edges: Vec<Edge>) {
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
        row.place.caller = covering.last().copied();
    }
}
