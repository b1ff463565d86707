//! Aligned columns of plain text.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use super::text::safe;

/// A table without borders, whose cells are made safe for the terminal.
#[derive(Debug)]
pub struct Table(comfy_table::Table);

impl Table {
    /// Starts a table. A heading that begins with `>` marks a column aligned to the right.
    pub fn new<S: AsRef<str>>(headings: impl IntoIterator<Item = S>) -> Self {
        let headings: Vec<S> = headings.into_iter().collect();
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(headings.iter().map(|heading| safe(heading.as_ref().trim_start_matches('>'))));
        for (column, heading) in table.column_iter_mut().zip(&headings) {
            column.set_padding((2, 0));
            if heading.as_ref().starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self(table)
    }

    /// Adds a row.
    pub fn row<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.0.add_row(cells.into_iter().map(|cell| safe(cell.as_ref()).into_owned()));
    }
}

/// Every line ends with a newline.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.lines().try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}
