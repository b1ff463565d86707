//! The marker tables of one code object, as a sink asks for them.

use std::fs::File;
use std::path::PathBuf;

use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind, Packing};
use wavelens_formats::code_json::{self, MarkerTables};

use super::Code;

impl Code {
    /// Empty if the code object has no markers.
    pub fn funcmap(&self, id: u64) -> Funcmap {
        let listed = || self.object(id).is_none().then(|| self.listed_tables())?.map(|tables| of_object(tables, id));
        self.funcmaps([id]).remove(&id).or_else(listed).unwrap_or_default()
    }

    /// Those of a `code.json` that stands in for the code objects of raw traces.
    fn listed_tables(&self) -> Option<MarkerTables> {
        self.listing()?;
        let read = |path: &PathBuf| code_json::read_all(File::open(path).ok()?).ok();
        Some(self.files(&[]).iter().find_map(read)?.markers)
    }
}

fn of_object(MarkerTables { markers, layouts, payloads }: MarkerTables, object: u64) -> Funcmap {
    let marker = |(_, id, letter, name, location, _): code_json::MarkerRow| {
        let kind = MarkerKind::from_letter(&letter).filter(|kind| *kind != MarkerKind::Kernel)?;
        Some((id, Marker { kind, name, location }))
    };
    Funcmap {
        markers: markers.into_iter().filter(|row| row.0 == object).filter_map(marker).collect(),
        packing: layouts.iter().filter(|row| row.0 == object).find_map(|row| Packing::new(row.1, row.2)),
        payloads: payloads.iter().filter(|row| row.0 == object).map(|row| (row.1, row.2)).collect(),
        ..Funcmap::default()
    }
}
