//! The critical path as results show it. Its field names are those of `wavelens explain --json`.

use serde::Serialize;
use wavelens_sqtt::Cycles;

use super::account::{Kind, Part};
use super::course::Course;
use crate::explain::Place;

/// The chain of events that set the time of the traced compute units. Lists have the most cycles first.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CriticalPath {
    /// From a unit's first wave start to its last wave end, summed over the engines. The kinds add up to it.
    pub cycles: Cycles,
    /// The engines whose traced unit ran any wave.
    pub engines: usize,
    /// The mean time of an engine's path, where the traces have the realtime clock.
    pub microseconds: Option<f64>,
    /// Whether it leaves out some of what the traced waves did.
    pub partial: bool,
    /// The causes that these traces cannot show, each in a sentence.
    pub blind_spots: Vec<&'static str>,
    /// Every kind.
    pub kinds: Vec<KindOnPath>,
    /// The instructions that are on it. With the kinds `launch` and `fetch` they add up to `cycles`.
    pub instructions: Vec<InstructionOnPath>,
    /// The same cycles by source line, with its inlined callers.
    pub source_lines: Vec<SourceOnPath>,
    /// The user's own scenarios, in their order.
    pub what_if: Vec<WhatIfEstimate>,
    /// Each engine's path through its waves, if that was asked for. It is not in the JSON.
    #[serde(skip)]
    pub courses: Vec<Course>,
}

impl CriticalPath {
    /// The entry of one kind.
    pub fn kind(&self, kind: Kind) -> Option<&KindOnPath> {
        self.kinds.iter().find(|entry| entry.kind == kind)
    }
}

/// Some of the path's cycles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct PathShare {
    /// Summed over the engines.
    pub cycles: Cycles,
    /// Of the path, from 0 to 1.
    pub share: f64,
}

/// What a change would save. It is an estimate, and gains do not add up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Gain {
    /// The share of the path that would go, from 0 to 1. `None` where nothing was replayed.
    #[serde(rename = "gain")]
    pub share: Option<f64>,
    /// The same in cycles, summed over the engines.
    #[serde(rename = "gain_cycles")]
    pub cycles: Option<Cycles>,
    /// The same in time, for one engine, where the clock is known.
    #[serde(rename = "gain_microseconds")]
    pub microseconds: Option<f64>,
}

/// Cycles of the path by why they passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Parts {
    /// A wait waited for a result.
    pub latency: Cycles,
    /// An instruction could not issue.
    pub stall: Cycles,
    /// An instruction held its wave or its unit.
    pub execution: Cycles,
    /// The wave tried nothing. All of `launch` and `fetch` is here.
    pub idle: Cycles,
}

impl Parts {
    pub(super) fn add(&mut self, part: Part, cycles: Cycles) {
        match part {
            Part::Latency => self.latency += cycles,
            Part::Stall => self.stall += cycles,
            Part::Execution => self.execution += cycles,
            Part::Idle | Part::Fetch => self.idle += cycles,
        }
    }

    /// All four.
    pub fn total(&self) -> Cycles {
        self.latency + self.stall + self.execution + self.idle
    }
}

/// A kind's part of the path.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KindOnPath {
    /// Which.
    pub kind: Kind,
    /// Its cycles.
    #[serde(flatten)]
    pub on_path: PathShare,
    /// The same by why they passed.
    #[serde(flatten)]
    pub parts: Parts,
    /// If it cost nothing.
    #[serde(flatten)]
    pub gain: Gain,
}

/// An instruction's part of the path.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct InstructionOnPath {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// The kind of its cycles.
    pub kind: Kind,
    /// Its cycles.
    #[serde(flatten)]
    pub on_path: PathShare,
    /// The same by why they passed.
    #[serde(flatten)]
    pub parts: Parts,
    /// If it cost nothing. Only the first few are replayed.
    #[serde(flatten)]
    pub gain: Gain,
}

/// A source line's part of the path.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SourceOnPath {
    /// `FILE:LINE`; empty for instructions without one.
    pub line: String,
    /// The inlined call sites, innermost first.
    pub callers: Vec<String>,
    /// Its cycles.
    #[serde(flatten)]
    pub on_path: PathShare,
}

/// What a user's own scenario would save.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct WhatIfEstimate {
    /// As it was typed.
    pub scenario: String,
    /// How many of the instructions that ran it changes.
    pub instructions: usize,
    /// Those of its targets that no executed instruction belongs to. It is not in the JSON.
    #[serde(skip)]
    pub idle_targets: Vec<String>,
    /// The cycles that it takes off the path, which is the most that it can gain.
    #[serde(flatten)]
    pub on_path: PathShare,
    /// What is left of that once other chains have taken over.
    #[serde(flatten)]
    pub gain: Gain,
}
