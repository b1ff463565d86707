//! One value of the counters, for scripts.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::words::counted;
use wavelens_render::Document;

use super::{Counters, Figures, Sheet};
use crate::text::View;
use crate::{Answer, Error, Outcome};

/// A place among the counters. Parsed from `ROW,COL`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellAddress {
    /// Rows are numbered on through the runs.
    pub row: NonZeroUsize,
    /// A counter's name, or its number from 1.
    pub column: String,
}

impl FromStr for CellAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (row, column) = text.split_once(',').ok_or("write it as ROW,COL, such as 1,2 or 1,SQ_WAVES")?;
        Ok(Self { row: row.trim().parse().map_err(|_| "ROW is a number from 1")?, column: column.trim().into() })
    }
}

/// One counter of one kernel or dispatch.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CounterCell {
    /// The run's name.
    pub run: String,
    /// As the file spells it.
    pub kernel: Arc<str>,
    /// The counter's name.
    pub counter: Arc<str>,
    /// Its sum, mean and median.
    #[serde(flatten)]
    pub figures: Figures,
    /// The one of the two that was asked for.
    pub value: f64,
}

impl Answer<Counters> {
    /// The sum at one place, or the mean. A percentage or an average gives its mean either way.
    pub fn cell(self, address: &CellAddress, wants_mean: bool) -> Result<Answer<CounterCell>, Error> {
        let CellAddress { row: number, column } = address;
        let runs = &self.value.runs;
        let mut rows = runs.iter().flat_map(|sheet| (0..sheet.rows()).map(move |row| (sheet, row)));
        let Some((sheet, row)) = rows.nth(number.get() - 1) else {
            let rows = counted(runs.iter().map(Sheet::rows).sum::<usize>(), "row");
            return Err(Error::unfit(format_args!("there is no row {number}: the table has {rows}")));
        };
        let counter = match column.parse::<usize>() {
            Ok(number) => number.checked_sub(1).and_then(|column| sheet.counters().get(column)),
            Err(_) => {
                // Two counters of bank conflicts differ only in letter case.
                let mut alike = sheet.counters().iter().filter(|name| name.eq_ignore_ascii_case(column));
                alike.clone().find(|name| ***name == **column).or(alike.next())
            }
        };
        let Some(counter) = counter.cloned() else {
            let counters = counted(sheet.counters().len(), "counter");
            return Err(Error::unfit(format_args!("there is no column {column} among the {counters}")));
        };
        let Some((kernel, figures)) = sheet.kernel(row).cloned().zip(sheet.figures(row, &counter)) else {
            return Err(Error::unfit(format_args!("row {number} has no {counter}")));
        };
        let value = figures.sum.filter(|_| !wants_mean).unwrap_or(figures.mean);
        Ok(Answer::new(CounterCell { run: sheet.run().to_owned(), kernel, counter, figures, value }, self.diagnostics))
    }
}

impl Outcome for CounterCell {
    fn lay_out(&self, document: &mut Document, _: &View) {
        document.line(self.value.to_string());
    }
}
