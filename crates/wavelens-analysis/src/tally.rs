//! What every command learns from a trace: counts by instruction, waves, and when the engine was busy.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use wavelens_core::{Counts, Totals};
use wavelens_sqtt::{Batch, Cycles, Occupancy, Pc, Record, Sink, Wants, Wave};

/// How many waves and instructions were traced, and how many of them can be relied on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct WaveCounts {
    /// Waves of the traced compute units.
    pub waves: u64,
    /// Those with at least one instruction that matched the code.
    pub matched_waves: u64,
    /// Those still running when their trace ended.
    pub cut_waves: u64,
    /// Those whose start is not in their trace, so that nothing says which code they ran.
    pub unstarted_waves: u64,
    /// The instructions of all the waves.
    pub instructions: u64,
    /// Those that matched the code.
    pub matched_instructions: u64,
}

impl std::ops::AddAssign for WaveCounts {
    fn add_assign(&mut self, other: Self) {
        self.waves += other.waves;
        self.matched_waves += other.matched_waves;
        self.cut_waves += other.cut_waves;
        self.unstarted_waves += other.unstarted_waves;
        self.instructions += other.instructions;
        self.matched_instructions += other.matched_instructions;
    }
}

/// The waves that began at one PC.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    /// Launches on any compute unit.
    pub launches: u64,
    /// Instructions of the traced waves.
    pub instructions: u64,
    /// Those that matched the code.
    pub matched: u64,
    /// The first start and the last end, on any compute unit.
    pub busy: Option<(Cycles, Cycles)>,
    /// The beginning of the longest wave, if the PC is a GPU address: evidence of which code it ran.
    pub sample: Vec<Record>,
}

/// Accumulates one trace.
#[derive(Debug, Default)]
pub struct Tally {
    /// By instruction.
    pub totals: Totals,
    /// The traced waves.
    pub waves: WaveCounts,
    /// By where waves began.
    pub entries: BTreeMap<Pc, Entry>,
}

const SAMPLE_LENGTH: usize = 4096;
/// Only a damaged trace has more entry points.
const MOST_ENTRIES: usize = 4096;

impl Entry {
    /// Adds all but `busy`, which only the entries of one engine can share.
    fn add(&mut self, other: &Self) {
        self.launches += other.launches;
        self.instructions += other.instructions;
        self.matched += other.matched;
        if other.sample.len() > self.sample.len() {
            self.sample.clone_from(&other.sample);
        }
    }
}

impl Tally {
    /// Gives the entries other PCs.
    pub fn move_entries(&mut self, to: impl Fn(Pc) -> Pc) {
        for (pc, entry) in std::mem::take(&mut self.entries) {
            let moved = self.entries.entry(to(pc)).or_default();
            moved.add(&entry);
            moved.busy = entry.busy.map(|busy| widen(moved.busy, busy)).or(moved.busy);
        }
    }

    fn entry(&mut self, pc: Pc) -> Option<&mut Entry> {
        let has_room = self.entries.len() < MOST_ENTRIES || self.entries.contains_key(&pc);
        (pc != Pc::NULL && has_room).then(|| self.entries.entry(pc).or_default())
    }

    fn add_wave(&mut self, wave: &Wave<'_>) {
        let (instructions, matched) = (wave.records.len() as u64, self.totals.add(wave) as u64);
        self.waves += WaveCounts {
            waves: 1,
            matched_waves: (matched > 0).into(),
            cut_waves: (!wave.header.ended).into(),
            unstarted_waves: (wave.header.start_pc == Pc::NULL && matched == 0).into(),
            instructions,
            matched_instructions: matched,
        };
        let Some(entry) = self.entry(wave.header.start_pc) else { return };
        entry.instructions += instructions;
        entry.matched += matched;
        let sample = &wave.records[..wave.records.len().min(SAMPLE_LENGTH)];
        if wave.header.start_pc.code_object == 0 && sample.len() > entry.sample.len() {
            entry.sample = sample.to_vec();
        }
    }

    fn add_occupancy(&mut self, records: &[Occupancy]) {
        for records in records.chunk_by(|a, b| a.pc == b.pc) {
            let Some(entry) = self.entry(records[0].pc) else { continue };
            for record in records {
                entry.launches += u64::from(record.start);
                entry.busy = Some(widen(entry.busy, (record.time, record.time)));
            }
        }
    }
}

fn widen(known: Option<(Cycles, Cycles)>, (first, last): (Cycles, Cycles)) -> (Cycles, Cycles) {
    known.map_or((first, last), |known| (known.0.min(first), known.1.max(last)))
}

impl Sink for Tally {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Wave(wave) => self.add_wave(wave),
            Batch::Occupancy(records) => self.add_occupancy(records),
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

/// The traces of a dispatch, together.
#[derive(Debug, Default)]
pub struct Merged {
    /// The instructions that ran.
    pub counts: BTreeMap<Pc, Counts>,
    /// The traced waves.
    pub waves: WaveCounts,
    /// By where waves began. `busy` is empty, since each engine has its own clock.
    pub entries: BTreeMap<Pc, Entry>,
    /// Waves launched on all engines, of the kernels that have traced waves.
    pub launches: u64,
    /// From an engine's first start to its last end of those waves, averaged over the engines that had any.
    pub span: Option<Cycles>,
}

impl Merged {
    /// Merges the tallies of a dispatch's engines.
    pub fn of<'a>(tallies: impl Iterator<Item = &'a Tally> + Clone) -> Self {
        let mut merged = Self::default();
        for tally in tallies.clone() {
            merged.waves += tally.waves;
            tally.totals.iter().for_each(|(pc, counts)| *merged.counts.entry(pc).or_default() += counts);
            tally.entries.iter().for_each(|(pc, entry)| merged.entries.entry(*pc).or_default().add(entry));
        }
        // An engine without markers has GPU addresses, which agree with ELF addresses only within the page.
        let in_page = |pc: &Pc| pc.address % 4096;
        let traced: Vec<u64> =
            merged.entries.iter().filter(|(_, entry)| entry.instructions > 0).map(|(pc, _)| in_page(pc)).collect();
        let is_traced = |(pc, _): &(&Pc, &Entry)| traced.is_empty() || traced.contains(&in_page(pc));
        merged.launches = merged.entries.iter().filter(is_traced).map(|(_, entry)| entry.launches).sum();
        let spans: Vec<i128> = tallies
            .filter_map(|tally| {
                tally
                    .entries
                    .iter()
                    .filter(is_traced)
                    .filter_map(|(_, entry)| entry.busy)
                    .reduce(|a, b| widen(Some(a), b))
            })
            .map(|(first, last)| (last - first).into())
            .collect();
        let engines = spans.len() as i128;
        merged.span = (spans.iter().sum::<i128>() + engines / 2).checked_div(engines).map(|mean| mean as Cycles);
        merged
    }

    /// Where the dispatch's kernel begins: the PC with the most traced instructions, or else launches.
    pub fn main_entry(&self) -> Option<Pc> {
        self.entries.iter().max_by_key(|(_, entry)| (entry.instructions, entry.launches)).map(|(pc, _)| *pc)
    }
}
