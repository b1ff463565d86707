//! AMD's constants and struct layouts. They must never change: clients step through arrays by their own `sizeof`.

use std::ffi::CStr;

use wavelens_sqtt as sqtt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub u32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const OUT_OF_RESOURCES: Self = Self(2);
    pub const INVALID_ARGUMENT: Self = Self(3);
    pub const INVALID_SHADER_DATA: Self = Self(4);

    pub fn name(self) -> &'static CStr {
        match self.0 {
            0 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_SUCCESS",
            1 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR",
            2 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_OUT_OF_RESOURCES",
            3 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_ARGUMENT",
            4 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_INVALID_SHADER_DATA",
            5 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_ERROR_NOT_IMPLEMENTED",
            6 => c"ROCPROFILER_THREAD_TRACE_DECODER_STATUS_LAST",
            _ => c"STATUS_UNKNOWN",
        }
    }
}

pub fn info_text(info: u32) -> &'static CStr {
    match info {
        0 => c"NONE",
        1 => c"Data Lost: The profiler dropped part of the trace due to bandwidth limitations.",
        2 => c"Stitch Incomplete: The parser could not fully match a trace token to the underlying disassembly.",
        3 => c"Wave incomplete: The trace was cutoff before all waves ended.",
        4 => c"INFO_LAST",
        _ => c"Unknown info parameter.",
    }
}

#[derive(Debug, Clone, Copy)]
#[repr(u32)]
pub enum RecordType {
    Gfxip,
    Occupancy,
    PerfEvent,
    Wave,
    Info,
    Event,
    ShaderData,
    Realtime,
    Frequency,
    OtherSimd,
    Dispatch,
}

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Pc {
    pub address: u64,
    pub code_object_id: u64,
}

impl From<sqtt::Pc> for Pc {
    fn from(pc: sqtt::Pc) -> Self {
        Self { address: pc.address, code_object_id: pc.code_object }
    }
}

#[repr(C)]
pub struct Occupancy {
    pc: Pc,
    time: i64,
    place: [u8; 4],
    flags: u32,
}

impl From<&sqtt::Occupancy> for Occupancy {
    fn from(record: &sqtt::Occupancy) -> Self {
        let fields = [
            (record.start.into(), 0),
            (record.me, 1),
            (record.pipe, 4),
            (record.workgroup.is_some().into(), 8),
            (record.workgroup.unwrap_or(0), 9),
            (record.cluster, 16),
        ];
        let flags = fields.into_iter().fold(0, |flags, (value, bit)| flags | u32::from(value) << bit);
        Self { pc: record.pc.into(), time: record.time, place: [0, record.cu, record.simd, record.slot], flags }
    }
}

#[repr(C)]
pub struct PerfEvent {
    time: i64,
    events: [u16; 4],
    cu: u8,
    bank: u8,
    padding: [u8; 6],
}

impl From<&sqtt::CounterSample> for PerfEvent {
    fn from(sample: &sqtt::CounterSample) -> Self {
        Self { time: sample.time, events: sample.counts, cu: sample.cu, bank: sample.bank, padding: [0; 6] }
    }
}

#[repr(C)]
pub struct Inst {
    pub record: sqtt::Record,
    pub pc: Pc,
}

#[repr(C)]
pub struct Wave {
    place: [u8; 8],
    size: u64,
    begin_time: i64,
    end_time: i64,
    timeline_size: u64,
    instructions_size: u64,
    timeline: *const sqtt::Span,
    instructions: *const Inst,
}

impl Wave {
    pub fn new(wave: &sqtt::Wave<'_>, instructions: &[Inst]) -> Self {
        let sqtt::WaveHeader { cu, simd, slot, contexts, dispatcher, workgroup, cluster, begin, end, .. } = wave.header;
        Self {
            place: [cu, simd, slot, contexts, dispatcher, workgroup, cluster, 0],
            size: size_of::<Self>() as u64,
            begin_time: begin,
            end_time: end,
            timeline_size: wave.timeline.len() as u64,
            instructions_size: instructions.len() as u64,
            timeline: wave.timeline.as_ptr(),
            instructions: instructions.as_ptr(),
        }
    }
}

#[repr(C)]
pub struct Realtime {
    shader_clock: i64,
    realtime_clock: u64,
    reserved: u64,
}

impl From<&sqtt::Realtime> for Realtime {
    fn from(record: &sqtt::Realtime) -> Self {
        Self { shader_clock: record.shader_clock, realtime_clock: record.realtime_clock, reserved: 0 }
    }
}

#[repr(C)]
pub struct ShaderData {
    time: i64,
    value: u64,
    place: [u8; 3],
    flags: u8,
    reserved: u32,
}

impl From<&sqtt::ShaderData> for ShaderData {
    fn from(&sqtt::ShaderData { time, value, cu, simd, slot, flags }: &sqtt::ShaderData) -> Self {
        Self { time, value: value.into(), place: [cu, simd, slot], flags, reserved: 0 }
    }
}

#[repr(C)]
pub struct OtherSimd {
    size: u64,
    time: i64,
    cycles: u16,
    wgp: u8,
    category: u8,
    padding: u32,
}

impl From<&sqtt::OtherSimd> for OtherSimd {
    fn from(&sqtt::OtherSimd { time, cycles, wgp, category }: &sqtt::OtherSimd) -> Self {
        Self { size: size_of::<Self>() as u64, time, cycles, wgp, category: category.0, padding: 0 }
    }
}

#[repr(C)]
pub struct Event {
    size: u64,
    time: i64,
    kind: u32,
    me_id: u8,
    pipe_id: u8,
    flags: u16,
    payload: u64,
    pub byte_offset: u64,
}

impl From<&sqtt::Event> for Event {
    fn from(&sqtt::Event { time, kind, me, pipe, flags, payload }: &sqtt::Event) -> Self {
        let size = size_of::<Self>() as u64;
        Self { size, time, kind: kind.0.into(), me_id: me, pipe_id: pipe, flags, payload, byte_offset: 0 }
    }
}

#[repr(C)]
pub struct Dispatch {
    size: u64,
    time: i64,
    me_id: u8,
    pipe_id: u8,
    user_sgprs: u16,
    flags: u32,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    thread_dims: [u32; 3],
    pub dispatch_pkt_addr: u64,
    pub byte_offset: u64,
    entry_point: Pc,
}

impl From<&sqtt::Dispatch> for Dispatch {
    fn from(dispatch: &sqtt::Dispatch) -> Self {
        Self {
            size: size_of::<Self>() as u64,
            time: dispatch.time,
            me_id: dispatch.me,
            pipe_id: dispatch.pipe,
            user_sgprs: dispatch.user_sgprs,
            flags: dispatch.flags,
            vgprs: dispatch.vgprs,
            sgprs: dispatch.sgprs,
            lds_size: dispatch.lds_bytes,
            thread_dims: dispatch.threads,
            dispatch_pkt_addr: 0,
            byte_offset: 0,
            entry_point: dispatch.entry.into(),
        }
    }
}

const _: () = {
    assert!(size_of::<Occupancy>() == 32 && size_of::<PerfEvent>() == 24 && size_of::<Inst>() == 32);
    assert!(size_of::<Wave>() == 64 && size_of::<Realtime>() == 24 && size_of::<ShaderData>() == 24);
    assert!(size_of::<OtherSimd>() == 24 && size_of::<Event>() == 40 && size_of::<Dispatch>() == 80);
};
