//! The families of GPUs whose counters mean the same, and what is constant within each.

use crate::{Generation, Processor};

/// GPUs that have the same counters, caches and rates of arithmetic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    /// MI100.
    Gfx908,
    /// MI200.
    Gfx90a,
    /// MI300, with gfx940 and gfx941.
    Gfx942,
    /// MI350.
    Gfx950,
    /// RDNA 3 and 3.5, but for gfx1151.
    Gfx11,
    /// Strix Halo, whose memory and `FETCH_SIZE` differ from those of other gfx11.
    Gfx1151,
    /// RDNA 4.
    Gfx12,
}

/// The type of a matrix instruction's inputs, as the counters tell them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the name of a number format")]
pub enum MatrixType {
    F64,
    F32,
    F16,
    Bf16,
    I8,
    F8,
    F6F4,
}

impl Family {
    /// Every family, oldest first.
    pub const ALL: [Self; 7] =
        [Self::Gfx908, Self::Gfx90a, Self::Gfx942, Self::Gfx950, Self::Gfx11, Self::Gfx1151, Self::Gfx12];

    /// The family of a processor, if its counters are known.
    pub fn of(processor: Processor) -> Option<Self> {
        match processor.name() {
            "gfx908" => Some(Self::Gfx908),
            "gfx90a" => Some(Self::Gfx90a),
            "gfx940" | "gfx941" | "gfx942" => Some(Self::Gfx942),
            "gfx950" => Some(Self::Gfx950),
            "gfx1151" => Some(Self::Gfx1151),
            _ if processor.generation() == Generation::Gfx11 => Some(Self::Gfx11),
            _ if processor.generation() == Generation::Gfx12 => Some(Self::Gfx12),
            _ => None,
        }
    }

    /// The name, such as `gfx942`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx908 => "gfx908",
            Self::Gfx90a => "gfx90a",
            Self::Gfx942 => "gfx942",
            Self::Gfx950 => "gfx950",
            Self::Gfx11 => "gfx11",
            Self::Gfx1151 => "gfx1151",
            Self::Gfx12 => "gfx12",
        }
    }

    /// Whether it is of the Radeon line.
    pub fn is_rdna(self) -> bool {
        matches!(self, Self::Gfx11 | Self::Gfx1151 | Self::Gfx12)
    }

    /// Whether its counters tell the operations of each type.
    pub fn counts_arithmetic(self) -> bool {
        matches!(self, Self::Gfx90a | Self::Gfx942 | Self::Gfx950)
    }

    /// Whether one GPU is made of several compute dies, each with its own L2.
    pub fn has_several_dies(self) -> bool {
        matches!(self, Self::Gfx942 | Self::Gfx950)
    }

    /// The waves that a compute unit can hold.
    pub fn wave_slots(self) -> u64 {
        if self == Self::Gfx908 { 40 } else { 32 }
    }

    /// The bytes of a line of the vector L1 cache.
    pub fn l1_line_bytes(self) -> Option<u64> {
        match self {
            Self::Gfx908 | Self::Gfx90a => Some(64),
            Self::Gfx942 | Self::Gfx950 => Some(128),
            _ => None,
        }
    }

    /// The bytes of a line of L2, which a channel can deliver each cycle.
    pub fn l2_line_bytes(self) -> Option<u64> {
        match self {
            Self::Gfx908 => Some(64),
            Self::Gfx90a | Self::Gfx942 | Self::Gfx950 => Some(128),
            _ => None,
        }
    }

    /// The channels of L2 on each die.
    pub(crate) fn l2_channels_of_die(self) -> Option<u64> {
        match self {
            Self::Gfx908 | Self::Gfx90a => Some(32),
            Self::Gfx942 | Self::Gfx950 => Some(16),
            _ => None,
        }
    }

    /// The transfers of its memory bus for each cycle of the memory clock that the driver reports.
    pub(crate) fn memory_transfers(self) -> u64 {
        match self {
            Self::Gfx908 | Self::Gfx90a => 2,
            Self::Gfx942 | Self::Gfx950 => 4,
            Self::Gfx1151 => 8,
            Self::Gfx11 | Self::Gfx12 => 16,
        }
    }

    /// The operations that a compute unit's matrix units can do in a cycle.
    pub fn matrix_rate(self, inputs: MatrixType) -> Option<u64> {
        use MatrixType::*;
        match (self, inputs) {
            (Self::Gfx950, F64) => Some(128),
            (Self::Gfx90a | Self::Gfx942, F64) => Some(256),
            (Self::Gfx908 | Self::Gfx90a | Self::Gfx942 | Self::Gfx950, F32) => Some(256),
            (Self::Gfx908, Bf16) => Some(512),
            (Self::Gfx908, F16 | I8) | (Self::Gfx90a, F16 | Bf16 | I8) => Some(1024),
            (Self::Gfx942, F16 | Bf16) => Some(2048),
            (Self::Gfx942, I8 | F8) | (Self::Gfx950, F16 | Bf16) => Some(4096),
            (Self::Gfx950, I8 | F8) => Some(8192),
            (Self::Gfx950, F6F4) => Some(16_384),
            _ => None,
        }
    }
}
