//! One parse call: traces in, AMD's records out.

use std::ops::ControlFlow;
use std::sync::Mutex;

use wavelens_abi::{self as abi, DataFn, RecordType, Status, TraceFn};
use wavelens_sqtt::{Batch, Ending, InstructionSource, LineId, Options, Parser, Pool, Rules, Sink, Wave};

use crate::callbacks::Callback;
use crate::lock;

// Buffers are kept between calls, within limits, since touching new memory costs as much as decoding does.
static WAVE_BUFFERS: Pool = Pool::new();
static INSTRUCTION_BUFFERS: Mutex<Vec<Vec<abi::Inst>>> = Mutex::new(Vec::new());
const MOST_BUFFERS_KEPT: usize = 8;
const LARGEST_BUFFER_KEPT: usize = 1 << 18;

/// Frees what is kept between calls.
pub fn release_buffers() {
    WAVE_BUFFERS.clear();
    *lock(&INSTRUCTION_BUFFERS) = Vec::new();
}

/// A parse in progress.
pub struct Parse {
    parser: Parser<'static>,
    client: Client,
}

impl Parse {
    /// Fails if `WAVELENS_RULES` names no rules.
    pub fn new(on_records: Callback<TraceFn>) -> Result<Self, Status> {
        let rules = Rules::from_env().map_err(|_| Status::INVALID_ARGUMENT)?.unwrap_or_default();
        let client = Client {
            on_records,
            lines: Vec::new(),
            instructions: lock(&INSTRUCTION_BUFFERS).pop().unwrap_or_default(),
        };
        Ok(Self { parser: Parser::new(Options { rules, ..Options::default() }, &WAVE_BUFFERS), client })
    }

    pub fn decode(&mut self, mut trace: &[u8], code: &mut dyn InstructionSource) -> Result<(), Status> {
        match self.parser.decode(&mut trace, code, &mut self.client) {
            Ok(report) if report.ending == Ending::Whole => Ok(()),
            _ => Err(Status::INVALID_SHADER_DATA),
        }
    }

    pub fn decode_all(&mut self, mut traces: Callback<DataFn>, code: &mut dyn InstructionSource) -> Result<(), Status> {
        while let Some(trace) = traces.next_trace() {
            self.decode(trace, code)?;
        }
        Ok(())
    }
}

struct Client {
    on_records: Callback<TraceFn>,
    instructions: Vec<abi::Inst>,
    /// The lines whose PCs are in `instructions`.
    lines: Vec<LineId>,
}

impl Client {
    /// Fills `instructions`. Most waves run the lines of the one before, whose PCs can then stay.
    fn lay_out(&mut self, wave: &Wave<'_>) {
        if self.has_lines_of(wave) {
            for (inst, record) in self.instructions.iter_mut().zip(wave.records) {
                inst.record = *record;
            }
            return;
        }
        self.lines.clear();
        self.lines.extend_from_slice(wave.lines);
        self.instructions.clear();
        self.instructions.extend(wave.instructions().map(|(record, pc)| abi::Inst { record, pc: pc.into() }));
    }

    fn has_lines_of(&self, wave: &Wave<'_>) -> bool {
        if self.lines.len() != wave.records.len() || self.instructions.len() != wave.records.len() {
            return false;
        }
        // With no early exit, the loop compiles to vector instructions.
        let mut differences = 0;
        for (old, new) in self.lines.iter().zip(wave.lines) {
            differences |= old.0 ^ new.0;
        }
        differences == 0
    }

    fn convert<'a, R, T: From<&'a R>>(&self, kind: RecordType, records: &'a [R]) -> Status {
        self.on_records.deliver(kind, &records.iter().map(T::from).collect::<Vec<T>>())
    }
}

impl Sink for Client {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        let client = self.on_records;
        // As in AMD's decoder, what the client returns makes no difference.
        match batch {
            Batch::Generation(generation) => client.deliver_gfxip(generation.major()),
            Batch::Wave(wave) => {
                self.lay_out(wave);
                client.deliver(RecordType::WAVE, &[abi::Wave::new(wave, &self.instructions)])
            }
            Batch::Info(info) => client.deliver(RecordType::INFO, &[info as u32]),
            Batch::Frequency(hertz) => client.deliver(RecordType::RT_FREQUENCY, &[hertz]),
            Batch::Event(event) => client.deliver(RecordType::EVENT, &[abi::Event::at(&event, 0)]),
            Batch::Dispatch(dispatch) => client.deliver(RecordType::DISPATCH, &[abi::Dispatch::at(&dispatch, 0)]),
            Batch::Occupancy(records) => self.convert::<_, abi::Occupancy>(RecordType::OCCUPANCY, records),
            Batch::Counters(records) => self.convert::<_, abi::PerfEvent>(RecordType::PERFEVENT, records),
            Batch::ShaderData(records) => self.convert::<_, abi::ShaderData>(RecordType::SHADERDATA, records),
            Batch::Realtime(records) => self.convert::<_, abi::Realtime>(RecordType::REALTIME, records),
            Batch::OtherSimd(records) => self.convert::<_, abi::OtherSimd>(RecordType::INST_OTHER_SIMD, records),
        };
        ControlFlow::Continue(())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let mut kept = lock(&INSTRUCTION_BUFFERS);
        if kept.len() < MOST_BUFFERS_KEPT && self.instructions.capacity() <= LARGEST_BUFFER_KEPT {
            kept.push(std::mem::take(&mut self.instructions));
        }
    }
}
