//! The text of `DataFrame.show`, and its HTML form in notebooks.

use arrow::array::{AsArray, RecordBatch};
use ferro_functions::{Result, SparkError};
use itertools::Itertools;

const MIN_WIDTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    Table,
    Vertical,
    Html,
}

#[derive(Clone, Debug)]
pub struct ShowFormat {
    pub names: Vec<String>,
    /// How many rows to show. One more in the input says that there are others.
    pub rows: usize,
    /// The longest that a cell may be, or 0 for no limit.
    pub truncate: usize,
    pub layout: Layout,
}

impl ShowFormat {
    pub(crate) fn column_name(&self) -> &'static str {
        if self.layout == Layout::Html { "html_string" } else { "show_string" }
    }

    pub fn render(&self, batches: &[RecordBatch]) -> Result<String> {
        let header = self.names.iter().map(|name| escape_controls(name)).collect_vec();
        let mut rows = Vec::new();
        for batch in batches {
            let columns: Option<Vec<_>> = batch.columns().iter().map(|column| column.as_string_view_opt()).collect();
            let columns = columns.ok_or_else(|| SparkError::internal("a cell to show is not a string"))?;
            rows.extend((0..batch.num_rows()).map(|row| columns.iter().map(|c| self.cell(c.value(row))).collect_vec()));
        }
        let has_more = rows.len() > self.rows;
        rows.truncate(self.rows);
        let body = match self.layout {
            Layout::Table => self.table(&header, &rows),
            Layout::Vertical if rows.is_empty() => return Ok("(0 rows)".to_owned()),
            Layout::Vertical => records(&header, &rows),
            Layout::Html => html(&header, &rows),
        };
        if !has_more {
            return Ok(body);
        }
        let plural = if self.rows == 1 { "" } else { "s" };
        let ending = if self.layout == Layout::Html { "\n" } else { "" };
        Ok(format!("{body}only showing top {} row{plural}{ending}", self.rows))
    }

    /// Lengths are in UTF-16 units, as Java counts them.
    fn cell(&self, text: &str) -> String {
        let text = escape_controls(text);
        if self.truncate == 0 || text.encode_utf16().count() <= self.truncate {
            return text;
        }
        let ellipsis = if self.truncate > 3 { "..." } else { "" };
        let kept = char::decode_utf16(text.encode_utf16().take(self.truncate - ellipsis.len()));
        kept.map(|c| c.unwrap_or('?')).chain(ellipsis.chars()).collect()
    }

    fn table(&self, header: &[String], rows: &[Vec<String>]) -> String {
        let widths =
            (0..header.len()).map(|n| widest(rows.iter().map(|row| &row[n]).chain([&header[n]]))).collect_vec();
        let rule = format!("+{}+\n", widths.iter().map(|width| "-".repeat(*width)).join("+"));
        let line = |cells: &[String]| {
            format!(
                "|{}|\n",
                cells.iter().zip(&widths).map(|(cell, width)| pad(cell, *width, self.truncate > 0)).join("|")
            )
        };
        format!("{rule}{}{rule}{}{rule}", line(header), rows.iter().map(|row| line(row)).join(""))
    }
}

fn records(header: &[String], rows: &[Vec<String>]) -> String {
    let (name_width, cell_width) = (widest(header.iter()), widest(rows.iter().flatten()));
    let record = |(index, row): (usize, &Vec<String>)| {
        let line = |(name, cell): (&String, &String)| {
            format!(" {} | {} ", pad(name, name_width, false), pad(cell, cell_width, false))
        };
        let title = format!("-RECORD {index}");
        format!("{title:-<0$}\n{1}\n", name_width + cell_width + 5, header.iter().zip(row).map(line).join("\n"))
    };
    rows.iter().enumerate().map(record).collect()
}

fn html(header: &[String], rows: &[Vec<String>]) -> String {
    let escape =
        |text: &String| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let line = |tag: &str, cells: &[String]| {
        format!("<tr><{tag}>{}</{tag}></tr>\n", cells.iter().map(escape).join(&format!("</{tag}><{tag}>")))
    };
    format!("<table border='1'>\n{}{}</table>\n", line("th", header), rows.iter().map(|row| line("td", row)).join(""))
}

pub(crate) fn escape_controls(text: &str) -> String {
    let escapes = [
        ('\n', "\\n"),
        ('\r', "\\r"),
        ('\t', "\\t"),
        ('\x0c', "\\f"),
        ('\x08', "\\b"),
        ('\x0b', "\\v"),
        ('\x07', "\\a"),
    ];
    escapes.into_iter().fold(text.to_owned(), |text, (control, escape)| text.replace(control, escape))
}

fn widest<'a>(cells: impl Iterator<Item = &'a String>) -> usize {
    cells.map(|cell| width(cell)).fold(MIN_WIDTH, usize::max)
}

/// Spark counts these East Asian blocks as two columns, and all else by UTF-16 units. Unicode's own widths differ.
fn width(text: &str) -> usize {
    let is_wide = |unit: u16| {
        matches!(unit, 0x1100..=0x115F | 0x2E80..=0xA4CF | 0xAC00..=0xD7A3 | 0xF900..=0xFAFF)
            || matches!(unit, 0xFE10..=0xFE19 | 0xFE30..=0xFE6F | 0xFF00..=0xFF60 | 0xFFE0..=0xFFE6)
    };
    text.encode_utf16().map(|unit| 1 + usize::from(is_wide(unit))).sum()
}

fn pad(text: &str, to: usize, align_right: bool) -> String {
    let blanks = " ".repeat(to.saturating_sub(width(text)));
    if align_right { blanks + text } else { format!("{text}{blanks}") }
}
