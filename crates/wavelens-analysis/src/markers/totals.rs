//! Time by marker scope.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_sqtt::Cycles;

use super::{Marker, MarkerKind};

/// One scope or point, over the waves of every compute unit that wrote it.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct MarkerTotal {
    /// The code object whose id it is.
    pub code_object: u64,
    /// The id.
    pub id: u32,
    /// What it is.
    pub kind: MarkerKind,
    /// Its name, demangled, or `marker ID` where no table names it.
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
        let name = |marker: &Marker| wavelens_isa::demangle(&marker.name).unwrap_or_else(|| marker.name.clone());
        Self {
            code_object,
            id,
            kind: marker.map_or(if is_scope { MarkerKind::User } else { MarkerKind::Point }, |marker| marker.kind),
            name: marker.map_or_else(|| format!("marker {id}"), name),
            location: marker.map(|marker| marker.location.clone()).unwrap_or_default(),
            count: 0,
            cycles: 0,
            own_cycles: 0,
        }
    }
}

/// The markers of some traces.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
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
}

impl MarkerTotals {
    /// Adds up the totals of several engines.
    pub fn merged(engines: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut markers) = (Self::default(), BTreeMap::<_, MarkerTotal>::new());
        for engine in engines {
            all.unclosed += engine.unclosed;
            all.stray_exits += engine.stray_exits;
            all.left_out += engine.left_out;
            for marker in engine.markers {
                let add = |sum: &mut MarkerTotal| {
                    sum.count += marker.count;
                    sum.cycles = sum.cycles.saturating_add(marker.cycles);
                    sum.own_cycles = sum.own_cycles.saturating_add(marker.own_cycles);
                };
                markers.entry((marker.code_object, marker.id)).and_modify(add).or_insert(marker);
            }
        }
        all.markers = markers.into_values().collect();
        all.markers.sort_by_key(|marker| Reverse((marker.cycles, marker.count)));
        all
    }
}
