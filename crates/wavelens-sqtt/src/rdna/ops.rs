//! What the op of an INST token means on each generation.

use super::fields::Settings;
use crate::Generation::{Gfx10, Gfx11, Gfx12, Gfx1250};
use crate::{Category, Rules};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Op {
    /// An instruction and its cycles.
    Issue(Category, u32),
    /// The same, on the neighbouring SIMD.
    OtherSimd(Category, u32),
    IndirectJump,
    Barrier,
    TrapEntry,
    TrapReturn,
    /// Undoes a memory instruction that faulted.
    Replay,
    /// Makes the next instruction a cycle earlier and a cycle longer.
    ScalePrefix,
    /// Gives no record.
    Silent,
    /// Stands in [`Ops`] for an op whose meaning has not been worked out yet.
    NotMet,
}

/// The meanings of the ops met so far. A trace of one kernel is often too short to repay working out all of them.
pub struct Ops(Box<[Op; 512]>);

impl Ops {
    pub fn new() -> Self {
        Self(Box::new([Op::NotMet; 512]))
    }

    #[inline(always)]
    pub fn get(&mut self, code: u32, settings: &Settings, rules: Rules) -> &Op {
        let op = &mut self.0[code as usize % 512];
        if matches!(op, Op::NotMet) {
            *op = meaning(code, settings, rules);
        }
        op
    }
}

#[cold]
fn meaning(code: u32, settings: &Settings, rules: Rules) -> Op {
    vector_alu(code, settings, rules)
        .map(|cycles| Op::Issue(Category::VALU, cycles))
        .or_else(|| memory(code, settings, rules))
        .unwrap_or_else(|| scalar_or_control(code, settings))
}

fn pick<const N: usize>(cycles: [u32; N], index: u32) -> u32 {
    cycles[index as usize]
}

fn vector_alu(code: u32, settings: &Settings, rules: Rules) -> Option<u32> {
    let double = settings.double_cycles;
    Some(match (settings.generation, code) {
        (Gfx10, 16 | 17) | (Gfx12, 146) => double,
        (Gfx11, 10 | 15) if rules != Rules::V0_1 => double,
        (Gfx10, 12..=15) => double * pick([1, 2, 4, 16], code - 12),
        (Gfx1250, 11) if settings.fast_transcendentals => 2,
        (_, 10..=15) => pick([1, 4, 1, 2, 4, 16], code - 10),
        (_, 18) | (Gfx11, 16 | 17) | (Gfx12 | Gfx1250, 153) | (Gfx1250, 169) => 1,
        (Gfx11 | Gfx12 | Gfx1250, 115 | 116) => code - 114,
        (Gfx12, 140..=143) => 8 << (code - 140),
        (Gfx12, 147) => double * settings.derate,
        (Gfx1250, 16 | 187) => 32,
        (Gfx1250, 17) => 8,
        (Gfx1250, 175..=182) => pick([16, 32, 16, 8, 16, 1, 4, 2], code - 175),
        (Gfx1250, 184) => 4,
        _ => return None,
    })
}

fn memory(code: u32, settings: &Settings, rules: Rules) -> Option<Op> {
    use Op::{Issue, OtherSimd};
    const FLAT: Category = Category::FLAT;
    const LDS: Category = Category::LDS;
    const VMEM: Category = Category::VMEM;
    Some(match (settings.generation, code) {
        (_, 1 | 2 | 150 | 151) => Issue(Category::SMEM, 1),
        (Gfx10, 30..=34) => Issue(FLAT, code - 29),
        (Gfx10, 36..=40) => Issue(VMEM, code - 35),
        (Gfx10, 28 | 29 | 80..=101 | 118..) => return None,
        (Gfx1250, 26 | 27) => Issue(FLAT, code - 25),
        (_, 28..=32) => Issue(FLAT, code - 26),
        (_, 33 | 34) => Issue(VMEM, code - 32),
        (_, 35..=40) => Issue(VMEM, code - 34),
        (_, 41 | 110 | 111) | (Gfx1250, 173) => Issue(LDS, 1),
        (_, 42..=46) => Issue(LDS, code - 41),
        (_, 47 | 48) => Issue(VMEM, code - 46),
        (_, 49..=54) => Issue(VMEM, code - 48),
        (_, 55..=66) => Issue(VMEM, code - 54),
        (_, 68..=71) => Issue(VMEM, code - 67),
        (_, 72..=78) => Issue(VMEM, code - 70),
        (_, 80..=84) => OtherSimd(LDS, code - 79),
        (Gfx12, 85..=89) if rules == Rules::V0_1 => OtherSimd(LDS, code - 83),
        (_, 85..=89) => OtherSimd(FLAT, code - 83),
        (Gfx11, 90..=101) => OtherSimd(VMEM, code - 89),
        (Gfx11, 102) if rules == Rules::V0_1 => OtherSimd(VMEM, 13),
        (_, 103..=106) => Issue(Category::BVH, pick([8, 9, 11, 12], code - 103)),
        (Gfx11, 118) => Issue(LDS, 6),
        (Gfx12, 118) => Issue(Category::BVH, 6),
        (_, 119) => OtherSimd(LDS, 6),
        (Gfx12 | Gfx1250, 120) => OtherSimd(LDS, 10),
        (Gfx12, 121) => Issue(Category::BVH, 10),
        (Gfx1250, 157..=163) => Issue(VMEM, pick([1, 1, 1, 2, 2, 3, 5], code - 157)),
        (Gfx1250, 170 | 171) => Issue(VMEM, 1),
        (_, 188..=221) => OtherSimd(VMEM, code - 187),
        (_, 222..) => Issue(VMEM, code - 221),
        _ => return None,
    })
}

fn scalar_or_control(code: u32, settings: &Settings) -> Op {
    use Op::Issue;
    match (settings.generation, code) {
        (_, 0 | 7 | 135..=137) | (Gfx10 | Gfx11, 112 | 113) | (Gfx11 | Gfx12 | Gfx1250, 114) => {
            Issue(Category::SALU, 1)
        }
        (_, 152) => Issue(Category::SALU, 3),
        (_, 155) => Issue(Category::SALU, 2),
        (_, 156) => Issue(Category::SALU, 5),
        (_, 3) => Issue(Category::JUMP, 1),
        (_, 4) => Issue(Category::NEXT, 1),
        (_, 5) => Op::IndirectJump,
        (_, 6) => Op::TrapEntry,
        (_, 8) => Issue(Category::CONTEXT, 1),
        (_, 9 | 138) | (Gfx12 | Gfx1250, 122) | (Gfx1250, 174) => Issue(Category::MESSAGE, 1),
        (_, 19) => Op::Barrier,
        (_, 117) => Op::TrapReturn,
        (Gfx1250, 79) => Op::Replay,
        (Gfx1250, 183) => Op::ScalePrefix,
        _ => Op::Silent,
    }
}
