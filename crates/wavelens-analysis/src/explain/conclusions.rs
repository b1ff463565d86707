//! The parts of the result that say what to do. Their field names are those of `wavelens explain --json`.

use serde::Serialize;
use wavelens_sqtt::Cycles;

use super::Place;
use crate::path::Gain;

/// What a [`Bottleneck`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum BottleneckKind {
    /// The loop that holds most of the cost. The other bottlenecks' cycles overlap its own.
    HotLoop,
    /// Waves waited for each other.
    Barrier,
    /// Waves waited for operations of one class.
    Wait,
    /// Instructions of one class could not issue.
    IssueStall,
    /// Waves had no instruction to issue.
    Idle,
    /// Instructions of one class took long once issued.
    Execution,
    /// Compute units held no wave. Its cycles and share are of the span, not of the cost.
    EmptyUnits,
    /// The matrix units were busy nearly throughout. Its gain is what fewer matrix cycles could give.
    MatrixBound,
    /// Loads and stores of scratch memory are on the path.
    Spills,
    /// Loads and stores of one or two bytes a lane are on the path.
    NarrowAccess,
    /// Waits retire loads before anything needs them.
    EarlyWait,
    /// Waves waited for code that ran for the first time.
    ColdFetch,
    /// Far fewer waves were resident than fit, while latency is on the path.
    LowOccupancy,
    /// The compute unit waited for its next workgroup. No wave ran then, so it has none of the cost.
    Launch,
}

/// Something to act on.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Bottleneck {
    /// What it is about.
    pub kind: BottleneckKind,
    /// One sentence.
    pub message: String,
    /// What it amounts to.
    pub cycles: Cycles,
    /// Of the total cost, from 0 to 1.
    pub share: f64,
    /// How many of the cycles other work on the SIMD hid, where that is known.
    pub hidden_cycles: Option<Cycles>,
    /// Its share of the critical path, from 0 to 1.
    pub path_share: Option<f64>,
    /// What would go without it. It is an estimate, and unknown without a critical path.
    #[serde(flatten)]
    pub gain: Gain,
    /// The instructions that have most of its path, or without one, most of its cycles.
    pub sites: Vec<Site>,
    /// What to do. Without a critical path, what usually helps.
    pub advice: Option<String>,
}

/// An instruction's part in a [`Bottleneck`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Site {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// Its part of the bottleneck's cycles.
    pub cycles: Cycles,
    /// Its part of the bottleneck's cycles on the critical path.
    pub path_cycles: Option<Cycles>,
    /// What more is known of it.
    pub note: Option<String>,
}

/// Something that can do only so much in a cycle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Pipe {
    /// A SIMD's matrix unit.
    Matrix,
    /// Its vector unit, through which matrix instructions issue too.
    Vector,
    /// A compute unit's LDS.
    Lds,
    /// Its vector L1 cache.
    Memory,
}

/// How busy a pipe of the traced compute units was, over the critical path.
#[derive(Debug, Clone, Copy, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Ceiling {
    /// Which.
    pub pipe: Pipe,
    /// Its work over its peak, from 0 to about 1; `None` where no file names the processor that the peak depends on.
    pub busy: Option<f64>,
    /// For the matrix unit, the same within the hot loop, if that has most of the path.
    pub busy_in_hot_loop: Option<f64>,
    /// Whether it is so busy that only less work for it would help.
    pub is_reached: bool,
    /// For a SIMD's pipe, the cycles in which it had work, summed over the SIMDs.
    pub cycles: Option<Cycles>,
    /// For the other two, the bytes that full waves ask for.
    pub bytes: Option<i64>,
    /// What a compute unit can move in a cycle.
    pub peak_bytes_per_cycle: Option<u64>,
}

/// Where code is in relation to the hot loop.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum PhaseName {
    /// It leads to the loop.
    Prologue,
    /// The loop, with any loops around it.
    Loop,
    /// The loop leads to it.
    Epilogue,
    /// Neither: functions that are called, and ways round the loop.
    Elsewhere,
}

/// The instructions of one phase. The phases' costs add up to the total.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Phase {
    /// Which.
    #[serde(rename = "phase")]
    pub name: PhaseName,
    /// How many of its instructions ran.
    pub instructions: usize,
    /// Their latency plus idle.
    pub cost: Cycles,
    /// Their cycles on the critical path.
    pub path_cycles: Option<Cycles>,
}
