//! What is known of a hardware counter from its name.

use std::borrow::Cow;

use crate::{Family, Generation, Processor};

/// What a counter's value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(into = "&'static str")]
#[non_exhaustive]
pub enum CounterUnit {
    /// A percentage.
    Percent,
    /// A size in units of 1,024 bytes.
    Kibibytes,
    /// A number of cycles.
    Cycles,
    /// The cycles that an operation takes on average.
    MeanCycles,
    /// An average over the waves.
    PerWave,
    /// Any other average or quotient.
    Ratio,
    /// Floating-point operations.
    Flops,
}

const PERCENTAGES: &str = "ALUStalledByLDS GPUBusy L2CacheHit LDSBankConflict MemUnitBusy MemUnitStalled \
    OccupancyPercent SALUBusy VALUBusy VALUUtilization WAVE_DEP_WAIT WAVE_ISSUE_WAIT WaveDepWait WaveExec \
    WaveIssueWait WriteUnitStalled";
const OF_A_WAVE: &str =
    "FlatLDSInsts FlatVMemInsts GDSInsts LDSInsts SALUInsts SFetchInsts VALUInsts VFetchInsts VWriteInsts";
const RATIOS: &str = "AvgNumActiveThreads BANDWIDTH_EA LdsBankConflict MeanOccupancyPerActiveCU MeanOccupancyPerCU \
    RDC_OPS_16_PER_SIMDCYCLE RDC_OPS_32_PER_SIMDCYCLE RDC_OPS_64_PER_SIMDCYCLE SIMD_UTILIZATION SerializedAtomicRatio";
const CYCLES: &str = "GRBM_COUNT GRBM_GUI_ACTIVE SQ_BUSY_CYCLES SQ_CYCLES SQ_LDS_BANK_CONFLICT SQ_LDS_IDX_ACTIVE \
    SQ_VALU_MFMA_BUSY_CYCLES TA_TA_BUSY TCC_BUSY TCC_CYCLE";

impl CounterUnit {
    /// The unit of one of the profilers' own counters. `None` for a count of events, and for a name that is not known.
    ///
    /// Letter case matters: `LDSBankConflict` is a percentage and `LdsBankConflict` a ratio.
    pub fn of(counter: &str) -> Option<Self> {
        let whole = counter.split('[').next().unwrap_or(counter).trim_end_matches("_sum");
        let is_percentage = ["Util", "_UTIL", "Rate"].iter().any(|ending| whole.ends_with(ending));
        match whole {
            "FETCH_SIZE" | "WRITE_SIZE" | "FetchSize" | "WriteSize" => Some(Self::Kibibytes),
            _ if is_percentage || is_among(whole, PERCENTAGES) => Some(Self::Percent),
            _ if whole.ends_with("Latency") || whole == "WaveDuration" => Some(Self::MeanCycles),
            _ if whole.starts_with("MfmaFlops") => Some(Self::Flops),
            _ if is_among(whole, OF_A_WAVE) => Some(Self::PerWave),
            _ if is_among(whole, RATIOS) => Some(Self::Ratio),
            _ if is_among(whole, CYCLES) || (whole.starts_with("GRBM_") && whole.ends_with("_BUSY")) => {
                Some(Self::Cycles)
            }
            _ => None,
        }
    }

    /// Whether values of several dispatches can be added.
    pub fn adds_up(self) -> bool {
        !matches!(self, Self::Percent | Self::MeanCycles | Self::PerWave | Self::Ratio)
    }

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Percent => "%",
            Self::Kibibytes => "KiB",
            Self::Cycles => "cycles",
            Self::MeanCycles => "cycles each",
            Self::PerWave => "per wave",
            Self::Ratio => "ratio",
            Self::Flops => "FLOP",
        }
    }
}

impl From<CounterUnit> for &'static str {
    fn from(unit: CounterUnit) -> Self {
        unit.symbol()
    }
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The one name of a counter that is also spelled with `_sum`, or with the `EA0` of gfx942 and gfx950.
pub fn plain_counter_name(counter: &str) -> Cow<'_, str> {
    let whole = counter.strip_suffix("_sum").unwrap_or(counter);
    match whole.strip_prefix("TCC_EA0_") {
        Some(rest) => format!("TCC_EA_{rest}").into(),
        None => whole.into(),
    }
}

/// Why some of these counters may read 0 on a processor whatever the kernel does, if a cause is known.
pub fn cause_of_zeros(processor: &str, counters: &[impl AsRef<str>]) -> Option<&'static str> {
    let processor = Processor::from_name(processor)?;
    let family = Family::of(processor);
    let names = counters.iter().map(|counter| plain_counter_name(counter.as_ref()));
    if family == Some(Family::Gfx12) && names.clone().all(|name| counts_requests_by_size(&name)) {
        return Some(
            "on gfx12 the counters of requests by size, and FETCH_SIZE, do not work in some ROCm releases, so collect \
             GL2C_EA_RDREQ_sum; any counter can also read 0 outside the power state stable_std",
        );
    }
    if matches!(processor.generation(), Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12) {
        return Some(
            "on RDNA, counters can read 0 unless the GPU is in the power state stable_std, which \
             `amd-smi set --perf-level STABLE_STD` sets",
        );
    }
    if family == Some(Family::Gfx950) && names.clone().any(|name| name == "TCC_BUBBLE") {
        return Some("TCC_BUBBLE does not work on gfx950, so collect TCC_EA0_RDREQ_128B_sum");
    }
    None
}

fn counts_requests_by_size(counter: &str) -> bool {
    counter == "FETCH_SIZE" || (counter.starts_with("GL2C_EA_") && counter.ends_with('B'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_names_of_bank_conflicts_differ_in_unit() {
        assert_eq!(CounterUnit::of("LDSBankConflict"), Some(CounterUnit::Percent));
        assert_eq!(CounterUnit::of("LdsBankConflict"), Some(CounterUnit::Ratio));
        assert_eq!(CounterUnit::of("SQ_WAVES"), None);
    }
}
