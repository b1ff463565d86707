//! Which counters to collect, in passes that the hardware can count at once.

use crate::Family;
use crate::counters::plain_counter_name;

/// Percentages are taken over this, so every pass has it.
const CYCLES: &str = "GRBM_GUI_ACTIVE";

/// The counters of one run of the program.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CounterPass {
    /// What it tells.
    pub purposes: Vec<&'static str>,
    /// As rocprofv3 spells them.
    pub counters: Vec<String>,
}

const LIMIT: &str = "what limits a kernel";
const MATRIX: &str = "the roofline of a matrix kernel";
const VECTOR: &str = "the roofline of a vector kernel";
const REST: &str = "the scalar caches, and what holds up launches";

/// A pass, with the counters that all its families have and those that only some have.
struct Step {
    purpose: &'static str,
    counters: &'static str,
    extras: &'static [(&'static [Family], &'static str)],
}

const WITH_ARITHMETIC: &[Family] = &[Family::Gfx90a, Family::Gfx942, Family::Gfx950];
const GFX11: &[Family] = &[Family::Gfx11, Family::Gfx1151];

const CDNA: &[Step] = &[
    Step {
        purpose: LIMIT,
        counters: "SQ_WAVES SQ_WAVE_CYCLES SQ_WAIT_ANY SQ_WAIT_INST_ANY SQ_ACTIVE_INST_ANY SQ_ACTIVE_INST_VALU \
            SQ_BUSY_CU_CYCLES TCC_EA_RDREQ TCC_EA_RDREQ_32B TCP_TOTAL_CACHE_ACCESSES TCP_TCC_READ_REQ \
            TCP_TCC_WRITE_REQ TCP_TCC_ATOMIC_WITH_RET_REQ TA_TA_BUSY",
        extras: &[
            (WITH_ARITHMETIC, "SQ_VALU_MFMA_BUSY_CYCLES"),
            (&[Family::Gfx942], "TCC_BUBBLE"),
            (&[Family::Gfx950], "TCC_EA_RDREQ_64B TCC_EA_RDREQ_128B"),
        ],
    },
    Step {
        purpose: LIMIT,
        counters: "SQ_INSTS SQ_THREAD_CYCLES_VALU SQ_LDS_IDX_ACTIVE SQ_LDS_BANK_CONFLICT SQ_ACTIVE_INST_SCA \
            TCC_EA_WRREQ TCC_EA_WRREQ_64B TCC_HIT TCC_MISS TCP_TCC_ATOMIC_WITHOUT_RET_REQ TCP_TOTAL_ACCESSES \
            TA_TOTAL_WAVEFRONTS",
        extras: &[(WITH_ARITHMETIC, "SQ_ACTIVE_INST_VMEM SQ_ACTIVE_INST_FLAT SQ_ACTIVE_INST_MISC")],
    },
    Step {
        purpose: MATRIX,
        counters: "TCC_REQ TCC_EA_RDREQ_LEVEL TCC_EA_WRREQ_LEVEL TCC_EA_RDREQ_DRAM",
        extras: &[
            (
                WITH_ARITHMETIC,
                "SQ_INSTS_MFMA SQ_INSTS_VALU_MFMA_MOPS_F16 SQ_INSTS_VALU_MFMA_MOPS_BF16 SQ_INSTS_VALU_MFMA_MOPS_F32 \
                 SQ_INSTS_VALU_MFMA_MOPS_F64 SQ_INSTS_VALU_MFMA_MOPS_I8",
            ),
            (&[Family::Gfx942, Family::Gfx950], "SQ_INSTS_VALU_MFMA_MOPS_F8"),
            (&[Family::Gfx950], "SQ_INSTS_VALU_MFMA_MOPS_F6F4"),
        ],
    },
    Step {
        purpose: VECTOR,
        counters: "",
        extras: &[(
            WITH_ARITHMETIC,
            "SQ_INSTS_VALU_ADD_F16 SQ_INSTS_VALU_MUL_F16 SQ_INSTS_VALU_FMA_F16 SQ_INSTS_VALU_TRANS_F16 \
             SQ_INSTS_VALU_ADD_F32 SQ_INSTS_VALU_MUL_F32 SQ_INSTS_VALU_FMA_F32 SQ_INSTS_VALU_TRANS_F32",
        )],
    },
    Step {
        purpose: VECTOR,
        counters: "",
        extras: &[(
            WITH_ARITHMETIC,
            "SQ_INSTS_VALU_ADD_F64 SQ_INSTS_VALU_MUL_F64 SQ_INSTS_VALU_FMA_F64 SQ_INSTS_VALU_TRANS_F64 \
             SQ_INSTS_VALU_INT32 SQ_INSTS_VALU_INT64",
        )],
    },
    Step {
        purpose: REST,
        counters: "SQC_DCACHE_REQ SQC_DCACHE_HITS SQC_DCACHE_MISSES SQC_ICACHE_REQ SQC_ICACHE_HITS SQC_ICACHE_MISSES \
            SQ_INSTS_LDS SPI_RA_WAVE_SIMD_FULL_CSN SPI_RA_VGPR_SIMD_FULL_CSN SPI_RA_LDS_CU_FULL_CSN",
        extras: &[],
    },
];

const RDNA: &[Step] = &[
    Step {
        purpose: LIMIT,
        counters: "SQ_WAVES SQ_WAVE_CYCLES SQ_WAIT_ANY SQ_WAIT_INST_ANY SQC_LDS_BANK_CONFLICT SQC_LDS_IDX_ACTIVE",
        extras: &[
            (GFX11, "GL2C_EA_RDREQ_32B GL2C_EA_RDREQ_64B GL2C_EA_RDREQ_96B GL2C_EA_RDREQ_128B"),
            (&[Family::Gfx12], "GL2C_EA_RDREQ GL2C_HIT GL2C_MISS"),
        ],
    },
    Step { purpose: LIMIT, counters: "", extras: &[(GFX11, "GL2C_MC_WRREQ GL2C_EA_WRREQ_64B GL2C_HIT GL2C_MISS")] },
];

/// The prefixes of the counters of each hardware block, and how many of them it counts at once.
const BLOCKS: &[(&[&str], usize)] = &[
    (&["SQ_", "SQC_"], 8),
    (&["TA_"], 2),
    (&["TCP_"], 4),
    (&["TCC_"], 4),
    (&["SPI_"], 6),
    (&["GRBM_"], 2),
    (&["GL2C_"], 4),
];

impl Family {
    /// The passes that give every metric but the latencies, the most telling first.
    pub fn plan(self) -> Vec<CounterPass> {
        let mut passes = Vec::new();
        for step in if self.is_rdna() { RDNA } else { CDNA } {
            let extras = step.extras.iter().filter(|extra| extra.0.contains(&self)).map(|extra| extra.1);
            let names = std::iter::once(step.counters).chain(extras).flat_map(str::split_whitespace);
            let mut counters: Vec<String> = names.map(|name| self.spell(name)).collect();
            if counters.is_empty() {
                continue;
            }
            counters.push(CYCLES.to_owned());
            // Without counters of arithmetic, that pass is left with those of L2.
            let purpose = if self == Self::Gfx908 && step.purpose == MATRIX { "L2's traffic" } else { step.purpose };
            passes.push(CounterPass { purposes: vec![purpose], counters });
        }
        passes
    }

    /// The plan, cut down to the counters whose plain names `is_missing` accepts, in as few passes as they fit.
    pub fn plan_for(self, is_missing: impl Fn(&str) -> bool) -> Vec<CounterPass> {
        let mut passes: Vec<CounterPass> = Vec::new();
        for mut pass in self.plan() {
            pass.counters.retain(|counter| is_missing(&plain_counter_name(counter)));
            let lacks_only_cycles = pass.counters == [CYCLES];
            if pass.counters.is_empty() || (lacks_only_cycles && !passes.is_empty()) {
                continue;
            }
            pass.counters.retain(|counter| counter != CYCLES);
            match passes.iter_mut().find(|earlier| fits(earlier.counters.iter().chain(&pass.counters))) {
                Some(earlier) => earlier.absorb(pass),
                None => passes.push(pass),
            }
        }
        for pass in &mut passes {
            pass.counters.push(CYCLES.to_owned());
        }
        passes
    }

    /// rocprofv3's name for a counter over all its instances.
    fn spell(self, counter: &str) -> String {
        let has_instances = ["TA_", "TCP_", "TCC_", "GL2C_"].iter().any(|block| counter.starts_with(block));
        let ending = if has_instances { "_sum" } else { "" };
        let interface = if self.has_several_dies() { "TCC_EA0_" } else { "TCC_EA_" };
        counter.replace("TCC_EA_", interface) + ending
    }
}

impl CounterPass {
    fn absorb(&mut self, other: Self) {
        self.counters.extend(other.counters);
        for purpose in other.purposes {
            if !self.purposes.contains(&purpose) {
                self.purposes.push(purpose);
            }
        }
    }
}

/// Whether one pass can count all of these. More make rocprofv3 abort.
fn fits<'a>(counters: impl Iterator<Item = &'a String> + Clone) -> bool {
    for (prefixes, most) in BLOCKS {
        let of_block = counters.clone().filter(|counter| prefixes.iter().any(|prefix| counter.starts_with(prefix)));
        if of_block.count() > *most {
            return false;
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pass_fits_the_hardware_whatever_is_missing() {
        for family in Family::ALL {
            let mut passes = family.plan();
            for step in 1..6 {
                passes.extend(family.plan_for(|name| name.len() % step == 0));
            }
            for pass in passes {
                assert!(fits(pass.counters.iter()), "{family:?} {pass:?}");
                assert_eq!(pass.counters.iter().filter(|counter| *counter == CYCLES).count(), 1);
            }
        }
    }

    #[test]
    fn a_few_missing_counters_share_a_pass() {
        let passes = Family::Gfx942.plan_for(|name| ["TCC_EA_RDREQ", "SQ_INSTS_MFMA"].contains(&name));
        assert_eq!(passes.len(), 1);
        assert_eq!(passes[0].counters, ["TCC_EA0_RDREQ_sum", "SQ_INSTS_MFMA", CYCLES]);
    }
}
