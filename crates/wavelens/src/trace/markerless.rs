//! Load addresses for traces without code object markers: given by the user, known to other engines, or inferred.

use wavelens_analysis::placement::{Choice, Evidence, Sample};
use wavelens_analysis::tally::DispatchTally;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind};
use wavelens_isa::short_name;
use wavelens_sqtt::{Load, TraceReport};

use super::{Code, Dispatch, LoadAddress};

const NAME_WIDTH: usize = 60;

/// Loads that the decoder is to assume, and how they came about.
#[derive(Debug, Default)]
pub(super) struct AssumedLoads {
    pub loads: Vec<Load>,
    pub findings: Vec<Diagnostic>,
}

impl AssumedLoads {
    /// The load addresses for which the user named the code object, or for which only one can be meant.
    pub fn given(addresses: &[LoadAddress], code: &Code) -> Self {
        Self { loads: addresses.iter().filter_map(|address| given_load(address, code)).collect(), findings: Vec::new() }
    }

    fn infer(&mut self, load: Load, reason: &str) {
        let Load { code_object, base, .. } = load;
        let message = format!(
            "no code object markers: inferred that code object {code_object} was loaded at {base:#x}, {reason}"
        );
        self.findings.push(Diagnostic::new(DiagnosticKind::InferredLoad, message));
        self.loads.push(load);
    }
}

fn given_load(address: &LoadAddress, code: &Code) -> Option<Load> {
    if let Some(id) = address.code_object
        && let Some(object) = code.object(id)
    {
        return Some(Load { code_object: id, base: address.base, size: object.image_size() });
    }
    if address.code_object.is_none() && code.awaits_placement {
        return None;
    }
    let pcs = code.listing()?.instructions().map(|row| row.pc);
    let pcs = pcs.filter(|pc| address.code_object.is_none_or(|id| id == pc.code_object));
    let first = pcs.clone().min()?;
    let last = pcs.max()?;
    if first.code_object != last.code_object || last.code_object == 0 {
        return None;
    }
    Some(Load { code_object: last.code_object, base: address.base, size: last.address.saturating_add(4) })
}

impl Dispatch {
    /// Whether it has raw traces for our decoder, and the code that a load address is about.
    pub(crate) fn can_use(&self, address: &LoadAddress) -> bool {
        let code = Code::new(self);
        let has_code = code.awaits_placement && address.code_object.is_none() || given_load(address, &code).is_some();
        self.has_raw_traces() && self.decoder.library.is_none() && has_code
    }
}

/// Places the GPU addresses at which traced waves began.
pub(super) fn infer(
    assumed: &mut AssumedLoads,
    dispatch: &Dispatch,
    code: &Code,
    merged: &DispatchTally,
    reports: &[&TraceReport],
) {
    let Some(generation) = reports.first().map(|report| report.generation) else { return };
    let unplaced = merged.entries.iter().filter(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0);
    let mut samples: Vec<Sample<'_>> =
        unplaced.map(|(pc, entry)| Sample { start: pc.address, records: &entry.sample }).collect();
    let bases: Vec<u64> = dispatch.decoder.load_addresses.iter().map(|load| load.base).collect();
    if bases.is_empty() {
        for load in reports.iter().flat_map(|report| &report.loads) {
            if samples.extract_if(.., |sample| load.translate(sample.start).is_some()).count() > 0 {
                assumed.infer(*load, "as the markers of other engines say");
            }
        }
    }
    if samples.is_empty() {
        return;
    }

    let ids: Vec<u64> = code.object_ids().collect();
    let objects: Vec<_> = ids.iter().filter_map(|id| Some((*id, code.object(*id)?))).collect();
    let evidence = Evidence { samples, objects: &objects, bases: &bases, generation, rules: dispatch.rules };
    let placement = evidence.place(&mut code.reader());
    if placement.chosen.is_empty() {
        let unreadable: Vec<u64> = ids.into_iter().filter(|id| code.object(*id).is_none()).collect();
        assumed.findings.extend(code.diagnostics(&unreadable, |_| true));
    }
    for Choice { load, kernel } in placement.chosen {
        if bases.is_empty() {
            assumed.infer(load, &format!("where its kernel {} matches the waves", short_name(&kernel, NAME_WIDTH)));
        } else {
            assumed.loads.push(load);
        }
    }
    assumed.findings.extend(placement.ties.iter().map(|choices| tie(choices)));
}

fn tie(choices: &[Choice]) -> Diagnostic {
    const MOST_NAMED: usize = 12;
    let names = choices.iter().map(|Choice { load, kernel }| {
        format!("{}={:#x} ({})", load.code_object, load.base, short_name(kernel, NAME_WIDTH))
    });
    let names = some_of(names, MOST_NAMED);
    let message = format!("no code object markers, and {} loads fit the waves equally: {names}", choices.len());
    Diagnostic::new(DiagnosticKind::NoMarkers, message).advise("give one as the load address").see(&["load-address"])
}
