//! The names and types that CSV records suggest.

use itertools::Itertools;

use super::Reader;
use crate::formats::json::decimal_type;
use crate::formats::scalars::{boolean, floating};
use crate::types::coercion::{Strings, wider};
use crate::{ErrorKind, Result, SparkError, SparkType, StructField};

/// The dates that a timestamp with no pattern of its own can also read.
const ISO_DATES: [&str; 7] = ["yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"];

impl Reader {
    /// A column for each cell of the first record, with the type `Null`.
    pub fn named_columns(&self, first: &str) -> Result<Vec<StructField>> {
        let is_header = self.options.flag("header", false)?;
        let cells = self.cells(first).map(|cell| cell.filter(|name| is_header && !name.is_empty())).collect_vec();
        let counts = cells.iter().flatten().map(|name| name.to_lowercase()).counts();
        let names = cells.iter().enumerate().map(|(index, cell)| match cell {
            None => format!("_c{index}"),
            Some(name) if counts.get(&name.to_lowercase()) > Some(&1) => format!("{name}{index}"),
            Some(name) => name.to_string(),
        });
        Ok(names.map(|name| StructField::new(name, SparkType::Null, true)).collect())
    }

    /// Unless the option `enforceSchema` is on, a header must name the fields, in their order.
    pub fn check_header(&self, header: &str, fields: &[StructField]) -> Result<()> {
        if self.options.flag("enforceSchema", true)? {
            return Ok(());
        }
        let found = self.cells(header).map(|cell| cell.unwrap_or_default().to_lowercase()).collect_vec();
        let names = fields.iter().map(|field| &field.name).filter(|name| *name != self.options.corrupt_column());
        let expected = names.map(|name| name.to_lowercase()).collect_vec();
        let message = format!("The CSV header has the columns {found:?}, but the schema has {expected:?}.");
        if found == expected { Ok(()) } else { Err(SparkError::plain(ErrorKind::IllegalArgument, message)) }
    }

    /// Widens each column's type to hold the records' cells too.
    pub fn widen(&self, columns: &mut [StructField], records: &[&str]) -> Result<()> {
        let finds_dates = self.options.flag("preferDate", true)?;
        for record in records {
            let open = columns.iter().rposition(|column| column.data_type != SparkType::String);
            for (column, cell) in columns[..open.map_or(0, |last| last + 1)].iter_mut().zip(self.cells(record)) {
                let Some(text) = cell.filter(|text| !text.is_empty()) else { continue };
                let found = self.narrowest(&text, &column.data_type, finds_dates)?;
                if found != column.data_type {
                    column.data_type = self.merge(&column.data_type, &found);
                }
            }
        }
        Ok(())
    }

    /// Types are tried in one order, starting from the one that the column has so far.
    fn narrowest(&self, text: &str, so_far: &SparkType, finds_dates: bool) -> Result<SparkType> {
        use SparkType::*;
        let start = match so_far {
            Null | Int => 0,
            Long => 1,
            Decimal { .. } => 2,
            Double => 3,
            Date => 4,
            Timestamp => 5,
            Boolean => 6,
            _ => return Ok(String),
        };
        let is_double = || floating(text, &Double).is_some() || self.non_numbers.iter().any(|(word, _)| word == text);
        Ok(match start {
            0 if text.parse::<i32>().is_ok() => Int,
            ..=1 if text.parse::<i64>().is_ok() => Long,
            ..=2 if let Some(whole @ Decimal { scale: 0, .. }) = decimal_type(text) => whole,
            ..=3 if is_double() => Double,
            ..=4 if finds_dates && self.scalars.is_moment(text, &Date)? => Date,
            ..=5 if self.scalars.is_moment(text, &Timestamp)? => Timestamp,
            _ if boolean(text).is_some() => Boolean,
            _ => String,
        })
    }

    /// A type that holds the values of both. A string holds anything.
    pub fn merge(&self, left: &SparkType, right: &SparkType) -> SparkType {
        let reads_dates = self.options.get("timestampFormat").is_none()
            && self.options.get("dateFormat").is_none_or(|pattern| ISO_DATES.contains(&pattern));
        let is_mixed = left != right && left.is_datetime() && right.is_datetime();
        wider(left, right, Strings::DoNotMix).filter(|_| reads_dates || !is_mixed).unwrap_or(SparkType::String)
    }

    /// A column that had no values holds strings.
    pub fn settle(columns: &mut [StructField]) {
        let unknown = columns.iter_mut().filter(|column| column.data_type == SparkType::Null);
        unknown.for_each(|column| column.data_type = SparkType::String);
    }
}
