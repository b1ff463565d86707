//! Code objects and their marker tables.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wavelens_analysis::markers;
use wavelens_formats::code_json::{MarkerRow, MarkerTables};
use wavelens_formats::marker_tables::{add_funcmaps, add_marker_tables};
use wavelens_isa::{CodeObject, SourceStyle};

use crate::stored::{Records, Stored, gather};

/// The rows of the layout table or of the payload table.
type Triples = Vec<(u64, u32, u32)>;

#[pyclass(frozen, module = "wavelens._native")]
pub struct CodeFile(CodeObject);

#[pymethods]
impl CodeFile {
    /// `name` is for the message if the bytes are no code object.
    #[new]
    fn new(elf: &[u8], name: &str) -> PyResult<Self> {
        CodeObject::parse(elf.to_vec()).map(Self).map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
    }

    fn instructions(&self, py: Python<'_>) -> Vec<(u64, String)> {
        let lines = || self.0.executable_ranges().flat_map(|range| self.0.instructions(range));
        py.detach(|| lines().map(|line| (line.address, line.text)).collect())
    }

    fn functions(&self) -> Vec<(u64, &str)> {
        self.0.functions().iter().map(|function| (function.address, &*function.symbol)).collect()
    }

    fn labels(&self) -> Vec<(u64, &str)> {
        self.0.labels().iter().map(|label| (label.address, &*label.name)).collect()
    }

    fn marker_tables(&self, code_object: u64) -> (Vec<MarkerRow>, Triples, Triples) {
        let mut tables = MarkerTables::default();
        add_marker_tables(&mut tables, code_object, &self.0);
        (tables.markers, tables.layouts, tables.payloads)
    }

    /// The text of a source file, if the compiler embedded it.
    fn embedded_source(&self, path: &str) -> Option<&str> {
        self.0.source_lines().ok()?.embedded_source(path)
    }

    /// As in AMD's package, damaged DWARF gives none.
    fn source_ranges(&self) -> Vec<(u64, u64, String)> {
        let ranges = self.0.source_lines().into_iter().flat_map(|lines| lines.ranges());
        ranges
            .map(|range| (range.addresses().start, range.addresses().end, range.source(SourceStyle::Python)))
            .collect()
    }
}

/// The shader data of one trace, without the clock in its markers.
#[pyfunction]
pub fn unpack_clocks(
    records: &Bound<'_, PyAny>,
    markers: Vec<MarkerRow>,
    layouts: Triples,
    payloads: Triples,
) -> PyResult<Stored> {
    let (mut words, mut funcmaps) = (gather(&records.getattr("shaderdata")?)?, Default::default());
    add_funcmaps(&mut funcmaps, &MarkerTables { markers, layouts, payloads });
    markers::unpack_clocks(&mut words, &gather(&records.getattr("occupancy")?)?, &funcmaps);
    Ok(Stored::new(Records::ShaderData(words)))
}
