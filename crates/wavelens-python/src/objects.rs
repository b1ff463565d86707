//! The decoder's records as the dataclasses of `rocprof_trace_decoder.records`, and back.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use wavelens_abi as abi;
use wavelens_sqtt::{
    Category, CounterSample, Dispatch, Event, EventKind, Occupancy, OtherSimd, Pc, Realtime, Record, ShaderData, Span,
    WaveHeader, WaveState,
};

/// Calls the dataclass of this name with these fields.
macro_rules! make {
    ($py:ident, $class:literal, $($field:expr),+) => {{
        static CLASS: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
        let fields = PyTuple::new($py, [$(pyo3::IntoPyObjectExt::into_bound_py_any($field, $py)?),+])?;
        CLASS.import($py, "rocprof_trace_decoder.records", $class)?.call1(fields)
    }};
}

/// The attribute of this name, as whichever type is needed.
macro_rules! field {
    ($object:ident . $name:ident) => {
        $object.getattr(pyo3::intern!($object.py(), stringify!($name)))?.extract()?
    };
}
pub(crate) use field;

type Any<'py> = Bound<'py, PyAny>;

/// A record that has a dataclass. One built by hand raises `OverflowError` if a number does not fit AMD's struct.
pub trait Object: Sized {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>>;
    fn of_object(object: &Any<'_>) -> PyResult<Self>;
}

impl Object for Pc {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        make!(py, "Pc", self.address, self.code_object)
    }

    fn of_object(pc: &Any<'_>) -> PyResult<Self> {
        Ok(Self::new(field!(pc.code_object_id), field!(pc.address)))
    }
}

impl Object for Occupancy {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let Self { pc, time, cu, simd, slot, start, me, pipe, workgroup, cluster } = *self;
        let start = u8::from(start);
        let is_ext = u8::from(workgroup.is_some());
        let group = workgroup.unwrap_or(0);
        make!(py, "Occupancy", pc.to_object(py)?, time, 0, cu, simd, slot, start, me, pipe, is_ext, group, cluster)
    }

    fn of_object(record: &Any<'_>) -> PyResult<Self> {
        Ok(Self {
            pc: Pc::of_object(&record.getattr("pc")?)?,
            time: field!(record.time),
            cu: field!(record.cu),
            simd: field!(record.simd),
            slot: field!(record.wave_id),
            start: record.getattr("start")?.is_truthy()?,
            me: field!(record.me_id),
            pipe: field!(record.pipe_id),
            workgroup: record.getattr("is_ext")?.is_truthy()?.then_some(field!(record.workgroup_id)),
            cluster: field!(record.cluster_id),
        })
    }
}

impl Object for CounterSample {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let Self { time, counts, cu, bank } = *self;
        make!(py, "PerfEvent", time, counts[0], counts[1], counts[2], counts[3], cu, bank)
    }

    fn of_object(event: &Any<'_>) -> PyResult<Self> {
        let counts = [field!(event.events0), field!(event.events1), field!(event.events2), field!(event.events3)];
        Ok(Self { time: field!(event.time), counts, cu: field!(event.cu), bank: field!(event.bank) })
    }
}

impl Object for Span {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        make!(py, "WaveState", self.state.0, self.duration)
    }

    fn of_object(span: &Any<'_>) -> PyResult<Self> {
        Ok(Self { state: WaveState(field!(span.type)), duration: field!(span.duration) })
    }
}

impl Object for Realtime {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        make!(py, "Realtime", self.shader_clock, self.realtime_clock, 0)
    }

    fn of_object(reading: &Any<'_>) -> PyResult<Self> {
        Ok(Self { shader_clock: field!(reading.shader_clock), realtime_clock: field!(reading.realtime_clock) })
    }
}

impl Object for ShaderData {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        make!(py, "ShaderData", self.time, self.value, self.cu, self.simd, self.slot, self.flags, 0)
    }

    fn of_object(data: &Any<'_>) -> PyResult<Self> {
        Ok(Self {
            time: field!(data.time),
            value: field!(data.value),
            cu: field!(data.cu),
            simd: field!(data.simd),
            slot: field!(data.wave_id),
            flags: field!(data.flags),
        })
    }
}

impl Object for OtherSimd {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let size = size_of::<abi::OtherSimd>();
        make!(py, "OtherSimdInstruction", size, self.time, self.cycles, self.wgp, self.category.0)
    }

    fn of_object(other: &Any<'_>) -> PyResult<Self> {
        let category = Category(field!(other.category));
        Ok(Self { time: field!(other.time), cycles: field!(other.cycles), wgp: field!(other.wgp), category })
    }
}

impl Object for Event {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let Self { time, kind, me, pipe, flags, payload } = *self;
        let views = make!(py, "EventPayload", payload, payload, payload as i32, (payload >> 32) as i32)?;
        make!(py, "Event", size_of::<abi::Event>(), time, kind.0, me, pipe, flags, views, 0)
    }

    fn of_object(event: &Any<'_>) -> PyResult<Self> {
        let payload = event.getattr("payload")?;
        Ok(Self {
            time: field!(event.time),
            kind: EventKind(field!(event.type)),
            me: field!(event.me_id),
            pipe: field!(event.pipe_id),
            flags: field!(event.flags),
            payload: field!(payload.raw),
        })
    }
}

impl Object for Dispatch {
    fn to_object<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        let Self { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes: lds, threads: [x, y, z], entry } = *self;
        let size = size_of::<abi::Dispatch>();
        let entry = entry.to_object(py)?;
        make!(py, "Dispatch", size, time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds, x, y, z, 0, 0, entry)
    }

    fn of_object(launch: &Any<'_>) -> PyResult<Self> {
        Ok(Self {
            time: field!(launch.time),
            me: field!(launch.me_id),
            pipe: field!(launch.pipe_id),
            user_sgprs: field!(launch.user_sgprs),
            flags: field!(launch.flags),
            vgprs: field!(launch.vgprs),
            sgprs: field!(launch.sgprs),
            lds_bytes: field!(launch.lds_size),
            threads: [field!(launch.thread_dim_x), field!(launch.thread_dim_y), field!(launch.thread_dim_z)],
            entry: Pc::of_object(&launch.getattr("entry_point")?)?,
        })
    }
}

pub fn instruction_to_object<'py>(record: &Record, pc: &Any<'py>) -> PyResult<Any<'py>> {
    let py = pc.py();
    make!(py, "Instruction", record.category().0, record.stall(), record.duration, record.time, pc)
}

pub fn instruction_of_object(instruction: &Any<'_>) -> PyResult<(Record, Pc)> {
    let stall: i64 = field!(instruction.stall);
    let duration: i32 = field!(instruction.duration);
    let record = Record::new(Category(field!(instruction.category)), field!(instruction.time), stall, duration.into());
    if record.stall() != stall {
        return Err(pyo3::exceptions::PyOverflowError::new_err(format!("a stall of {stall} does not fit in 24 bits")));
    }
    Ok((record, Pc::of_object(&instruction.getattr(pyo3::intern!(instruction.py(), "pc"))?)?))
}

/// AMD's dataclass does not say whether the wave ended, nor where it started.
pub fn header_of_object(wave: &Any<'_>) -> PyResult<WaveHeader> {
    Ok(WaveHeader {
        cu: field!(wave.cu),
        simd: field!(wave.simd),
        slot: field!(wave.wave_id),
        contexts: field!(wave.contexts),
        dispatcher: field!(wave.dispatcher),
        workgroup: field!(wave.workgroup_id),
        cluster: field!(wave.cluster_id),
        begin: field!(wave.begin_time),
        end: field!(wave.end_time),
        ended: true,
        start_pc: Pc::NULL,
    })
}
