//! AMD's record structs, and their conversions to and from the decoder's records.
#![allow(missing_docs, reason = "AMD's names, which the headers of the C library describe")]

use wavelens_sqtt as sqtt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct RecordType(pub u32);

impl RecordType {
    pub const GFXIP: Self = Self(0);
    pub const OCCUPANCY: Self = Self(1);
    pub const PERFEVENT: Self = Self(2);
    pub const WAVE: Self = Self(3);
    pub const INFO: Self = Self(4);
    pub const EVENT: Self = Self(5);
    pub const SHADERDATA: Self = Self(6);
    pub const REALTIME: Self = Self(7);
    pub const RT_FREQUENCY: Self = Self(8);
    pub const INST_OTHER_SIMD: Self = Self(9);
    pub const DISPATCH: Self = Self(10);
}

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Pc {
    pub address: u64,
    pub code_object_id: u64,
}

impl From<sqtt::Pc> for Pc {
    #[inline]
    fn from(pc: sqtt::Pc) -> Self {
        Self { address: pc.address, code_object_id: pc.code_object }
    }
}

impl From<Pc> for sqtt::Pc {
    #[inline]
    fn from(pc: Pc) -> Self {
        Self::new(pc.code_object_id, pc.address)
    }
}

#[repr(C)]
pub struct Occupancy {
    pc: Pc,
    time: i64,
    reserved: u8,
    cu: u8,
    simd: u8,
    slot: u8,
    flags: u32,
}

/// A bit field of [`Occupancy::flags`].
#[derive(Clone, Copy)]
struct Flag {
    lowest_bit: u32,
    width: u32,
}

impl Flag {
    const START: Self = Self { lowest_bit: 0, width: 1 };
    const ME: Self = Self { lowest_bit: 1, width: 3 };
    const PIPE: Self = Self { lowest_bit: 4, width: 4 };
    const HAS_WORKGROUP: Self = Self { lowest_bit: 8, width: 1 };
    const WORKGROUP: Self = Self { lowest_bit: 9, width: 7 };
    const CLUSTER: Self = Self { lowest_bit: 16, width: 5 };

    fn read(self, flags: u32) -> u8 {
        (flags >> self.lowest_bit & ((1 << self.width) - 1)) as u8
    }

    #[inline]
    fn with(self, value: u8) -> u32 {
        u32::from(value) << self.lowest_bit
    }
}

impl Occupancy {
    /// Before release 0.2, which is `extended`, all flags but the start were reserved.
    pub fn read(&self, extended: bool) -> sqtt::Occupancy {
        let flags = if extended { self.flags } else { self.flags & Flag::START.with(1) };
        sqtt::Occupancy {
            pc: self.pc.into(),
            time: self.time,
            cu: self.cu,
            simd: self.simd,
            slot: self.slot,
            start: Flag::START.read(flags) != 0,
            me: Flag::ME.read(flags),
            pipe: Flag::PIPE.read(flags),
            workgroup: (Flag::HAS_WORKGROUP.read(flags) != 0).then_some(Flag::WORKGROUP.read(flags)),
            cluster: Flag::CLUSTER.read(flags),
        }
    }
}

impl From<&sqtt::Occupancy> for Occupancy {
    #[inline]
    fn from(record: &sqtt::Occupancy) -> Self {
        let sqtt::Occupancy { pc, time, cu, simd, slot, start, me, pipe, workgroup, cluster } = *record;
        let flags = Flag::START.with(start.into())
            | Flag::ME.with(me)
            | Flag::PIPE.with(pipe)
            | Flag::HAS_WORKGROUP.with(workgroup.is_some().into())
            | Flag::WORKGROUP.with(workgroup.unwrap_or(0))
            | Flag::CLUSTER.with(cluster);
        Self { pc: pc.into(), time, reserved: 0, cu, simd, slot, flags }
    }
}

#[repr(C)]
pub struct PerfEvent {
    time: i64,
    events: [u16; 4],
    cu: u8,
    bank: u8,
    padding: Padding<6>,
}

/// Bytes that we write as zeros, and that another library may leave unwritten.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Padding<const N: usize>(std::mem::MaybeUninit<[u8; N]>);

impl<const N: usize> Padding<N> {
    const ZEROS: Self = Self(std::mem::MaybeUninit::new([0; N]));
}

impl From<&sqtt::CounterSample> for PerfEvent {
    #[inline]
    fn from(&sqtt::CounterSample { time, counts, cu, bank }: &sqtt::CounterSample) -> Self {
        Self { time, events: counts, cu, bank, padding: Padding::ZEROS }
    }
}

impl From<&PerfEvent> for sqtt::CounterSample {
    fn from(&PerfEvent { time, events, cu, bank, .. }: &PerfEvent) -> Self {
        Self { time, counts: events, cu, bank }
    }
}

#[repr(C)]
pub struct Inst {
    pub record: sqtt::Record,
    pub pc: Pc,
}

#[repr(C)]
pub struct Wave {
    /// Compute unit, SIMD, slot, contexts.
    place: [u8; 4],
    /// Dispatcher, workgroup, cluster, reserved.
    launch: [u8; 4],
    size: u64,
    begin_time: i64,
    end_time: i64,
    pub timeline_size: u64,
    pub instructions_size: u64,
    pub timeline: *const sqtt::Span,
    pub instructions: *const Inst,
}

impl Wave {
    #[inline]
    pub fn new(wave: &sqtt::Wave<'_>, instructions: &[Inst]) -> Self {
        let sqtt::WaveHeader { cu, simd, slot, contexts, dispatcher, workgroup, cluster, begin, end, .. } = wave.header;
        Self {
            place: [cu, simd, slot, contexts],
            launch: [dispatcher, workgroup, cluster, 0],
            size: size_of::<Self>() as u64,
            begin_time: begin,
            end_time: end,
            timeline_size: wave.timeline.len() as u64,
            instructions_size: instructions.len() as u64,
            timeline: wave.timeline.as_ptr(),
            instructions: instructions.as_ptr(),
        }
    }

    /// Before release 0.2, which is `extended`, the facts of the launch were reserved bytes.
    /// The struct does not say whether the wave ended, nor where it started.
    pub fn header(&self, extended: bool, start_pc: sqtt::Pc) -> sqtt::WaveHeader {
        let [cu, simd, slot, contexts] = self.place;
        let [dispatcher, workgroup, cluster, _] = if extended { self.launch } else { [0; 4] };
        let begin = self.begin_time;
        let end = self.end_time;
        let ended = true;
        sqtt::WaveHeader { cu, simd, slot, contexts, dispatcher, workgroup, cluster, ended, begin, end, start_pc }
    }
}

#[repr(C)]
pub struct Realtime {
    shader_clock: i64,
    realtime_clock: u64,
    reserved: Padding<8>,
}

impl From<&sqtt::Realtime> for Realtime {
    #[inline]
    fn from(&sqtt::Realtime { shader_clock, realtime_clock }: &sqtt::Realtime) -> Self {
        Self { shader_clock, realtime_clock, reserved: Padding::ZEROS }
    }
}

impl From<&Realtime> for sqtt::Realtime {
    fn from(&Realtime { shader_clock, realtime_clock, .. }: &Realtime) -> Self {
        Self { shader_clock, realtime_clock }
    }
}

#[repr(C)]
pub struct ShaderData {
    time: i64,
    value: u64,
    place: [u8; 3],
    flags: u8,
    reserved: Padding<4>,
}

impl From<&sqtt::ShaderData> for ShaderData {
    #[inline]
    fn from(&sqtt::ShaderData { time, value, cu, simd, slot, flags }: &sqtt::ShaderData) -> Self {
        Self { time, value: value.into(), place: [cu, simd, slot], flags, reserved: Padding::ZEROS }
    }
}

impl From<&ShaderData> for sqtt::ShaderData {
    fn from(&ShaderData { time, value, place: [cu, simd, slot], flags, .. }: &ShaderData) -> Self {
        Self { time, value: value as u32, cu, simd, slot, flags }
    }
}

#[repr(C)]
pub struct OtherSimd {
    size: u64,
    time: i64,
    cycles: u16,
    wgp: u8,
    category: u8,
    padding: Padding<4>,
}

impl From<&sqtt::OtherSimd> for OtherSimd {
    #[inline]
    fn from(&sqtt::OtherSimd { time, cycles, wgp, category }: &sqtt::OtherSimd) -> Self {
        Self { size: size_of::<Self>() as u64, time, cycles, wgp, category: category.0, padding: Padding::ZEROS }
    }
}

impl From<&OtherSimd> for sqtt::OtherSimd {
    fn from(&OtherSimd { time, cycles, wgp, category, .. }: &OtherSimd) -> Self {
        Self { time, cycles, wgp, category: sqtt::Category(category) }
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
    byte_offset: u64,
}

impl Event {
    pub fn at(&sqtt::Event { time, kind, me, pipe, flags, payload }: &sqtt::Event, byte_offset: u64) -> Self {
        let size = size_of::<Self>() as u64;
        Self { size, time, kind: kind.0.into(), me_id: me, pipe_id: pipe, flags, payload, byte_offset }
    }
}

impl From<&Event> for sqtt::Event {
    fn from(&Event { time, kind, me_id, pipe_id, flags, payload, .. }: &Event) -> Self {
        Self { time, kind: sqtt::EventKind(kind as u8), me: me_id, pipe: pipe_id, flags, payload }
    }
}

#[repr(C)]
pub struct Dispatch {
    size: u64,
    time: i64,
    me: u8,
    pipe: u8,
    user_sgprs: u16,
    flags: u32,
    vgprs: u32,
    sgprs: u32,
    lds_bytes: u32,
    threads: [u32; 3],
    dispatch_pkt_addr: u64,
    byte_offset: u64,
    entry: Pc,
}

impl Dispatch {
    pub fn at(dispatch: &sqtt::Dispatch, byte_offset: u64) -> Self {
        let sqtt::Dispatch { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads, entry } = *dispatch;
        Self {
            size: size_of::<Self>() as u64,
            time,
            me,
            pipe,
            user_sgprs,
            flags,
            vgprs,
            sgprs,
            lds_bytes,
            threads,
            dispatch_pkt_addr: 0,
            byte_offset,
            entry: entry.into(),
        }
    }
}

impl From<&Dispatch> for sqtt::Dispatch {
    fn from(dispatch: &Dispatch) -> Self {
        let Dispatch { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads, entry, .. } = *dispatch;
        Self { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads, entry: entry.into() }
    }
}

const _: () = {
    assert!(size_of::<Occupancy>() == 32 && size_of::<PerfEvent>() == 24 && size_of::<Inst>() == 32);
    assert!(size_of::<Wave>() == 64 && size_of::<Realtime>() == 24 && size_of::<ShaderData>() == 24);
    assert!(size_of::<OtherSimd>() == 24 && size_of::<Event>() == 40 && size_of::<Dispatch>() == 80);
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flags_of_an_old_release_are_only_the_start() {
        let plain = sqtt::Occupancy { time: 9, cu: 131, simd: 2, slot: 17, start: true, ..Default::default() };
        let full = sqtt::Occupancy { me: 5, pipe: 9, workgroup: Some(100), cluster: 21, ..plain };
        let written = Occupancy::from(&full);
        assert_eq!(written.flags, 1 | 5 << 1 | 9 << 4 | 1 << 8 | 100 << 9 | 21 << 16);
        assert_eq!((written.read(true), written.read(false)), (full, plain));
    }
}
