//! The marker tables of one code object, as a sink asks for them.

use wavelens_analysis::markers::Funcmap;

use super::Code;

impl Code {
    /// Empty if the code object has no markers.
    pub fn funcmap(&self, id: u64) -> Funcmap {
        self.funcmaps([id]).remove(&id).unwrap_or_default()
    }
}
