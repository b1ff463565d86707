//! Two sides of thread traces, kernel by kernel.

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error};
use wavelens_isa::KernelName;

use super::pairing::{Pairing, empty_side};
use super::side::Kernel;
use super::{KernelDiff, Row, SIDES, TraceSide, kernel};

/// Two sets of traced dispatches, compared.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct TraceDiff {
    /// On what belongs to no pair, the gravest first.
    pub notes: Vec<Diagnostic>,
    /// The kernels of both sides, the costliest first. There is at least one.
    pub pairs: Vec<KernelDiff>,
    /// Kernels of the first side with no partner.
    pub only_before: Vec<String>,
    /// Kernels of the second side with no partner.
    pub only_after: Vec<String>,
    /// Every instruction, pair by pair, in the order of the second side.
    pub rows: Vec<Row>,
}

impl TraceDiff {
    /// Compares two sides. `named` are the pairs that the user chose.
    pub fn new(mut sides: [TraceSide; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        let mut diff = Self::default();
        for (side, name) in sides.iter().zip(SIDES) {
            if side.kernels.iter().all(|kernel| kernel.samples.is_empty()) {
                let reason = side.errors.first().map(Error::to_string).or_else(|| why_empty(side));
                let reason = reason.map_or(String::new(), |reason| format!(": {reason}"));
                return Err(empty_side(name, &format!("no executed instruction{reason}")));
            }
            let unread = Diagnostic::new(DiagnosticKind::Unmeasured, format!("part of the {name} side cannot be read"));
            diff.notes.extend(side.errors.iter().map(|error| unread.clone().quoting(error)));
        }
        let pairing = Pairing::new(sides.each_ref().map(TraceSide::candidates), named)?;
        (diff.only_before, diff.only_after) = (pairing.left_over(0), pairing.left_over(1));
        let mut pairs = pairing.pairs;
        let cost = |at: usize| sides[0].kernels[at].samples.iter().map(|sample| sample.latency).sum::<f64>();
        pairs.sort_by(|(a, _), (b, _)| cost(b[0]).total_cmp(&cost(a[0])));
        for (places, note) in pairs {
            diff.add([0, 1].map(|side| std::mem::take(&mut sides[side].kernels[places[side]])), note);
        }
        for (side, left_over) in [(0, &diff.only_after), (1, &diff.only_before)] {
            diff.notes.extend(on_nameless(sides[side].nameless.len(), SIDES[side], !left_over.is_empty()));
        }
        diff.notes.sort_by_key(|note| note.kind);
        Ok(diff)
    }

    fn add(&mut self, kernels: [Kernel; 2], note: Option<Diagnostic>) {
        match kernels.each_ref().map(|kernel| kernel.samples.is_empty()) {
            [false, false] => {
                let mut pair = kernel::compare(kernels, self.pairs.len(), &mut self.rows);
                pair.notes.extend(note);
                pair.notes.sort_by_key(|note| note.kind);
                self.pairs.push(pair);
            }
            [true, true] => {}
            [_, is_after] => {
                let message =
                    format!("a kernel has no executed instruction on the {} side", SIDES[usize::from(is_after)]);
                self.notes.push(Diagnostic::new(DiagnosticKind::Unmeasured, message).quoting(&kernels[0].name.name));
            }
        }
    }

    /// The rows of the pair at this position.
    pub fn rows_of(&self, pair: usize) -> &[Row] {
        let start = |pair| self.rows.partition_point(|row| row.pair < pair);
        &self.rows[start(pair)..start(pair + 1)]
    }

    /// Up to `most` rows of a pair that saved the most cycles, and as many that lost the most; the largest first.
    pub fn extremes(&self, pair: usize, most: usize) -> [Vec<&Row>; 2] {
        [-1.0, 1.0].map(|sign| {
            let mut rows: Vec<&Row> = self.rows_of(pair).iter().filter(|row| row.change * sign > 0.0).collect();
            rows.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
            rows.truncate(most);
            rows
        })
    }
}

/// An empty dispatch may have been the partner of a kernel that is left over on the other side.
fn on_nameless(count: usize, side: &str, lacks_partners: bool) -> Option<Diagnostic> {
    let kind = if lacks_partners { DiagnosticKind::Unmeasured } else { DiagnosticKind::EmptyDispatches };
    let message = format!("dispatches of the {side} side with no executed instruction and no kernel name: {count}");
    (count > 0).then(|| Diagnostic::new(kind, message))
}

fn why_empty(side: &TraceSide) -> Option<String> {
    let mut dispatches = side.kernels.iter().flat_map(|kernel| &kernel.empty).chain(&side.nameless);
    Some(dispatches.next()?.findings.first()?.to_string())
}
