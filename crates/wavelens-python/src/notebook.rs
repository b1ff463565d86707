//! A run as tables of columns, for the `wavelens` package.

use std::ops::ControlFlow;
use std::path::PathBuf;

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;
use wavelens::tables::{self, Selection, Tables, Timing};
use wavelens::trace::{self, Dispatch, FindingKind, Profile};
use wavelens_sqtt::{Batch, LineId, Pc, Record, Sink, Wants, WaveHeader};
use wavelens_tables::totals::each_run;

use crate::columns::Columns;

pyo3::create_exception!(wavelens, Error, PyException, "A run cannot be read, or does not have what was asked of it.");

fn error(cause: impl ToString) -> PyErr {
    Error::new_err(cause.to_string())
}

/// The columns, and the warnings that go with them.
type Table<'py> = (Bound<'py, PyDict>, Vec<String>);

/// A column's name, and its value in a row.
type Field<Row, Value> = (&'static str, fn(&Row) -> Value);

/// Runs parallel work on threads of its own. Those of a global pool would be missing in a forked child.
fn in_parallel<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    py.detach(|| rayon::ThreadPoolBuilder::new().build().map(|pool| pool.install(work))).map_err(error)
}

#[pyclass(frozen, module = "wavelens._native")]
pub struct Run {
    traced: Result<trace::Run, trace::Error>,
    tables: Result<Tables, tables::Error>,
}

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, rules: Option<&str>) -> PyResult<Self> {
        let mut options = trace::Options::default();
        options.rules = match rules {
            Some(name) => name.parse().map_err(|_| PyValueError::new_err(r#"rules must be "0.1" or "0.2""#))?,
            None => crate::decoder::rules()?,
        };
        match in_parallel(py, || (trace::Run::open(&paths, options), Tables::open(&paths)))? {
            (Err(traced @ trace::Error::NothingFound { .. }), Err(tables)) => Err(error(format!("{traced}\n{tables}"))),
            (Err(traced), Err(_)) => Err(error(traced)),
            (traced, tables) => Ok(Self { traced, tables }),
        }
    }

    /// The name and the number of each traced dispatch.
    fn dispatches(&self) -> Vec<(&str, Option<u64>)> {
        let all = self.traced.iter().flat_map(trace::Run::dispatches);
        all.map(|dispatch| (dispatch.name(), dispatch.number())).collect()
    }

    fn stats<'py>(&self, py: Python<'py>, chosen: Option<usize>) -> PyResult<Table<'py>> {
        let (decoded, warnings) = self.decode(py, chosen, |dispatch| Ok((dispatch.profile()?, ())))?;
        let rows = decoded
            .iter()
            .flat_map(|(name, profile, ())| profile.listing.instructions().map(move |row| (*name, profile, row)));
        let columns = Columns::new(py)?;
        columns.texts("dispatch", rows.clone().map(|(name, ..)| name))?;
        columns.texts(
            "kernel",
            rows.clone().map(|(_, profile, _)| profile.kernel.as_ref().map_or("", |kernel| &kernel.name)),
        )?;
        pc_columns(&columns, rows.clone().map(|(.., row)| row.pc))?;
        columns.texts("text", rows.clone().map(|(.., row)| &*row.text))?;
        columns.numbers("hits", rows.clone().map(|(.., row)| row.counts.hits))?;
        columns.numbers("latency", rows.clone().map(|(.., row)| row.counts.latency))?;
        let known = rows.clone().map(|(_, profile, row)| profile.listing.has_stall_and_idle().then_some(row.counts));
        columns.optional("stall", known.clone().map(|counts| Some(counts?.stall)))?;
        columns.optional("idle", known.map(|counts| Some(counts?.idle)))?;
        columns.texts("source", rows.map(|(.., row)| &*row.source))?;
        Ok((columns.table, warnings))
    }

    fn waves<'py>(&self, py: Python<'py>, chosen: Option<usize>) -> PyResult<Table<'py>> {
        let (waves, warnings) = self.traced_waves(py, chosen, false)?;
        let columns = Columns::new(py)?;
        columns.texts("dispatch", waves.iter().map(|(name, ..)| *name))?;
        columns.numbers("wave", waves.iter().map(|(_, number, _)| *number))?;
        let fields: [Field<Wave, i64>; 8] = [
            ("engine", |wave| wave.engine.into()),
            ("cu", |wave| wave.header.cu.into()),
            ("simd", |wave| wave.header.simd.into()),
            ("slot", |wave| wave.header.slot.into()),
            ("begin", |wave| wave.header.begin),
            ("end", |wave| wave.header.end),
            ("instructions", |wave| wave.count as i64),
            ("unmatched", |wave| wave.unmatched as i64),
        ];
        for (name, field) in fields {
            columns.numbers(name, waves.iter().map(|(.., wave)| field(wave)))?;
        }
        Ok((columns.table, warnings))
    }

    fn instructions<'py>(&self, py: Python<'py>, chosen: Option<usize>) -> PyResult<Table<'py>> {
        let (waves, warnings) = self.traced_waves(py, chosen, true)?;
        let owners = waves.iter().flat_map(|(name, number, wave)| std::iter::repeat_n((*name, *number), wave.count));
        let instructions = waves.iter().flat_map(|(.., wave)| &wave.instructions);
        let columns = Columns::new(py)?;
        columns.texts("dispatch", owners.clone().map(|(name, _)| name))?;
        columns.numbers("wave", owners.map(|(_, number)| number))?;
        pc_columns(&columns, instructions.clone().map(|(_, pc)| *pc))?;
        let records = instructions.map(|(record, _)| record);
        columns.numbers("category", records.clone().map(|record| i64::from(record.category().0)))?;
        columns.numbers("time", records.clone().map(|record| record.time))?;
        columns.numbers("stall", records.clone().map(Record::stall))?;
        columns.numbers("duration", records.map(|record| i64::from(record.duration)))?;
        Ok((columns.table, warnings))
    }

    fn kernels<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        let tables = self.tables.as_ref().map_err(error)?;
        let (runs, findings) = in_parallel(py, || each_run(tables, tables::Run::kernel_times))?.map_err(error)?;
        let kernels = runs.iter().flat_map(|run| &run.kernels);
        let columns = Columns::new(py)?;
        columns.texts("run", runs.iter().flat_map(|run| run.kernels.iter().map(|_| &*run.run)))?;
        columns.texts("kernel", kernels.clone().map(|kernel| &*kernel.name))?;
        let whole: [Field<Timing, Option<u64>>; 4] = [
            ("calls", |kernel| Some(kernel.calls)),
            ("total_ns", |kernel| kernel.total_ns),
            ("min_ns", |kernel| kernel.min_ns),
            ("max_ns", |kernel| kernel.max_ns),
        ];
        for (name, field) in whole {
            columns.optional(name, kernels.clone().map(|kernel| signed(field(kernel))))?;
        }
        columns.numbers("mean_ns", kernels.clone().map(|kernel| kernel.mean_ns.unwrap_or(f64::NAN)))?;
        columns.numbers("stddev_ns", kernels.clone().map(|kernel| kernel.stddev_ns.unwrap_or(f64::NAN)))?;
        columns.numbers("percent", kernels.map(|kernel| kernel.percent.unwrap_or(f64::NAN)))?;
        let findings = findings.iter().chain(runs.iter().flat_map(|run| &run.findings));
        Ok((columns.table, findings.map(ToString::to_string).collect()))
    }

    fn counters<'py>(&self, py: Python<'py>) -> PyResult<Table<'py>> {
        let tables = self.tables.as_ref().map_err(error)?;
        let read = || each_run(tables, |run| run.dispatch_counters(&Selection::default()));
        let (runs, findings) = in_parallel(py, read)?.map_err(error)?;
        let dispatches = runs.iter().flat_map(|run| run.dispatches.iter().map(move |dispatch| (run, dispatch)));
        let rows =
            dispatches.flat_map(|(run, dispatch)| dispatch.values.iter().map(move |value| (run, dispatch, value)));
        let columns = Columns::new(py)?;
        columns.texts("run", rows.clone().map(|(run, ..)| &*run.run))?;
        columns.optional("dispatch_id", rows.clone().map(|(_, dispatch, _)| signed(dispatch.id)))?;
        columns.texts("kernel", rows.clone().map(|(_, dispatch, _)| &*dispatch.kernel))?;
        columns.optional("duration_ns", rows.clone().map(|(_, dispatch, _)| signed(dispatch.duration_ns)))?;
        columns.texts("counter", rows.clone().map(|(.., (name, _))| &**name))?;
        columns.numbers("value", rows.map(|(.., (_, value))| *value))?;
        let findings = findings.iter().chain(runs.iter().flat_map(|run| &run.findings));
        Ok((columns.table, findings.map(ToString::to_string).collect()))
    }
}

/// A dispatch's name, its profile, and what else was wanted of it.
type Decoded<'a, T> = (&'a str, Profile, T);
/// A dispatch's name, and one of its waves with its number.
type Numbered<'a> = (&'a str, i64, Wave);

impl Run {
    /// Decodes the dispatch at one position, or all of them.
    fn decode<T: Send>(
        &self,
        py: Python<'_>,
        chosen: Option<usize>,
        decode: impl Fn(&Dispatch) -> Result<(Profile, T), trace::Error> + Sync,
    ) -> PyResult<(Vec<Decoded<'_, T>>, Vec<String>)> {
        let run = self.traced.as_ref().map_err(error)?;
        let all = run.dispatches();
        let dispatches = chosen.map_or(Some(all), |at| all.get(at..=at)).unwrap_or_default();
        let results: Vec<_> = in_parallel(py, || dispatches.par_iter().map(&decode).collect())?;
        let (mut decoded, mut warnings) = (Vec::new(), Vec::new());
        for (dispatch, result) in dispatches.iter().zip(results) {
            let (name, (profile, wanted)) = (dispatch.name(), result.map_err(error)?);
            let grave = |kind: FindingKind| kind.spoils_counts() || kind == FindingKind::NoWaves;
            let findings = profile.findings.iter().filter(|finding| grave(finding.kind));
            warnings.extend(findings.map(|finding| format!("{name}: {finding}")));
            decoded.push((name, profile, wanted));
        }
        Ok((decoded, warnings))
    }

    fn traced_waves(
        &self,
        py: Python<'_>,
        chosen: Option<usize>,
        with_instructions: bool,
    ) -> PyResult<(Vec<Numbered<'_>>, Vec<String>)> {
        let (decoded, mut warnings) = self.decode(py, chosen, |dispatch| {
            let sink =
                |engine: trace::Engine<'_>| Waves { engine: engine.number, with_instructions, waves: Vec::new() };
            dispatch.decode_with(sink).map(|decoded| (decoded.profile, decoded.sinks))
        })?;
        let untraced = decoded.iter().filter(|(_, profile, _)| profile.waves.is_none());
        warnings.extend(untraced.map(|(name, ..)| format!("{name}: only its counts are here, not its waves")));
        let waves = decoded.into_iter().flat_map(|(name, _, sinks)| {
            sinks.into_iter().flat_map(|(_, sink)| sink.waves).zip(0..).map(move |(wave, number)| (name, number, wave))
        });
        Ok((waves.collect(), warnings))
    }
}

fn signed(number: Option<u64>) -> Option<i64> {
    number?.try_into().ok()
}

fn pc_columns(columns: &Columns<'_>, pcs: impl Iterator<Item = Pc> + Clone) -> PyResult<()> {
    columns.numbers("code_object", pcs.clone().map(|pc| pc.code_object))?;
    columns.numbers("address", pcs.map(|pc| pc.address))
}

struct Wave {
    engine: u32,
    header: WaveHeader,
    count: usize,
    unmatched: usize,
    instructions: Vec<(Record, Pc)>,
}

struct Waves {
    engine: u32,
    with_instructions: bool,
    waves: Vec<Wave>,
}

impl Sink for Waves {
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let Batch::Wave(wave) = batch {
            self.waves.push(Wave {
                engine: self.engine,
                header: wave.header,
                count: wave.records.len(),
                unmatched: wave.lines.iter().filter(|line| **line == LineId::UNMATCHED).count(),
                instructions: if self.with_instructions { wave.instructions().collect() } else { Vec::new() },
            });
        }
        ControlFlow::Continue(())
    }
}
