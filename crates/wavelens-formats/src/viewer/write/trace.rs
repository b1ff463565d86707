//! The files that come from one trace alone: waves, counters, shader data and other-SIMD instructions.

use std::io;
use std::mem::take;
use std::ops::ControlFlow;

use wavelens_sqtt::{Batch, CounterSample, Generation, OtherSimd, ShaderData, Sink, Wave, WaveHeader};

use super::waits::{Effect, Outstanding};
use super::{Engine, FolderWriter, Lines, Style};
use crate::viewer::json::{self, Json};

/// Writes each wave as it is delivered. A write that fails ends the trace, and [`Self::finish`] says why.
#[derive(Debug)]
pub struct TraceWriter<'a> {
    folder: &'a FolderWriter,
    lines: &'a Lines,
    engine: Engine,
    /// Both by the decoder's line id.
    numbers: Vec<u32>,
    effects: Vec<Effect>,
    counters: Vec<CounterSample>,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    error: Option<io::Error>,
}

impl<'a> TraceWriter<'a> {
    pub(super) fn new(folder: &'a FolderWriter, engine: Engine, lines: &'a Lines) -> Self {
        let (numbers, effects, counters, shader_data, other_simd, error) = Default::default();
        Self { folder, lines, engine, numbers, effects, counters, shader_data, other_simd, error }
    }

    /// Writes what is left of the trace.
    pub fn finish(mut self) -> io::Result<Engine> {
        self.error.take().map_or(Ok(()), Err)?;
        self.write_shader_data()?;
        self.write_other_simd()?;
        self.write_counters()?;
        Ok(self.engine)
    }

    fn add(&mut self, batch: Batch<'_>) -> io::Result<()> {
        match batch {
            Batch::Generation(generation) => self.engine.generation = Some(generation),
            Batch::Wave(wave) => self.write_wave(wave)?,
            Batch::Occupancy(records) => self.engine.timeline.add_occupancy(records, &self.folder.path)?,
            Batch::Event(event) => self.engine.timeline.events.push(event),
            Batch::Dispatch(dispatch) => self.engine.timeline.dispatches.push(dispatch),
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

    fn write_wave(&mut self, wave: &Wave<'_>) -> io::Result<()> {
        if wave.records.is_empty() && wave.timeline.len() < 3 {
            return Ok(());
        }
        let generation = self.engine.generation.unwrap_or(Generation::Gfx9);
        for pc in wave.pcs.iter().skip(self.numbers.len()) {
            let (number, text) = self.lines.0.get(pc).map_or((0, ""), |(number, text)| (*number, text));
            self.numbers.push(number);
            self.effects.push(Effect::of(text, generation));
        }
        if self.folder.style == Style::Rocprofv3 {
            self.engine.states.add(wave.header.begin, wave.timeline);
        }
        let WaveHeader { simd, slot, begin, end, .. } = wave.header;
        let earlier = self.engine.waves.entry(simd).or_default().entry(slot).or_default();
        let id = earlier.len();
        let name = format!("se{}_sm{simd}_sl{slot}_wv{id}.json", self.engine.number);
        let path = self.folder.path.join(&name);
        earlier.insert(id, (name, begin, end));
        json::write(&path, |json| self.fill_wave(json, wave, id))
    }

    fn fill_wave(&self, json: &mut Json, wave: &Wave<'_>, id: usize) {
        let (WaveHeader { cu, simd, slot, begin, end, .. }, count) = (wave.header, wave.records.len());
        json.raw(r#"{"duration":"#).int(end.saturating_sub(begin)).raw(r#","name":"SE"#).int(self.engine.number);
        json.raw(r#"","num_insts":"#).int(count).raw(r#","num_stitched":"#).int(count);
        json.raw(r#","wave":{"begin":"#).int(begin).raw(r#","cu":"#).int(cu).raw(r#","end":"#).int(end);
        json.raw(r#","id":"#).int(id).raw(r#","instructions":"#);
        json.list(wave.records.iter().zip(wave.lines), |json, (record, line)| {
            let (category, number) = (record.category().0, self.numbers[line.index()]);
            json.row([record.time, category.into(), record.stall(), record.duration.into(), number.into()])
        });
        json.raw(r#","simd":"#).int(simd).raw(r#","slot":"#).int(slot).raw(r#","timeline":"#);
        json.list(wave.timeline, |json, span| json.row([span.state.0.into(), span.duration.into()]));
        json.raw(r#","waitcnt":["#);
        if self.folder.style == Style::Rocprofv3 {
            let (mut outstanding, mut opening) = (Outstanding::default(), "[");
            for line in wave.lines {
                let number = self.numbers[line.index()];
                outstanding.execute(&self.effects[line.index()], number, |awaited| {
                    json.raw(std::mem::replace(&mut opening, ",[")).int(number).raw(",");
                    json.list(awaited, |json, line| json.row([(*line).into(), 0])).raw("]");
                });
            }
        }
        json.raw("]}}");
    }

    fn write_counters(&self) -> io::Result<()> {
        if self.counters.is_empty() {
            return Ok(());
        }
        json::write(&self.folder.path.join(format!("se{}_perfcounter.json", self.engine.number)), |json| {
            json.raw(r#"{"data":"#).list(&self.counters, |json, sample| {
                let [a, b, c, d] = sample.counts.map(i64::from);
                json.row([sample.time, a, b, c, d, sample.cu.into(), sample.bank.into()])
            });
            json.raw("}");
        })
    }

    fn write_shader_data(&mut self) -> io::Result<()> {
        let records = take(&mut self.shader_data);
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(()) };
        let name = format!("shaderdata_{}_{}.json", self.engine.number, self.engine.shader_data.len());
        json::write(&self.folder.path.join(&name), |json| {
            json.raw(r#"{"begin_time":"#).int(first.time).raw(r#","end_time":"#).int(last.time).raw(r#","records":"#);
            json.list(&records, |json, &ShaderData { time, value, cu, simd, slot, flags }| {
                json.row([time, value.into(), cu.into(), simd.into(), slot.into(), flags.into()])
            });
            json.raw(r#","records_count":"#).int(records.len());
            json.raw(r#","records_schema":["time","value","cu","simd","wave_id","flags"],"type":"shaderdata"}"#);
        })?;
        self.engine.shader_data.push((name, first.time, last.time));
        Ok(())
    }

    fn write_other_simd(&mut self) -> io::Result<()> {
        let records = take(&mut self.other_simd);
        let (Some(first), Some(last)) = (records.first(), records.last()) else { return Ok(()) };
        let name = format!("other_simd_se{}_{}.json", self.engine.number, self.engine.other_simd.len());
        let end = last.time.saturating_add(last.cycles.into());
        json::write(&self.folder.path.join(&name), |json| {
            json.raw(r#"{"begin_time":"#).int(first.time).raw(r#","end_time":"#).int(end).raw(r#","instructions":"#);
            json.list(&records, |json, record| json.row([record.time, record.cycles.into(), record.category.0.into()]));
            json.raw(r#","instructions_count":"#).int(records.len());
            json.raw(r#","instructions_schema":["time","duration","category"],"type":"OTHER_SIMD_INSTRUCTIONS""#);
            json.raw(r#","wgp":"#).int(first.wgp).raw("}");
        })?;
        self.engine.other_simd.push((name, first.time, end));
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
