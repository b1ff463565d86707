//! The marker tables of the code, from its code objects or its viewer folder.

use std::collections::BTreeMap;

use wavelens_analysis::markers::Funcmap;
use wavelens_formats::code_json::{self, MarkerTables};
use wavelens_formats::marker_tables::{add_funcmaps, add_marker_tables};

use super::Code;

impl Code {
    /// The tables of those of the code objects `ids` that have markers, and all that a viewer folder has.
    pub fn funcmaps(&self, ids: impl IntoIterator<Item = u64>) -> BTreeMap<u64, Funcmap> {
        let own = ids.into_iter().filter_map(|id| Some((id, Funcmap::of(self.object(id)?))));
        let mut funcmaps: BTreeMap<_, _> = own.filter(|(_, funcmap)| *funcmap != Funcmap::default()).collect();
        add_funcmaps(&mut funcmaps, &self.viewer.markers);
        funcmaps
    }

    /// The table of one code object, which is empty if it has no markers.
    pub(super) fn funcmap_of(&self, id: u64) -> Funcmap {
        let mut funcmaps = self.funcmaps([id]);
        // A `code.json` may stand in for the code objects of raw traces.
        if !funcmaps.contains_key(&id) && self.object(id).is_none() && self.listing().is_some() {
            let mut inputs = self.chosen_listing.get().into_iter().flat_map(|choice| &choice.inputs);
            if let Some(code_json) = inputs.find_map(|input| code_json::read_all(input.open().ok()?).ok()) {
                add_funcmaps(&mut funcmaps, &code_json.markers);
            }
        }
        funcmaps.remove(&id).unwrap_or_default()
    }

    /// The same tables as `code.json` has them.
    pub fn marker_tables(&self, ids: impl IntoIterator<Item = u64>) -> MarkerTables {
        let mut tables = self.viewer.markers.clone();
        for (id, object) in ids.into_iter().filter_map(|id| Some((id, self.object(id)?))) {
            add_marker_tables(&mut tables, id, object);
        }
        tables
    }
}
