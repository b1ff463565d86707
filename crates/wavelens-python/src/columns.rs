//! A table as a dict of NumPy arrays.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use rustc_hash::FxHashMap;

/// A number that NumPy has a type for.
pub trait Number {
    const DTYPE: &str;
    fn bytes(self) -> [u8; 8];
}

macro_rules! numbers {
    ($($number:ty => $dtype:literal),+) => {$(
        impl Number for $number {
            const DTYPE: &str = $dtype;
            fn bytes(self) -> [u8; 8] {
                self.to_ne_bytes()
            }
        }
    )+};
}
numbers!(i64 => "int64", u64 => "uint64", f64 => "float64");

/// Adds columns in order. NumPy is imported only here.
pub struct Columns<'py> {
    numpy: Bound<'py, PyModule>,
    pub table: Bound<'py, PyDict>,
}

impl<'py> Columns<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        Ok(Self { numpy: py.import("numpy")?, table: PyDict::new(py) })
    }

    pub fn numbers<T: Number>(&self, name: &str, values: impl Iterator<Item = T>) -> PyResult<()> {
        self.table.set_item(name, self.array(values)?)
    }

    /// Integers if all are known. Otherwise floats, with NaN for the unknown ones, as pandas has it.
    pub fn optional(&self, name: &str, values: impl Iterator<Item = Option<i64>> + Clone) -> PyResult<()> {
        if values.clone().all(|value| value.is_some()) {
            return self.numbers(name, values.flatten());
        }
        self.numbers(name, values.map(|value| value.map_or(f64::NAN, |value| value as f64)))
    }

    /// Equal texts share one string.
    pub fn texts<'a>(&self, name: &str, values: impl Iterator<Item = &'a str>) -> PyResult<()> {
        let (mut distinct, mut numbers) = (Vec::new(), FxHashMap::default());
        let positions = self.array(values.map(|text| {
            *numbers.entry(text).or_insert_with(|| {
                distinct.push(text);
                distinct.len() as i64 - 1
            })
        }))?;
        self.table.set_item(name, self.numpy.call_method1("array", (distinct, "object"))?.get_item(positions)?)
    }

    fn array<T: Number>(&self, values: impl Iterator<Item = T>) -> PyResult<Bound<'py, PyAny>> {
        let mut words = Vec::new();
        values.for_each(|value| words.push(value.bytes()));
        self.numpy.call_method1("frombuffer", (PyByteArray::new(self.numpy.py(), words.as_flattened()), T::DTYPE))
    }
}
