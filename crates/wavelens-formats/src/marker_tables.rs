//! Marker tables between their two forms: a code object's section, and the rows of a `code.json`.

use std::collections::BTreeMap;

use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind, Packing};
use wavelens_isa::CodeObject;

use crate::code_json::MarkerTables;

/// Adds what the tables of a `code.json` say.
pub fn add_funcmaps(funcmaps: &mut BTreeMap<u64, Funcmap>, tables: &MarkerTables) {
    let MarkerTables { markers, layouts, payloads } = tables;
    for (object, id, letter, name, location, _) in markers {
        let Some(kind) = MarkerKind::from_letter(letter) else { continue };
        let funcmap = funcmaps.entry(*object).or_default();
        let marker = Marker { kind, name: name.clone(), location: location.clone() };
        match kind {
            MarkerKind::Kernel => funcmap.kernels.push(marker),
            _ => _ = funcmap.markers.insert(*id, marker),
        }
    }
    for &(object, bits, shift) in layouts {
        funcmaps.entry(object).or_default().packing = Packing::new(bits, shift);
    }
    for &(object, id, words) in payloads {
        funcmaps.entry(object).or_default().payloads.insert(id, words);
    }
}

/// Adds the rows of the code object with this id.
pub fn add_marker_tables(tables: &mut MarkerTables, id: u64, object: &CodeObject) {
    let funcmap = Funcmap::of(object);
    let addresses: BTreeMap<&str, u64> = object.functions().iter().map(|f| (&*f.symbol, f.address)).collect();
    let kernels = funcmap.kernels.into_iter().map(|kernel| (0, kernel));
    for (number, Marker { kind, name, location }) in funcmap.markers.into_iter().chain(kernels) {
        let is_symbol = matches!(kind, MarkerKind::Function | MarkerKind::Kernel);
        let address = addresses.get(&*name).filter(|_| is_symbol).copied().unwrap_or(0);
        tables.markers.push((id, number, kind.letter().to_owned(), name, location, address));
    }
    tables.layouts.extend(funcmap.packing.map(|packing| (id, packing.bits(), packing.shift())));
    tables.payloads.extend(funcmap.payloads.into_iter().map(|(number, words)| (id, number, words)));
}
