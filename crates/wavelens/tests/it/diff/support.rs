//! Running `diff`, and listings to edit.

use serde_json::Value;
use wavelens::trace::{Counts, Listing, Pc, Row};

use crate::harness::{Folder, Outcome};

impl Folder {
    /// Runs `wavelens diff`, which must exit with `status`.
    #[track_caller]
    pub(super) fn diff(&self, arguments: &str, status: i32) -> Outcome {
        self.run(&format!("diff {arguments}")).exits(status)
    }

    #[track_caller]
    pub(super) fn diff_json(&self, arguments: &str) -> Value {
        self.diff(&format!("{arguments} --json"), 0).without_warnings().json()
    }
}

/// One field of each item of a list.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}

/// Matched, moved, added and removed, counted from the rows.
pub fn statuses(result: &Value) -> [usize; 4] {
    let all = column(&result["rows"], "status");
    ["matched", "moved", "added", "removed"].map(|status| all.iter().filter(|other| **other == status).count())
}

pub fn row(text: &str, hits: i64, latency: i64) -> Row {
    Row { text: text.to_owned(), counts: Counts { hits, latency, stall: 0, idle: 0 }, ..Row::default() }
}

/// A function with these rows, laid out from `address`.
pub fn function(name: &str, address: u64, rows: impl IntoIterator<Item = Row>) -> Listing {
    let label = Row { pc: Pc::new(1, address), text: format!("; {name}"), ..Row::default() };
    let placed = (0..).zip(rows).map(|(at, row)| Row { pc: Pc::new(1, address + 8 * at), ..row });
    Listing::new([label].into_iter().chain(placed).collect())
}

/// The same row from a build with other register numbers, traced for twice the waves.
pub fn rebuilt(row: &Row) -> Row {
    let rename = |word: &str| match word.split_at_checked(1) {
        Some((file @ ("v" | "s" | "a"), rest)) if rest.starts_with(|c: char| c.is_ascii_digit() || c == '[') => {
            let next = |c: char| c.to_digit(10).and_then(|digit| char::from_digit((digit + 1) % 10, 10)).unwrap_or(c);
            file.chars().chain(rest.chars().map(next)).collect()
        }
        _ => word.to_owned(),
    };
    let text = row.text.split(' ').map(rename).collect::<Vec<String>>().join(" ");
    Row { text, counts: [row.counts; 2].into_iter().sum(), ..row.clone() }
}
