//! A table as a dict of NumPy arrays.

use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use wavelens::columns::{Column, ColumnTable, TextColumn};

/// The arrays take over the columns' memory.
pub fn to_dict(py: Python<'_>, table: ColumnTable) -> PyResult<Bound<'_, PyDict>> {
    // Without NumPy this raises `ImportError`, where making an array would panic.
    py.import("numpy")?;
    let dict = PyDict::new(py);
    for (name, column) in table.columns {
        match column {
            Column::Integers(integers) => dict.set_item(name, integers.into_pyarray(py)),
            Column::Addresses(addresses) => dict.set_item(name, addresses.into_pyarray(py)),
            Column::Reals(reals) => dict.set_item(name, reals.into_pyarray(py)),
            Column::Texts(texts) => dict.set_item(name, strings(py, &texts).into_pyarray(py)),
        }?;
    }
    Ok(dict)
}

/// Equal texts share one string.
fn strings(py: Python<'_>, texts: &TextColumn) -> Vec<Py<PyAny>> {
    let distinct: Vec<Py<PyAny>> = texts.distinct().map(|text| PyString::new(py, text).into_any().unbind()).collect();
    texts.positions().iter().map(|position| distinct[*position as usize].clone_ref(py)).collect()
}
