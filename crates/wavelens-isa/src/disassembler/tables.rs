//! The decision graph that turns an instruction's bits into text.
//!
//! A node is one little-endian word: a [`Tag`] in the top 4 bits, a length in the next 8, and an offset in the low 20.
//! Equal nodes are stored once, so opcodes and processors share whatever they agree on. The tables are read in place.

use super::encoding::{Bits, Encoding, Field};
use crate::Processor;

/// What a node does. A *record* is the words of [`Tables::nodes`] at the node's offset, and a field in a record is its
/// lowest bit, plus 256 times its width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// Fails: LLVM decodes no such instruction.
    Invalid,
    /// Writes a slice of [`Tables::text`].
    Text,
    /// Runs the nodes of its record in turn.
    Sequence,
    /// Record: a field; the offset of one node for each of its values.
    Index,
    /// Record: a field, plus 65,536 times a count; the offset of that many nodes; the offset in [`Tables::numbers`] of
    /// the first value that each stands for.
    Search,
    /// Writes `(value >> shift) * scale + addend`. Record: a field, or 0 for the value that the nearest `Index` or
    /// `Search` read; the shift; the scale; the addend's offset in [`Tables::numbers`]; the radix.
    Number,
    /// Record: the nodes for an even and an odd value of the nearest `Index` or `Search`.
    Parity,
    /// Fails unless the first 16 bytes match a mask and a value, each two of [`Tables::numbers`] from the offset.
    Require,
    /// Notes that the instruction ends in a literal, of as many bytes as the node's length.
    Literal,
}

impl Tag {
    #[rustfmt::skip]
    const ALL: [Self; 9] = [
        Self::Invalid, Self::Text, Self::Sequence, Self::Index, Self::Search, Self::Number, Self::Parity, Self::Require,
        Self::Literal,
    ];

    /// The node with this tag; `None` if the offset or length is too large.
    pub fn node(self, offset: usize, length: usize) -> Option<u32> {
        (offset < 1 << 20 && length < 1 << 8).then_some((self as u32) << 28 | (length as u32) << 20 | offset as u32)
    }
}

/// The graph.
#[derive(Debug, Clone, Copy)]
pub struct Tables<'a> {
    /// Records. The word at [`Processor::machine`] is the offset of that processor's nodes, by [`Encoding::index`].
    pub nodes: &'a [[u8; 4]],
    /// 64-bit constants.
    pub numbers: &'a [[u8; 8]],
    /// Every piece of text.
    pub text: &'a str,
}

impl Tables<'_> {
    pub(super) fn root(&self, processor: Processor, encoding: Encoding) -> u32 {
        self.word(self.word(processor.machine().into()) as usize + encoding.index())
    }

    /// Appends what `node` writes for an instruction, and gives the size of its literal. After `None`, for an
    /// invalid instruction, the text is incomplete.
    pub fn write(&self, node: u32, bits: &Bits, text: &mut String) -> Option<usize> {
        let mut printer = Printer { tables: self, bits, text, literal_size: 0 };
        printer.run(node, 0).map(|()| printer.literal_size)
    }

    fn word(&self, offset: usize) -> u32 {
        u32::from_le_bytes(self.nodes[offset])
    }

    fn number(&self, offset: usize) -> u64 {
        u64::from_le_bytes(self.numbers[offset])
    }
}

struct Printer<'a> {
    tables: &'a Tables<'a>,
    bits: &'a Bits,
    text: &'a mut String,
    literal_size: usize,
}

impl Printer<'_> {
    fn read(&self, packed: u32) -> u64 {
        self.bits.get(Field::new(packed as u8, (packed >> 8) as u8))
    }

    fn run(&mut self, mut node: u32, mut value: u64) -> Option<()> {
        let tables = self.tables;
        loop {
            let (offset, length) = (node as usize & 0xf_ffff, usize::from((node >> 20) as u8));
            let record = |index| tables.word(offset + index);
            node = match Tag::ALL[node as usize >> 28] {
                Tag::Invalid => return None,
                Tag::Text => {
                    self.text.push_str(&tables.text[offset..offset + length]);
                    return Some(());
                }
                Tag::Sequence => return (0..length).try_for_each(|index| self.run(record(index), value)),
                Tag::Index => {
                    value = self.read(record(0));
                    tables.word(record(1) as usize + value as usize)
                }
                Tag::Search => {
                    value = self.read(record(0));
                    let starts = &tables.numbers[record(2) as usize..][..record(0) as usize >> 16];
                    let after = starts.partition_point(|&start| u64::from_le_bytes(start) <= value);
                    tables.word(record(1) as usize + after - 1)
                }
                Tag::Number => {
                    let source = if record(0) == 0 { value } else { self.read(record(0)) };
                    let scaled = (source >> record(1)).wrapping_mul(record(2).cast_signed() as u64);
                    let number = scaled.wrapping_add(tables.number(record(3) as usize));
                    if record(4) == 16 {
                        digits::<16>(number, self.text)
                    } else {
                        digits::<10>(number, self.text)
                    };
                    return Some(());
                }
                Tag::Parity => record(value as usize & 1),
                Tag::Literal => {
                    self.literal_size = self.literal_size.max(length);
                    return Some(());
                }
                Tag::Require => {
                    let holds =
                        |half| self.bits.0[half] & tables.number(offset + half) == tables.number(offset + 2 + half);
                    return (holds(0) && holds(1)).then_some(());
                }
            };
        }
    }
}

/// Most of an instruction's text is register numbers, and `write!` would double the time that it takes.
fn digits<const RADIX: u64>(number: u64, text: &mut String) {
    if number >= RADIX {
        digits::<RADIX>(number / RADIX, text);
    }
    text.push(char::from(b"0123456789abcdef"[(number % RADIX) as usize]));
}
