//! Headings, lines and tables, as plain text or as Markdown.

use std::io::{self, Write};

use crate::ui::table::Table;
use crate::ui::text::safe;

/// Blocks with an empty line between them. Text from the user's files must go through [`Page::quote`].
pub struct Page<'a> {
    out: &'a mut dyn Write,
    markdown: bool,
    is_blank: bool,
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut dyn Write, markdown: bool) -> Self {
        Self { out, markdown, is_blank: true }
    }

    /// Text that stays text. In Markdown it is code, which also keeps a forge from linking `@name` and `#1`.
    pub fn quote(&self, text: &str) -> String {
        let text = safe(text);
        if !self.markdown || text.is_empty() {
            return text.into_owned();
        }
        if !text.contains(['`', '|', '\\', '<']) {
            return format!("`{text}`");
        }
        // Those would end a code span or a table's cell, or be taken for HTML by a careless renderer.
        let escape = |c: char| if c.is_ascii_punctuation() { format!("&#{};", u32::from(c)) } else { c.to_string() };
        format!("<code>{}</code>", text.chars().map(escape).collect::<String>())
    }

    pub fn strong(&self, text: &str) -> String {
        if self.markdown { format!("**{text}**") } else { text.to_owned() }
    }

    fn begin_block(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_blank) { Ok(()) } else { writeln!(self.out) }
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        self.begin_block()?;
        writeln!(self.out, "{}{text}", if self.markdown { "### " } else { "" })
    }

    /// Lines that belong together. In Markdown, several are a list.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) -> io::Result<()> {
        let lines: Vec<String> = lines.into_iter().collect();
        if !lines.is_empty() {
            self.begin_block()?;
        }
        let bullet = if self.markdown && lines.len() > 1 { "- " } else { "" };
        lines.iter().try_for_each(|line| writeln!(self.out, "{bullet}{line}"))
    }

    /// A heading that begins with `>` marks a column aligned to the right. Columns with no text are left out.
    pub fn table(&mut self, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> io::Result<()> {
        let rows: Vec<Vec<String>> = rows.into_iter().collect();
        let used: Vec<usize> = (0..headings.len()).filter(|at| rows.iter().any(|row| !row[*at].is_empty())).collect();
        if used.is_empty() {
            return Ok(());
        }
        self.begin_block()?;
        let headings = used.iter().map(|at| headings[*at]);
        let rows = rows.iter().map(|row| used.iter().map(|at| &*row[*at]).collect::<Vec<_>>());
        if !self.markdown {
            let mut table = Table::new(headings);
            rows.for_each(|row| table.row(row));
            return write!(self.out, "{table}");
        }
        let names = headings.clone().map(|heading| heading.trim_start_matches('>')).collect();
        let rules = headings.map(|heading| if heading.starts_with('>') { "--:" } else { "---" }).collect();
        [names, rules].into_iter().chain(rows).try_for_each(|row| writeln!(self.out, "| {} |", row.join(" | ")))
    }
}
