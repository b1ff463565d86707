//! Code objects and their marker tables.

use std::collections::BTreeMap;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Deserialize;
use wavelens_analysis::markers;
use wavelens_formats::code_json::{LayoutRow, MarkerRow, MarkerTables, PayloadRow};
use wavelens_formats::marker_tables::{add_funcmaps, add_marker_tables};
use wavelens_isa::{CodeObject, SourceStyle};

use crate::stored::{RecordStore, Records, gather};

/// The marker tables of a `code.json`, in the part of the document that Python passes as JSON text.
#[derive(Deserialize)]
struct MarkerDocument {
    sqtt_funcmap: Vec<MarkerRow>,
    sqtt_funcmap_layout: Vec<LayoutRow>,
    sqtt_funcmap_payloads: Vec<PayloadRow>,
}

/// The first address of a source line, the one after its last, and the line. Python gets it as a tuple.
#[derive(IntoPyObject)]
struct SourceRange(u64, u64, String);

/// A code object.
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
        py.detach(|| {
            let lines = self.0.executable_ranges().flat_map(|range| self.0.instructions(range));
            lines.map(|line| (line.address, line.text)).collect()
        })
    }

    fn functions(&self) -> Vec<(u64, &str)> {
        self.0.functions().iter().map(|function| (function.address, &*function.symbol)).collect()
    }

    fn labels(&self) -> Vec<(u64, &str)> {
        self.0.labels().iter().map(|label| (label.address, &*label.name)).collect()
    }

    /// As the JSON text of a `code.json` with nothing else.
    fn marker_tables(&self, code_object: u64) -> PyResult<String> {
        let mut tables = MarkerTables::default();
        add_marker_tables(&mut tables, code_object, &self.0);
        serde_json::to_string(&tables).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// The text of a source file, if the compiler embedded it.
    fn embedded_source(&self, path: &str) -> Option<&str> {
        self.0.source_lines().ok()?.embedded_source(path)
    }

    /// As in AMD's package, damaged DWARF gives none.
    fn source_ranges(&self) -> Vec<SourceRange> {
        let ranges = self.0.source_lines().into_iter().flat_map(|lines| lines.ranges());
        ranges
            .map(|range| SourceRange(range.addresses().start, range.addresses().end, range.source(SourceStyle::Python)))
            .collect()
    }
}

/// The shader data of one trace, without the clock in its markers.
#[pyfunction]
pub fn unpack_clocks(records: &Bound<'_, PyAny>, marker_tables: &str) -> PyResult<RecordStore> {
    let document: MarkerDocument = serde_json::from_str(marker_tables)
        .map_err(|error| PyValueError::new_err(format!("marker tables: {error}")))?;
    let tables = MarkerTables {
        markers: document.sqtt_funcmap,
        layouts: document.sqtt_funcmap_layout,
        payloads: document.sqtt_funcmap_payloads,
    };
    let mut funcmaps = BTreeMap::new();
    add_funcmaps(&mut funcmaps, &tables);
    let mut words = gather(&records.getattr("shaderdata")?)?;
    markers::unpack_clocks(&mut words, &gather(&records.getattr("occupancy")?)?, &funcmaps);
    Ok(RecordStore::new(Records::ShaderData(words)))
}
