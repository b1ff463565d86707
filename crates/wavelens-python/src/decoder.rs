//! A decoder library with the code objects that were loaded into it.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyAttributeError, PyException, PyOSError, PyValueError};
use pyo3::prelude::*;
use wavelens_abi::{self as abi, Loaded, RecordType, Status};
use wavelens_foreign::{Library, LoadError};
use wavelens_isa::CodeObject;
use wavelens_sqtt::{Batch, Ending, InstructionSource, Load, Options, Parser, Pc, Pool, Rules, Sink, WaveHeader};

use crate::objects::Object;
use crate::stored::{Instructions, Program, RecordStore, Records};
use crate::waves::WaveCopy;

type Deliveries = Vec<(u32, Py<PyAny>)>;

#[pyclass(frozen, module = "wavelens._native")]
pub struct Decoder {
    library: Library,
    /// Whether the library is ours, so that the decoder in this module may stand in for it.
    #[pyo3(get)]
    is_own: bool,
    loaded: Mutex<Loaded>,
    pool: Pool,
}

#[pymethods]
impl Decoder {
    #[new]
    fn new(path: PathBuf) -> PyResult<Self> {
        let library = Library::open(&path).map_err(|error| match error {
            LoadError::Open(_) => PyOSError::new_err(error.to_string()),
            LoadError::Symbol { .. } => PyAttributeError::new_err(error.to_string()),
        })?;
        Ok(Self { is_own: library.is_own(), library, loaded: Mutex::default(), pool: Pool::new() })
    }

    /// Returns the status, and each delivery with its record type.
    fn parse(&self, py: Python<'_>, trace: &[u8], isa: Option<Py<PyAny>>) -> PyResult<(u32, Deliveries)> {
        let rules = if self.is_own { rules()? } else { Rules::default() };
        let loaded = self.loaded().clone();
        let mut recording = Recording::default();
        let mut provider = isa.map(|isa| Provider { isa, text: String::new(), reported: false, interrupt: None });
        let status = py.detach(|| match &mut provider {
            Some(provider) => self.decode(trace, rules, provider, &mut recording),
            None => self.decode(trace, rules, &mut loaded.lookup(), &mut recording),
        });
        if let Some(interrupt) = provider.and_then(|provider| provider.interrupt) {
            return Err(interrupt);
        }
        let program = Arc::new(Program::new(recording.pcs));
        let mut deliveries = Vec::new();
        for (kind, delivery) in recording.deliveries {
            deliveries.push((kind.0, delivery.into_python(py, &program)?));
        }
        Ok((status.0, deliveries))
    }

    /// Returns why the bytes are no code object, if they are not.
    fn load(&self, elf: &[u8], code_object: u64, base: u64, size: u64) -> Option<String> {
        match CodeObject::parse(elf.to_vec()) {
            Ok(object) => {
                self.loaded().load(Load { code_object, base, size }, object);
                None
            }
            Err(error) => Some(error.to_string()),
        }
    }

    fn unload(&self, code_object: u64) -> bool {
        self.loaded().unload(code_object)
    }

    /// Frees the code objects and the buffers.
    fn clear(&self) {
        *self.loaded() = Loaded::default();
        self.pool.clear();
    }

    fn info_string(&self, info: i64) -> String {
        self.library.info_string(info as u32)
    }

    fn status_string(&self, status: i64) -> String {
        self.library.status_string(status as u32)
    }
}

impl Decoder {
    fn loaded(&self) -> MutexGuard<'_, Loaded> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn decode(
        &self,
        mut trace: &[u8],
        rules: Rules,
        code: &mut dyn InstructionSource,
        recording: &mut Recording,
    ) -> Status {
        if trace.is_empty() {
            return Status::SUCCESS;
        }
        if !self.is_own {
            return self
                .library
                .decode(trace, code, recording)
                .map_or_else(|error| Status(error.status), |()| Status::SUCCESS);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let extra_threads = Options::threads_for(trace.len() as u64, cores);
        let mut parser = Parser::new(Options { rules, extra_threads, ..Options::default() }, &self.pool);
        match parser.decode(&mut trace, code, recording) {
            Ok(report) if report.ending == Ending::Whole => Status::SUCCESS,
            _ => Status::INVALID_SHADER_DATA,
        }
    }
}

/// The rules that `WAVELENS_RULES` names, or the default.
fn rules() -> PyResult<Rules> {
    Ok(Rules::from_env()
        .map_err(|error| PyValueError::new_err(format!("{}: {error}", Rules::VARIABLE)))?
        .unwrap_or_default())
}

/// Instructions from a Python object's `isa_for_pc`.
struct Provider {
    isa: Py<PyAny>,
    text: String,
    reported: bool,
    /// Such as `KeyboardInterrupt`, which must not be lost.
    interrupt: Option<PyErr>,
}

/// The text and size of the instruction at `pc`.
fn isa_for_pc(isa: &Bound<'_, PyAny>, pc: Pc) -> PyResult<Option<(String, i64)>> {
    let py = isa.py();
    isa.call_method1(pyo3::intern!(py, "isa_for_pc"), (pc.to_object(py)?,))?.extract()
}

impl InstructionSource for Provider {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        if self.interrupt.is_some() {
            return None;
        }
        let (text, size) = Python::attach(|py| {
            let isa = self.isa.bind(py);
            // As in AMD's package, an exception means "no instruction". The first is shown, as one in a destructor is.
            isa_for_pc(isa, pc).unwrap_or_else(|error| {
                if !error.is_instance_of::<PyException>(py) {
                    self.interrupt = Some(error);
                } else if !std::mem::replace(&mut self.reported, true) {
                    error.write_unraisable(py, Some(isa));
                }
                None
            })
        })?;
        self.text = text;
        Some((self.text.as_bytes(), size.max(0) as u64))
    }
}

/// A copy of everything that a parse delivers.
#[derive(Default)]
struct Recording {
    deliveries: Vec<(RecordType, Delivery)>,
    pcs: Vec<Pc>,
}

enum Delivery {
    Number(u64),
    Records(Records),
    Wave(WaveCopy),
}

impl Sink for Recording {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        use Delivery::{Number, Records as Many};
        self.deliveries.push(match batch {
            Batch::Generation(generation) => (RecordType::GFXIP, Number(generation.major().into())),
            Batch::Frequency(hertz) => (RecordType::RT_FREQUENCY, Number(hertz)),
            Batch::Info(info) => (RecordType::INFO, Number(info as u64)),
            Batch::Occupancy(all) => (RecordType::OCCUPANCY, Many(Records::Occupancy(all.into()))),
            Batch::Counters(all) => (RecordType::PERFEVENT, Many(Records::Counters(all.into()))),
            Batch::ShaderData(all) => (RecordType::SHADERDATA, Many(Records::ShaderData(all.into()))),
            Batch::Realtime(all) => (RecordType::REALTIME, Many(Records::Realtime(all.into()))),
            Batch::OtherSimd(all) => (RecordType::INST_OTHER_SIMD, Many(Records::OtherSimd(all.into()))),
            Batch::Event(event) => (RecordType::EVENT, Many(Records::Events(vec![event]))),
            Batch::Dispatch(dispatch) => (RecordType::DISPATCH, Many(Records::Dispatches(vec![dispatch]))),
            Batch::Wave(wave) => {
                self.pcs.extend_from_slice(&wave.pcs[self.pcs.len()..]);
                let copy = WaveCopy {
                    header: wave.header,
                    timeline: wave.timeline.into(),
                    records: wave.records.into(),
                    lines: wave.lines.into(),
                };
                (RecordType::WAVE, Delivery::Wave(copy))
            }
        });
        ControlFlow::Continue(())
    }
}

impl Delivery {
    /// A number, a [`RecordStore`], or for a wave its plain fields, its timeline and its instructions.
    fn into_python(self, py: Python<'_>, program: &Arc<Program>) -> PyResult<Py<PyAny>> {
        match self {
            Self::Number(number) => number.into_py_any(py),
            Self::Records(records) => RecordStore::new(records).into_py_any(py),
            Self::Wave(WaveCopy { header, timeline, records, lines }) => {
                let WaveHeader { cu, simd, slot, contexts, dispatcher, workgroup, cluster, begin, end, .. } = header;
                let size = size_of::<abi::Wave>();
                let fields = (cu, simd, slot, contexts, dispatcher, workgroup, cluster, 0, size, begin, end);
                let instructions = Records::Instructions(Instructions { records, lines, program: program.clone() });
                (fields, RecordStore::new(Records::Timeline(timeline)), RecordStore::new(instructions)).into_py_any(py)
            }
        }
    }
}
