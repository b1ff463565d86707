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
const ROUND_RECORDS: usize = 20_000;

pub(super) fn read(input: &Input, sink: &mut Sink) -> Result<(), Halt> {
    let reader = Reader::open(input.open_unpacked()?, FREE_TEXT, |header| Shape::of(header).is_some())?;
    let Some(reader) = reader else { return Err(header_is_gone()) };
    let shape = Shape::of(reader.header()).ok_or_else(header_is_gone)?;
    let (header, mut blocks) = reader.into_blocks();
    let mut layout = Layout::new(&header, shape, sink.wanted);

    let mut first = Worker::default();
    let block = blocks.next(&header, &mut first.buffer)?.unwrap_or_default();
    layout.learn(&input.lower_name(), Rows::new(&header, block, 0));
    let mut results = vec![Ok(parse(&mut first.parser, &header, &layout, block))];

    let mut workers = vec![first];
    workers.resize_with(rayon::current_num_threads().min(WORKER_LIMIT), Worker::default);
    let mut delivery = Delivery { shape, assembler: Assembler::default(), lines: header.line() };
    while !blocks.is_finished() {
        let round = Mutex::new(Round { blocks: &mut blocks, results: Vec::new(), records: 0 });
        rayon::in_place_scope(|scope| {
            for worker in &mut workers {
                scope.spawn(|_| worker.work(&header, &layout, &round));
            }
            delivery.deliver(results, sink)
        })?;
        results = round.into_inner().unwrap_or_else(PoisonError::into_inner).results;
    }
    delivery.deliver(results, sink)?;
    delivery.assembler.finish(sink)
}

fn header_is_gone() -> Halt {
    Halt::Failed("its header is gone".into())
}

/// What was read from one block.
#[derive(Default)]
struct BlockRecords {
    batch: Batch,
    lines: u64,
}

fn parse(parser: &mut Parser, header: &Header, layout: &Layout, block: &[u8]) -> BlockRecords {
    let mut rows = Rows::new(header, block, 0);
    while let Some(row) = rows.next_row() {
        parser.parse(layout, row);
    }
    BlockRecords { batch: parser.take_batch(), lines: rows.lines() }
}

/// Passes on the records of the blocks, in the file's order.
struct Delivery {
    shape: Shape,
    assembler: Assembler,
    /// The lines before the next block.
    lines: u64,
}

impl Delivery {
    fn deliver(&mut self, results: Vec<io::Result<BlockRecords>>, sink: &mut Sink) -> Result<(), Halt> {
        for result in results {
            let block = result?;
            self.assembler.deliver(self.shape, block.batch, self.lines, sink)?;
            self.lines += block.lines;
        }
        Ok(())
    }
}

/// The blocks that are parsed while those of the round before are delivered.
struct Round<'a, 's> {
    blocks: &'a mut Blocks<Box<dyn std::io::Read + Send + 's>>,
    /// A place for each block, in the file's order.
    results: Vec<io::Result<BlockRecords>>,
    records: usize,
}

impl Round<'_, '_> {
    fn is_over(&self) -> bool {
        self.results.len() >= ROUND_BLOCKS
            || self.records >= ROUND_RECORDS
            || matches!(self.results.last(), Some(Err(_)))
    }
}

#[derive(Default)]
struct Worker {
    buffer: Vec<u8>,
    parser: Parser,
}

impl Worker {
    fn work(&mut self, header: &Header, layout: &Layout, shared: &Mutex<Round>) {
        let mut round = shared.lock().unwrap_or_else(PoisonError::into_inner);
        while !round.is_over() {
            let block = match round.blocks.next(header, &mut self.buffer) {
                Ok(Some(block)) => block,
                Ok(None) => return,
                Err(error) => return round.results.push(Err(error)),
            };
            let place = round.results.len();
            round.results.push(Ok(BlockRecords::default()));
            drop(round);
            let records = parse(&mut self.parser, header, layout, block);
            round = shared.lock().unwrap_or_else(PoisonError::into_inner);
            round.records += records.batch.records.len() + records.batch.problems.len();
            round.results[place] = Ok(records);
        }
    }
}
