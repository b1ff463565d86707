//! What every command shares in talking to the user: results on standard output, the rest on standard error.

pub mod progress;
pub mod table;
pub mod text;
pub mod timings;

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use serde::Serialize;

/// The `schema` of every JSON document. Fields may be added without changing it.
const SCHEMA: u32 = 1;

/// The result of a command. Its JSON form is its fields, and must be an object.
pub trait Report: Serialize {
    /// Writes the text form. Text taken from the user's files goes through [`text::safe`] or a [`table::Table`].
    fn render(&self, out: &mut dyn Write) -> io::Result<()>;
}

/// Standard output, in the form that the user asked for.
#[derive(Debug)]
pub struct Output {
    json: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Prints a command's one result. A closed pipe is no error, so the exit status still tells the finding.
    pub fn print<R: Report>(&self, report: &R) -> io::Result<()> {
        progress::clear();
        match self.write(report, &mut BufWriter::with_capacity(1 << 16, io::stdout().lock())) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }

    fn write<R: Report>(&self, report: &R, out: &mut impl Write) -> io::Result<()> {
        #[derive(Serialize)]
        struct Document<'a, R> {
            schema: u32,
            #[serde(flatten)]
            report: &'a R,
        }
        if self.json {
            serde_json::to_writer(&mut *out, &Document { schema: SCHEMA, report })?;
            writeln!(out)?;
        } else {
            report.render(out)?;
        }
        out.flush()
    }
}

/// Prints a warning.
pub fn warn(message: impl Display) {
    tell("warning", message);
}

/// Prints why a command could not run.
pub fn error(message: impl Display) {
    tell("error", message);
}

fn tell(level: &str, message: impl Display) {
    progress::clear();
    // With standard error closed there is nobody to tell.
    let _ = writeln!(io::stderr(), "{level}: {}", text::safe(&message.to_string()));
}
