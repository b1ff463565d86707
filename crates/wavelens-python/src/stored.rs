//! Records that stay in Rust until Python looks at them.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;
use wavelens_abi::Numbering;
use wavelens_sqtt::{
    CounterSample, Dispatch, Event, LineId, Occupancy, OtherSimd, Pc, Realtime, Record, ShaderData, Span,
};

use crate::objects::{Object, instruction_of_object, instruction_to_object};

/// The PC of each line of one parse. Its instructions share one Python object for each, since those are frozen.
pub struct Program {
    pub pcs: Vec<Pc>,
    objects: Vec<PyOnceLock<Py<PyAny>>>,
}

impl Program {
    pub fn new(pcs: Vec<Pc>) -> Self {
        Self { objects: pcs.iter().map(|_| PyOnceLock::new()).collect(), pcs }
    }

    pub fn object<'py>(&self, py: Python<'py>, line: LineId) -> PyResult<&Bound<'py, PyAny>> {
        let pc = self.pcs[line.index()];
        let object = self.objects[line.index()].get_or_try_init(py, || pc.to_object(py).map(Bound::unbind))?;
        Ok(object.bind(py))
    }
}

/// The instructions of one wave.
pub struct Instructions {
    pub records: Vec<Record>,
    pub lines: Vec<LineId>,
    pub program: Arc<Program>,
}

impl Instructions {
    /// Gives `body` the instructions in a Python list: straight from Rust, unless Python could have changed them.
    pub fn with<T>(list: &Bound<'_, PyAny>, body: impl FnOnce(&Self) -> T) -> PyResult<T> {
        if let Some([part]) = unseen_parts(list).as_deref()
            && let Records::Instructions(instructions) = &part.get().records
        {
            return Ok(body(instructions));
        }
        let mut records = Vec::new();
        let mut lines = Vec::new();
        let mut numbering = Numbering::default();
        for instruction in list.try_iter()? {
            let (record, pc) = instruction_of_object(&instruction?)?;
            records.push(record);
            lines.push(numbering.line(pc));
        }
        Ok(body(&Self { records, lines, program: Arc::new(Program::new(numbering.pcs().to_vec())) }))
    }
}

pub enum Records {
    Instructions(Instructions),
    Timeline(Vec<Span>),
    Occupancy(Vec<Occupancy>),
    Counters(Vec<CounterSample>),
    ShaderData(Vec<ShaderData>),
    Realtime(Vec<Realtime>),
    OtherSimd(Vec<OtherSimd>),
    Events(Vec<Event>),
    Dispatches(Vec<Dispatch>),
}

/// Evaluates `$plain` with the vector of any kind but instructions.
macro_rules! each_kind {
    ($records:expr, $instructions:pat => $special:expr, $all:ident => $plain:expr) => {
        match $records {
            Records::Instructions($instructions) => $special,
            Records::Timeline($all) => $plain,
            Records::Occupancy($all) => $plain,
            Records::Counters($all) => $plain,
            Records::ShaderData($all) => $plain,
            Records::Realtime($all) => $plain,
            Records::OtherSimd($all) => $plain,
            Records::Events($all) => $plain,
            Records::Dispatches($all) => $plain,
        }
    };
}

/// Records of one kind. Their objects are made once, so that every list that holds them holds the same ones.
#[pyclass(frozen, module = "wavelens._native")]
pub struct RecordStore {
    records: Records,
    objects: PyOnceLock<Py<PyTuple>>,
}

impl RecordStore {
    pub fn new(records: Records) -> Self {
        Self { records, objects: PyOnceLock::new() }
    }
}

#[pymethods]
impl RecordStore {
    fn __len__(&self) -> usize {
        each_kind!(&self.records, instructions => instructions.records.len(), all => all.len())
    }

    fn objects(&self, py: Python<'_>) -> PyResult<&Py<PyTuple>> {
        self.objects.get_or_try_init(py, || {
            let objects: PyResult<Vec<_>> = each_kind!(
                &self.records,
                Instructions { records, lines, program } => {
                    let pairs = records.iter().zip(lines);
                    pairs.map(|(record, line)| instruction_to_object(record, program.object(py, *line)?)).collect()
                },
                all => all.iter().map(|record| record.to_object(py)).collect()
            );
            Ok(PyTuple::new(py, objects?)?.unbind())
        })
    }
}

/// The parts of a lazy list of which no object has been made.
fn unseen_parts<'py>(list: &Bound<'py, PyAny>) -> Option<Vec<Bound<'py, RecordStore>>> {
    let py = list.py();
    let parts: Vec<Bound<'py, RecordStore>> = list.getattr(pyo3::intern!(py, "_parts")).ok()?.extract().ok()?;
    (!parts.is_empty() && parts.iter().all(|part| part.get().objects.get(py).is_none())).then_some(parts)
}

/// The records in a Python list: straight from Rust, unless Python could have changed them.
pub fn gather<T: Object + Clone + 'static>(list: &Bound<'_, PyAny>) -> PyResult<Vec<T>> {
    fn of_kind<T: 'static>(records: &Records) -> Option<&[T]> {
        let all: &dyn std::any::Any = each_kind!(records, instructions => instructions, all => all);
        all.downcast_ref::<Vec<T>>().map(Vec::as_slice)
    }
    let parts = unseen_parts(list);
    match parts.as_ref().and_then(|parts| parts.iter().map(|part| of_kind(&part.get().records)).collect()) {
        Some::<Vec<&[T]>>(slices) => Ok(slices.concat()),
        None => list.try_iter()?.map(|object| T::of_object(&object?)).collect(),
    }
}
