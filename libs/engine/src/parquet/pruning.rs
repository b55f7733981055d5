//! Rules row groups out by their statistics.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use arrow::datatypes::{Schema, SchemaRef};
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::{Column, ScalarValue};
use datafusion::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use datafusion::parquet::basic::Type;
use datafusion::parquet::file::metadata::RowGroupMetaData;
use datafusion::physical_expr::{PhysicalExprRef, conjunction_opt};
use datafusion::physical_optimizer::pruning::{PruningPredicate, PruningPredicateBuilder};

use super::ParquetFile;
use crate::read::FileColumns;

#[derive(Debug)]
pub(crate) struct Pruning(Option<Arc<PruningPredicate>>);

impl Pruning {
    /// Every row that is wanted satisfies all `conditions`, which are over the scan's positional `schema`.
    pub fn new(conditions: Vec<PhysicalExprRef>, schema: &SchemaRef) -> Self {
        let build = |predicate| PruningPredicateBuilder::new().with_file_schema(schema.clone()).build(predicate);
        Self(conjunction_opt(conditions).and_then(build))
    }

    /// Those of `row_groups` that may hold a wanted row.
    pub fn apply(&self, file: &ParquetFile, columns: &FileColumns, row_groups: Vec<usize>) -> Vec<usize> {
        let verdicts = self.0.as_ref().and_then(|predicate| {
            let groups = row_groups.iter().map(|&index| file.footer().row_group(index)).collect();
            predicate.prune(&Statistics { file, columns, schema: predicate.schema(), groups }).ok()
        });
        let Some(verdicts) = verdicts else { return row_groups };
        row_groups.into_iter().zip(verdicts).filter_map(|(index, keep)| keep.then_some(index)).collect()
    }
}

struct Statistics<'a> {
    file: &'a ParquetFile,
    columns: &'a FileColumns,
    schema: &'a Schema,
    groups: Vec<&'a RowGroupMetaData>,
}

impl Statistics<'_> {
    /// Unless the column's statistics could mislead.
    fn of(&self, column: &Column) -> Option<StatisticsConverter<'_>> {
        let (index, wanted) = self.schema.fields().find(&column.name)?;
        let stored = self.file.schema().field(self.columns.position(index)?);
        let descriptor = self.file.footer().file_metadata().schema_descr();
        let converter = StatisticsConverter::try_new(stored.name(), self.file.schema(), descriptor).ok()?;
        let leaf = converter.parquet_column_index()?;
        // Old writers compared bytes as signed numbers.
        let misordered = |group: &&RowGroupMetaData| {
            let bytes =
                matches!(group.column(leaf).column_type(), Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY | Type::INT96);
            bytes && group.column(leaf).statistics().is_some_and(|statistics| statistics.is_min_max_deprecated())
        };
        // Statistics leave NaN out, and Spark sorts it above every number.
        let usable = stored.data_type() == wanted.data_type()
            && !stored.data_type().is_floating()
            && !self.columns.is_rebased(index, stored.data_type());
        (usable && !self.groups.iter().any(misordered)).then(|| converter.with_missing_null_counts_as_zero(false))
    }
}

impl PruningStatistics for Statistics<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        self.of(column)?.row_group_mins(self.groups.iter().copied()).ok()
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        self.of(column)?.row_group_maxes(self.groups.iter().copied()).ok()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::new(self.of(column)?.row_group_null_counts(self.groups.iter().copied()).ok()?))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        Some(Arc::new(self.groups.iter().map(|group| u64::try_from(group.num_rows()).ok()).collect::<UInt64Array>()))
    }

    fn num_containers(&self) -> usize {
        self.groups.len()
    }

    fn contained(&self, _: &Column, _: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}
