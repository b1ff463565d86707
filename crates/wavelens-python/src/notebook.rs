//! The library's requests, for the `wavelens` package.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use wavelens::check::{CheckRequest, Mode};
use wavelens::columns::TableKind;
use wavelens::diff::{self, DiffRequest, NamedPair};
use wavelens::explain::ExplainRequest;
use wavelens::metrics::{Definition, MetricsRequest};
use wavelens::rank::{self, RankRequest, Source};
use wavelens::summary::SummaryRequest;
use wavelens::tables::Grouping;
use wavelens::timeline::TimelineRequest;
use wavelens::trace::Rules;
use wavelens::verify::VerifyRequest;
use wavelens::{
    Answer, Capture, Diagnostic, Error, Impact, KernelName, Monitor, Options, Outcome, Selected, Selection, Severity,
};

use crate::interruptible::{self, with_keywords};

/// A result as JSON text, and the warnings that go with it.
type Json = (String, Vec<String>);

fn parse<T: FromStr<Err: Display>>(keyword: &str, text: &str) -> PyResult<T> {
    text.parse().map_err(|cause| PyValueError::new_err(format!("{keyword}={text:?}: {cause}")))
}

/// What makes the numbers fall short, and what was wrong with tables.
fn warnings(diagnostics: &[Diagnostic]) -> Vec<String> {
    let loud = diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Note);
    let grave = loud.filter(|diagnostic| diagnostic.impact != Impact::None || !diagnostic.file.is_empty());
    grave.map(|diagnostic| with_keywords(diagnostic, diagnostic.options)).collect()
}

fn json(answer: &Answer<impl Outcome>) -> Result<Json, Error> {
    Ok((answer.json()?, warnings(&answer.diagnostics)))
}

/// A selection.
#[pyclass(frozen, module = "wavelens._native")]
pub struct Query(Selection);

#[pymethods]
impl Query {
    #[new]
    fn new(numbers: Vec<u64>, name: Option<String>, kernel: Option<String>) -> Self {
        let mut selection = Selection::default();
        selection.dispatches = numbers;
        selection.dispatch_name = name;
        selection.kernel = kernel;
        Self(selection)
    }

    /// The same, within a range and a window of time.
    fn within(&self, range: Option<String>, from_: Option<&str>, to: Option<&str>) -> PyResult<Self> {
        let mut selection = self.0.clone();
        selection.range = range;
        selection.from = from_.map(|text| parse("from_", text)).transpose()?;
        selection.to = to.map(|text| parse("to", text)).transpose()?;
        Ok(Self(selection))
    }
}

/// Where a capture is, and how to decode it. Each request opens it again, under a monitor of its own.
#[pyclass(frozen, module = "wavelens._native")]
pub struct Run {
    paths: Vec<PathBuf>,
    options: Options,
    /// Those that the caller or the environment named.
    named_rules: Option<Rules>,
    dispatches: Vec<(String, Option<u64>)>,
}

impl Run {
    fn open(&self, monitor: &Monitor) -> Result<Capture, Error> {
        let mut options = self.options.clone();
        options.monitor = monitor.clone();
        Capture::open(&self.paths, &options)
    }

    fn ask<T: Send>(
        &self,
        py: Python<'_>,
        query: &Query,
        request: impl FnOnce(Selected<'_>) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        interruptible::run(py, |monitor| request(self.open(monitor)?.select(&query.0)))
    }
}

#[pymethods]
impl Run {
    #[new]
    fn new(py: Python<'_>, paths: Vec<PathBuf>, rules: Option<&str>, load_addresses: Vec<String>) -> PyResult<Self> {
        let named_rules = match rules {
            Some(name) => Some(name.parse().map_err(|_| PyValueError::new_err(r#"rules must be "0.1" or "0.2""#))?),
            None => {
                Rules::from_env().map_err(|cause| PyValueError::new_err(format!("{}: {cause}", Rules::VARIABLE)))?
            }
        };
        let mut options = Options::default();
        options.rules = named_rules.unwrap_or_default();
        options.load_addresses =
            load_addresses.iter().map(|text| parse("load_address", text)).collect::<PyResult<_>>()?;
        let mut run = Self { paths, options, named_rules, dispatches: Vec::new() };
        run.dispatches = interruptible::run(py, |monitor| {
            let capture = run.open(monitor)?;
            if !capture.has_sampled_listings() {
                capture.check_not_empty()?;
            }
            Capture::check_load_addresses(&[&capture])?;
            let dispatches = capture.traces().dispatches().iter();
            Ok(dispatches.map(|dispatch| (dispatch.name().to_owned(), dispatch.number())).collect())
        })?;
        Ok(run)
    }

    /// The name and the number of each traced dispatch.
    fn dispatches(&self) -> Vec<(String, Option<u64>)> {
        self.dispatches.clone()
    }

    /// The columns of a table, and the warnings that go with them.
    fn columns<'py>(&self, py: Python<'py>, table: &str, query: &Query) -> PyResult<(Bound<'py, PyDict>, Vec<String>)> {
        let kind = match table {
            "stats" => TableKind::Stats,
            "waves" => TableKind::Waves,
            "instructions" => TableKind::Instructions,
            "kernels" => TableKind::Kernels,
            "kernels by operator" => TableKind::KernelsBy(Grouping::Operator),
            "kernels by range" => TableKind::KernelsBy(Grouping::Range),
            "counters" => TableKind::Counters,
            _ => return Err(PyValueError::new_err(format!("there is no table {table:?}"))),
        };
        let answer = self.ask(py, query, |selected| selected.columns(kind))?;
        // A frame that lacks a dispatch looks whole, and has no list of errors to say otherwise.
        if let Some(left_out) = answer.diagnostics.iter().find(|diagnostic| diagnostic.impact == Impact::LeftOut)
            && !matches!(kind, TableKind::Kernels | TableKind::KernelsBy(_) | TableKind::Counters)
        {
            return Err(interruptible::Error::new_err(left_out.to_string()));
        }
        Ok((crate::columns::to_dict(py, answer.value)?, warnings(&answer.diagnostics)))
    }

    fn summary(&self, py: Python<'_>, query: &Query, top: Option<usize>) -> PyResult<Json> {
        let mut request = SummaryRequest::default();
        request.top = top.unwrap_or(request.top);
        self.ask(py, query, |selected| json(&selected.summary(&request)?))
    }

    fn explain(&self, py: Python<'_>, query: &Query, around: Option<&str>, what_if: Vec<String>) -> PyResult<Json> {
        let mut request = ExplainRequest::default();
        request.around = around.map(|text| parse("around", text)).transpose()?;
        request.what_if = what_if.iter().map(|text| parse("what_if", text)).collect::<PyResult<_>>()?;
        self.ask(py, query, |selected| json(&selected.explain(&request)?))
    }

    fn timeline(&self, py: Python<'_>, query: &Query, collectives: Vec<String>, top: Option<usize>) -> PyResult<Json> {
        let mut request = TimelineRequest::default();
        request.collectives = collectives;
        request.longest = top.unwrap_or(request.longest);
        request.top = top;
        self.ask(py, query, |selected| json(&selected.timeline(&request)?))
    }

    fn metrics(&self, py: Python<'_>, query: &Query, options: MetricsOptions) -> PyResult<Json> {
        let mut request = MetricsRequest::default();
        request.per_dispatch = options.per_dispatch;
        request.join = options.join;
        request.top = options.top;
        request.gpu = options.gpu.map(|name| parse("gpu", &name)).transpose()?;
        request.definitions =
            options.define.into_iter().map(|[name, expression]| Definition { name, expression }).collect();
        request.describe = options.describe;
        request.plot = options.plot;
        request.force = options.force;
        self.ask(py, query, |selected| json(&selected.metrics(&request)?))
    }

    fn verify(&self, py: Python<'_>, query: &Query) -> PyResult<Json> {
        let mut request = VerifyRequest::default();
        request.rules = self.named_rules;
        self.ask(py, query, |selected| json(&selected.verify(&request)?))
    }

    fn check(&self, py: Python<'_>, agent_index: Option<&str>, json_input: Option<PathBuf>) -> PyResult<Json> {
        let mut request = CheckRequest::default();
        request.agents_from = json_input;
        if let Some(name) = agent_index {
            let modes = Mode::ALL.map(Mode::name).join(", ");
            let mode = Mode::ALL.into_iter().find(|mode| mode.name() == name);
            request.agent_index =
                Some(mode.ok_or_else(|| PyValueError::new_err(format!("agent_index is one of {modes}")))?);
        }
        interruptible::run(py, |monitor| json(&self.open(monitor)?.check(&request)?))
    }
}

/// What `metrics` is asked besides its selection.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct MetricsOptions {
    per_dispatch: bool,
    join: bool,
    top: Option<usize>,
    gpu: Option<String>,
    define: Vec<[String; 2]>,
    describe: Option<String>,
    plot: Option<PathBuf>,
    force: bool,
}

/// What `diff` is asked besides its selection.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct DiffOptions {
    pairs: Vec<[String; 2]>,
    tables: bool,
    exact: bool,
    fail_above: Option<f64>,
}

#[pyfunction]
#[pyo3(name = "diff")]
pub fn compare(py: Python<'_>, before: &Run, after: &Run, query: &Query, options: DiffOptions) -> PyResult<Json> {
    let mut request = DiffRequest::default();
    request.selection = query.0.clone();
    request.pairs =
        options.pairs.iter().map(|names| NamedPair(names.each_ref().map(|name| KernelName::spelled(name)))).collect();
    request.tables = options.tables;
    request.fail_above = options.fail_above;
    interruptible::run(py, |monitor| {
        let before = before.open(monitor)?;
        let after = after.open(monitor)?;
        if options.exact {
            return json(&diff::exact::compare(&before, &after, &request.selection)?);
        }
        json(&diff::compare(&before, &after, &request)?)
    })
}

/// A variant to rank. A path is opened only then, so that one that cannot be read is listed and raises nothing.
#[derive(FromPyObject)]
pub enum Variant {
    Run(Py<Run>),
    Path(PathBuf),
}

impl Variant {
    fn open(&self, options: &Options) -> Source {
        match self {
            Self::Path(path) => Source::open(&[path], options),
            Self::Run(run) => {
                let mut own = run.get().options.clone();
                own.monitor = options.monitor.clone();
                Source::open(&run.get().paths, &own)
            }
        }
    }
}

#[pyfunction]
#[pyo3(name = "rank")]
pub fn rank_variants(py: Python<'_>, variants: Vec<Variant>, query: &Query, tables: bool) -> PyResult<Json> {
    let mut request = RankRequest::default();
    request.selection = query.0.clone();
    request.tables = tables;
    interruptible::run(py, |monitor| {
        let mut options = Options::default();
        options.rules =
            Rules::from_env().map_err(|cause| Error::unfit(cause).within(Rules::VARIABLE))?.unwrap_or_default();
        options.monitor = monitor.clone();
        json(&rank::rank_sources(variants.iter().map(|variant| variant.open(&options)).collect(), &request)?)
    })
}
