//! A CSV file, parsed a block at a time on several threads and delivered in order.

use std::io;
use std::sync::{Mutex, PoisonError};

use wavelens_core::Input;

use super::Sink;
use super::assemble::Assembler;
use super::layout::Layout;
use super::parse::{Batch, Parser};
use super::shape::{FREE_TEXT, Shape};
use crate::delimited::{Blocks, Header, Reader, Rows};
use crate::halt::Halt;

/// Blocks are read one at a time, which keeps about this many parsers busy.
const WORKER_LIMIT: usize = 8;
/// Workers take blocks until a round has this many, or this many records.
const ROUND_BLOCKS: usize = 64;
const ROUND_RECORDS: usize = 50_000;

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let reader = Reader::open(input.open_unpacked()?, FREE_TEXT, |header| Shape::of(header).is_some())?;
    let found = reader.and_then(|reader| Some((Shape::of(reader.header())?, reader.into_blocks())));
    let (shape, (header, mut blocks)) = found.ok_or_else(|| Halt::Failed("its header is gone".into()))?;
    let mut layout = Layout::new(&header, shape, sink.wanted);

    let mut first = Worker::default();
    let block = blocks.next(&header, &mut first.buffer)?.unwrap_or_default();
    layout.learn(&input.lower_name(), Rows::new(&header, block, 0));
    let mut parsed = vec![Ok(parse(&mut first.parser, &header, &layout, block))];

    let mut workers = vec![first];
    workers.resize_with(rayon::current_num_threads().min(WORKER_LIMIT), Worker::default);
    let (mut assembler, mut lines) = (Assembler::default(), header.line());
    let mut deliver = |parsed: Vec<io::Result<Parsed>>| {
        parsed.into_iter().try_for_each(|parsed| {
            let (batch, count) = parsed?;
            lines += count;
            assembler.deliver(shape, batch, lines - count, sink)
        })
    };
    while !blocks.is_finished() {
        let round = Mutex::new(Round { blocks: &mut blocks, parsed: Vec::new(), records: 0 });
        rayon::in_place_scope(|scope| {
            for worker in &mut workers {
                scope.spawn(|_| worker.work(&header, &layout, &round));
            }
            deliver(parsed)
        })?;
        parsed = round.into_inner().unwrap_or_else(PoisonError::into_inner).parsed;
    }
    deliver(parsed)?;
    assembler.finish(sink)
}

/// A block's records and how many lines it has.
type Parsed = (Batch, u64);

fn parse(parser: &mut Parser, header: &Header, layout: &Layout, block: &[u8]) -> Parsed {
    let mut rows = Rows::new(header, block, 0);
    while let Some(row) = rows.next_row() {
        parser.parse(layout, row);
    }
    (parser.take_batch(), rows.lines())
}

/// The blocks that are parsed while those of the round before are delivered.
struct Round<'a, 's> {
    blocks: &'a mut Blocks<Box<dyn std::io::Read + Send + 's>>,
    /// A place for each block, in the file's order.
    parsed: Vec<io::Result<Parsed>>,
    records: usize,
}

#[derive(Default)]
struct Worker {
    buffer: Vec<u8>,
    parser: Parser,
}

impl Worker {
    fn work(&mut self, header: &Header, layout: &Layout, round: &Mutex<Round>) {
        let lock = || round.lock().unwrap_or_else(PoisonError::into_inner);
        let mut round = lock();
        while round.parsed.len() < ROUND_BLOCKS
            && round.records < ROUND_RECORDS
            && !matches!(round.parsed.last(), Some(Err(_)))
        {
            let block = match round.blocks.next(header, &mut self.buffer) {
                Ok(Some(block)) => block,
                Ok(None) => return,
                Err(error) => return round.parsed.push(Err(error)),
            };
            let place = round.parsed.len();
            round.parsed.push(Ok(Parsed::default()));
            drop(round);
            let parsed = parse(&mut self.parser, header, layout, block);
            round = lock();
            round.records += parsed.0.records.len() + parsed.0.problems.len();
            round.parsed[place] = Ok(parsed);
        }
    }
}
