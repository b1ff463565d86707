//! The viewer folder of one dispatch.
//!
//! A line's number depends on all the traces before its own. So a first decoding finds the order of the functions,
//! and a second one writes all the engines side by side. Decoding costs little beside writing the JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use rustc_hash::FxHashSet;
use wavelens::trace::{Code, Decoded, Dispatch, Listing, Pc, Row, Rules};
use wavelens_analysis::markers::{Funcmap, unpack_clocks};
use wavelens_formats::code_json;
use wavelens_formats::viewer::snapshots::{self, Snapshots};
use wavelens_formats::viewer::{Engine, FolderWriter, Lines, Style, TraceWriter};
use wavelens_sqtt::{Batch, LineId, Occupancy, ShaderData, Sink, Wants};

use crate::ui;

/// What goes into a viewer folder besides the records.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Viewer folder")]
pub struct ViewerArgs {
    /// The counters that were traced, as given to --att-perfcounters; traces do not name them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    counter_names: Vec<String>,
    /// Leave the clock bits in the shader data of markers
    #[arg(long)]
    no_decode_markers: bool,
}

/// What one trace met, in order.
#[derive(Debug, Default)]
pub struct Met {
    /// Each PC when it was first executed.
    pcs: Vec<Pc>,
    /// By line id.
    seen: Vec<bool>,
    /// Those that any wave began in.
    objects: BTreeSet<u64>,
}

impl Sink for Met {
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

/// The rows of `listing` as rocprofv3 numbers them: whole functions, in the order that they were first executed.
fn in_order_met<'a>(listing: &'a Listing, code: &Code, executed: impl Iterator<Item = Pc>) -> Vec<&'a Row> {
    let (mut rows, mut placed) = (Vec::new(), FxHashSet::default());
    for pc in executed {
        if placed.contains(&pc) {
            continue;
        }
        let (first, last) = match code.object(pc.code_object) {
            Some(object) => object.function_at(pc.address).map_or((pc, pc), |function| {
                (Pc { address: function.address, ..pc }, Pc { address: function.range().end - 1, ..pc })
            }),
            None => listing
                .function_around(pc)
                .map_or((pc, pc), |function| (listing.rows()[function.start].pc, listing.rows()[function.end - 1].pc)),
        };
        let from_first = &listing.rows()[listing.rows().partition_point(|row| row.pc < first)..];
        let (function, start) = (from_first.iter().take_while(|row| row.pc <= last), rows.len());
        rows.extend(function.filter(|row| !placed.contains(&row.pc)));
        placed.extend(rows[start..].iter().map(|row: &&Row| row.pc));
    }
    rows
}

/// Line 0 also stands for unmatched instructions, so only a label may have it.
fn numbered(rows: Vec<&Row>) -> Vec<(u32, &Row)> {
    let first = u32::from(rows.first().is_some_and(|row| !row.is_label()));
    (first..).zip(rows).collect()
}

/// What changes between the decoder and the files of one trace.
struct Adjusting<'a> {
    writer: TraceWriter<'a>,
    /// Whether to keep the zeros that the decoder makes up between counter samples. Version 3.0 folders have none.
    keeps_zero_samples: bool,
    /// If markers carry the clock, shader data waits for the end of the trace to have it taken out.
    funcmaps: Option<&'a BTreeMap<u64, Funcmap>>,
    occupancy: Vec<Occupancy>,
    shader_data: Vec<ShaderData>,
}

impl Sink for Adjusting<'_> {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match (batch, self.funcmaps) {
            (Batch::ShaderData(records), Some(_)) => {
                self.shader_data.extend(records);
                return ControlFlow::Continue(());
            }
            (Batch::Occupancy(records), Some(_)) => self.occupancy.extend(records),
            (Batch::Counters(samples), _) if !self.keeps_zero_samples => {
                let mut counted = samples.split(|sample| sample.counts == [0; 4]).filter(|run| !run.is_empty());
                return counted.try_for_each(|run| self.writer.accept(Batch::Counters(run)));
            }
            _ => {}
        }
        self.writer.accept(batch)
    }
}

impl Adjusting<'_> {
    fn finish(mut self) -> io::Result<Engine> {
        if let Some(funcmaps) = self.funcmaps.filter(|_| !self.shader_data.is_empty()) {
            unpack_clocks(&mut self.shader_data, &self.occupancy, funcmaps);
            let _error_comes_from_finish = self.writer.accept(Batch::ShaderData(&self.shader_data));
        }
        self.writer.finish()
    }
}

/// Fills `folder` from a dispatch that has been decoded once.
pub fn write(dispatch: &Dispatch, decoded: &Decoded<Met>, args: &ViewerArgs, folder: &Path) -> anyhow::Result<()> {
    let Decoded { profile, code, sinks } = decoded;
    let engines: BTreeSet<u32> = sinks.iter().map(|(engine, _)| *engine).collect();
    ensure!(
        engines.len() == sinks.len(),
        "two traces of {} have the same shader engine in their names",
        dispatch.name()
    );
    let executed = sinks.iter().flat_map(|(_, met)| met.pcs.iter().copied());
    let begun = sinks.iter().flat_map(|(_, met)| met.objects.iter().copied());
    let objects: BTreeSet<u64> = executed.clone().map(|pc| pc.code_object).chain(begun).collect();
    let rows = numbered(in_order_met(&profile.listing, code, executed));
    let earlier = dispatch.snapshots().inspect_err(|error| ui::warn(error)).unwrap_or_default();
    write_code(&rows, code, &objects, &earlier, folder)?;

    let instructions = rows.iter().filter(|(_, row)| !row.is_label());
    let lines: Lines = instructions.map(|(number, row)| (row.pc, *number, &row.text)).collect();
    let funcmaps = Some(code.funcmaps(objects))
        .filter(|funcmaps| !args.no_decode_markers && funcmaps.values().any(|funcmap| funcmap.packing.is_some()));
    let writer = FolderWriter::new(folder, Style::Rocprofv3);
    let traces = dispatch.decode_again(decoded, |engine| Adjusting {
        writer: writer.trace(Engine::new(engine.number), &lines),
        keeps_zero_samples: profile.rules != Some(Rules::V0_1),
        funcmaps: funcmaps.as_ref(),
        occupancy: Vec::new(),
        shader_data: Vec::new(),
    })?;
    let engines = traces.into_iter().map(Adjusting::finish).collect::<io::Result<_>>()?;
    let counter_names = if args.counter_names.is_empty() { code.counter_names() } else { &args.counter_names };
    Ok(writer.finish(engines, |pc| code.symbol_at(pc).map(str::to_owned), counter_names)?)
}

/// Fills `folder` with every function of every code object, without counts. Returns how many rows that is.
pub fn write_objects(code: &Code, folder: &Path) -> io::Result<usize> {
    let (objects, mut rows): (BTreeSet<u64>, _) = (code.object_ids().collect(), Vec::new());
    for (id, object) in objects.iter().filter_map(|id| Some((*id, code.object(*id)?))) {
        let aliases = object.functions().chunk_by(|a, b| a.address == b.address);
        rows.extend(aliases.flat_map(|aliases| code.function(Pc::new(id, aliases[0].address))));
    }
    write_code(&numbered(rows.iter().collect()), code, &objects, &Snapshots::default(), folder)?;
    Ok(rows.len())
}

/// Writes `code.json` and the snapshots.
fn write_code(
    rows: &[(u32, &Row)],
    code: &Code,
    objects: &BTreeSet<u64>,
    earlier: &Snapshots,
    folder: &Path,
) -> io::Result<()> {
    code_json::write(folder, rows, &code.marker_tables(objects.iter().copied()))?;
    let instructions = rows.iter().map(|(_, row)| row).filter(|row| !row.is_label());
    let named = instructions.flat_map(|row| snapshots::paths_in(&row.source).map(|path| (path, row.pc.code_object)));
    let mut seen = FxHashSet::default();
    // A listing could name any file of this machine, so its paths lead only to the copies that came with it.
    let sources = named.filter(|named| seen.insert(*named)).filter_map(|(path, id)| {
        Some((path, earlier.file(path).or_else(|| code.object(id).map(|_| PathBuf::from(path)))?))
    });
    snapshots::write(folder, sources).map(drop)
}
