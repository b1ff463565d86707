//! A bound on the work of reading DWARF.
//!
//! Any number of units and entries may point at the same table, list or string, so the work can grow with the square
//! of a file's size. gimli reads every byte through a [`MeteredSlice`], which bounds all those paths at once.

use std::borrow::Cow;
use std::cell::Cell;

use gimli::{EndianSlice, LittleEndian, Reader, ReaderOffsetId};

/// Text is charged one unit for this many bytes, since real units repeat long directories for each of their files.
const TEXT_BYTES_PER_UNIT: usize = 8;

/// The work that may still be done, in units of about one byte parsed.
#[derive(Debug)]
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(units: usize) -> Self {
        Self(Cell::new(units))
    }

    pub fn is_exhausted(&self) -> bool {
        self.0.get() == 0
    }

    /// Fails from the moment that the budget is exhausted, with an error that is only there to stop gimli.
    pub fn spend(&self, units: usize) -> gimli::Result<()> {
        self.0.set(self.0.get().saturating_sub(units));
        if self.is_exhausted() { Err(gimli::Error::Io) } else { Ok(()) }
    }
}

/// Bytes of a debug section, each reading of which is charged to a budget.
#[derive(Debug, Clone, Copy)]
pub(super) struct MeteredSlice<'a> {
    bytes: EndianSlice<'a, LittleEndian>,
    budget: &'a Budget,
}

impl<'a> MeteredSlice<'a> {
    pub fn new(bytes: &'a [u8], budget: &'a Budget) -> Self {
        Self { bytes: EndianSlice::new(bytes, LittleEndian), budget }
    }

    fn charge_text(&self, length: usize) -> gimli::Result<()> {
        self.budget.spend(1 + length / TEXT_BYTES_PER_UNIT)
    }
}

impl Reader for MeteredSlice<'_> {
    type Endian = LittleEndian;
    type Offset = usize;

    fn read_slice(&mut self, buffer: &mut [u8]) -> gimli::Result<()> {
        self.budget.spend(buffer.len())?;
        self.bytes.read_slice(buffer)
    }

    fn skip(&mut self, length: usize) -> gimli::Result<()> {
        self.budget.spend(1)?;
        self.bytes.skip(length)
    }

    fn split(&mut self, length: usize) -> gimli::Result<Self> {
        self.budget.spend(1)?;
        Ok(Self { bytes: self.bytes.split(length)?, budget: self.budget })
    }

    fn find(&self, byte: u8) -> gimli::Result<usize> {
        let found = Reader::find(&self.bytes, byte);
        self.charge_text(found.unwrap_or(self.len()))?;
        found
    }

    fn to_slice(&self) -> gimli::Result<Cow<'_, [u8]>> {
        self.bytes.to_slice()
    }

    fn to_string(&self) -> gimli::Result<Cow<'_, str>> {
        self.charge_text(self.len())?;
        Reader::to_string(&self.bytes)
    }

    fn to_string_lossy(&self) -> gimli::Result<Cow<'_, str>> {
        self.charge_text(self.len())?;
        Reader::to_string_lossy(&self.bytes)
    }

    fn endian(&self) -> LittleEndian {
        LittleEndian
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn empty(&mut self) {
        self.bytes.empty();
    }

    fn truncate(&mut self, length: usize) -> gimli::Result<()> {
        self.bytes.truncate(length)
    }

    fn offset_from(&self, base: &Self) -> usize {
        Reader::offset_from(&self.bytes, &base.bytes)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        self.bytes.offset_id()
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        self.bytes.lookup_offset_id(id)
    }
}
