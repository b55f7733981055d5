//! CSV records to columns.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, StringViewArray, StructArray};
use itertools::Itertools;

use super::Dialect;
use super::split::{Cell, Splitter};
use crate::collection::lists::is_valid;
use crate::formats::options::invalid;
use crate::formats::scalars::Scalars;
use crate::formats::{Layout, Options, Records};
use crate::{ErrorKind, Result, SparkError, SparkType, StructField, Zone};

pub struct Reader {
    pub(super) options: Options,
    pub(super) splitter: Splitter,
    pub(super) scalars: Scalars,
    null: String,
    empty: String,
    /// The options' words for NaN and the infinities, each with Java's.
    pub(super) non_numbers: [(String, &'static str); 3],
    most_characters: usize,
    /// A line break that a cell gives as LF.
    pub(super) foreign_break: Option<&'static str>,
}

impl Reader {
    pub fn new(options: &Options, zone: Zone) -> Result<Self> {
        let dialect = Dialect::new(options, false)?;
        let text = |name, default: &str| options.get(name).unwrap_or(default).to_owned();
        let words =
            [("nanValue", "NaN", "NaN"), ("positiveInf", "Inf", "Infinity"), ("negativeInf", "-Inf", "-Infinity")];
        let limit = text("maxCharsPerColumn", "-1").parse::<i32>();
        Ok(Self {
            options: options.clone(),
            splitter: Splitter::new(&dialect),
            scalars: Scalars::new(options, zone)?,
            null: dialect.null,
            empty: text("emptyValue", ""),
            non_numbers: words.map(|(option, default, java)| (text(option, default), java)),
            most_characters: limit
                .map_err(|_| invalid("maxCharsPerColumn", "a number"))?
                .try_into()
                .unwrap_or(usize::MAX),
            foreign_break: None,
        })
    }

    /// The cells of a record, with `None` for a null.
    #[inline]
    pub(super) fn cells<'a>(&'a self, record: &'a str) -> impl Iterator<Item = Cell<'a>> {
        self.splitter.cells(record).map(|cell| {
            let text = match (cell?, self.foreign_break) {
                (text, _) if text.is_empty() => Cow::from(&self.empty),
                (text, Some(line_break)) if text.contains(line_break) => text.replace(line_break, "\n").into(),
                (text, _) => text,
            };
            (*text != *self.null).then_some(text)
        })
    }

    /// A struct for each record. One with too few or too many cells is malformed.
    pub fn read(&self, records: &StringViewArray, fields: &[StructField]) -> Result<Records> {
        let layout = Layout::new(fields, &self.options)?;
        let wanted = layout.parsed().into_iter().enumerate().collect_vec();
        let (columns, malformed) = self.columns(records.iter(), &wanted, Some(wanted.len()))?;
        layout.assemble(columns, records, malformed, records.nulls().cloned())
    }

    /// The rows that a file's records give, with the `wanted` ones of its `fields`, which are in ascending order.
    ///
    /// As in Spark, a cell that is not wanted cannot make its record malformed, and with the option `columnPruning`
    /// the number of cells counts only when all are wanted.
    pub fn rows(&self, records: &[&str], fields: &[StructField], wanted: &[usize]) -> Result<StructArray> {
        let corrupt = Layout::new(fields, &self.options)?.corrupt;
        let cell = |at: usize| at - usize::from(corrupt.is_some_and(|corrupt| corrupt < at));
        let cells = wanted.iter().filter(|&&at| Some(at) != corrupt).map(|&at| (cell(at), &fields[at])).collect_vec();
        let width = fields.len() - usize::from(corrupt.is_some());
        let prunes = self.options.flag("columnPruning", !self.options.flag("multiLine", false)?)?;
        let width = Some(width).filter(|&width| !prunes || cells.len() == width);
        let (columns, malformed) = self.columns(records.iter().copied().map(Some), &cells, width)?;
        let wanted = wanted.iter().map(|&at| fields[at].clone()).collect_vec();
        // A cell that is never closed holds the file's last line break, which is no part of the record's text.
        let text =
            |row: usize| records[row].strip_suffix("\r\n").or(records[row].strip_suffix('\n')).unwrap_or(records[row]);
        Layout::new(&wanted, &self.options)?.rows(columns, &malformed, text, self.options.mode())
    }

    /// The columns of the cells at these positions, and which records are malformed.
    fn columns<'a>(
        &'a self,
        records: impl ExactSizeIterator<Item = Option<&'a str>>,
        wanted: &[(usize, &StructField)],
        width: Option<usize>,
    ) -> Result<(Vec<ArrayRef>, Vec<bool>)> {
        let mut columns: Vec<Vec<Cell>> = wanted.iter().map(|_| Vec::with_capacity(records.len())).collect();
        let mut malformed = Vec::with_capacity(records.len());
        for record in records {
            let (mut cells, mut taken, mut is_short) = (self.cells(record.unwrap_or_default()), 0, false);
            for (column, &(position, _)) in columns.iter_mut().zip(wanted) {
                let cell = cells.nth(position - taken);
                (taken, is_short) = (position + 1, cell.is_none());
                column.push(cell.flatten());
            }
            malformed.push(record.is_some() && width.is_some_and(|width| is_short || taken + cells.count() != width));
        }
        let convert = |(&(_, field), mut cells): (&(usize, &StructField), Vec<Cell>)| {
            let values = self.parse(&mut cells, &field.data_type)?;
            if let nulls @ Some(_) = values.logical_nulls() {
                for (row, cell) in cells.iter().enumerate() {
                    malformed[row] |= cell.is_some() && !is_valid(&nulls, row);
                }
            }
            Ok(values)
        };
        let columns = wanted.iter().zip(columns).map(convert).collect::<Result<_>>()?;
        Ok((columns, malformed))
    }

    fn parse(&self, cells: &mut [Cell], to: &SparkType) -> Result<ArrayRef> {
        if to.is_nested() {
            let message = format!("Unsupported data type \"{}\".", to.sql());
            return Err(SparkError::new(ErrorKind::Unsupported, "UNSUPPORTED_DATATYPE", message));
        }
        let most = self.most_characters;
        if most < usize::MAX && cells.iter().flatten().any(|text| text.len() > most && text.chars().count() > most) {
            let message = format!("A cell is longer than the option maxCharsPerColumn ({most}).");
            return Err(SparkError::new(ErrorKind::Spark, "MALFORMED_CSV_RECORD", message));
        }
        if to.is_floating() {
            for text in cells.iter_mut().flatten() {
                if let Some(&(_, java)) = self.non_numbers.iter().find(|(word, _)| **word == **text) {
                    *text = Cow::Borrowed(java);
                }
            }
        }
        self.scalars.parse(cells, to)
    }
}
