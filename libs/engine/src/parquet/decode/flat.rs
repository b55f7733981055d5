//! Reads chosen rows of a column that is not nested. A page that holds none of them is never decompressed.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::compute::concat;
use arrow::datatypes::DataType;
use datafusion::parquet::basic::{Encoding, EncodingMask};
use datafusion::parquet::column::page::PageReader;
use datafusion::parquet::errors::{ParquetError, Result};
use datafusion::parquet::file::metadata::ColumnChunkMetaData;
use datafusion::parquet::file::serialized_reader::SerializedPageReader;
use itertools::Itertools;

use super::Chunks;
use super::page::DataPage;
use super::plain::Layout;

pub(crate) struct FlatColumn {
    pages: SerializedPageReader<Chunks>,
    layout: Layout,
    nullable: bool,
    data_type: DataType,
    dictionary: Option<ArrayRef>,
    page: Option<DataPage>,
    /// The rows of the pages that have been read or skipped.
    passed: u32,
    rows: u32,
}

/// How the chunk's values are laid out, if this reader can decode all its pages.
pub(super) fn layout(chunk: &ColumnChunkMetaData, data_type: &DataType) -> Option<Layout> {
    use Encoding::{PLAIN, PLAIN_DICTIONARY, RLE, RLE_DICTIONARY};
    let column = chunk.column_descr();
    let layout = Layout::of(column, data_type)?;
    // Writers list the encoding of levels that a flat column does not have, but always use runs for those that it has.
    #[allow(deprecated, reason = "writers still list BIT_PACKED")]
    let known = |encoding| matches!(encoding, PLAIN | PLAIN_DICTIONARY | RLE | RLE_DICTIONARY | Encoding::BIT_PACKED);
    let has_runs = column.max_def_level() == 0 || chunk.encodings().contains(&RLE);
    // The library checks a page of strings for UTF-8 all at once, which is quicker unless they repeat.
    let repeats = || {
        let only_indices =
            |used: &&_| [PLAIN_DICTIONARY, RLE_DICTIONARY].into_iter().any(|own| EncodingMask::is_only(used, own));
        chunk.page_encoding_stats_mask().filter(only_indices).is_some()
            && chunk.uncompressed_size() < chunk.num_values().saturating_mul(4)
    };
    (chunk.encodings().all(known) && has_runs && (layout != Layout::Text || repeats())).then_some(layout)
}

impl FlatColumn {
    pub(super) fn new(
        chunks: Chunks,
        chunk: &ColumnChunkMetaData,
        layout: Layout,
        data_type: DataType,
        rows: u32,
    ) -> Result<Self> {
        let pages = SerializedPageReader::new(Arc::new(chunks), chunk, rows as usize, None)?;
        let nullable = chunk.column_descr().max_def_level() > 0;
        Ok(Self { pages, layout, nullable, data_type, dictionary: None, page: None, passed: 0, rows })
    }

    pub(super) fn read(&mut self, mut rows: &[u32]) -> Result<ArrayRef> {
        let mut pieces = Vec::new();
        while let Some(&first) = rows.first() {
            let page = self.page_of(first)?;
            let inside;
            (inside, rows) = rows.split_at(rows.partition_point(|&row| row < page.rows.end));
            pieces.push(page.pick(inside)?);
        }
        let values = concat(&pieces.iter().map(AsRef::as_ref).collect_vec())?;
        Ok(self.layout.widen(&values, &self.data_type)?)
    }

    fn page_of(&mut self, row: u32) -> Result<&DataPage> {
        while self.passed <= row {
            let header = self.pages.peek_next_page()?.ok_or_else(malformed)?;
            if header.is_dict {
                let page = self.pages.get_next_page()?.ok_or_else(malformed)?;
                let values = self.layout.decode(page.buffer(), page.num_values() as usize);
                self.dictionary = Some(values.ok_or_else(malformed)?);
                continue;
            }
            let count = header.num_levels.filter(|&count| count <= (self.rows - self.passed) as usize);
            let rows = self.passed..self.passed + count.ok_or_else(malformed)? as u32;
            self.passed = rows.end;
            if rows.contains(&row) {
                let page = self.pages.get_next_page()?.ok_or_else(malformed)?;
                self.page = DataPage::new(&page, rows, self.layout, self.nullable, self.dictionary.as_ref());
            } else {
                self.pages.skip_next_page()?;
            }
        }
        self.page.as_ref().ok_or_else(malformed)
    }
}

fn malformed() -> ParquetError {
    ParquetError::General("a page is missing or malformed, or holds a string that is not UTF-8".into())
}
