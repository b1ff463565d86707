//! The files of waves, which are written a batch at a time on all cores.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use rayon::prelude::*;
use wavelens_sqtt::{LineId, Record, Span, Wave, WaveHeader};

use super::states::States;
use super::waits::{Effect, Outstanding};
use crate::viewer::integer_rows::{self, close_list, write_cell};

/// The records of a batch. A file counts as [`FILE_WEIGHT`] of them.
const FULL: usize = 1 << 17;
const FILE_WEIGHT: usize = 256;
/// How many records are turned into text before that is written.
const RECORDS_AT_ONCE: usize = 1 << 14;

/// What the files say of each line of the program, by the decoder's line id.
#[derive(Debug, Default)]
pub struct LineFacts {
    pub numbers: Vec<u32>,
    pub effects: Vec<Effect>,
}

#[derive(Debug)]
struct WaveFile {
    path: PathBuf,
    /// Among the waves of its slot.
    id: usize,
    header: WaveHeader,
    /// In the batch's `records` and `lines`.
    instructions: Range<usize>,
    spans: Range<usize>,
}

/// Waves of one engine that wait to be written.
#[derive(Debug, Default)]
pub struct WaveBatch {
    engine: u32,
    /// Whether files say what each wait waited for.
    lists_waits: bool,
    files: Vec<WaveFile>,
    records: Vec<Record>,
    lines: Vec<LineId>,
    spans: Vec<Span>,
}

impl WaveBatch {
    pub fn new(engine: u32, lists_waits: bool) -> Self {
        Self { engine, lists_waits, ..Self::default() }
    }

    pub fn add(&mut self, wave: &Wave<'_>, id: usize, path: PathBuf) {
        let instructions = self.records.len()..self.records.len() + wave.records.len();
        let spans = self.spans.len()..self.spans.len() + wave.timeline.len();
        self.files.push(WaveFile { path, id, header: wave.header, instructions, spans });
        self.records.extend_from_slice(wave.records);
        self.lines.extend_from_slice(wave.lines);
        self.spans.extend_from_slice(wave.timeline);
    }

    pub fn is_full(&self) -> bool {
        self.records.len() + FILE_WEIGHT * self.files.len() >= FULL
    }

    /// Writes and forgets the waves, and meanwhile adds their timelines to `states`.
    pub fn write(&mut self, facts: &LineFacts, states: Option<&mut States>) -> io::Result<()> {
        let count_states = || {
            if let Some(states) = states {
                for file in &self.files {
                    states.add(file.header.begin, &self.spans[file.spans.clone()]);
                }
            }
        };
        let write_files =
            || self.files.par_iter().try_for_each_init(Vec::new, |text, file| self.write_file(file, facts, text));
        let ((), written) = rayon::join(count_states, write_files);
        self.files.clear();
        self.records.clear();
        self.lines.clear();
        self.spans.clear();
        written
    }

    fn write_file(&self, wave: &WaveFile, facts: &LineFacts, text: &mut Vec<u8>) -> io::Result<()> {
        let WaveHeader { cu, simd, slot, begin, end, .. } = wave.header;
        let (records, lines) = (&self.records[wave.instructions.clone()], &self.lines[wave.instructions.clone()]);
        let (duration, engine, count, id) = (end.saturating_sub(begin), self.engine, records.len(), wave.id);
        let mut file = std::fs::File::create(&wave.path)?;
        text.clear();
        write!(text, r#"{{"duration":{duration},"name":"SE{engine}","num_insts":{count},"num_stitched":{count},"#)?;
        write!(text, r#""wave":{{"begin":{begin},"cu":{cu},"end":{end},"id":{id},"instructions":["#)?;
        for (part, (records, lines)) in records.chunks(RECORDS_AT_ONCE).zip(lines.chunks(RECORDS_AT_ONCE)).enumerate() {
            if part > 0 {
                file.write_all(text)?;
                text.clear();
            }
            for (record, line) in records.iter().zip(lines) {
                let number = facts.numbers[line.index()].into();
                let category = record.category().0.into();
                integer_rows::write_row(text, [record.time, category, record.stall(), record.duration.into(), number]);
            }
        }
        close_list(text);
        write!(text, r#","simd":{simd},"slot":{slot},"timeline":"#)?;
        let spans = self.spans[wave.spans.clone()].iter();
        integer_rows::write(text, spans.map(|span| [span.state.0.into(), span.duration.into()]));
        text.extend_from_slice(br#","waitcnt":"#);
        write_waits(text, if self.lists_waits { lines } else { &[] }, facts);
        text.extend_from_slice(b"}}");
        file.write_all(text)
    }
}

/// Each wait among the `lines` that a wave ran, with the line numbers that it waited for.
fn write_waits(text: &mut Vec<u8>, lines: &[LineId], facts: &LineFacts) {
    let mut outstanding = Outstanding::default();
    text.push(b'[');
    for line in lines {
        let number = facts.numbers[line.index()];
        outstanding.execute(&facts.effects[line.index()], number, |awaited| {
            text.push(b'[');
            write_cell(text, number.into());
            integer_rows::write(text, awaited.iter().map(|line| [i64::from(*line), 0]));
            text.extend_from_slice(b"],");
        });
    }
    close_list(text);
}
