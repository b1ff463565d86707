//! Which of the code objects from offload bundles the traced waves ran. Their files have no ids, so the waves tell.

use std::collections::BTreeMap;

use wavelens_analysis::CodeSource;
use wavelens_analysis::placement::{Choice, Evidence, Sample};
use wavelens_analysis::tally::DispatchTally;
use wavelens_core::paths::path_text;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Impact};
use wavelens_isa::{CodeObject, Processor};

use super::{Code, Dispatch, Generation};

/// For each id that traced waves began in and nothing else has the code of, the id of the bundled object that fits.
pub(super) fn adopt(
    dispatch: &Dispatch,
    code: &Code,
    merged: &DispatchTally,
    generation: Generation,
    findings: &mut Vec<Diagnostic>,
) -> BTreeMap<u64, u64> {
    let mut samples = BTreeMap::<u64, Vec<Sample<'_>>>::new();
    for (pc, entry) in merged.entries.iter().filter(|(_, entry)| entry.instructions > 0 && entry.matched == 0) {
        if pc.code_object != 0 && code.object(pc.code_object).is_none() {
            samples.entry(pc.code_object).or_default().push(Sample { start: pc.address, records: &entry.sample });
        }
    }
    let mut adopted = BTreeMap::new();
    for (id, samples) in samples {
        let objects = candidates(dispatch, code, generation, code.processor(id));
        let evidence = Evidence { samples, objects: &objects, bases: &[0], generation, rules: dispatch.rules };
        let placement = evidence.place(&mut code.reader());
        if let Some(choice) = placement.chosen.first() {
            let file = file_of(choice, dispatch);
            let message = format!("inferred that code object {id} is {file}, whose kernel matches the waves");
            findings.push(Diagnostic::new(DiagnosticKind::InferredLoad, message));
            adopted.insert(id, choice.load.code_object);
        } else if let Some(choices) = placement.ties.first() {
            let files = some_of(choices.iter().map(|choice| file_of(choice, dispatch)), 6);
            let tie =
                Diagnostic::new(DiagnosticKind::MissingCode, format!("these fit code object {id} equally: {files}"));
            findings.push(tie.with_impact(Impact::None).advise("name the right one in place of its program"));
        }
    }
    adopted
}

/// A library may hold gigabytes of code for other GPUs, so those are told by their names and not read.
fn candidates<'a>(
    dispatch: &Dispatch,
    code: &'a Code,
    generation: Generation,
    processor: Option<Processor>,
) -> Vec<(u64, &'a CodeObject)> {
    let mut objects = Vec::new();
    for file in dispatch.files.objects.iter().filter(|file| file.input.is_bundled()) {
        let name = file.input.lower_name();
        let named = name.split(['-', ':', '.']).nth(1).and_then(Processor::from_name);
        let fits = named.is_none_or(|named| {
            named.generation().major() == generation.major() && processor.is_none_or(|processor| processor == named)
        });
        if let Some(object) = fits.then(|| code.object(file.id)).flatten() {
            objects.push((file.id, object));
        }
    }
    objects
}

fn file_of(choice: &Choice, dispatch: &Dispatch) -> String {
    let file = dispatch.files.objects.iter().find(|file| file.id == choice.load.code_object);
    file.map(|file| path_text(&file.input)).unwrap_or_default()
}
