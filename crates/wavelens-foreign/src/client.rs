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
            (self.stopped, self.panic) = (true, Some(panic));
            Status::ERROR
        })
    }

    /// # Safety
    /// `records` must be as the interface describes it for `kind`.
    unsafe fn accept(&mut self, kind: RecordType, records: *const c_void, count: u64) -> ControlFlow<()> {
        let (sink, extended) = (&mut *self.sink, self.extended);
        let wanted = |kinds| if self.wants.any(kinds) { count } else { 0 };
        // SAFETY: each arm reads the type that goes with its kind.
        unsafe {
            match kind {
                RecordType::GFXIP => match generation(records.addr(), &self.padded) {
                    Some(generation) => sink.accept(Batch::Generation(generation)),
                    None => ControlFlow::Continue(()),
                },
                RecordType::WAVE => array::<abi::Wave>(records, count).iter().try_for_each(|wave| {
                    let timeline = array(wave.timeline.cast(), wave.timeline_size);
                    self.wave(wave, array(wave.instructions.cast(), wave.instructions_size), timeline)
                }),
                RecordType::INFO => {
                    let known = [Info::DataLost, Info::StitchIncomplete, Info::WaveIncomplete];
                    let named = |number: &u32| known.into_iter().find(|info| *info as u32 == *number);
                    array(records, count).iter().filter_map(named).try_for_each(|info| sink.accept(Batch::Info(info)))
                }
                RecordType::RT_FREQUENCY => {
                    array(records, count).iter().try_for_each(|hertz| sink.accept(Batch::Frequency(*hertz)))
                }
                RecordType::EVENT => array::<abi::Event>(records, wanted(Wants::EVENTS))
                    .iter()
                    .try_for_each(|event| sink.accept(Batch::Event(event.into()))),
                RecordType::DISPATCH => array::<abi::Dispatch>(records, wanted(Wants::EVENTS))
                    .iter()
                    .try_for_each(|dispatch| sink.accept(Batch::Dispatch(dispatch.into()))),
                RecordType::OCCUPANCY => {
                    let given = array::<abi::Occupancy>(records, wanted(Wants::OCCUPANCY | Wants::OCCUPANCY_UNORDERED));
                    convert(given, |record| record.read(extended), |all| sink.accept(Batch::Occupancy(all)))
                }
                RecordType::PERFEVENT => {
                    let given = array::<abi::PerfEvent>(records, wanted(Wants::COUNTERS));
                    convert(given, Into::into, |all| sink.accept(Batch::Counters(all)))
                }
                RecordType::SHADERDATA => {
                    let given = array::<abi::ShaderData>(records, wanted(Wants::SHADER_DATA));
                    convert(given, Into::into, |all| sink.accept(Batch::ShaderData(all)))
                }
                RecordType::REALTIME => {
                    let given = array::<abi::Realtime>(records, wanted(Wants::REALTIME));
                    convert(given, Into::into, |all| sink.accept(Batch::Realtime(all)))
                }
                RecordType::INST_OTHER_SIMD => {
                    let given = array::<abi::OtherSimd>(records, wanted(Wants::OTHER_SIMD));
                    convert(given, Into::into, |all| sink.accept(Batch::OtherSimd(all)))
                }
                _ => ControlFlow::Continue(()),
            }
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

/// The library gives only the major version, which two generations share.
fn generation(major: usize, trace: &[u8]) -> Option<Generation> {
    let of_header = trace.first_chunk().and_then(|header| Generation::of_header(*header, Rules::V0_2));
    let majors = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];
    of_header.into_iter().chain(majors).find(|generation| usize::from(generation.major()) == major)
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
    let (client, bytes, size) = unsafe { (&mut *client.cast::<Client<'_>>(), &mut *bytes, &mut *size) };
    *bytes = client.padded.as_mut_ptr();
    *size = if std::mem::replace(&mut client.served, true) { 0 } else { (client.padded.len() - PADDING) as u64 };
    *size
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
    let (client, size, length) = unsafe { (&mut *client.cast::<Client<'_>>(), &mut *size, &mut *length) };
    client.guarded(|client| {
        let Some((found, bytes)) = client.code.instruction(pc.into()) else { return Status::INVALID_ARGUMENT };
        if std::mem::replace(length, found.len() as u64) < found.len() as u64 {
            return Status::OUT_OF_RESOURCES;
        }
        // SAFETY: `text` has room for the length that came in, which is enough.
        unsafe { text.copy_from_nonoverlapping(found.as_ptr(), found.len()) };
        *size = bytes.max(4);
        Status::SUCCESS
    })
}
