//! A folder to put runs in and compare them, and listings to edit.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use wavelens::trace::{Counts, Listing, Pc, Row};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn write_listing(&self, name: &str, listing: &Listing) -> &Self {
        let mut bytes = Vec::new();
        wavelens_formats::stats_csv::write(listing, &mut bytes).unwrap();
        self.write(name, bytes)
    }

    /// Runs `wavelens diff`, which must exit with `status`, and returns all that it printed.
    #[track_caller]
    pub fn diff(&self, arguments: &str, status: i32) -> Printed {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavelens"));
        command.env_remove("WAVELENS_RULES").current_dir(self.0.path()).arg("diff").args(arguments.split(' '));
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        Printed(text)
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.diff(&format!("{arguments} --json"), 0).json()
    }
}

pub struct Printed(pub String);

impl Printed {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.0.contains(text), "no {text:?} in:\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn begins(self, text: &str) -> Self {
        assert!(self.0.starts_with(text), "{}", self.0);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.0).unwrap()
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
