//! What limits a kernel, where its metrics show that.

use serde::Serialize;
use wavelens_core::words::{counted, grouped, trimmed};
use wavelens_core::{Order, real_key};
use wavelens_gpu::Device;

use super::measurement::{Measurement, Measurements};
use super::roofline::Ceilings;

/// From this percentage of its peak, a part is the limit even if others are not known. Benchmarks reach 70 to 85.
const SATURATED: f64 = 75.0;
/// From this percentage, the busiest part is the limit if the main ones are all known.
const BUSY: f64 = 50.0;
/// Bank conflicts are worth a remark from this percentage of the LDS's busy cycles.
const NOTABLE_CONFLICTS: f64 = 10.0;
/// They are the limit, and not the LDS as such, from this one.
const RULING_CONFLICTS: f64 = 33.0;
/// A lesser load than this is no evidence either way.
const WORTH_TELLING: f64 = 5.0;
const SIMDS_OF_UNIT: f64 = 4.0;

/// What keeps a kernel from running faster.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(into = "&'static str")]
#[non_exhaustive]
pub enum Limit {
    /// The bandwidth beyond L2.
    Memory,
    /// The bandwidth of L2.
    L2,
    /// The bandwidth of L1, and the unit that makes its addresses.
    L1,
    /// The bandwidth of the LDS.
    Lds,
    /// The LDS, much of whose time goes to bank conflicts.
    LdsConflicts,
    /// The matrix unit.
    Matrix,
    /// The vector unit.
    Vector,
    /// The scalar unit.
    Scalar,
    /// Too few waves to fill the GPU.
    FewWaves,
    /// Waiting for memory, with nothing near its peak.
    MemoryLatency,
    /// Waiting for memory, the LDS or barriers, with nothing near its peak.
    Latency,
}

impl Limit {
    /// Its name in JSON and exports, such as `lds_conflicts`.
    pub fn code(self) -> &'static str {
        self.names()[0]
    }

    /// What text calls it.
    pub fn title(self) -> &'static str {
        self.names()[1]
    }

    fn names(self) -> [&'static str; 2] {
        match self {
            Self::Memory => ["memory", "memory bandwidth"],
            Self::L2 => ["l2", "L2 bandwidth"],
            Self::L1 => ["l1", "L1 bandwidth"],
            Self::Lds => ["lds", "LDS bandwidth"],
            Self::LdsConflicts => ["lds_conflicts", "LDS bank conflicts"],
            Self::Matrix => ["matrix", "matrix arithmetic"],
            Self::Vector => ["vector", "vector arithmetic"],
            Self::Scalar => ["scalar", "scalar instructions"],
            Self::FewWaves => ["few_waves", "too few waves"],
            Self::MemoryLatency => ["memory_latency", "memory latency"],
            Self::Latency => ["latency", "latency"],
        }
    }
}

impl From<Limit> for &'static str {
    fn from(limit: Limit) -> Self {
        limit.code()
    }
}

/// What the metrics of a kernel say of its limit.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Judgement {
    /// `None` if they do not show one.
    pub limit: Option<Limit>,
    /// The figures that show it, or why none is named.
    pub limit_reason: String,
    /// The ids of the metrics that it rests on.
    pub limit_evidence: Vec<&'static str>,
    /// What else costs the kernel time.
    pub remarks: Vec<String>,
}

/// A part of the GPU that can be the limit.
struct Part {
    limit: Limit,
    name: &'static str,
    /// The highest of these, as a share of its peak, is its load. The first covers all of its work.
    metrics: &'static [&'static str],
    /// Whether no lesser limit can be named while its load is unknown.
    is_main: bool,
}

const fn part(limit: Limit, name: &'static str, metrics: &'static [&'static str], is_main: bool) -> Part {
    Part { limit, name, metrics, is_main }
}

const PARTS: &[Part] = &[
    part(Limit::Memory, "memory", &["memory_gb_per_s"], true),
    part(Limit::Matrix, "the matrix unit", &["matrix_busy_percent", "matrix_gflop_per_s", "matrix_i8_gop_per_s"], true),
    part(Limit::Vector, "the vector unit", &["vector_busy_percent", "vector_gflop_per_s"], true),
    part(Limit::Lds, "the LDS", &["lds_busy_percent", "lds_conflict_time_percent"], true),
    part(Limit::L2, "L2", &["l2_gb_per_s"], false),
    part(Limit::L1, "L1", &["l1_gb_per_s"], false),
    part(Limit::Scalar, "the scalar unit", &["scalar_busy_percent"], false),
];

/// How near its peak a part runs, at least.
struct Load<'a> {
    part: &'static Part,
    id: &'static str,
    measurement: &'a Measurement,
    percent: f64,
    /// Whether it cannot be higher than that.
    is_whole: bool,
}

impl Part {
    fn load<'a>(&'static self, metrics: &'a Measurements, ceilings: &Ceilings) -> Option<Load<'a>> {
        let mut highest: Option<Load<'a>> = None;
        for &id in self.metrics {
            let measurement = metrics.get(id)?;
            let measured_peak = ceilings.get("memory").filter(|_| self.limit == Limit::Memory);
            let of_measured = measurement.least().zip(measured_peak).map(|(rate, peak)| 100.0 * rate / peak.value);
            let Some(percent) = measurement.percent_of_peak().or(of_measured) else { continue };
            if highest.as_ref().is_none_or(|highest| percent > highest.percent) {
                let is_whole = metrics.value(self.metrics[0]).is_some();
                highest = Some(Load { part: self, id, measurement, percent, is_whole });
            }
        }
        // L1's traffic is counted in whole lines, so it shows a limit only if the unit before it is saturated too.
        let is_confirmed = metrics.value("address_busy_percent").is_some_and(|busy| busy >= SATURATED);
        highest.filter(|_| self.limit != Limit::L1 || is_confirmed)
    }
}

impl Load<'_> {
    fn sentence(&self) -> String {
        let name = self.part.name;
        let more = if self.is_whole { "" } else { " or more" };
        if self.measurement.unit == "%" {
            return format!("{name} is busy {:.0}%{more} of the time", self.percent);
        }
        let rate = self.measurement.with_unit().unwrap_or_default();
        format!("{name} runs at {:.0}%{more} of its peak ({rate})", self.percent)
    }
}

impl Judgement {
    pub(super) fn new(metrics: &Measurements, device: &Device, ceilings: &Ceilings) -> Self {
        let mut loads: Vec<Load<'_>> = PARTS.iter().filter_map(|part| part.load(metrics, ceilings)).collect();
        loads.greatest_first(|load| real_key(load.percent));
        let mut unknown = Vec::new();
        for part in PARTS.iter().filter(|part| part.is_main) {
            if !loads.iter().any(|load| load.part.limit == part.limit && load.is_whole) {
                unknown.push(part.name);
            }
        }
        let threshold = if unknown.is_empty() { BUSY } else { SATURATED };
        let busiest = loads.first();
        let mut judgement = match busiest {
            Some(busiest) if busiest.percent >= threshold => Self::of_load(busiest, loads.get(1), metrics),
            _ => Self::of_few_waves(busiest, unknown.is_empty(), metrics, device)
                .or_else(|| Self::of_waiting(busiest.filter(|_| unknown.is_empty())?, metrics))
                .unwrap_or_else(|| Self::undecided(busiest, &unknown, device)),
        };
        judgement.remarks = remarks(metrics, judgement.limit);
        judgement
    }

    fn named(limit: Limit, limit_reason: String, limit_evidence: Vec<&'static str>) -> Self {
        Self { limit: Some(limit), limit_reason, limit_evidence, remarks: Vec::new() }
    }

    fn of_load(busiest: &Load<'_>, next: Option<&Load<'_>>, metrics: &Measurements) -> Self {
        let mut judgement = Self::named(busiest.part.limit, busiest.sentence(), vec![busiest.id]);
        if busiest.id == "lds_conflict_time_percent" {
            judgement.limit = Some(Limit::LdsConflicts);
            judgement.limit_reason += " with bank conflicts alone";
        } else if busiest.part.limit == Limit::Lds
            && let Some(conflicts) = metrics.value("lds_conflict_percent").filter(|share| *share >= RULING_CONFLICTS)
        {
            judgement.limit = Some(Limit::LdsConflicts);
            judgement.limit_reason += &format!(", and conflicts take {conflicts:.0}% of that");
            judgement.limit_evidence.push("lds_conflict_percent");
        }
        if let Some(next) = next {
            judgement.limit_reason += &format!("; next is {} at {:.0}%", next.part.name, next.percent);
            judgement.limit_evidence.push(next.id);
        }
        judgement
    }

    fn of_few_waves(busiest: Option<&Load<'_>>, knows_all: bool, metrics: &Measurements, gpu: &Device) -> Option<Self> {
        let waves = metrics.value("waves").filter(|waves| *waves > 0.0)?;
        let units = gpu.compute_units?;
        let simds = if gpu.family?.is_rdna() { SIMDS_OF_UNIT / 2.0 } else { SIMDS_OF_UNIT } * units as f64;
        let enough = if knows_all { simds } else { units as f64 };
        if waves >= enough || busiest.is_some_and(|busiest| busiest.percent >= BUSY) {
            return None;
        }
        let simds = grouped(simds);
        let reason = format!("a call launches {} for the GPU's {simds} SIMDs", counted(waves.round(), "wave"));
        Some(Self::named(Limit::FewWaves, reason, vec!["waves"]))
    }

    fn of_waiting(busiest: &Load<'_>, metrics: &Measurements) -> Option<Self> {
        let waiting = metrics.value("result_wait_percent").filter(|waiting| *waiting >= BUSY)?;
        let uses_lds = metrics.value("lds_busy_percent") != Some(0.0);
        let is_of_memory = !uses_lds && matches!(busiest.part.limit, Limit::Memory | Limit::L2 | Limit::L1);
        let reason = format!("waves wait for results {waiting:.0}% of the time, and {}", nothing_near_peak(busiest));
        let limit = if is_of_memory { Limit::MemoryLatency } else { Limit::Latency };
        Some(Self::named(limit, reason, vec!["result_wait_percent", busiest.id]))
    }

    fn undecided(busiest: Option<&Load<'_>>, unknown: &[&str], device: &Device) -> Self {
        let mut limit_reason = match unknown {
            [] => busiest.map(nothing_near_peak).unwrap_or_default(),
            _ if device.family.is_none() && busiest.is_none() => "without the GPU, no peak is known".to_owned(),
            [only] => format!("the full load of {only} is not known"),
            [first @ .., last] => format!("the full loads of {} and {last} are not known", first.join(", ")),
        };
        if let Some(busiest) = busiest.filter(|busiest| !unknown.is_empty() && busiest.percent >= WORTH_TELLING) {
            limit_reason = format!("{}, but {limit_reason}", busiest.sentence());
        }
        let limit_evidence = Vec::from_iter(busiest.map(|busiest| busiest.id));
        Self { limit: None, limit_reason, limit_evidence, remarks: Vec::new() }
    }
}

fn nothing_near_peak(busiest: &Load<'_>) -> String {
    format!("nothing is near its peak: the busiest is {}, at {:.0}%", busiest.part.name, busiest.percent)
}

fn remarks(metrics: &Measurements, limit: Option<Limit>) -> Vec<String> {
    const FEW_LANES: f64 = 48.0;
    let mut remarks = Vec::new();
    if let Some(conflicts) = metrics.value("lds_conflict_percent").filter(|share| *share >= NOTABLE_CONFLICTS)
        && limit != Some(Limit::LdsConflicts)
    {
        remarks.push(format!("bank conflicts take {conflicts:.0}% of the LDS's busy cycles"));
    }
    if let Some(lanes) = metrics.value("active_lanes").filter(|lanes| *lanes < FEW_LANES) {
        remarks.push(format!("a vector instruction uses only {} of its 64 lanes", trimmed(lanes, 2)));
    }
    remarks
}
