//! From GPU addresses to places in code objects.

use std::collections::BTreeMap;

use crate::{Pc, Rules};

/// Where a code object lies in GPU memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Load {
    /// The code object's id.
    pub code_object: u64,
    /// The GPU address of its ELF address 0.
    pub base: u64,
    /// Its extent in bytes.
    pub size: u64,
}

impl Load {
    /// The place that a GPU address stands for, if it lies in this code object.
    pub fn translate(&self, address: u64) -> Option<Pc> {
        let offset = address.checked_sub(self.base).filter(|offset| *offset < self.size)?;
        Some(Pc::new(self.code_object, offset))
    }
}

/// Loads that do not overlap, by base.
#[derive(Debug, Clone, Default)]
pub(crate) struct Ranges(BTreeMap<u64, Load>);

impl Ranges {
    /// Of two loads that overlap, rules 0.1 keep the older and rules 0.2 the newer.
    pub fn enter(&mut self, load: Load, rules: Rules) {
        let Some(last) = load.size.checked_sub(1).map(|extent| load.base.saturating_add(extent)) else { return };
        while let Some(old) = self.at_or_below(last).filter(|old| old.base.saturating_add(old.size) > load.base) {
            if rules == Rules::V0_1 {
                return;
            }
            self.0.remove(&old.base);
        }
        self.0.insert(load.base, load);
    }

    pub fn remove_covering(&mut self, address: u64) {
        if let Some(load) = self.at_or_below(address).filter(|load| load.translate(address).is_some()) {
            self.0.remove(&load.base);
        }
    }

    pub fn translate(&self, address: u64) -> Pc {
        self.at_or_below(address).and_then(|load| load.translate(address)).unwrap_or(Pc::new(0, address))
    }

    pub fn loads(&self) -> Vec<Load> {
        self.0.values().copied().collect()
    }

    fn at_or_below(&self, address: u64) -> Option<Load> {
        self.0.range(..=address).next_back().map(|(_, load)| *load)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_differ_on_which_overlapping_load_stays() {
        for (rules, expected) in [(Rules::V0_1, Pc::new(1, 0x900)), (Rules::V0_2, Pc::new(2, 0x100))] {
            let mut ranges = Ranges::default();
            ranges.enter(Load { code_object: 1, base: 0x1000, size: 0x1000 }, rules);
            ranges.enter(Load { code_object: 2, base: 0x1800, size: 0x1000 }, rules);
            assert_eq!(ranges.translate(0x1900), expected);
            assert_eq!(ranges.translate(0x2800), Pc::new(0, 0x2800));
        }
    }
}
