//! One engine's events, in its own cycles. Its clock readings come last, so the events wait for them on disk.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wavelens_analysis::markers::{Mark, Observer, Slot};
use wavelens_core::staged::scratch_beside;
use wavelens_sqtt::{Cycles, Pc};

/// What is named once the code is at hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Name {
    /// By where it began.
    Wave(Pc),
    Instruction(Pc),
    Marker(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Begin,
    End,
    Instant,
}

#[derive(Debug, Clone, Copy)]
pub struct Event {
    pub slot: Slot,
    pub edge: Edge,
    pub time: Cycles,
    /// An index into the spool's names.
    pub name: u32,
    /// The length of a slice that begins, where it is known.
    pub cycles: Option<u64>,
}

const EVENT_BYTES: usize = 24;
const UNKNOWN: u64 = u64::MAX;

pub struct Spool {
    /// The first error is kept for [`Self::replay`].
    file: io::Result<BufWriter<File>>,
    events: u64,
    pub names: IndexSet<Name, FxBuildHasher>,
    pub slots: BTreeSet<Slot>,
    pub first: Option<Cycles>,
}

impl Spool {
    /// The file is beside `output`, and goes when the spool does.
    pub fn beside(output: &Path) -> Self {
        let file = scratch_beside(output).map(BufWriter::new);
        Self { file, events: 0, names: IndexSet::default(), slots: BTreeSet::new(), first: None }
    }

    pub fn begin(&mut self, slot: Slot, time: Cycles, name: Name, cycles: Cycles) {
        self.push(slot, Edge::Begin, time, Some(name), cycles.try_into().unwrap_or(UNKNOWN));
    }

    pub fn end(&mut self, slot: Slot, time: Cycles) {
        self.push(slot, Edge::End, time, None, UNKNOWN);
    }

    fn push(&mut self, slot: Slot, edge: Edge, time: Cycles, name: Option<Name>, cycles: u64) {
        let name = name.map_or(0, |name| self.names.insert_full(name).0 as u32);
        let place = u32::from_le_bytes([slot.cu, slot.simd, slot.slot, edge as u8]);
        let words = [u64::from(name) << 32 | u64::from(place), time.cast_unsigned(), cycles].map(u64::to_le_bytes);
        if let Ok(Err(error)) = self.file.as_mut().map(|file| file.write_all(words.as_flattened())) {
            self.file = Err(error);
        }
        self.events += 1;
        self.slots.insert(slot);
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
    }

    /// The events in the order that they came.
    pub fn replay(self, mut visit: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        let mut file = self.file?.into_inner()?;
        file.rewind()?;
        let mut file = BufReader::new(file);
        for _ in 0..self.events {
            let mut words = [[0; 8]; EVENT_BYTES / 8];
            file.read_exact(words.as_flattened_mut())?;
            let [cu, simd, slot, edge, name @ ..] = words[0];
            visit(Event {
                slot: Slot { cu, simd, slot },
                edge: [Edge::Begin, Edge::End].get(usize::from(edge)).copied().unwrap_or(Edge::Instant),
                time: Cycles::from_le_bytes(words[1]),
                name: u32::from_le_bytes(name),
                cycles: Some(u64::from_le_bytes(words[2])).filter(|cycles| *cycles != UNKNOWN),
            })?;
        }
        Ok(())
    }
}

impl Observer for Spool {
    fn mark(&mut self, slot: Slot, time: Cycles, mark: Mark<'_>) {
        let (edge, marker) = match mark {
            Mark::Enter(marker) => (Edge::Begin, Some(marker)),
            Mark::Point(marker) => (Edge::Instant, Some(marker)),
            Mark::Exit => (Edge::End, None),
        };
        self.push(slot, edge, time, marker.map(|marker| Name::Marker(marker.name.clone())), UNKNOWN);
    }
}
