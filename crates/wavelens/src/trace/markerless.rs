//! Load addresses for traces without code object markers: given by the user, known to other engines, or inferred.

use wavelens_analysis::placement::{Choice, Evidence, Sample};
use wavelens_analysis::tally::Merged;
use wavelens_sqtt::{Load, TraceReport};

use super::code::Code;
use super::{Dispatch, Finding, FindingKind, LoadAddress, Options};
use crate::tables::short_name;

const NAME_WIDTH: usize = 60;

/// Loads that the decoder is to assume, and how they came about.
#[derive(Debug, Default)]
pub(super) struct Placed {
    pub loads: Vec<Load>,
    pub findings: Vec<Finding>,
}

impl Placed {
    /// The load addresses for which the user named the code object, or for which only one can be meant.
    pub fn given(dispatch: &Dispatch, code: &Code) -> Self {
        let listed = |id: Option<u64>| {
            let pcs =
                code.listing()?.instructions().map(|row| row.pc).filter(|pc| id.is_none_or(|id| id == pc.code_object));
            let (first, last) = (pcs.clone().min()?, pcs.max()?);
            (first.code_object == last.code_object && last.code_object != 0)
                .then(|| (last.code_object, last.address.saturating_add(4)))
        };
        let load = |&LoadAddress { code_object, base }: &LoadAddress| {
            let (code_object, size) = match code_object {
                Some(id) => code.object(id).map(|object| (id, object.image_size())).or_else(|| listed(Some(id)))?,
                None if code.awaits_placement => return None,
                None => listed(None)?,
            };
            Some(Load { code_object, base, size })
        };
        Self { loads: dispatch.options.load_addresses.iter().filter_map(load).collect(), findings: Vec::new() }
    }

    fn assume(&mut self, load: Load, reason: &str) {
        let message = format!(
            "no code object markers: inferred that code object {} was loaded at {:#x}, {reason}",
            load.code_object, load.base
        );
        self.findings.push(Finding::new(FindingKind::InferredLoad, message));
        self.loads.push(load);
    }
}

/// Places the GPU addresses at which traced waves began.
pub(super) fn infer(placed: &mut Placed, merged: &Merged, reports: &[&TraceReport], code: &Code, options: &Options) {
    let Some(generation) = reports.first().map(|report| report.generation) else { return };
    let unplaced = merged.entries.iter().filter(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0);
    let mut samples: Vec<Sample<'_>> =
        unplaced.map(|(pc, entry)| Sample { start: pc.address, records: &entry.sample }).collect();
    if options.load_addresses.is_empty() {
        for load in reports.iter().flat_map(|report| &report.loads) {
            if samples.extract_if(.., |sample| load.translate(sample.start).is_some()).count() > 0 {
                placed.assume(*load, "as the markers of other engines say");
            }
        }
    }
    if samples.is_empty() {
        return;
    }
    let ids: Vec<u64> = code.object_ids().collect();
    let objects: Vec<_> = ids.iter().filter_map(|id| Some((*id, code.object(*id)?))).collect();
    let bases: Vec<u64> = options.load_addresses.iter().map(|load| load.base).collect();
    let placement = Evidence { samples, objects: &objects, bases: &bases, generation, rules: options.rules }
        .place(&mut code.reader());
    if placement.chosen.is_empty() {
        let unreadable: Vec<u64> = ids.into_iter().filter(|id| code.object(*id).is_none()).collect();
        placed.findings.extend(code.findings(&unreadable, |_| true));
    }
    for Choice { load, kernel } in placement.chosen {
        match bases[..] {
            [] => {
                placed.assume(load, &format!("where its kernel {} matches the waves", short_name(&kernel, NAME_WIDTH)))
            }
            _ => placed.loads.push(load),
        }
    }
    placed.findings.extend(placement.ties.iter().map(|choices| tie(choices)));
}

fn tie(choices: &[Choice]) -> Finding {
    const MOST_NAMED: usize = 12;
    let name = |Choice { load, kernel }: &Choice| {
        format!("{}={:#x} ({})", load.code_object, load.base, short_name(kernel, NAME_WIDTH))
    };
    let mut names: Vec<String> = choices.iter().take(MOST_NAMED).map(name).collect();
    names.extend((choices.len() > MOST_NAMED).then(|| format!("and {} more", choices.len() - MOST_NAMED)));
    let message =
        format!("no code object markers, and {} loads fit the waves equally: {}", choices.len(), names.join(", "));
    Finding::new(FindingKind::NoMarkers, message).advise("choose one with --load-address ID=ADDRESS")
}
