//! The one layout of headings, lines and tables, which is written as text or as Markdown.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};

use crate::markup::{coloured, spell};

/// The cells of a column are not wrapped if none is wider.
const UNBROKEN_WIDTH: usize = 18;

/// How a [`Document`] is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For the terminal.
    #[default]
    Text,
    /// For a pull request's comment.
    Markdown,
}

/// What text is shown on. The default is a file or a pipe.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Screen {
    /// The columns that tables are to fit, by wrapping their texts.
    pub width: Option<u16>,
    /// Whether verdicts are marked with escape codes.
    pub has_colours: bool,
}

/// Paragraphs of lines and tables. Whatever text it is given stays text when it is written.
#[derive(Debug, Clone, Default)]
pub struct Document {
    blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
enum Block {
    /// The end of a paragraph.
    Gap,
    Heading(String),
    Lines(Vec<String>),
    Table(Table),
}

impl Document {
    /// Begins a paragraph. One that stays empty leaves no trace.
    pub fn paragraph(&mut self) -> &mut Self {
        self.blocks.push(Block::Gap);
        self
    }

    /// Adds a heading, as a paragraph of its own.
    pub fn heading(&mut self, text: impl Into<String>) {
        self.blocks.extend([Block::Gap, Block::Heading(text.into()), Block::Gap]);
    }

    /// Adds a line. In Markdown, several in a row are a list.
    pub fn line(&mut self, text: impl Into<String>) -> &mut Self {
        match self.blocks.last_mut() {
            Some(Block::Lines(lines)) => lines.push(text.into()),
            _ => self.blocks.push(Block::Lines(vec![text.into()])),
        }
        self
    }

    /// Adds each of some lines.
    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) -> &mut Self {
        for line in lines {
            self.line(line);
        }
        self
    }

    /// Adds a table, unless it has no text.
    pub fn table(&mut self, table: Table) -> &mut Self {
        if !table.used_columns().is_empty() {
            self.blocks.push(Block::Table(table));
        }
        self
    }

    /// Writes it, with a line break after each line.
    pub fn write(&self, out: &mut dyn Write, format: Format, screen: Screen) -> io::Result<()> {
        let mut is_first = true;
        let mut follows_gap = false;
        for block in &self.blocks {
            let lines = match block {
                Block::Gap => {
                    follows_gap = true;
                    continue;
                }
                Block::Heading(text) if format == Format::Markdown => vec![format!("### {}", spell(text, format))],
                Block::Heading(text) => vec![spell(text, format)],
                Block::Lines(lines) if format == Format::Text && screen.has_colours => {
                    lines.iter().map(|line| coloured(line)).collect()
                }
                Block::Lines(lines) => spell_lines(lines, format),
                Block::Table(table) if format == Format::Markdown => table.markdown_lines(),
                Block::Table(table) => table.text_lines(screen.width),
            };
            if !is_first && (follows_gap || format == Format::Markdown) {
                writeln!(out)?;
            }
            for line in lines {
                writeln!(out, "{}", line.trim_end())?;
            }
            is_first = false;
            follows_gap = false;
        }
        Ok(())
    }

    /// What [`Self::write`] writes.
    pub fn to_text(&self, format: Format) -> String {
        let mut bytes = Vec::new();
        let _memory_does_not_fail = self.write(&mut bytes, format, Screen::default());
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

fn spell_lines(lines: &[String], format: Format) -> Vec<String> {
    if format == Format::Text {
        return lines.iter().map(|line| spell(line, format)).collect();
    }
    let bullet = if lines.len() > 1 { "- " } else { "" };
    lines.iter().map(|line| format!("{bullet}{}", spell(line.trim_start(), format))).collect()
}

/// Aligned columns. One with no text in any row is left out.
#[derive(Debug, Clone)]
pub struct Table {
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Starts a table. A heading that begins with `>` marks a column aligned to the right.
    pub fn new(headings: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { headings: headings.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    /// Adds a row. The cells that it lacks at its end are empty.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<String>>) {
        let mut cells: Vec<String> = cells.into_iter().map(Into::into).collect();
        cells.resize(self.headings.len(), String::new());
        self.rows.push(cells);
    }

    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    fn used_columns(&self) -> Vec<usize> {
        (0..self.headings.len()).filter(|column| self.rows.iter().any(|row| !row[*column].is_empty())).collect()
    }

    fn is_right_aligned(&self, column: usize) -> bool {
        self.headings[column].starts_with('>')
    }

    /// The heading row and then the others, as they are written.
    fn spelled(&self, columns: &[usize], format: Format) -> Vec<Vec<String>> {
        let headings = columns.iter().map(|column| spell(self.headings[*column].trim_start_matches('>'), format));
        let mut rows = vec![headings.collect()];
        for row in &self.rows {
            rows.push(columns.iter().map(|column| spell(&row[*column], format)).collect());
        }
        rows
    }

    fn text_lines(&self, width: Option<u16>) -> Vec<String> {
        let columns = self.used_columns();
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).add_rows(self.spelled(&columns, Format::Text));
        if let Some(width) = width {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for (laid_out, column) in table.column_iter_mut().zip(columns) {
            laid_out.set_padding((2, 0));
            if self.is_right_aligned(column) {
                laid_out.set_cell_alignment(CellAlignment::Right);
            }
            // A number or a short word that was broken would be misread.
            if self.rows.iter().all(|row| row[column].chars().count() <= UNBROKEN_WIDTH) {
                let widest = self.rows.iter().map(|row| &*row[column]).chain(self.headings[column].split(' '));
                let widest = widest.map(|text| spell(text.trim_start_matches('>'), Format::Text).chars().count()).max();
                laid_out.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(widest.unwrap_or(0) as u16 + 2)));
            }
        }
        table.lines().collect()
    }

    fn markdown_lines(&self) -> Vec<String> {
        let columns = self.used_columns();
        let rules = columns.iter().map(|column| if self.is_right_aligned(*column) { "--:" } else { "---" });
        let mut rows = self.spelled(&columns, Format::Markdown);
        rows.insert(1, rules.map(str::to_owned).collect());
        rows.iter().map(|row| format!("| {} |", row.join(" | "))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::quote;

    fn sample() -> Document {
        let mut table = Table::new([">Cost", "Unused", "Kernel"]);
        table.row(["12".to_owned(), String::new(), quote("a|b\u{1b}")]);
        let mut document = Document::default();
        document.heading("Runs");
        document.line("one <b>").line("two").table(table).paragraph().paragraph();
        document
    }

    #[test]
    fn one_document_gives_text_and_markdown_in_which_text_stays_text() {
        assert_eq!(sample().to_text(Format::Text), "Runs\n\none <b>\ntwo\n  Cost  Kernel\n    12  a|b\\u{1b}\n");
        let table = "| Cost | Kernel |\n| --: | --- |\n| 12 | <code>a&#124;b&#92;u&#123;1b&#125;</code> |\n";
        assert_eq!(sample().to_text(Format::Markdown), format!("### Runs\n\n- one \\<b>\n- two\n\n{table}"));
    }
}
