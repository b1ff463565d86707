//! The files that come from one trace alone: waves, counters, shader data and other-SIMD instructions.

use std::io;
use std::mem::take;
use std::ops::ControlFlow;

use serde::Serialize;
use wavelens_sqtt::{Batch, CounterSample, Cycles, Generation, OtherSimd, ShaderData, Sink, Wave, WaveHeader};

use super::waits::Effect;
use super::waves::{LineFacts, WaveBatch};
use super::{EngineOutput, FileEntry, FolderWriter, Lines, Style};
use crate::viewer::json::{self, List};

const COUNTERS_IN_BANK: usize = 4;

/// Writes the waves as they are delivered. A write that fails ends the trace, and [`Self::finish`] says why.
#[derive(Debug)]
pub struct TraceWriter<'a> {
    folder: &'a FolderWriter,
    lines: &'a Lines,
    engine: EngineOutput,
    facts: LineFacts,
    waves: WaveBatch,
    counters: Vec<CounterSample>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    error: Option<io::Error>,
}

impl<'a> TraceWriter<'a> {
    pub(super) fn new(folder: &'a FolderWriter, engine: EngineOutput, lines: &'a Lines) -> Self {
        Self {
            folder,
            lines,
            facts: LineFacts::default(),
            waves: WaveBatch::new(engine.number, folder.style == Style::Rocprofv3),
            engine,
            counters: Vec::new(),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            error: None,
        }
    }

    /// Writes what is left of the trace.
    pub fn finish(mut self) -> io::Result<EngineOutput> {
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        self.write_waves()?;
        self.write_shader_data()?;
        self.write_other_simd()?;
        self.write_counters()?;
        Ok(self.engine)
    }

    fn add(&mut self, batch: Batch<'_>) -> io::Result<()> {
        match batch {
            Batch::Generation(generation) => self.engine.generation = Some(generation),
            Batch::Wave(wave) => self.add_wave(wave)?,
            Batch::Occupancy(records) => self.engine.occupancy.add_records(records, &self.folder.path)?,
            Batch::Event(event) => self.engine.occupancy.events.push(event),
            Batch::Dispatch(dispatch) => self.engine.occupancy.dispatches.push(dispatch),
            Batch::Realtime(records) => self.engine.realtime.extend(records),
            Batch::Frequency(frequency) => self.engine.frequency = Some(frequency),
            Batch::Counters(samples) => self.counters.extend(samples),
            Batch::ShaderData(records) => self.shader_data.extend(records),
            Batch::OtherSimd(records) => self.other_simd.extend(records),
            Batch::Info(_) => {}
        }
        if self.folder.style == Style::Rocprofv3 {
            self.write_shader_data()?;
            self.write_other_simd()?;
        }
        Ok(())
    }

    fn add_wave(&mut self, wave: &Wave<'_>) -> io::Result<()> {
        if wave.records.is_empty() && wave.timeline.len() < 3 {
            return Ok(());
        }
        let generation = self.engine.generation.unwrap_or(Generation::Gfx9);
        for pc in wave.pcs.iter().skip(self.facts.numbers.len()) {
            let (number, text) = self.lines.0.get(pc).map_or((0, ""), |(number, text)| (*number, text));
            self.facts.numbers.push(number);
            self.facts.effects.push(Effect::of(text, generation));
        }
        let WaveHeader { simd, slot, begin, end, .. } = wave.header;
        let earlier = self.engine.waves.entry(simd).or_default().entry(slot).or_default();
        let id = earlier.len();
        let name = format!("se{}_sm{simd}_sl{slot}_wv{id}.json", self.engine.number);
        let path = self.folder.path.join(&name);
        earlier.insert(id, FileEntry { name, begin, end });
        self.waves.add(wave, id, path);
        if self.waves.is_full() { self.write_waves() } else { Ok(()) }
    }

    fn write_waves(&mut self) -> io::Result<()> {
        let states = (self.folder.style == Style::Rocprofv3).then_some(&mut self.engine.states);
        self.waves.write(&self.facts, states)
    }

    fn write_counters(&mut self) -> io::Result<()> {
        let Some(last_bank) = self.counters.iter().map(|sample| sample.bank).max() else { return Ok(()) };
        self.engine.counter_count = self.engine.counter_count.max(COUNTERS_IN_BANK * (usize::from(last_bank) + 1));
        let samples = self.counters.iter().map(|sample| {
            let [a, b, c, d] = sample.counts;
            (sample.time, a, b, c, d, sample.cu, sample.bank)
        });
        let name = format!("se{}_perfcounter.json", self.engine.number);
        json::write(&self.folder.path.join(name), &CounterFile { data: List(samples) })
    }

    fn write_shader_data(&mut self) -> io::Result<()> {
        let records = take(&mut self.shader_data);
        let Some((first, last)) = records.first().zip(records.last()) else { return Ok(()) };
        let name = format!("shaderdata_{}_{}.json", self.engine.number, self.engine.shader_data.len());
        let rows = records.iter().map(|data| (data.time, data.value, data.cu, data.simd, data.slot, data.flags));
        let file = ShaderDataFile {
            begin_time: first.time,
            end_time: last.time,
            records: List(rows),
            records_count: records.len(),
            records_schema: ["time", "value", "cu", "simd", "wave_id", "flags"],
            r#type: "shaderdata",
        };
        json::write(&self.folder.path.join(&name), &file)?;
        self.engine.shader_data.push(FileEntry { name, begin: first.time, end: last.time });
        Ok(())
    }

    fn write_other_simd(&mut self) -> io::Result<()> {
        let records = take(&mut self.other_simd);
        let Some((first, last)) = records.first().zip(records.last()) else { return Ok(()) };
        let name = format!("other_simd_se{}_{}.json", self.engine.number, self.engine.other_simd.len());
        let end = last.time.saturating_add(last.cycles.into());
        let file = OtherSimdFile {
            begin_time: first.time,
            end_time: end,
            instructions: List(records.iter().map(|record| (record.time, record.cycles, record.category.0))),
            instructions_count: records.len(),
            instructions_schema: ["time", "duration", "category"],
            r#type: "OTHER_SIMD_INSTRUCTIONS",
            wgp: first.wgp,
        };
        json::write(&self.folder.path.join(&name), &file)?;
        self.engine.other_simd.push(FileEntry { name, begin: first.time, end });
        Ok(())
    }
}

impl Sink for TraceWriter<'_> {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if self.error.is_none() {
            self.error = self.add(batch).err();
        }
        if self.error.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

#[derive(Serialize)]
struct CounterFile<R> {
    data: R,
}

#[derive(Serialize)]
struct ShaderDataFile<R> {
    begin_time: Cycles,
    end_time: Cycles,
    records: R,
    records_count: usize,
    records_schema: [&'static str; 6],
    r#type: &'static str,
}

#[derive(Serialize)]
struct OtherSimdFile<R> {
    begin_time: Cycles,
    end_time: Cycles,
    instructions: R,
    instructions_count: usize,
    instructions_schema: [&'static str; 3],
    r#type: &'static str,
    wgp: u8,
}
