//! The decision graph that turns an instruction's bits into text.
//!
//! A node is one little-endian word: a [`Tag`] in the top 4 bits, a length in the next 8, and an offset in the low 20.
//! Equal nodes are stored once, so opcodes and processors share whatever they agree on. The tables are read in place.

use super::encoding::{Bits, Encoding, Field};
use crate::Processor;

const OFFSET_BITS: u32 = 20;
const LENGTH_BITS: u32 = 8;
const TAG_SHIFT: u32 = OFFSET_BITS + LENGTH_BITS;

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
        if offset >= 1 << OFFSET_BITS || length >= 1 << LENGTH_BITS {
            return None;
        }
        Some((self as u32) << TAG_SHIFT | (length as u32) << OFFSET_BITS | offset as u32)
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

    /// The first `N` words of the record at `offset`.
    fn record<const N: usize>(&self, offset: usize) -> [u32; N] {
        std::array::from_fn(|index| self.word(offset + index))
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
            let offset = node as usize % (1 << OFFSET_BITS);
            let length = (node >> OFFSET_BITS) as usize % (1 << LENGTH_BITS);
            node = match Tag::ALL[node as usize >> TAG_SHIFT] {
                Tag::Invalid => return None,
                Tag::Text => {
                    self.text.push_str(&tables.text[offset..offset + length]);
                    return Some(());
                }
                Tag::Sequence => {
                    for part in offset..offset + length {
                        self.run(tables.word(part), value)?;
                    }
                    return Some(());
                }
                Tag::Index => {
                    let [field, targets] = tables.record(offset);
                    value = self.read(field);
                    tables.word(targets as usize + value as usize)
                }
                Tag::Search => {
                    let [field_and_count, targets, starts] = tables.record(offset);
                    value = self.read(field_and_count);
                    let starts = &tables.numbers[starts as usize..][..field_and_count as usize >> u16::BITS];
                    let after = starts.partition_point(|&start| u64::from_le_bytes(start) <= value);
                    tables.word(targets as usize + after - 1)
                }
                Tag::Number => {
                    let [field, shift, scale, addend, radix] = tables.record(offset);
                    let source = if field == 0 { value } else { self.read(field) };
                    let scaled = (source >> shift).wrapping_mul(scale.cast_signed() as u64);
                    let number = scaled.wrapping_add(tables.number(addend as usize));
                    if radix == 16 {
                        digits::<16>(number, self.text);
                    } else {
                        digits::<10>(number, self.text);
                    }
                    return Some(());
                }
                Tag::Parity => tables.word(offset + value as usize % 2),
                Tag::Literal => {
                    self.literal_size = self.literal_size.max(length);
                    return Some(());
                }
                Tag::Require => {
                    let mask = [tables.number(offset), tables.number(offset + 1)];
                    let expected = [tables.number(offset + 2), tables.number(offset + 3)];
                    let found = [self.bits.0[0] & mask[0], self.bits.0[1] & mask[1]];
                    return if found == expected { Some(()) } else { None };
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
