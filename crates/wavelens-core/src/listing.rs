//! The rows of a stats CSV or a `code.json`.

use std::ops::Range;
use std::sync::OnceLock;

use wavelens_sqtt::{InstructionSource, Pc};

use crate::Counts;

/// An instruction, or a label before one.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Row {
    /// Where it is.
    #[serde(flatten)]
    pub pc: Pc,
    /// LLVM's text; for a label, `; ` and the symbol.
    pub text: String,
    /// `FILE:LINE`, then ` -> FILE:LINE` for each inlined caller. For a label, the demangled name.
    pub source: String,
    /// What the traced waves did here.
    #[serde(flatten)]
    pub counts: Counts,
}

impl Row {
    /// Whether it names a place instead of being an instruction.
    pub fn is_label(&self) -> bool {
        self.text.starts_with(';') || self.text.starts_with("label")
    }

    /// The symbol, if it is the label of a function.
    pub fn function(&self) -> Option<&str> {
        let symbol = self.text.strip_prefix(';')?.trim_start();
        (!symbol.trim_start_matches('_').starts_with("label")).then_some(symbol)
    }
}

/// Rows in the order of their file.
#[derive(Debug, Clone, Default)]
pub struct Listing {
    rows: Vec<Row>,
    lacks_stall_and_idle: bool,
    /// The first instruction row at each PC, in the order of the PCs.
    index: OnceLock<Vec<(Pc, usize)>>,
}

impl Listing {
    /// A listing with all four counts.
    pub fn new(rows: Vec<Row>) -> Self {
        Self { rows, ..Self::default() }
    }

    /// Marks stall and idle as unknown, as they are in the earliest format. They read as 0.
    pub fn without_stall_and_idle(self) -> Self {
        Self { lacks_stall_and_idle: true, ..self }
    }

    /// Puts the rows in the order of their PCs, each label before its instruction, as before a user sorted them.
    pub fn sorted(mut self) -> Self {
        self.rows.sort_by_key(|row| (row.pc, !row.is_label()));
        Self { index: OnceLock::new(), ..self }
    }

    /// Whether stall and idle are known.
    pub fn has_stall_and_idle(&self) -> bool {
        !self.lacks_stall_and_idle
    }

    /// Every row, labels included.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows that are not labels.
    pub fn instructions(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().filter(|row| !row.is_label())
    }

    /// The sum over the instructions.
    pub fn total(&self) -> Counts {
        self.instructions().map(|row| row.counts).sum()
    }

    fn index(&self) -> &[(Pc, usize)] {
        self.index.get_or_init(|| {
            let rows = self.rows.iter().enumerate().filter(|(_, row)| !row.is_label() && !row.text.is_empty());
            let mut index: Vec<_> = rows.map(|(position, row)| (row.pc, position)).collect();
            index.sort_unstable();
            index.dedup_by_key(|(pc, _)| *pc);
            index
        })
    }

    fn search(&self, pc: Pc) -> Option<usize> {
        self.index().binary_search_by_key(&pc, |(pc, _)| *pc).ok()
    }

    /// The position in [`Self::rows`] of the instruction at `pc`.
    pub fn position(&self, pc: Pc) -> Option<usize> {
        Some(self.index()[self.search(pc)?].1)
    }

    /// The instruction at `pc`.
    pub fn get(&self, pc: Pc) -> Option<&Row> {
        Some(&self.rows[self.position(pc)?])
    }

    /// A listing has no sizes, so an instruction is taken to reach the next one of its code object.
    pub fn text_and_size(&self, pc: Pc) -> Option<(&str, u64)> {
        let index = self.index();
        let found = self.search(pc)?;
        let next = index.get(found + 1).filter(|(next, _)| next.code_object == pc.code_object);
        Some((&self.rows[index[found].1].text, next.map_or(4, |(next, _)| next.address - pc.address)))
    }

    /// The positions of the function that holds the instruction at `pc`, from its label if it has one.
    pub fn function_around(&self, pc: Pc) -> Option<Range<usize>> {
        let position = self.position(pc)?;
        let mut start = position;
        while start > 0 && self.rows[start - 1].pc.code_object == pc.code_object {
            start -= 1;
            if self.rows[start].function().is_some() {
                break;
            }
        }
        let rest = &self.rows[position..];
        let length = rest.iter().position(|row| row.pc.code_object != pc.code_object || row.function().is_some());
        let end = position + length.unwrap_or(rest.len());
        Some(start..end)
    }
}

impl InstructionSource for &Listing {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        self.text_and_size(pc).map(|(text, size)| (text.as_bytes(), size))
    }
}
