//! The time before which every wave has been delivered.
//!
//! Waves come when they end, or on RDNA when their slot is next used, so a long wave comes after many that it
//! overlapped. Occupancy records tell which are still to come.

use rustc_hash::FxHashMap;
use wavelens_sqtt::{Cycles, Generation, Occupancy, OtherSimd, Pc, WaveHeader};

/// A record can begin a few cycles before the token that gives it.
const MARGIN: Cycles = 64;

#[derive(Debug)]
struct Slot {
    /// No wave that is still to come began earlier.
    free_from: Cycles,
    last_started: Option<Cycles>,
    last_delivered: Option<Cycles>,
}

#[derive(Debug, Default)]
pub struct Horizon {
    /// By compute unit, SIMD and slot.
    slots: FxHashMap<[u8; 3], Slot>,
    latest: Option<WaveHeader>,
    longest: Cycles,
    occupancy_until: Option<Cycles>,
    other_simd_until: Option<Cycles>,
    /// Occupancy comes apart from the waves, so nothing says which run of the clock it is from.
    has_restarted: bool,
}

impl Horizon {
    fn slot(&mut self, place: [u8; 3], free_from: Cycles) -> &mut Slot {
        self.slots.entry(place).or_insert(Slot { free_from, last_started: None, last_delivered: None })
    }

    pub fn note_occupancy(&mut self, records: &[Occupancy]) {
        let traced_cu = self.latest.map(|wave| wave.cu);
        for record in records {
            self.occupancy_until = self.occupancy_until.max(Some(record.time));
            let is_made_up = record.pc == Pc::NULL && record.time == 0;
            if record.start && !is_made_up && traced_cu.is_none_or(|cu| cu == record.cu) {
                self.slot([record.cu, record.simd, record.slot], record.time).last_started = Some(record.time);
            }
        }
    }

    pub fn note_other_simd(&mut self, records: &[OtherSimd]) {
        self.other_simd_until = records.last().map(|record| record.time);
    }

    /// Whether the clock has gone back, as it does in traces that were joined end to end.
    pub fn is_rewound_by(&self, wave: WaveHeader) -> bool {
        let slot = self.slots.get(&[wave.cu, wave.simd, wave.slot]).filter(|slot| slot.last_delivered.is_some());
        wave.ended && slot.is_some_and(|slot| wave.end <= slot.free_from)
    }

    pub fn restart(&mut self) {
        *self = Self { longest: self.longest, has_restarted: true, ..Self::default() };
    }

    pub fn note_wave(&mut self, wave: WaveHeader) {
        let slot = self.slot([wave.cu, wave.simd, wave.slot], wave.end);
        (slot.free_from, slot.last_delivered) = (wave.end, Some(wave.begin));
        self.longest = self.longest.max(wave.end.saturating_sub(wave.begin));
        self.latest = Some(self.latest.filter(|latest| latest.end > wave.end).unwrap_or(wave));
    }

    /// What the records so far prove.
    pub fn certain(&self, generation: Generation) -> Option<Cycles> {
        let traced = self.latest.filter(|_| !self.has_restarted)?;
        let is_traced =
            |&[cu, simd, _]: &[u8; 3]| cu == traced.cu && (generation == Generation::Gfx9 || simd == traced.simd);
        let awaited =
            self.slots.iter().filter(|(place, slot)| is_traced(place) && slot.last_started > slot.last_delivered);
        let other_simd = if generation >= Generation::Gfx11 { self.other_simd_until? } else { Cycles::MAX };
        let known_until = self.occupancy_until?.min(other_simd);
        Some(awaited.map(|(_, slot)| slot.free_from).fold(known_until, Cycles::min).saturating_sub(MARGIN))
    }

    /// What holds unless a wave to come is much longer than any so far. Occupancy comes in batches, which in a trace
    /// of few and long waves are too rare to go by.
    pub fn likely(&self) -> Option<Cycles> {
        Some(self.latest?.end.saturating_sub(self.longest.saturating_add(self.longest / 2)))
    }
}
