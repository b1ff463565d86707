//! The five wave slots that last issued a vector instruction, by which gfx1250 VALU tokens name their wave.

/// Fills the ranks that no wave has taken yet. A token that names such a rank means the last slot.
const BLANK: u8 = u8::MAX;

#[derive(Debug)]
pub struct Recency([u8; 5]);

impl Recency {
    pub fn new() -> Self {
        Self([BLANK; 5])
    }

    /// The slot at `rank`, which becomes the most recent.
    pub fn name(&mut self, rank: usize) -> usize {
        let slot = self.0[rank];
        self.promote(slot);
        usize::from(slot % 32)
    }

    pub fn promote(&mut self, slot: u8) {
        if self.0[0] != slot {
            let leaving = self.0.iter().rposition(|known| *known == slot).unwrap_or(4);
            self.0.copy_within(..leaving, 1);
            self.0[0] = slot;
        }
    }
}
