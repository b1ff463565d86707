//! The marker tables of the code that a dispatch ran.

use std::path::Path;

use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind, Packing};

use super::Code;

/// Code object, id, kind, name, location and address.
type MarkerRow = (u64, u32, String, String, String, u64);

/// The tables as `code.json` has them. Each row starts with its code object.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Listed {
    sqtt_funcmap: Option<Vec<MarkerRow>>,
    sqtt_funcmap_layout: Option<Vec<(u64, u32, u32)>>,
    sqtt_funcmap_payloads: Option<Vec<(u64, u32, u32)>>,
}

impl Listed {
    fn read(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    fn of_object(self, id: u64) -> Funcmap {
        let mut funcmap = Funcmap::default();
        for (_, id, letter, name, location, _) in self.sqtt_funcmap.into_iter().flatten().filter(|row| row.0 == id) {
            match MarkerKind::from_letter(&letter) {
                Some(kind @ MarkerKind::Kernel) => funcmap.kernels.push(Marker { kind, name, location }),
                kind => funcmap.markers.extend(kind.map(|kind| (id, Marker { kind, name, location }))),
            }
        }
        let pairs = |rows: Option<Vec<(u64, u32, u32)>>| {
            rows.into_iter().flatten().filter(move |row| row.0 == id).map(|row| (row.1, row.2))
        };
        funcmap.packing = pairs(self.sqtt_funcmap_layout).find_map(|(bits, shift)| Packing::new(bits, shift));
        funcmap.payloads = pairs(self.sqtt_funcmap_payloads).collect();
        funcmap
    }
}

impl Code {
    /// The marker tables of a code object, from its file or else from `code.json`. Empty if neither has any.
    pub fn funcmap(&self, id: u64) -> Funcmap {
        if let Some(object) = self.object(id) {
            return Funcmap::of(object);
        }
        let listed = self.listing().and_then(|_| self.files(&[]).iter().find_map(|path| Listed::read(path)));
        listed.unwrap_or_default().of_object(id)
    }
}
