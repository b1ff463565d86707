//! Which waves are running anywhere on the engine, and their records until they are delivered.

use rustc_hash::FxHashMap;

use crate::{Cycles, Occupancy, Pc};

/// A wave slot anywhere on the engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    pub cu: u8,
    pub simd: u8,
    pub slot: u8,
}

impl Location {
    pub fn record(self, pc: Pc, time: Cycles, start: bool) -> Occupancy {
        Occupancy { pc, time, cu: self.cu, simd: self.simd, slot: self.slot, start, ..Occupancy::default() }
    }

    fn key(self) -> u32 {
        u32::from_le_bytes([self.slot, self.simd, self.cu, 0])
    }
}

/// The start PC of a wave at each location that has one.
#[derive(Debug, Default)]
pub struct Residents(FxHashMap<u32, Pc>);

impl Residents {
    /// Returns the PC that was there before.
    pub fn insert(&mut self, location: Location, pc: Pc) -> Option<Pc> {
        self.0.insert(location.key(), pc)
    }

    pub fn remove(&mut self, location: Location) -> Option<Pc> {
        self.0.remove(&location.key())
    }

    pub fn get(&self, location: Location) -> Option<Pc> {
        self.0.get(&location.key()).copied()
    }
}

/// Occupancy records that wait for delivery. They can be added at either end.
#[derive(Debug, Default)]
pub struct OccupancyQueue {
    /// In reverse order.
    front: Vec<Occupancy>,
    back: Vec<Occupancy>,
}

impl OccupancyQueue {
    pub fn push_front(&mut self, record: Occupancy) {
        self.front.push(record);
    }

    pub fn push_back(&mut self, record: Occupancy) {
        self.back.push(record);
    }

    pub fn len(&self) -> usize {
        self.front.len() + self.back.len()
    }

    pub fn take(&mut self) -> Vec<Occupancy> {
        self.back.splice(..0, self.front.drain(..).rev());
        std::mem::take(&mut self.back)
    }
}
