//! The ceilings of a GPU, and a kernel's place under them.

use serde::Serialize;
use wavelens_core::words::trimmed;
use wavelens_gpu::Device;

use super::measurement::Measurements;

/// A measured ceiling of arithmetic outside these shares of the peak is a fault of the benchmark.
const CREDIBLE: std::ops::RangeInclusive<f64> = 0.5..=1.05;

/// Where a ceiling comes from.
struct Source {
    name: &'static str,
    title: &'static str,
    /// Its column of `roofline.csv`.
    column: &'static str,
}

const fn source(name: &'static str, title: &'static str, column: &'static str) -> Source {
    Source { name, title, column }
}

/// Each has the metrics `NAME_gb_per_s` and `NAME_intensity`.
const LEVELS: &[Source] = &[
    source("memory", "Memory", "HBMBw"),
    source("l2", "L2", "L2Bw"),
    source("l1", "L1", "L1Bw"),
    source("lds", "LDS", "LDSBw"),
];

/// Each has the metrics `NAME_gflop_per_s` and `NAME_flops`.
const ARITHMETIC: &[Source] = &[
    source("vector_f64", "Vector F64", "FP64Flops"),
    source("vector_f32", "Vector F32", "FP32Flops"),
    source("vector_f16", "Vector F16", "FP16Flops"),
    source("matrix_f64", "Matrix F64", "MFMAF64Flops"),
    source("matrix_f32", "Matrix F32", "MFMAF32Flops"),
    source("matrix_f16", "Matrix F16", "MFMAF16Flops"),
    source("matrix_bf16", "Matrix BF16", "MFMABF16Flops"),
    source("matrix_f8", "Matrix F8", "MFMAF8Flops"),
    source("matrix_f6f4", "Matrix F6F4", "MFMAF4Flops"),
];

/// The columns of `roofline.csv` that are used.
pub fn measured_ceiling_names() -> Vec<&'static str> {
    LEVELS.iter().chain(ARITHMETIC).map(|source| source.column).collect()
}

/// The most that one level of memory, or one type of arithmetic, can do.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ceiling {
    /// Such as `l2` or `matrix_bf16`.
    pub name: &'static str,
    /// What text calls it.
    pub title: &'static str,
    /// In GB/s or GFLOP/s.
    pub value: f64,
    /// Whether it is from `roofline.csv`, and not the GPU's peak.
    pub measured: bool,
    /// Why the peak is taken though `roofline.csv` has a figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// The roofline of a GPU. It lacks the ceilings that are not known.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ceilings {
    /// Of memory, L2, L1 and the LDS.
    pub bandwidths: Vec<Ceiling>,
    /// Of each type of arithmetic.
    pub arithmetic: Vec<Ceiling>,
}

/// A kernel at one level of memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct LevelPoint {
    /// The name of the level's [`Ceiling`].
    pub level: &'static str,
    /// What text calls the level.
    pub title: &'static str,
    /// Floating-point operations for each byte.
    pub intensity: f64,
    /// The GFLOP/s that the level's bandwidth allows at that intensity.
    pub ceiling_gflop_per_s: Option<f64>,
}

/// A kernel's place under the roofline.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RooflinePoint {
    /// Its height.
    pub gflop_per_s: f64,
    /// Whether some types of operation were not counted, so that the height and the intensities may be greater.
    pub is_partial: bool,
    /// The levels whose traffic is known, and not 0.
    pub levels: Vec<LevelPoint>,
    /// The name of the [`Ceiling`] of the arithmetic that takes it the longest.
    pub arithmetic: Option<&'static str>,
    /// The GFLOP/s that its mix of types allows.
    pub arithmetic_gflop_per_s: Option<f64>,
    /// The name of the lowest ceiling above it. `None` unless those of memory and arithmetic are both known.
    pub bound: Option<&'static str>,
    /// The height of that ceiling.
    pub attainable_gflop_per_s: Option<f64>,
}

impl Ceilings {
    /// `peaks` are the metrics of any call.
    pub(super) fn new(device: &Device, peaks: &Measurements, measured: &[(&str, f64)]) -> Self {
        let mut ceilings = Self::default();
        if device.family.is_some_and(|family| !family.counts_arithmetic()) {
            return ceilings;
        }
        for source in LEVELS {
            let peak = source.peak(peaks, "gb_per_s").map(|peak| source.ceiling(peak, false));
            ceilings.bandwidths.extend(source.find(measured).map(|value| source.ceiling(value, true)).or(peak));
        }
        for source in ARITHMETIC {
            ceilings.arithmetic.extend(source.of_arithmetic(source.peak(peaks, "gflop_per_s"), source.find(measured)));
        }
        ceilings
    }

    /// The ceiling with this name.
    pub fn get(&self, name: &str) -> Option<&Ceiling> {
        self.bandwidths.iter().chain(&self.arithmetic).find(|ceiling| ceiling.name == name)
    }

    pub(super) fn place(&self, metrics: &Measurements) -> Option<RooflinePoint> {
        let height = metrics.get("gflop_per_s")?;
        let gflop_per_s = height.least().filter(|height| *height > 0.0)?;
        let flops = metrics.get("flops")?.least()?;
        let mut levels = Vec::new();
        for source in LEVELS {
            let traffic = if source.name == "l2" { "l1_to_l2" } else { source.name };
            let Some(bytes) = metrics.value(&format!("{traffic}_bytes")).filter(|bytes| *bytes > 0.0) else { continue };
            let intensity = flops / bytes;
            let ceiling_gflop_per_s = self.get(source.name).map(|ceiling| ceiling.value * intensity);
            levels.push(LevelPoint { level: source.name, title: source.title, intensity, ceiling_gflop_per_s });
        }
        let arithmetic = self.slowest_arithmetic(metrics);
        let mut point = RooflinePoint {
            gflop_per_s,
            is_partial: height.value.is_none(),
            levels,
            arithmetic: arithmetic.map(|arithmetic| arithmetic.name),
            arithmetic_gflop_per_s: arithmetic.map(|arithmetic| flops / arithmetic.unit_ns),
            bound: None,
            attainable_gflop_per_s: None,
        };
        if metrics.value("memory_bytes").is_some() && self.get("memory").is_some() {
            point.find_bound();
        }
        Some(point)
    }

    /// The vector and the matrix unit work side by side, so the one that needs longer sets the ceiling.
    fn slowest_arithmetic(&self, metrics: &Measurements) -> Option<UnitLoad> {
        let mut loads = [UnitLoad::default(); 2];
        for source in ARITHMETIC {
            let flops = metrics.value(&format!("{}_flops", source.name));
            let Some(flops) = flops.filter(|flops| *flops > 0.0) else { continue };
            let own_ns = flops / self.get(source.name)?.value;
            let load = &mut loads[usize::from(source.name.starts_with("matrix"))];
            load.unit_ns += own_ns;
            if own_ns > load.own_ns {
                *load = UnitLoad { name: source.name, own_ns, ..*load };
            }
        }
        loads.into_iter().filter(|load| load.unit_ns > 0.0).max_by(|one, other| one.unit_ns.total_cmp(&other.unit_ns))
    }
}

/// The least time that one unit needs for a call.
#[derive(Debug, Clone, Copy, Default)]
struct UnitLoad {
    /// The type that takes most of it.
    name: &'static str,
    own_ns: f64,
    unit_ns: f64,
}

impl RooflinePoint {
    fn find_bound(&mut self) {
        let Some(mut lowest) = self.arithmetic_gflop_per_s else { return };
        self.bound = self.arithmetic;
        // L1's traffic is counted in whole lines, which is too much to name it the bound.
        for level in self.levels.iter().filter(|level| level.level != "l1") {
            if let Some(ceiling) = level.ceiling_gflop_per_s.filter(|ceiling| *ceiling < lowest) {
                lowest = ceiling;
                self.bound = Some(level.level);
            }
        }
        self.attainable_gflop_per_s = Some(lowest);
    }
}

impl Source {
    fn ceiling(&self, value: f64, measured: bool) -> Ceiling {
        Ceiling { name: self.name, title: self.title, value, measured, note: None }
    }

    fn peak(&self, peaks: &Measurements, ending: &str) -> Option<f64> {
        peaks.get(&format!("{}_{ending}", self.name))?.peak
    }

    fn find(&self, measured: &[(&str, f64)]) -> Option<f64> {
        measured.iter().find(|(column, _)| *column == self.column).map(|(_, value)| *value)
    }

    fn of_arithmetic(&self, peak: Option<f64>, measured: Option<f64>) -> Option<Ceiling> {
        let Some(measured) = measured else { return Some(self.ceiling(peak?, false)) };
        let peak = peak.unwrap_or(measured);
        if CREDIBLE.contains(&(measured / peak)) {
            return Some(self.ceiling(measured, true));
        }
        let cause = if measured > peak && self.name.starts_with("vector") {
            "counts packed instructions twice, unlike the counters"
        } else {
            "is too far from the peak to be right"
        };
        let note = format!("the measured {} GFLOP/s {cause}", trimmed(measured, 3));
        Some(Ceiling { note: Some(note), ..self.ceiling(peak, false) })
    }
}
