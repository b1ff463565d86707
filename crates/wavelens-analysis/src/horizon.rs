//! The time before which every wave has been delivered.
//!
//! Waves come when they end, or on RDNA when their slot is next used, so a long wave comes after many that it
//! overlapped. Occupancy records tell which are still to come.

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Cycles, Generation, Occupancy, OtherSimd, Pc, WaveHeader};

use crate::markers::Slot;

/// Instructions between attempts to settle.
pub const STRIDE: usize = 1 << 16;
/// With more instructions than this held, a likely horizon has to do.
pub const MOST_HELD: usize = 1 << 22;
/// A record can begin a few cycles before the token that gives it.
const MARGIN: Cycles = 64;

#[derive(Debug)]
struct SlotHistory {
    /// No wave that is still to come began earlier.
    free_from: Cycles,
    last_started: Option<Cycles>,
    last_delivered: Option<Cycles>,
}

#[derive(Debug, Default)]
pub struct Horizon {
    slots: FxHashMap<Slot, SlotHistory>,
    latest: Option<WaveHeader>,
    longest: Cycles,
    occupancy_until: Option<Cycles>,
    other_simd_until: Option<Cycles>,
    /// Occupancy comes apart from the waves, so nothing says which run of the clock it is from.
    has_restarted: bool,
}

impl Horizon {
    fn slot(&mut self, place: Slot, free_from: Cycles) -> &mut SlotHistory {
        self.slots.entry(place).or_insert(SlotHistory { free_from, last_started: None, last_delivered: None })
    }

    pub fn note_occupancy(&mut self, records: &[Occupancy]) {
        let traced_cu = self.latest.map(|wave| wave.cu);
        for record in records {
            self.occupancy_until = self.occupancy_until.max(Some(record.time));
            let is_made_up = record.pc == Pc::NULL && record.time == 0;
            if record.start && !is_made_up && traced_cu.is_none_or(|cu| cu == record.cu) {
                self.slot(Slot::from(record), record.time).last_started = Some(record.time);
            }
        }
    }

    pub fn note_other_simd(&mut self, records: &[OtherSimd]) {
        self.other_simd_until = records.last().map(|record| record.time);
    }

    /// Whether the clock has gone back, as it does in traces that were joined end to end.
    pub fn is_rewound_by(&self, wave: WaveHeader) -> bool {
        let slot = self.slots.get(&Slot::from(&wave)).filter(|slot| slot.last_delivered.is_some());
        wave.ended && slot.is_some_and(|slot| wave.end <= slot.free_from)
    }

    pub fn restart(&mut self) {
        *self = Self { longest: self.longest, has_restarted: true, ..Self::default() };
    }

    pub fn note_wave(&mut self, wave: WaveHeader) {
        let slot = self.slot(Slot::from(&wave), wave.end);
        slot.free_from = wave.end;
        slot.last_delivered = Some(wave.begin);
        self.longest = self.longest.max(wave.end.saturating_sub(wave.begin));
        self.latest = Some(self.latest.filter(|latest| latest.end > wave.end).unwrap_or(wave));
    }

    /// What the records so far prove, of the neighbouring SIMD's instructions too.
    pub fn certain(&self, generation: Generation) -> Option<Cycles> {
        let other_simd = if generation >= Generation::Gfx11 { self.other_simd_until? } else { Cycles::MAX };
        Some(self.certain_of_waves(generation)?.min(other_simd.saturating_sub(MARGIN)))
    }

    /// What the records so far prove of the waves.
    pub fn certain_of_waves(&self, generation: Generation) -> Option<Cycles> {
        let traced = self.latest.filter(|_| !self.has_restarted)?;
        let mut horizon = self.occupancy_until?;
        for (place, slot) in &self.slots {
            // gfx9 traces all the SIMDs of a compute unit, and later GPUs one.
            let is_traced = place.cu == traced.cu && (generation == Generation::Gfx9 || place.simd == traced.simd);
            if is_traced && slot.last_started > slot.last_delivered {
                horizon = horizon.min(slot.free_from);
            }
        }
        Some(horizon.saturating_sub(MARGIN))
    }

    /// What holds unless a wave to come is much longer than any so far. Occupancy comes in batches, which in a trace
    /// of few and long waves are too rare to go by.
    pub fn likely(&self) -> Option<Cycles> {
        Some(self.latest?.end.saturating_sub(self.longest.saturating_add(self.longest / 2)))
    }
}
