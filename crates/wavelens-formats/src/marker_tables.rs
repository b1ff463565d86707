//! Marker tables between their two forms: a code object's section, and the rows of a `code.json`.

use std::collections::BTreeMap;

use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind, Packing};
use wavelens_isa::CodeObject;

use crate::code_json::{LayoutRow, MarkerRow, MarkerTables, PayloadRow};

/// Adds what the tables of a `code.json` say.
pub fn add_funcmaps(funcmaps: &mut BTreeMap<u64, Funcmap>, tables: &MarkerTables) {
    for row in &tables.markers {
        let Some(kind) = MarkerKind::from_letter(&row.kind) else { continue };
        let funcmap = funcmaps.entry(row.code_object).or_default();
        let marker = Marker { kind, name: row.name.clone(), location: row.location.clone() };
        if kind == MarkerKind::Kernel {
            funcmap.kernels.push(marker);
        } else {
            funcmap.markers.insert(row.id, marker);
        }
    }
    for row in &tables.layouts {
        funcmaps.entry(row.code_object).or_default().packing = Packing::new(row.bits, row.shift);
    }
    for row in &tables.payloads {
        funcmaps.entry(row.code_object).or_default().payloads.insert(row.id, row.words);
    }
}

/// Adds the rows of `object`, whose id is `code_object`.
pub fn add_marker_tables(tables: &mut MarkerTables, code_object: u64, object: &CodeObject) {
    let funcmap = Funcmap::of(object);
    let addresses: BTreeMap<&str, u64> = object.functions().iter().map(|f| (&*f.symbol, f.address)).collect();
    let kernels = funcmap.kernels.into_iter().map(|kernel| (0, kernel));
    for (id, Marker { kind, name, location }) in funcmap.markers.into_iter().chain(kernels) {
        let is_symbol = matches!(kind, MarkerKind::Function | MarkerKind::Kernel);
        let address = addresses.get(&*name).filter(|_| is_symbol).copied().unwrap_or(0);
        tables.markers.push(MarkerRow { code_object, id, kind: kind.letter().to_owned(), name, location, address });
    }
    if let Some(packing) = funcmap.packing {
        tables.layouts.push(LayoutRow { code_object, bits: packing.bits(), shift: packing.shift() });
    }
    for (id, words) in funcmap.payloads {
        tables.payloads.push(PayloadRow { code_object, id, words });
    }
}
