//! The viewer folder of one dispatch, and the listing of code objects alone.
//!
//! A line's number depends on all the traces before its own. So a first decoding finds the order of the functions,
//! and a second one writes all the engines side by side. Decoding costs little beside writing the JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::ControlFlow;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use wavelens_analysis::markers::{Funcmap, unpack_clocks};
use wavelens_core::side_by_side;
use wavelens_core::staged::Staged;
use wavelens_core::words::counted;
use wavelens_formats::code_json;
use wavelens_formats::viewer::{EngineOutput, FolderWriter, Lines, Style, TraceWriter, snapshots};
use wavelens_isa::SourceLocation;
use wavelens_sqtt::{Batch, LineId, Occupancy, ShaderData, Sink, Wants};

use super::DecodeRequest;
use crate::sources::{SOURCE_OPTIONS, SourceFinder};
use crate::trace::{Code, Decoded, Dispatch, EngineSink, Listing, Pc, Row, Rules};
use crate::{Diagnostic, DiagnosticKind, Error};

/// The order in which the waves of one trace first reached the code.
#[derive(Debug, Default)]
pub struct FirstReach {
    /// Each PC when it was first executed.
    pcs: Vec<Pc>,
    /// By line id.
    seen: Vec<bool>,
    /// Those that any wave began in.
    objects: BTreeSet<u64>,
}

impl Sink for FirstReach {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Wave(wave) => {
                self.seen.resize(wave.pcs.len(), false);
                for line in wave.lines.iter().filter(|line| **line != LineId::UNMATCHED) {
                    if !std::mem::replace(&mut self.seen[line.index()], true) {
                        self.pcs.push(wave.pcs[line.index()]);
                    }
                }
            }
            Batch::Occupancy(records) => self.objects.extend(records.iter().map(|record| record.pc.code_object)),
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

/// The first and last PC of the function that holds `pc`.
fn function_extent(pc: Pc, listing: &Listing, code: &Code) -> Option<[Pc; 2]> {
    if let Some(object) = code.object(pc.code_object) {
        let function = object.function_at(pc.address)?;
        return Some([function.address, function.range().end - 1].map(|address| Pc { address, ..pc }));
    }
    let function = listing.function_around(pc)?;
    Some([function.start, function.end - 1].map(|position| listing.rows()[position].pc))
}

/// The rows of `listing` as rocprofv3 numbers them: whole functions, in the order that they were first executed.
fn in_order_reached<'a>(listing: &'a Listing, code: &Code, executed: impl Iterator<Item = Pc>) -> Vec<&'a Row> {
    let mut rows: Vec<&Row> = Vec::new();
    let mut placed = FxHashSet::default();
    for pc in executed {
        if placed.contains(&pc) {
            continue;
        }
        let [first, last] = function_extent(pc, listing, code).unwrap_or([pc, pc]);
        let from_first = &listing.rows()[listing.rows().partition_point(|row| row.pc < first)..];
        let start = rows.len();
        rows.extend(from_first.iter().take_while(|row| row.pc <= last).filter(|row| !placed.contains(&row.pc)));
        placed.extend(rows[start..].iter().map(|row| row.pc));
    }
    rows
}

/// Line 0 also stands for unmatched instructions, so only a label may have it.
fn numbered(rows: Vec<&Row>) -> Vec<(u32, &Row)> {
    let first = u32::from(rows.first().is_some_and(|row| !row.is_label()));
    (first..).zip(rows).collect()
}

/// What changes between the decoder and the files of one trace.
struct RecordAdjuster<'a> {
    writer: TraceWriter<'a>,
    /// Whether to keep the zeros that the decoder makes up between counter samples. Version 3.0 folders have none.
    keeps_zero_samples: bool,
    /// If markers carry the clock, shader data waits for the end of the trace to have it taken out.
    funcmaps: Option<&'a BTreeMap<u64, Funcmap>>,
    occupancy: Vec<Occupancy>,
    shader_data: Vec<ShaderData>,
}

impl Sink for RecordAdjuster<'_> {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match (batch, self.funcmaps) {
            (Batch::ShaderData(records), Some(_)) => {
                self.shader_data.extend(records);
                return ControlFlow::Continue(());
            }
            (Batch::Occupancy(records), Some(_)) => self.occupancy.extend(records),
            (Batch::Counters(samples), _) if !self.keeps_zero_samples => {
                for run in samples.split(|sample| sample.counts == [0; 4]).filter(|run| !run.is_empty()) {
                    self.writer.accept(Batch::Counters(run))?;
                }
                return ControlFlow::Continue(());
            }
            _ => {}
        }
        self.writer.accept(batch)
    }
}

impl RecordAdjuster<'_> {
    fn finish(mut self) -> io::Result<EngineOutput> {
        if let Some(funcmaps) = self.funcmaps.filter(|_| !self.shader_data.is_empty()) {
            unpack_clocks(&mut self.shader_data, &self.occupancy, funcmaps);
            let _error_comes_from_finish = self.writer.accept(Batch::ShaderData(&self.shader_data));
        }
        self.writer.finish()
    }
}

/// Fills `folder` from a dispatch that has been decoded once. Returns what is to be said of its source files.
pub fn write(
    dispatch: &Dispatch,
    decoded: &Decoded<()>,
    traces: &[EngineSink<FirstReach>],
    request: &DecodeRequest,
    folder: &Staged,
) -> Result<Option<Diagnostic>, Error> {
    let Decoded { profile, code, .. } = decoded;
    if traces.iter().map(|trace| trace.engine).collect::<BTreeSet<u32>>().len() < traces.len() {
        let cause = format!("two traces of {} have the same shader engine in their names", dispatch.name());
        return Err(Error::unwritable(folder.destination(), cause));
    }
    let executed = traces.iter().flat_map(|trace| trace.sink.pcs.iter().copied());
    let begun = traces.iter().flat_map(|trace| trace.sink.objects.iter().copied());
    let objects: BTreeSet<u64> = executed.clone().map(|pc| pc.code_object).chain(begun).collect();
    let rows = numbered(in_order_reached(&profile.listing, code, executed));
    let finder = SourceFinder::new(&request.sources, dispatch, code);
    let missing_sources = write_code(&rows, code, &objects, &finder, folder)?;

    let mut lines = Lines::default();
    for (number, row) in rows.iter().filter(|(_, row)| !row.is_label()) {
        lines.insert(row.pc, *number, &row.text);
    }
    let funcmaps = code.funcmaps(objects);
    let unpacks_clocks = !request.keep_marker_clocks && funcmaps.values().any(|funcmap| funcmap.packing.is_some());
    let writer = FolderWriter::new(folder.path(), Style::Rocprofv3);
    let engines = side_by_side(traces, |trace| {
        let adjuster = RecordAdjuster {
            writer: writer.trace(EngineOutput::new(trace.engine), &lines),
            keeps_zero_samples: profile.rules != Some(Rules::V0_1),
            funcmaps: unpacks_clocks.then_some(&funcmaps),
            occupancy: Vec::new(),
            shader_data: Vec::new(),
        };
        dispatch.decode_again(decoded, trace, adjuster)?.finish().map_err(|cause| unwritable(folder, cause))
    });
    let engines = engines.into_iter().collect::<Result<_, Error>>()?;
    let given_names = split_counter_names(&request.counter_names);
    let counter_names = if given_names.is_empty() { code.counter_names() } else { &given_names };
    let finished = writer.finish(engines, |pc| code.symbol_at(pc).map(str::to_owned), counter_names);
    finished.map_err(|cause| unwritable(folder, cause))?;
    Ok(missing_sources)
}

/// As rocprofv3 reads `--att-perfcounters`: commas and spaces separate names, and a repeated one is traced once.
pub fn split_counter_names(lists: &[String]) -> Vec<String> {
    let names = lists.iter().flat_map(|list| list.split(',')).flat_map(str::split_whitespace);
    names.collect::<IndexSet<&str>>().into_iter().map(str::to_owned).collect()
}

fn unwritable(folder: &Staged, cause: io::Error) -> Error {
    Error::unwritable(folder.destination(), cause)
}

/// Fills `folder` with every function of every code object, without counts. Returns how many rows that is, and what is
/// to be said of the source files.
pub fn write_objects(
    dispatch: &Dispatch,
    code: &Code,
    request: &DecodeRequest,
    folder: &Staged,
) -> Result<(usize, Option<Diagnostic>), Error> {
    let objects: BTreeSet<u64> = code.object_ids().collect();
    let mut rows = Vec::new();
    for (id, object) in objects.iter().filter_map(|id| Some((*id, code.object(*id)?))) {
        for aliases in object.functions().chunk_by(|one, other| one.address == other.address) {
            rows.extend(code.function(Pc::new(id, aliases[0].address)));
        }
    }
    let finder = SourceFinder::new(&request.sources, dispatch, code);
    Ok((rows.len(), write_code(&numbered(rows.iter().collect()), code, &objects, &finder, folder)?))
}

/// Writes `code.json` and the snapshots. Returns a diagnostic if some source files are not at hand.
fn write_code(
    rows: &[(u32, &Row)],
    code: &Code,
    objects: &BTreeSet<u64>,
    finder: &SourceFinder<'_>,
    folder: &Staged,
) -> Result<Option<Diagnostic>, Error> {
    let tables = code.marker_tables(objects.iter().copied());
    code_json::write(folder.path(), rows, &tables).map_err(|cause| unwritable(folder, cause))?;

    let mut seen = FxHashSet::default();
    let mut named = Vec::new();
    for (_, row) in rows.iter().filter(|(_, row)| !row.is_label()) {
        let paths = SourceLocation::chain(&row.source).filter_map(SourceLocation::file);
        named.extend(paths.filter(|path| seen.insert(*path)).map(|path| (path, row.pc.code_object)));
    }
    let mut missing = Vec::new();
    let sources = named.into_iter().filter_map(|(path, code_object)| {
        let text = finder.find(path, code_object).and_then(|origin| origin.read(snapshots::SIZE_LIMIT).ok());
        if text.is_none() {
            missing.push(path);
        }
        Some((path, text?))
    });
    snapshots::write(folder.path(), sources).map_err(|cause| unwritable(folder, cause))?;

    Ok(missing.first().map(|first| {
        let message = format!("the text of {} is not at hand, such as {first}", counted(missing.len(), "source file"));
        Diagnostic::new(DiagnosticKind::MissingSource, message)
            .advise("name the folder that holds it")
            .see(SOURCE_OPTIONS)
    }))
}
