//! AMD's records give each instruction its PC, where ours give a small number for it.

use rustc_hash::FxHashMap;
use wavelens_sqtt::{LineId, Pc};

/// Numbers PCs in the order in which they come, after the null PC.
///
/// [`wavelens_sqtt::Wave::pcs`] is a plain slice, which an `IndexSet` cannot lend, since it stores a hash beside each
/// element.
#[derive(Debug)]
pub struct Numbering {
    pcs: Vec<Pc>,
    lines: FxHashMap<Pc, LineId>,
}

impl Default for Numbering {
    fn default() -> Self {
        Self { pcs: vec![Pc::NULL], lines: FxHashMap::from_iter([(Pc::NULL, LineId::UNMATCHED)]) }
    }
}

impl Numbering {
    /// The number of a PC.
    #[inline]
    pub fn line(&mut self, pc: Pc) -> LineId {
        *self.lines.entry(pc).or_insert_with(|| {
            self.pcs.push(pc);
            LineId(self.pcs.len() as u32 - 1)
        })
    }

    /// The PCs, by number.
    pub fn pcs(&self) -> &[Pc] {
        &self.pcs
    }
}
