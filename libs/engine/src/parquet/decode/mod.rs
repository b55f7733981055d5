//! Decodes chosen rows of one column of a row group.
//!
//! The library's reader decodes every row, or skips them at a cost that seldom pays. So flat columns in the common
//! encodings have a reader here that goes straight to the rows that are wanted. The library still reads footers,
//! page headers and compression, and every other column.

mod any;
mod chunks;
mod flat;
mod hybrid;
mod page;
mod plain;

use arrow::array::ArrayRef;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::parquet::errors::Result;

use any::AnyColumn;
pub(super) use chunks::Chunks;
use flat::FlatColumn;

pub(super) enum ColumnReader {
    Flat(Box<FlatColumn>),
    Any(Box<AnyColumn>),
}

impl ColumnReader {
    /// For the column at `root` in the file's schema, which is made of these `leaves`.
    pub fn new(
        chunks: Chunks,
        metadata: &ArrowReaderMetadata,
        row_group: usize,
        root: usize,
        leaves: &[usize],
    ) -> Result<Self> {
        let (group, data_type) = (metadata.metadata().row_group(row_group), metadata.schema().field(root).data_type());
        if let &[leaf] = leaves
            && let Some(layout) = flat::layout(group.column(leaf), data_type)
        {
            let rows = group.num_rows().try_into()?;
            return Ok(Self::Flat(Box::new(FlatColumn::new(
                chunks,
                group.column(leaf),
                layout,
                data_type.clone(),
                rows,
            )?)));
        }
        Ok(Self::Any(Box::new(AnyColumn { chunks, metadata: metadata.clone(), row_group, root, reader: None })))
    }

    /// `rows` ascend, and are some of one batch. Each call is for a later batch than the last.
    pub fn read(&mut self, rows: &[u32]) -> Result<ArrayRef> {
        match self {
            Self::Flat(column) => column.read(rows),
            Self::Any(column) => column.read(rows),
        }
    }
}
