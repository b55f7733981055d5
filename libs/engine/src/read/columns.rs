//! Where each of a scan's columns comes from, in one file.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, UInt32Array, new_null_array};
use arrow::compute::take;
use arrow::datatypes::{DataType, Schema, SchemaRef};
use datafusion::error::Result;

use super::evolve::{Rebase, check, evolve, find};
use crate::plan::{FileRange, Origin, Scan};
use crate::source::{Backfill, Reading};
use crate::storage::Location;

pub(crate) struct FileColumns {
    wanted: SchemaRef,
    supplies: Vec<Supply>,
    reading: Arc<Reading>,
}

enum Supply {
    /// By position, among the table's data columns or, after [`FileColumns::in_file`], among the file's.
    Stored(usize, Rebase),
    /// One value for every row: a partition's, a fact's, or the default of a column that the file lacks.
    Constant(ArrayRef),
    RowIndex,
}

impl Supply {
    fn position(&self) -> Option<usize> {
        if let &Self::Stored(position, _) = self { Some(position) } else { None }
    }
}

fn backfill(reading: &Reading, column: Option<usize>) -> Option<&Backfill> {
    reading.backfills.iter().find(|backfill| Some(backfill.column) == column)
}

impl FileColumns {
    pub fn new(scan: &Scan, file: &FileRange) -> Self {
        let supply = |origin: &Origin| match *origin {
            Origin::Data(position) => match backfill(&scan.reading, Some(position)) {
                Some(old) if old.files.contains(file.path.name()) => Supply::Constant(old.value.column(0).clone()),
                _ => Supply::Stored(position, Rebase::default()),
            },
            Origin::Partition(column) => Supply::Constant(scan.reading.partitions.column(column).slice(file.folder, 1)),
            Origin::Fact(fact) => fact.of(file).map_or(Supply::RowIndex, Supply::Constant),
        };
        let supplies = scan.origins.iter().map(supply).collect();
        Self { wanted: scan.columns.0.clone(), supplies, reading: scan.reading.clone() }
    }

    /// Looks the data columns up by name in a file that has a schema of its own.
    pub fn in_file(mut self, stored: &Schema, path: &Location, rebase: impl Fn(usize) -> Rebase) -> Result<Self> {
        let data = self.supplies.iter_mut().zip(self.wanted.fields()).filter(|(supply, _)| supply.position().is_some());
        for (supply, field) in data {
            *supply = match find(stored.fields(), field.name()) {
                Some(position) => {
                    check(field.name(), stored.field(position).data_type(), field.data_type(), path)?;
                    Supply::Stored(position, rebase(position))
                }
                None => Supply::Constant(match backfill(&self.reading, supply.position()) {
                    Some(old) => old.value.column(0).clone(),
                    None => new_null_array(field.data_type(), 1),
                }),
            };
        }
        Ok(self)
    }

    pub fn position(&self, column: usize) -> Option<usize> {
        self.supplies[column].position()
    }

    pub fn is_constant(&self, column: usize) -> bool {
        matches!(self.supplies[column], Supply::Constant(_))
    }

    /// Whether the stored values of a column, which is of this type in the file, mean other ones.
    pub fn is_rebased(&self, column: usize, stored: &DataType) -> bool {
        matches!(self.supplies[column], Supply::Stored(_, rebase) if rebase.affects(stored))
    }

    /// The values of the scan's `column` for `rows`, which count from the file's `first_row`, given the `stored` ones.
    pub fn conform(&self, column: usize, stored: Option<ArrayRef>, rows: &[u32], first_row: i64) -> Result<ArrayRef> {
        let wanted = self.wanted.field(column).data_type();
        Ok(match (&self.supplies[column], stored) {
            (Supply::Stored(_, rebase), Some(stored)) => evolve(&stored, wanted, *rebase)?,
            (Supply::Constant(value), _) if value.logical_null_count() == 0 => {
                take(value, &UInt32Array::from_value(0, rows.len()), None)?
            }
            (Supply::RowIndex, _) => {
                Arc::new(Int64Array::from_iter_values(rows.iter().map(|&row| first_row + i64::from(row))))
            }
            _ => new_null_array(wanted, rows.len()),
        })
    }
}
