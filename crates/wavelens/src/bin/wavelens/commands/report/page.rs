//! The data of the page, and the HTML around it.

use std::path::PathBuf;

use anyhow::ensure;
use serde::Serialize;
use serde_json::Value;

use super::fit::{self, LeftOut};
use crate::ui::text::clip;

const LIMIT: usize = 20_000_000;

/// The most bytes for each part. The dispatches in full get what the others leave.
pub mod room {
    pub const TABLES: usize = 2_000_000;
    pub const DIFF: usize = 3_000_000;
    pub const SOURCES: usize = 3_000_000;
    pub const DISPATCH_LIST: usize = 1_000_000;
    /// The script, the style and the messages.
    pub const REST: usize = 1_000_000;
}

/// The most errors, and the most warnings.
const MESSAGES: usize = 50;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// One module, in which each file may use those before it as it loads, and any other later.
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/lists.js"),
    include_str!("page/dispatch.js"),
    include_str!("page/findings.js"),
    include_str!("page/listing.js"),
    include_str!("page/inspector.js"),
    include_str!("page/source.js"),
    include_str!("page/strips.js"),
    include_str!("page/timeline.js"),
    include_str!("page/occupancy.js"),
    include_str!("page/breakdown.js"),
    include_str!("page/tables.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js"),
);

#[derive(Debug, Default, Serialize)]
pub struct Page {
    version: &'static str,
    title: String,
    #[serde(serialize_with = "first_messages")]
    pub errors: Vec<String>,
    #[serde(serialize_with = "first_messages")]
    pub warnings: Vec<String>,
    pub left_out: LeftOut,
    pub dispatches: Value,
    pub details: Vec<Value>,
    pub sources: Vec<String>,
    pub source_files: Vec<String>,
    pub runs: Vec<Value>,
    pub diff: Value,
}

fn first_messages<S: serde::Serializer>(messages: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    let rest = messages.len().checked_sub(MESSAGES + 1).map(|more| format!("and {} more", more + 1));
    serializer.collect_seq(messages.iter().take(MESSAGES).map(|message| clip(message, 600)).chain(rest))
}

impl Page {
    pub fn new(paths: &[PathBuf]) -> Self {
        let name = |path: &PathBuf| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let title = clip(&paths.iter().map(name).collect::<Vec<_>>().join(", "), 200);
        Self { version: env!("CARGO_PKG_VERSION"), title, ..Self::default() }
    }

    /// The bytes that are left once the tables and the diff are in.
    pub fn room_for_details(&self) -> serde_json::Result<usize> {
        let taken = fit::embedded(&(&self.runs, &self.diff))?.len();
        Ok(LIMIT.saturating_sub(taken + room::SOURCES + room::DISPATCH_LIST + room::REST))
    }

    pub fn html(&self) -> anyhow::Result<String> {
        let frame = TEMPLATE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
        // The run's text goes in last, so that none of it is taken for a placeholder.
        let html = frame.replacen("/*DATA*/", &fit::embedded(self)?, 1);
        ensure!(html.len() < LIMIT, "the page would pass its limit of 20 MB; narrow it with --dispatch or --top");
        Ok(html)
    }
}
