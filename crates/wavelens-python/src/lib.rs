//! Internal to wavelens: `wavelens._native`, the extension module of its two Python packages.
//!
//! The packages in `python/` own the public names and their Python manners. This module decodes, holds records until
//! they are looked at, and adds them up. Long work runs without the interpreter's lock. `_native.pyi` has the types.

mod code;
mod columns;
mod decoder;
mod files;
mod hidden;
mod interruptible;
mod notebook;
mod objects;
mod pending;
mod stored;
mod viewer;
mod waves;

use pyo3::prelude::*;

/// Deletes what was unpacked from archives. Python does not drop every run when it exits.
#[pyfunction]
fn remove_unpacked() {
    wavelens::remove_unpacked();
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("INTERFACE_VERSION", wavelens_abi::VERSION.map(|number| number.to_string()).join("."))?;
    module.add("VIEWER_VERSION", wavelens_formats::viewer::VERSION)?;
    module.add_class::<code::CodeFile>()?;
    module.add_class::<viewer::ViewerWriter>()?;
    module.add_class::<decoder::Decoder>()?;
    module.add_class::<pending::Pending>()?;
    module.add_class::<stored::RecordStore>()?;
    module.add_class::<notebook::Run>()?;
    module.add("Error", module.py().get_type::<interruptible::Error>())?;
    module.add_function(wrap_pyfunction!(code::unpack_clocks, module)?)?;
    module.add_class::<notebook::Query>()?;
    module.add_function(wrap_pyfunction!(notebook::compare, module)?)?;
    module.add_function(wrap_pyfunction!(notebook::rank_variants, module)?)?;
    module.add_function(wrap_pyfunction!(files::is_formula, module)?)?;
    module.add_function(wrap_pyfunction!(files::read_stats, module)?)?;
    module.add_function(wrap_pyfunction!(files::write_text, module)?)?;
    module.add_function(wrap_pyfunction!(hidden::hidden_latency, module)?)?;
    module.add_function(wrap_pyfunction!(viewer::paths_in, module)?)?;
    module.add_function(wrap_pyfunction!(viewer::write_snapshots, module)?)?;
    module.add_function(wrap_pyfunction!(remove_unpacked, module)?)?;
    Ok(())
}
