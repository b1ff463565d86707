//! Two sides of thread traces, with the timed calls beside them, kernel by kernel.

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Order, real_key};
use wavelens_isa::KernelName;

use super::pairs::{Pair, Pairs};
use super::side::pool_grids_if_unknown;
use super::timings::Timings;
use super::{KernelDiff, Row, SIDES, Side, Unpaired, empty_side, remarks};

/// Two sets of traced dispatches, compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct TraceDiff {
    /// On what belongs to no pair, the gravest first.
    pub notes: Vec<Diagnostic>,
    /// The kernels of both sides: the traced ones, those that were only timed, and the runtime's, each the costliest
    /// first. There is at least one.
    pub pairs: Vec<KernelDiff>,
    /// Kernels of the first side with no partner.
    pub only_before: Vec<String>,
    /// Kernels of the second side with no partner.
    pub only_after: Vec<String>,
    /// Those of both sides, with their shares of the time.
    pub unpaired: Vec<Unpaired>,
    /// Every instruction, pair by pair, in the order of the second side.
    pub rows: Vec<Row>,
}

impl TraceDiff {
    /// Compares two sides. `named` are the pairs that the user chose; with any, no others are compared.
    pub fn new(mut sides: [Side; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        let are_timed = sides.iter().all(|side| side.total_ns().is_some());
        for (side, name) in sides.iter().zip(SIDES) {
            if !are_timed && side.kernels().iter().all(|kernel| kernel.builds.is_empty()) {
                let reason = side.why_empty().map_or(String::new(), |reason| format!(": {reason}"));
                return Err(empty_side(name, &format!("no executed instruction{reason}")));
            }
        }
        pool_grids_if_unknown(&mut sides);
        let mut found = Pairs::new(&sides, named)?;
        found.pairs.greatest_first(|pair| (!pair.is_background, pair.builds.is_some(), real_key(cost(&sides, pair))));
        let mut diff = Self { only_before: found.only_on(0), only_after: found.only_on(1), ..Self::default() };
        for (position, pair) in found.pairs.iter().enumerate() {
            diff.pairs.push(KernelDiff::new(&mut sides, pair, position, &mut diff.rows));
        }
        diff.notes = found.notes;
        diff.unpaired = found.unpaired;
        diff.add_notes(&sides, &found.pairs);
        Ok(diff)
    }

    /// Notes what the traces lack. That leaves a kernel unmeasured unless timed calls speak for the traced kernels.
    fn add_notes(&mut self, sides: &[Side; 2], pairs: &[Pair]) {
        let mut judged = pairs.iter().filter(|pair| !pair.is_background);
        let calls_decide = judged.clone().any(|pair| pair.is_decided_by_calls(sides))
            && judged.all(|pair| pair.builds.is_none() || pair.is_decided_by_calls(sides));
        for (at, side) in sides.iter().enumerate() {
            let name = SIDES[at];
            let kind = if calls_decide { DiagnosticKind::Incomplete } else { DiagnosticKind::Unmeasured };
            let unread = Diagnostic::new(kind, format!("part of the {name} side cannot be read"));
            self.notes.extend(side.trace_errors.iter().map(|error| unread.clone().quoting(error)));

            // An empty dispatch may have been the partner of a kernel that is left over on the other side.
            let lacks_partners = self.unpaired.iter().any(|unpaired| unpaired.side != name && !unpaired.background);
            let may_matter = lacks_partners && !calls_decide;
            let kind = if may_matter { DiagnosticKind::Unmeasured } else { DiagnosticKind::EmptyDispatches };
            let count = side.nameless.len();
            if count > 0 {
                let message = format!("dispatches of the {name} side with no executed instruction and no kernel name");
                self.notes.push(Diagnostic::new(kind, format!("{message}: {count}")));
            }
        }
        self.notes.extend(remarks::on_tables(sides));
        self.notes.least_first(|note| note.kind);
    }

    /// The rows of the pair at this position.
    pub fn rows_of(&self, pair: usize) -> &[Row] {
        let start = self.rows.partition_point(|row| row.pair < pair);
        let end = self.rows.partition_point(|row| row.pair <= pair);
        &self.rows[start..end]
    }

    /// Up to `most` rows of a pair that saved the most cycles, and as many that lost the most; the largest first.
    pub fn extremes(&self, pair: usize, most: usize) -> [Vec<&Row>; 2] {
        [-1.0, 1.0].map(|sign| {
            let mut rows: Vec<&Row> = self.rows_of(pair).iter().filter(|row| row.change * sign > 0.0).collect();
            rows.greatest_first(|row| real_key(row.change.abs()));
            rows.truncate(most);
            rows
        })
    }
}

/// What a pair took before: its traced cycles, or else its time.
fn cost(sides: &[Side; 2], pair: &Pair) -> f64 {
    let [before, _] = pair.evidence(sides);
    match before.build {
        Some(build) => build.samples.iter().map(|sample| sample.latency).sum(),
        None => before.timings.and_then(Timings::total_ns).unwrap_or(0.0),
    }
}
