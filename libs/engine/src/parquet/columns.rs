//! Matches a scan's columns with those of one file.

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::{DataType, Field, SchemaRef};
use datafusion::error::Result;

use ferro_functions::{SparkError, SparkType};
use itertools::Itertools;

use super::ParquetFile;

use crate::source::listed::unreadable;
use crate::storage::Location;
use crate::wire::convert;

pub(super) struct FileColumns {
    wanted: SchemaRef,
    /// For each of the scan's columns, its position in the file. A column that the file lacks is null.
    positions: Vec<Option<usize>>,
}

impl FileColumns {
    pub fn new(wanted: &SchemaRef, file: &ParquetFile) -> Result<Self> {
        let stored = file.schema().fields();
        let mut positions = Vec::new();
        for field in wanted.fields() {
            let by_name =
                || stored.iter().find_position(|found| found.name().to_lowercase() == field.name().to_lowercase());
            let found = stored.find(field.name()).or_else(by_name);
            if let Some((_, found)) = found {
                check_type(found, field, &file.path)?;
            }
            positions.push(found.map(|(position, _)| position));
        }
        Ok(Self { wanted: wanted.clone(), positions })
    }

    pub fn position(&self, column: usize) -> Option<usize> {
        self.positions[column]
    }

    /// The values of the scan's `column` for so many rows, from those that the file has.
    pub fn conform(&self, column: usize, stored: Option<ArrayRef>, rows: usize) -> Result<ArrayRef> {
        let wanted = self.wanted.field(column).data_type();
        Ok(stored.map_or_else(|| Ok(new_null_array(wanted, rows)), |stored| convert(&stored, wanted))?)
    }
}

/// A stored column is read as its own type, or as one that holds all of its values.
fn check_type(stored: &Field, wanted: &Field, path: &Location) -> Result<(), SparkError> {
    use DataType::{Binary, Decimal128, Float32, Float64, Int8, Int16, Int32, Int64, Null, Utf8View};
    let found = SparkType::from_arrow(stored.data_type())?;
    match (&found.to_arrow(), wanted.data_type()) {
        (found, wanted) if found == wanted => Ok(()),
        (Null, _)
        | (Int8, Int16)
        | (Int8 | Int16, Int32)
        | (Int8 | Int16 | Int32, Int64 | Float64)
        | (Float32, Float64)
        | (Binary, Utf8View)
        | (Utf8View, Binary) => Ok(()),
        (&Decimal128(digits, scale), &Decimal128(wide_digits, wide_scale))
            if wide_scale >= scale && wide_digits as i8 - wide_scale >= digits as i8 - scale =>
        {
            Ok(())
        }
        (found, wanted_type) if found.is_nested() && wanted_type.is_nested() => Err(SparkError::unsupported(format!(
            "reading the nested column `{}` of {path} with another type than it was written with",
            wanted.name()
        ))),
        (_, wanted_type) => {
            let (name, expected) = (wanted.name(), SparkType::from_arrow(wanted_type)?);
            let detail = format!("The column `{name}` should be {expected}, but the file has {found}.");
            Err(unreadable(path, "PARQUET_COLUMN_DATA_TYPE_MISMATCH", detail))
        }
    }
}
