//! Time by marker scope.

use std::collections::BTreeMap;

use wavelens_core::Order;
use wavelens_sqtt::Cycles;

use super::{Marker, MarkerKind};

/// One scope or point, over the waves of every compute unit that wrote it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MarkerTotal {
    /// The code object whose id it is.
    pub code_object: u64,
    /// The id.
    pub id: u32,
    /// What it is.
    pub kind: MarkerKind,
    /// Its name, demangled, or `marker ID` where the table lacks the id.
    pub name: String,
    /// Its place in the source, or nothing.
    pub location: String,
    /// How often it was entered or passed.
    pub count: u64,
    /// Cycles inside it. Those of a scope within itself count once.
    pub cycles: Cycles,
    /// Those of the cycles that were in no scope within it.
    pub own_cycles: Cycles,
}

impl MarkerTotal {
    pub(super) fn new(code_object: u64, id: u32, marker: Option<&Marker>, is_scope: bool) -> Self {
        let name = match marker {
            Some(marker) => wavelens_isa::demangle(&marker.name).unwrap_or_else(|| marker.name.clone()),
            None => format!("marker {id}"),
        };
        Self {
            code_object,
            id,
            kind: marker.map_or(if is_scope { MarkerKind::User } else { MarkerKind::Point }, |marker| marker.kind),
            name,
            location: marker.map(|marker| marker.location.clone()).unwrap_or_default(),
            count: 0,
            cycles: 0,
            own_cycles: 0,
        }
    }

    fn add(&mut self, other: &Self) {
        self.count += other.count;
        self.cycles = self.cycles.saturating_add(other.cycles);
        self.own_cycles = self.own_cycles.saturating_add(other.own_cycles);
    }
}

/// The markers of some traces.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MarkerTotals {
    /// The longest first, so points come last.
    pub markers: Vec<MarkerTotal>,
    /// Scopes still open when their wave or the trace ended, and counted up to then.
    pub unclosed: u64,
    /// Exits with no scope open, as when the trace begins inside one.
    pub stray_exits: u64,
    /// Markers past the limits on nesting and on different ids.
    pub left_out: u64,
    /// Every word that a wave wrote with `s_ttracedata`.
    pub shader_data_records: u64,
    /// Those from code without a marker table. They can mean anything, so they open and close no scopes.
    pub raw_records: u64,
}

impl MarkerTotals {
    /// Adds up the totals of several engines.
    pub fn merged(engines: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        let mut markers = BTreeMap::<_, MarkerTotal>::new();
        for engine in engines {
            all.unclosed += engine.unclosed;
            all.stray_exits += engine.stray_exits;
            all.left_out += engine.left_out;
            all.shader_data_records += engine.shader_data_records;
            all.raw_records += engine.raw_records;
            for marker in engine.markers {
                markers.entry((marker.code_object, marker.id)).and_modify(|sum| sum.add(&marker)).or_insert(marker);
            }
        }
        all.markers = markers.into_values().collect();
        all.markers.greatest_first(|marker| (marker.cycles, marker.count));
        all
    }
}
