//! What every command learns from a trace: counts by instruction, waves, and when the engine was busy.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use wavelens_core::{Counts, Totals};
use wavelens_sqtt::{Batch, Cycles, Occupancy, Pc, Record, Sink, Wants, Wave};

/// How many waves and instructions were traced, and how many of them can be relied on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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

/// From one time to another, on one engine's clock.
#[derive(Debug, Clone, Copy)]
struct Extent {
    first: Cycles,
    last: Cycles,
}

impl Extent {
    fn joined(self, other: Option<Self>) -> Self {
        other.map_or(self, |other| Self { first: self.first.min(other.first), last: self.last.max(other.last) })
    }
}

/// The waves that began at one PC.
#[derive(Debug, Clone, Default)]
pub struct Entry {
    /// Launches on any compute unit.
    pub launches: u64,
    /// Ends on any compute unit.
    pub ends: u64,
    /// Instructions of the traced waves.
    pub instructions: u64,
    /// Those that matched the code.
    pub matched: u64,
    /// From the first start to the last sign of a wave, on any compute unit.
    busy: Option<Extent>,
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

/// An engine without markers has GPU addresses, which agree with ELF addresses only within the page.
pub fn in_page(pc: Pc) -> u64 {
    pc.address % 4096
}

impl Entry {
    /// Adds all but `busy`, which only the entries of one engine can share.
    fn add(&mut self, other: &Self) {
        self.launches += other.launches;
        self.ends += other.ends;
        self.instructions += other.instructions;
        self.matched += other.matched;
        if other.sample.len() > self.sample.len() {
            self.sample.clone_from(&other.sample);
        }
    }

    fn note_busy(&mut self, first: Cycles, last: Cycles) {
        self.busy = Some(Extent { first, last }.joined(self.busy));
    }
}

impl Tally {
    /// Gives the entries other PCs.
    pub fn move_entries(&mut self, to: impl Fn(Pc) -> Pc) {
        for (pc, entry) in std::mem::take(&mut self.entries) {
            let moved = self.entries.entry(to(pc)).or_default();
            moved.add(&entry);
            if let Some(busy) = entry.busy {
                moved.note_busy(busy.first, busy.last);
            }
        }
    }

    fn entry(&mut self, pc: Pc) -> Option<&mut Entry> {
        let has_room = self.entries.len() < MOST_ENTRIES || self.entries.contains_key(&pc);
        (pc != Pc::NULL && has_room).then(|| self.entries.entry(pc).or_default())
    }

    fn add_wave(&mut self, wave: &Wave<'_>) {
        let instructions = wave.records.len() as u64;
        let matched = self.totals.add(wave) as u64;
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
        // A wave that is cut off has no record of its end, and ran at least until its last instruction.
        if let Some(last) = wave.records.last().filter(|_| !wave.header.ended) {
            entry.note_busy(wave.header.begin, last.end());
        }
        let sample = &wave.records[..wave.records.len().min(SAMPLE_LENGTH)];
        if (wave.header.start_pc.code_object == 0 || matched == 0) && sample.len() > entry.sample.len() {
            entry.sample = sample.to_vec();
        }
    }

    fn add_occupancy(&mut self, records: &[Occupancy]) {
        for records in records.chunk_by(|a, b| a.pc == b.pc) {
            let Some(entry) = self.entry(records[0].pc) else { continue };
            for record in records {
                entry.launches += u64::from(record.start);
                entry.ends += u64::from(!record.start);
                entry.note_busy(record.time, record.time);
            }
        }
    }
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
pub struct DispatchTally {
    /// The instructions that ran.
    pub counts: BTreeMap<Pc, Counts>,
    /// The traced waves.
    pub waves: WaveCounts,
    /// By where waves began.
    pub entries: BTreeMap<Pc, Entry>,
    /// Waves launched on all engines, of the kernels that have traced waves.
    pub launches: u64,
    /// Those of them whose end is not in the traces.
    pub unended: u64,
    /// From an engine's first start to its last end of those waves, averaged over the engines that had any.
    pub span: Option<Cycles>,
}

/// The entries of the kernels that have traced waves. If none has, every entry counts as one of them.
struct TracedEntries(Vec<Pc>);

impl TracedEntries {
    fn has(&self, pc: Pc) -> bool {
        let is_alike = self.0.iter().any(|traced| match traced.code_object == 0 || pc.code_object == 0 {
            true => in_page(*traced) == in_page(pc),
            false => *traced == pc,
        });
        is_alike || self.0.is_empty()
    }

    fn among<'a>(&self, entries: &'a BTreeMap<Pc, Entry>) -> impl Iterator<Item = &'a Entry> {
        entries.iter().filter(|(pc, _)| self.has(**pc)).map(|(_, entry)| entry)
    }
}

impl DispatchTally {
    /// Merges the tallies of a dispatch's engines.
    pub fn of(tallies: &[&Tally]) -> Self {
        let mut merged = Self::default();
        for tally in tallies {
            merged.waves += tally.waves;
            for (pc, counts) in tally.totals.iter() {
                *merged.counts.entry(pc).or_default() += counts;
            }
            for (pc, entry) in &tally.entries {
                merged.entries.entry(*pc).or_default().add(entry);
            }
        }
        let with_waves = merged.entries.iter().filter(|(_, entry)| entry.instructions > 0);
        let traced = TracedEntries(with_waves.map(|(pc, _)| *pc).collect());
        merged.launches = traced.among(&merged.entries).map(|entry| entry.launches).sum();
        merged.unended = merged.launches.saturating_sub(traced.among(&merged.entries).map(|entry| entry.ends).sum());

        // Each engine has its own clock.
        let mut spans: Vec<i128> = Vec::new();
        for tally in tallies {
            let busy = traced.among(&tally.entries).filter_map(|entry| entry.busy);
            if let Some(busy) = busy.reduce(|one, other| one.joined(Some(other))) {
                spans.push((busy.last - busy.first).into());
            }
        }
        let engines = spans.len() as i128;
        merged.span = (spans.iter().sum::<i128>() + engines / 2).checked_div(engines).map(|mean| mean as Cycles);
        merged
    }

    /// Where the dispatch's kernel begins: the PC with the most traced instructions, or else launches.
    pub fn main_entry(&self) -> Option<Pc> {
        self.entries.iter().max_by_key(|(_, entry)| (entry.instructions, entry.launches)).map(|(pc, _)| *pc)
    }
}
