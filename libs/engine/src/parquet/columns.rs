//! Matches a scan's columns with those of one file.

use arrow::array::{RecordBatch, new_null_array};
use arrow::datatypes::{DataType, Field, SchemaRef};
use datafusion::error::Result;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::schema::types::SchemaDescPtr;
use ferro_functions::{SparkError, SparkType};
use itertools::Itertools;

use super::ParquetFile;

use crate::batch::{assemble, positional};
use crate::source::listed::unreadable;
use crate::storage::Location;
use crate::wire::convert;

pub(super) struct FileColumns {
    wanted: SchemaRef,
    /// For each of the scan's columns, its position in the file. A column that the file lacks is null.
    positions: Vec<Option<usize>>,
    stored: SchemaDescPtr,
}

/// Some of a scan's columns, decoded together.
pub(super) struct Subset {
    pub mask: ProjectionMask,
    /// The scan's columns that a conformed batch has, in ascending order.
    columns: Vec<usize>,
    /// For each, its position in a decoded batch.
    sources: Vec<Option<usize>>,
    schema: SchemaRef,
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
        Ok(Self { wanted: wanted.clone(), positions, stored: file.footer().file_metadata().schema_descr_ptr() })
    }

    pub fn position(&self, column: usize) -> Option<usize> {
        self.positions[column]
    }

    pub fn subset(&self, columns: impl Iterator<Item = usize>) -> Subset {
        let columns: Vec<_> = columns.sorted().dedup().collect();
        let roots: Vec<_> = columns.iter().filter_map(|&column| self.positions[column]).sorted().dedup().collect();
        let source = |&column: &usize| roots.binary_search(&self.positions[column]?).ok();
        Subset {
            sources: columns.iter().map(source).collect(),
            schema: positional(columns.iter().map(|&column| self.wanted.field(column).data_type().clone())),
            mask: ProjectionMask::roots(&self.stored, roots.iter().copied()),
            columns,
        }
    }
}

impl Subset {
    /// Puts decoded columns in the scan's order and types.
    pub fn conform(&self, decoded: &RecordBatch) -> Result<RecordBatch> {
        let column = |(source, field): (&Option<usize>, &std::sync::Arc<Field>)| match source {
            Some(source) => Ok(convert(decoded.column(*source), field.data_type())?),
            None => Ok(new_null_array(field.data_type(), decoded.num_rows())),
        };
        let columns = self.sources.iter().zip(self.schema.fields()).map(column).collect::<Result<_>>()?;
        assemble(&self.schema, columns, decoded.num_rows())
    }

    /// Where the scan's `columns` are in a conformed batch.
    pub fn positions(&self, columns: &[usize]) -> Vec<usize> {
        columns.iter().filter_map(|column| self.columns.binary_search(column).ok()).collect()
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
