//! The data of the page, and the HTML around it.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use wavelens_core::condensed;
use wavelens_core::words::and_more;
use wavelens_render::text::clip;

use super::fit::{self, LeftOut};
use super::kernels::Aliases;
use super::script;
use crate::destination::head_of;
use crate::text::with_flags;
use crate::{Diagnostic, Error, ErrorKind};

const LIMIT: usize = 20_000_000;

/// The most bytes for each part. The dispatches in full get what the others leave.
pub mod room {
    pub const TABLES: usize = 2_000_000;
    pub const DIFF: usize = 3_000_000;
    pub const METRICS: usize = 700_000;
    pub const APPLICATION: usize = 700_000;
    pub const RANKING: usize = 300_000;
    pub const ALIASES: usize = 300_000;
    pub const SOURCES: usize = 3_000_000;
    pub const DISPATCH_LIST: usize = 1_000_000;
    /// The script, the style and the messages.
    pub const REST: usize = 1_000_000;
}

/// The most errors, and the most warnings.
const MESSAGES: usize = 50;

/// What the head of every report holds. The script gives the page another title once it runs.
const MARK: &str = "<title>wavelens report</title>";

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");

#[derive(Debug, Default, Serialize)]
pub struct Page {
    version: &'static str,
    title: String,
    #[serde(serialize_with = "first_messages")]
    pub errors: Vec<Error>,
    #[serde(serialize_with = "first_messages")]
    warnings: Vec<String>,
    pub left_out: LeftOut,
    pub dispatches: Value,
    pub details: Vec<Value>,
    pub sources: Vec<String>,
    pub source_files: Vec<String>,
    pub runs: Vec<Value>,
    pub metrics: Option<String>,
    pub application: Option<String>,
    pub diff: Value,
    pub ranking: Value,
    pub aliases: Aliases,
}

fn first_messages<S: serde::Serializer>(messages: &[impl Display], serializer: S) -> Result<S::Ok, S::Error> {
    let mut shown: Vec<String> =
        messages.iter().take(MESSAGES).map(|message| clip(&message.to_string(), 600)).collect();
    if messages.len() > MESSAGES {
        shown.push(and_more(messages.len() - MESSAGES));
    }
    serializer.collect_seq(shown)
}

/// Whether the file at `path` is a report, by the mark that its head has.
pub fn is_ours(path: &Path) -> bool {
    String::from_utf8_lossy(&head_of(path, 1024)).contains(MARK)
}

impl Page {
    pub fn new(paths: &[PathBuf]) -> Self {
        let names = paths.iter().map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy());
        let title = clip(&names.collect::<Vec<_>>().join(", "), 200);
        Self { version: env!("CARGO_PKG_VERSION"), title, ..Self::default() }
    }

    pub fn add_warnings<'a>(&mut self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        self.warnings.extend(condensed(diagnostics, 3).iter().map(with_flags));
    }

    /// The bytes that are left once the other views are in.
    pub fn room_for_details(&self) -> Result<usize, Error> {
        let taken = fit::embedded(&(&self.runs, &self.metrics, &self.application, &self.diff, &self.ranking))?.len();
        Ok(LIMIT.saturating_sub(taken + room::SOURCES + room::DISPATCH_LIST + room::ALIASES + room::REST))
    }

    pub fn html(&self) -> Result<String, Error> {
        let frame = TEMPLATE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", &script::joined(), 1);
        // The run's text goes in last, so that none of it is taken for a placeholder.
        let html = frame.replacen("/*DATA*/", &fit::embedded(self)?, 1);
        if html.len() >= LIMIT {
            let message = "the page would pass its limit of 20 MB; show fewer dispatches";
            return Err(Error::new(ErrorKind::Unwritable, message).see(&["dispatch", "top"]));
        }
        Ok(html)
    }
}
