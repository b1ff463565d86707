//! Our side of another library's `parse_data`: the three callbacks.
//!
//! They are sound if the library keeps AMD's interface: it calls them one at a time with the `userdata` that it was
//! given, and each pointer that it passes is valid, for the size that goes with it, until the callback returns.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::c_void;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use wavelens_abi::{self as abi, Numbering, RecordType, Status};
use wavelens_sqtt::{Batch, Generation, Info, InstructionSource, LineId, Pc, Record, Rules, Sink, Span, Wants, Wave};

/// AMD's decoder reads a little past the end of a trace.
const PADDING: usize = 64;

pub struct Client<'a> {
    padded: Vec<u8>,
    served: bool,
    extended: bool,
    code: &'a mut dyn InstructionSource,
    sink: &'a mut dyn Sink,
    wants: Wants,
    stopped: bool,
    panic: Option<Box<dyn Any + Send>>,
    records: Vec<Record>,
    lines: Vec<LineId>,
    numbering: Numbering,
}

impl<'a> Client<'a> {
    pub fn new(trace: &[u8], extended: bool, code: &'a mut dyn InstructionSource, sink: &'a mut dyn Sink) -> Self {
        Self {
            padded: [trace, &[0; PADDING]].concat(),
            served: false,
            extended,
            code,
            wants: sink.wants(),
            sink,
            stopped: false,
            panic: None,
            records: Vec::new(),
            lines: Vec::new(),
            numbering: Numbering::default(),
        }
    }

    /// Passes on a panic that could not unwind through the library.
    pub fn finish(self) {
        if let Some(panic) = self.panic {
            resume_unwind(panic);
        }
    }

    fn guarded(&mut self, body: impl FnOnce(&mut Self) -> Status) -> Status {
        catch_unwind(AssertUnwindSafe(|| body(self))).unwrap_or_else(|panic| {
            self.stopped = true;
            self.panic = Some(panic);
            Status::ERROR
        })
    }

    /// # Safety
    /// `records` must be as the interface describes it for `kind`.
    unsafe fn accept(&mut self, kind: RecordType, records: *const c_void, count: u64) -> ControlFlow<()> {
        if !self.is_wanted(kind) {
            return ControlFlow::Continue(());
        }
        let sink = &mut *self.sink;
        // SAFETY: each arm reads the type that goes with its kind.
        unsafe {
            match kind {
                RecordType::GFXIP => {
                    if let Some(generation) = generation(records.addr(), &self.padded) {
                        sink.accept(Batch::Generation(generation))?;
                    }
                }
                RecordType::WAVE => {
                    for wave in array::<abi::Wave>(records, count) {
                        let timeline = array(wave.timeline.cast(), wave.timeline_size);
                        self.wave(wave, array(wave.instructions.cast(), wave.instructions_size), timeline)?;
                    }
                }
                RecordType::INFO => {
                    for info in array(records, count).iter().copied().filter_map(info_of) {
                        sink.accept(Batch::Info(info))?;
                    }
                }
                RecordType::RT_FREQUENCY => {
                    for hertz in array(records, count) {
                        sink.accept(Batch::Frequency(*hertz))?;
                    }
                }
                RecordType::EVENT => {
                    for event in array::<abi::Event>(records, count) {
                        sink.accept(Batch::Event(event.into()))?;
                    }
                }
                RecordType::DISPATCH => {
                    for dispatch in array::<abi::Dispatch>(records, count) {
                        sink.accept(Batch::Dispatch(dispatch.into()))?;
                    }
                }
                RecordType::OCCUPANCY => {
                    let given = array::<abi::Occupancy>(records, count);
                    convert(given, |record| record.read(self.extended), |all| sink.accept(Batch::Occupancy(all)))?;
                }
                RecordType::PERFEVENT => {
                    let given = array::<abi::PerfEvent>(records, count);
                    convert(given, Into::into, |all| sink.accept(Batch::Counters(all)))?;
                }
                RecordType::SHADERDATA => {
                    let given = array::<abi::ShaderData>(records, count);
                    convert(given, Into::into, |all| sink.accept(Batch::ShaderData(all)))?;
                }
                RecordType::REALTIME => {
                    let given = array::<abi::Realtime>(records, count);
                    convert(given, Into::into, |all| sink.accept(Batch::Realtime(all)))?;
                }
                RecordType::INST_OTHER_SIMD => {
                    let given = array::<abi::OtherSimd>(records, count);
                    convert(given, Into::into, |all| sink.accept(Batch::OtherSimd(all)))?;
                }
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }

    fn is_wanted(&self, kind: RecordType) -> bool {
        match kind {
            RecordType::EVENT | RecordType::DISPATCH => self.wants.any(Wants::EVENTS),
            RecordType::OCCUPANCY => self.wants.any(Wants::OCCUPANCY | Wants::OCCUPANCY_UNORDERED),
            RecordType::PERFEVENT => self.wants.any(Wants::COUNTERS),
            RecordType::SHADERDATA => self.wants.any(Wants::SHADER_DATA),
            RecordType::REALTIME => self.wants.any(Wants::REALTIME),
            RecordType::INST_OTHER_SIMD => self.wants.any(Wants::OTHER_SIMD),
            _ => true,
        }
    }

    fn wave(&mut self, wave: &abi::Wave, instructions: &[abi::Inst], timeline: &[Span]) -> ControlFlow<()> {
        let Self { records, lines, numbering, .. } = self;
        records.clear();
        records.extend(instructions.iter().map(|instruction| instruction.record));
        lines.clear();
        lines.extend(instructions.iter().map(|instruction| numbering.line(instruction.pc.into())));
        let header = wave.header(self.extended, instructions.first().map_or(Pc::NULL, |first| first.pc.into()));
        let timeline = if self.wants.any(Wants::TIMELINES) { timeline } else { &[] };
        self.sink.accept(Batch::Wave(&Wave { header, records, lines, pcs: numbering.pcs(), timeline }))
    }
}

/// The warning with AMD's `number`, if it is one that we know.
fn info_of(number: u32) -> Option<Info> {
    [Info::DataLost, Info::StitchIncomplete, Info::WaveIncomplete].into_iter().find(|info| *info as u32 == number)
}

/// The library gives only the major version, which two generations share.
fn generation(major: usize, trace: &[u8]) -> Option<Generation> {
    let of_header = trace.first_chunk().and_then(|header| wavelens_sqtt::generation_of_header(*header, Rules::V0_2));
    of_header.into_iter().chain(Generation::ALL).find(|generation| usize::from(generation.major()) == major)
}

fn convert<'r, A, R>(
    given: &'r [A],
    read: impl Fn(&'r A) -> R,
    deliver: impl FnOnce(&[R]) -> ControlFlow<()>,
) -> ControlFlow<()> {
    if given.is_empty() { ControlFlow::Continue(()) } else { deliver(&given.iter().map(read).collect::<Vec<_>>()) }
}

/// # Safety
/// `first` must be null, or the start of `count` values that stay as they are for `'r`.
unsafe fn array<'r, T>(first: *const c_void, count: u64) -> &'r [T] {
    if first.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts(first.cast(), count as usize) }
}

pub unsafe extern "C" fn next_trace(bytes: *mut *mut u8, size: *mut u64, client: *mut c_void) -> u64 {
    // SAFETY: see the module.
    let client = unsafe { &mut *client.cast::<Client<'_>>() };
    let was_served = std::mem::replace(&mut client.served, true);
    let length = if was_served { 0 } else { (client.padded.len() - PADDING) as u64 };
    // SAFETY: see the module.
    unsafe {
        bytes.write(client.padded.as_mut_ptr());
        size.write(length);
    }
    length
}

pub unsafe extern "C" fn on_records(kind: RecordType, records: *mut c_void, count: u64, client: *mut c_void) -> Status {
    // SAFETY: see the module.
    unsafe { &mut *client.cast::<Client<'_>>() }.guarded(|client| {
        // SAFETY: see the module.
        client.stopped = client.stopped || unsafe { client.accept(kind, records, count) }.is_break();
        Status::SUCCESS
    })
}

pub unsafe extern "C" fn instruction(
    text: *mut u8,
    size: *mut u64,
    length: *mut u64,
    pc: abi::Pc,
    client: *mut c_void,
) -> Status {
    // SAFETY: see the module.
    unsafe { &mut *client.cast::<Client<'_>>() }.guarded(|client| {
        let Some((found, bytes)) = client.code.instruction(pc.into()) else { return Status::INVALID_ARGUMENT };
        // SAFETY: see the module. The length comes in as the room in `text`, and goes out as that of the text.
        let room = unsafe { length.replace(found.len() as u64) };
        if room < found.len() as u64 {
            return Status::OUT_OF_RESOURCES;
        }
        // SAFETY: see the module. `text` has enough room.
        unsafe {
            text.copy_from_nonoverlapping(found.as_ptr(), found.len());
            size.write(bytes.max(4));
        }
        Status::SUCCESS
    })
}
