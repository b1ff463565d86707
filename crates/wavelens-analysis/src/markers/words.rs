//! Telling markers from the raw data between them, and taking the clock out of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Cycles, Occupancy, ShaderData, WaveHeader};

use super::{Funcmap, Packing};

/// A wave slot of one engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Slot {
    /// The compute unit.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The slot on that SIMD.
    pub slot: u8,
}

impl From<&Occupancy> for Slot {
    fn from(record: &Occupancy) -> Self {
        Self { cu: record.cu, simd: record.simd, slot: record.slot }
    }
}

impl From<&WaveHeader> for Slot {
    fn from(wave: &WaveHeader) -> Self {
        Self { cu: wave.cu, simd: wave.simd, slot: wave.slot }
    }
}

/// A wave's start or end, or a word that it wrote.
#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    pub time: Cycles,
    pub slot: Slot,
    pub action: Action,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Action {
    Start { code_object: u64 },
    End,
    Word { value: u32, flags: u8 },
}

impl From<&Occupancy> for Step {
    fn from(&Occupancy { pc, time, cu, simd, slot, start, .. }: &Occupancy) -> Self {
        let action = if start { Action::Start { code_object: pc.code_object } } else { Action::End };
        Self { time, slot: Slot { cu, simd, slot }, action }
    }
}

impl From<&ShaderData> for Step {
    fn from(&ShaderData { time, value, cu, simd, slot, flags }: &ShaderData) -> Self {
        Self { time, slot: Slot { cu, simd, slot }, action: Action::Word { value, flags } }
    }
}

impl Step {
    /// A word belongs to a wave that starts at its own time.
    pub fn order(&self) -> (Cycles, bool) {
        (self.time, matches!(self.action, Action::Word { .. }))
    }
}

/// A word that is a marker.
#[derive(Debug, Clone, Copy)]
pub(super) struct Header {
    pub code_object: u64,
    /// Without the clock.
    value: u32,
    /// How it was packed, and how much later it arrived than the first of its SIMD, for its clock.
    lag: Option<(Packing, Cycles)>,
}

impl Header {
    pub fn id(self) -> u32 {
        self.value >> 2
    }

    pub fn exits(self) -> bool {
        self.value & 1 != 0
    }

    pub fn enters(self) -> bool {
        self.value & 2 != 0
    }
}

#[derive(Debug, Clone, Copy)]
struct Writer {
    code_object: u64,
    payload_left: u32,
}

/// The packed markers of one SIMD, whose clock runs with the trace's at an unknown distance.
#[derive(Debug)]
struct Phase {
    first_time: Cycles,
    first_clock: u32,
    least_lag: Cycles,
    clock_moves: bool,
}

/// A SIMD, and how its markers are packed.
#[derive(Debug, PartialEq, Eq, Hash)]
struct PhaseKey {
    cu: u8,
    simd: u8,
    packing: Packing,
}

impl PhaseKey {
    fn new(slot: Slot, packing: Packing) -> Self {
        Self { cu: slot.cu, simd: slot.simd, packing }
    }
}

/// Reads the steps of one engine, in order.
#[derive(Debug, Default)]
pub(super) struct Reader {
    /// The code object of slots in which no wave start has been seen.
    pub presumed_object: u64,
    writers: FxHashMap<Slot, Writer>,
    phases: FxHashMap<PhaseKey, Phase>,
}

impl Reader {
    /// The marker, if the step is one.
    pub fn read(&mut self, step: &Step, funcmaps: &BTreeMap<u64, Funcmap>) -> Option<Header> {
        let unknown = Writer { code_object: self.presumed_object, payload_left: 0 };
        let (word, flags) = match step.action {
            Action::Start { code_object } => {
                self.writers.insert(step.slot, Writer { code_object, ..unknown });
                return None;
            }
            Action::Word { value, flags } if flags & ShaderData::TRAP_HANDLER == 0 => (value, flags),
            _ => return None,
        };
        let writer = self.writers.entry(step.slot).or_insert(unknown);
        if writer.payload_left > 0 {
            writer.payload_left -= 1;
            return None;
        }
        let mut header = Header { code_object: writer.code_object, value: word, lag: None };
        let Some(funcmap) = funcmaps.get(&header.code_object) else { return Some(header) };
        let mut packed_clock = None;
        if let Some(packing) = funcmap.packing.filter(|_| flags == 0) {
            let (value, clock) = packing.split(word);
            // A word that is neither a plain exit nor a known id without its clock bits was not packed.
            if value == 1 || funcmap.markers.contains_key(&(value >> 2)) {
                header.value = value;
                packed_clock = Some((packing, clock));
            }
        }
        writer.payload_left = funcmap.payloads.get(&header.id()).copied().unwrap_or(0);
        if let Some((packing, clock)) = packed_clock.filter(|_| !funcmap.has_payloads()) {
            header.lag = Some((packing, self.lag(step, packing, clock)));
        }
        Some(header)
    }

    fn lag(&mut self, step: &Step, packing: Packing, clock: u32) -> Cycles {
        let first = Phase { first_time: step.time, first_clock: clock, least_lag: 0, clock_moves: false };
        let phase = self.phases.entry(PhaseKey::new(step.slot, packing)).or_insert(first);
        let ticked = Cycles::from(clock) - Cycles::from(phase.first_clock);
        let unused_bits = Cycles::BITS - packing.bits() - packing.shift();
        let lag = step.time.wrapping_sub(phase.first_time).wrapping_sub(ticked) << unused_bits >> unused_bits;
        phase.least_lag = phase.least_lag.min(lag);
        phase.clock_moves |= ticked != 0;
        lag
    }

    /// The cycles that a marker certainly spent on its way into the trace, against the quickest read so far.
    pub fn delay(&self, slot: Slot, header: Header) -> Cycles {
        let Some((packing, lag)) = header.lag else { return 0 };
        let phase = self.phases.get(&PhaseKey::new(slot, packing)).filter(|phase| phase.clock_moves);
        phase.map_or(0, |phase| (lag - phase.least_lag - ((1 << packing.shift()) - 1)).max(0))
    }
}

/// Clears the clock bits of the packed markers among one trace's `records`, and moves each back to when it was issued.
///
/// `occupancy` is that trace's, in any order, and `funcmaps` are by code object. If a time changes and no code object
/// declares payloads, the records are sorted by time again.
pub fn unpack_clocks(records: &mut [ShaderData], occupancy: &[Occupancy], funcmaps: &BTreeMap<u64, Funcmap>) {
    if funcmaps.values().all(|funcmap| funcmap.packing.is_none()) {
        return;
    }
    let waves = occupancy.iter().map(|record| (Step::from(record), usize::MAX));
    let mut steps: Vec<(Step, usize)> = waves.chain(records.iter().map(Step::from).zip(0..)).collect();
    steps.sort_by_key(|(step, _)| step.order());
    let mut reader = Reader::default();
    // All are read before any is moved, since a later marker can show that an earlier one was delayed.
    let headers: Vec<_> = steps.iter().map(|(step, _)| reader.read(step, funcmaps)).collect();
    let mut moved = false;
    for ((step, index), header) in steps.into_iter().zip(headers) {
        let Some(header) = header else { continue };
        let delay = reader.delay(step.slot, header);
        records[index].value = header.value;
        records[index].time = step.time.saturating_sub(delay);
        moved |= delay > 0;
    }
    if moved && !funcmaps.values().any(Funcmap::has_payloads) {
        records.sort_by_key(|record| record.time);
    }
}
