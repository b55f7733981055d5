//! Reads chosen rows of a column of any type and encoding, by decoding the whole batches that hold them.

use arrow::array::{ArrayRef, UInt32Array};
use arrow::compute::take;
use datafusion::parquet::arrow::ProjectionMask;
use datafusion::parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use datafusion::parquet::errors::{ParquetError, Result};

use super::Chunks;
use crate::batch::BATCH_ROWS;

/// Starting anew skips pages, but decodes the dictionary again. It pays for a gap of more batches than this.
const LONGEST_GAP: usize = 4;

pub(crate) struct AnyColumn {
    pub(super) chunks: Chunks,
    pub(super) metadata: ArrowReaderMetadata,
    pub(super) row_group: usize,
    pub(super) root: usize,
    /// With the number of its next batch.
    pub(super) reader: Option<(ParquetRecordBatchReader, usize)>,
}

impl AnyColumn {
    pub(super) fn read(&mut self, rows: &[u32]) -> Result<ArrayRef> {
        let wanted = rows.first().map_or(0, |&first| first as usize / BATCH_ROWS);
        let (mut reader, next) = match self.reader.take() {
            Some((reader, next)) if (next..=next + LONGEST_GAP).contains(&wanted) => (reader, next),
            _ => (self.start_at(wanted)?, wanted),
        };
        let too_short = || ParquetError::EOF("a column has too few rows".into());
        (next..wanted).try_for_each(|_| reader.next().transpose().map(drop))?;
        let batch = reader.next().ok_or_else(too_short)??;
        self.reader = Some((reader, wanted + 1));
        let offsets = UInt32Array::from_iter_values(rows.iter().map(|row| row % BATCH_ROWS as u32));
        let long_enough = offsets.values().last().is_none_or(|&last| (last as usize) < batch.num_rows());
        let column = batch.columns().first().filter(|_| long_enough).ok_or_else(too_short)?;
        Ok(if rows.len() == column.len() { column.clone() } else { take(column, &offsets, None)? })
    }

    fn start_at(&self, batch: usize) -> Result<ParquetRecordBatchReader> {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.chunks.clone(), self.metadata.clone())
            .with_batch_size(BATCH_ROWS)
            .with_row_groups(vec![self.row_group])
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), [self.root]));
        if batch == 0 { builder.build() } else { builder.with_offset(batch * BATCH_ROWS).build() }
    }
}
