//! CSV records to columns, and the types that a record suggests.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef, StringViewArray};

use super::Dialect;
use super::split::Cell;
use crate::collection::lists::is_valid;
use crate::formats::json::decimal_type;
use crate::formats::leaves::Leaves;
use crate::formats::{Layout, Options, Records};
use crate::{ErrorKind, Result, SparkError, SparkType, StructField, Zone};

pub struct Reader<'a> {
    options: &'a Options,
    dialect: Dialect,
    leaves: Leaves,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options, zone: Zone) -> Result<Self> {
        Ok(Self { options, dialect: Dialect::new(options, false)?, leaves: Leaves::new(options, zone)? })
    }

    /// The cells of a record, with `None` for a null.
    fn cells<'t>(&self, record: &'t str, empty: &'t str) -> impl Iterator<Item = Cell<'t>> {
        let cells = self
            .dialect
            .cells(record)
            .map(move |cell| cell.map(|text| if text.is_empty() { empty.into() } else { text }));
        cells.map(|cell| cell.filter(|text| *text != self.dialect.null))
    }

    /// A struct for each record. One with too few or too many cells is malformed.
    pub fn read(&self, records: &StringViewArray, fields: &[StructField]) -> Result<Records> {
        let layout = Layout::new(fields, self.options)?;
        let (fields, empty) = (layout.parsed(), self.options.get("emptyValue").unwrap_or_default());
        let mut columns = vec![vec![None; records.len()]; fields.len()];
        let mut malformed = vec![false; records.len()];
        for (row, record) in records.iter().enumerate().filter_map(|(row, record)| Some((row, record?))) {
            let mut cells = self.cells(record, empty);
            let filled =
                columns.iter_mut().zip(&mut cells).map(|(column, cell)| column[row] = cell).fold(0, |n, ()| n + 1);
            malformed[row] = filled < fields.len() || cells.next().is_some();
        }
        let convert = |(field, mut cells): (&StructField, Vec<Cell>)| {
            let values = self.parse(&mut cells, &field.data_type)?;
            let nulls = values.logical_nulls();
            cells.iter().enumerate().for_each(|(row, cell)| malformed[row] |= cell.is_some() && !is_valid(&nulls, row));
            Ok(values)
        };
        let columns = fields.into_iter().zip(columns).map(convert).collect::<Result<_>>()?;
        layout.assemble(columns, records, malformed, records.nulls().cloned())
    }

    fn parse(&self, cells: &mut [Cell], to: &SparkType) -> Result<ArrayRef> {
        if to.is_nested() {
            let message = format!("Unsupported data type \"{}\".", to.sql());
            return Err(SparkError::new(ErrorKind::Unsupported, "UNSUPPORTED_DATATYPE", message));
        }
        if to.is_floating() {
            let words =
                [("nanValue", "NaN", "NaN"), ("positiveInf", "Inf", "Infinity"), ("negativeInf", "-Inf", "-Infinity")];
            let words = words.map(|(option, default, java)| (self.options.get(option).unwrap_or(default), java));
            for text in cells.iter_mut().flatten() {
                if let Some(&(_, java)) = words.iter().find(|(word, _)| word == text) {
                    *text = Cow::Borrowed(java);
                }
            }
        }
        self.leaves.parse(cells, to)
    }

    /// The narrowest type of each cell; `Null` where it has no value.
    pub fn infer(&self, record: &str) -> Result<Vec<SparkType>> {
        use SparkType::*;
        let finds_dates = self.options.flag("preferDate", true)?;
        let infer = |cell: Cell| {
            let Some(text) = cell else { return Ok(Null) };
            let whole = decimal_type(&text.replace(',', "")).filter(|decimal| decimal.scale() == 0);
            // A cast to a date would ignore a time of day.
            let is_date = finds_dates && (self.options.get("dateFormat").is_some() || text.len() == "yyyy-MM-dd".len());
            let candidates =
                [Some(Int), Some(Long), whole, Some(Double), is_date.then_some(Date), Some(Timestamp), Some(Boolean)];
            for candidate in candidates.into_iter().flatten() {
                if self.parse(&mut [Some(text.clone())], &candidate)?.is_valid(0) {
                    return Ok(candidate);
                }
            }
            Ok(String)
        };
        self.cells(record, "").map(infer).collect()
    }
}
