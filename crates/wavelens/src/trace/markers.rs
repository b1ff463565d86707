//! The marker tables of the code, from its code objects or its viewer folder.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind, Packing};
use wavelens_formats::code_json::{self, MarkerTables};
use wavelens_isa::CodeObject;

use super::Code;

impl Code {
    /// The tables of those of the code objects `ids` that have markers, and all that a viewer folder has.
    pub fn funcmaps(&self, ids: impl IntoIterator<Item = u64>) -> BTreeMap<u64, Funcmap> {
        let own = ids.into_iter().filter_map(|id| Some((id, Funcmap::of(self.object(id)?))));
        let mut funcmaps: BTreeMap<_, _> = own.filter(|(_, funcmap)| *funcmap != Funcmap::default()).collect();
        add_funcmaps(&mut funcmaps, &self.saved.markers);
        funcmaps
    }

    /// The table of one code object, which is empty if it has no markers.
    pub fn funcmap(&self, id: u64) -> Funcmap {
        let mut funcmaps = self.funcmaps([id]);
        // A `code.json` may stand in for the code objects of raw traces.
        if !funcmaps.contains_key(&id) && self.object(id).is_none() && self.listing().is_some() {
            let read = |path: &PathBuf| code_json::read_all(File::open(path).ok()?).ok();
            self.files(&[]).iter().find_map(read).inspect(|listed| add_funcmaps(&mut funcmaps, &listed.markers));
        }
        funcmaps.remove(&id).unwrap_or_default()
    }

    /// The same tables as `code.json` has them.
    pub fn marker_tables(&self, ids: impl IntoIterator<Item = u64>) -> MarkerTables {
        let mut tables = self.saved.markers.clone();
        for (id, object) in ids.into_iter().filter_map(|id| Some((id, self.object(id)?))) {
            add_marker_tables(&mut tables, id, object);
        }
        tables
    }
}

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
