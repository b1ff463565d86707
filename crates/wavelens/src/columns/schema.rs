//! How a table's columns are described: each by its name, and by how its cell is got from a record.

use std::borrow::Cow;

use wavelens_render::tidy::{Cell, Heading};

pub enum Get<T> {
    Count(fn(&T) -> Option<u64>),
    Cycles(fn(&T) -> Option<i64>),
    Address(fn(&T) -> Option<u64>),
    Real(fn(&T) -> Option<f64>),
    Text(for<'a> fn(&'a T) -> Option<Cow<'a, str>>),
}

impl<T> Get<T> {
    /// The cell of `record`, or an empty one of the column's type.
    fn cell<'a>(&self, record: Option<&'a T>) -> Cell<'a> {
        match self {
            Self::Count(get) => Cell::Count(record.and_then(get)),
            Self::Cycles(get) => Cell::Cycles(record.and_then(get)),
            Self::Address(get) => Cell::Address(record.and_then(get)),
            Self::Real(get) => Cell::Real(record.and_then(get)),
            Self::Text(get) => Cell::Text(record.and_then(get)),
        }
    }
}

pub type Columns<T> = &'static [(&'static str, Get<T>)];

pub fn text(text: &str) -> Option<Cow<'_, str>> {
    Some(Cow::Borrowed(text))
}

/// The headings of a table whose first column, `owner`, names the run or dispatch of each row.
pub fn headings<T>(owner: &'static str, columns: Columns<T>) -> Vec<Heading> {
    let own = columns.iter().map(|(name, get)| (*name, get.cell(None)));
    std::iter::once((owner, Cell::Text(None))).chain(own).collect()
}

/// The cells of a row under [`headings`].
pub fn cells<'a, T>(owner: &'a str, columns: Columns<T>, record: &'a T) -> impl Iterator<Item = Cell<'a>> {
    std::iter::once(Cell::Text(text(owner))).chain(columns.iter().map(move |(_, get)| get.cell(Some(record))))
}
