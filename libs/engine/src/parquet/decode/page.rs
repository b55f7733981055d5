//! A data page, from which any rows can be picked.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, BooleanArray, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::compute::{nullif, take};
use arrow::error::ArrowError;
use datafusion::parquet::basic::Encoding;
use datafusion::parquet::column::page::Page;

use super::hybrid;
use super::plain::Layout;

pub(super) struct DataPage {
    /// Counted from the start of the row group.
    pub rows: Range<u32>,
    /// Unless every row has a value.
    present: Option<Present>,
    /// The dictionary, or the page's own values.
    values: ArrayRef,
    /// With a dictionary, where each value is in it.
    indices: Option<ScalarBuffer<u32>>,
}

/// Which rows have a value.
struct Present {
    words: ScalarBuffer<u64>,
    /// How many rows before each word do.
    before: Vec<u32>,
    count: usize,
}

impl Present {
    fn new(words: Vec<u64>) -> Self {
        let mut count = 0;
        let before = words.iter().map(|word| {
            count += word.count_ones();
            count - word.count_ones()
        });
        Self { before: before.collect(), words: words.into(), count: count as usize }
    }

    /// The place of a row's value. A row without one gets a neighbour's.
    #[inline]
    fn place(&self, row: usize) -> usize {
        let earlier = self.words[row / 64] & ((1 << (row % 64)) - 1);
        ((self.before[row / 64] + earlier.count_ones()) as usize).min(self.count - 1)
    }
}

impl DataPage {
    /// Unless the page is malformed.
    pub fn new(
        page: &Page,
        rows: Range<u32>,
        layout: Layout,
        nullable: bool,
        dictionary: Option<&ArrayRef>,
    ) -> Option<Self> {
        let (levels, bytes) = match *page {
            Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
                page.buffer().get(rep_levels_byte_len as usize..)?.split_at_checked(def_levels_byte_len as usize)?
            }
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } if nullable => {
                let (length, rest) = page.buffer().split_first_chunk()?;
                rest.split_at_checked(u32::from_le_bytes(*length) as usize)?
            }
            _ if nullable => return None,
            _ => (&[][..], &page.buffer()[..]),
        };
        let present = if nullable { Some(Present::new(hybrid::bits(levels, rows.len())?)) } else { None };
        let present = present.filter(|present| present.count < rows.len());
        let count = present.as_ref().map_or(rows.len(), |present| present.count);
        let (values, indices) = match page.encoding() {
            encoding if encoding == Encoding::PLAIN || count == 0 => (layout.decode(bytes, count)?, None),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                let indices = hybrid::indices(bytes, count)?;
                let highest = indices.iter().fold(0, |highest, &index| index.max(highest)) as usize;
                (dictionary.filter(|values| highest < values.len())?.clone(), Some(indices.into()))
            }
            _ => return None,
        };
        Some(Self { rows, present, values, indices })
    }

    /// `rows` ascend, and are all in the page.
    pub fn pick(&self, rows: &[u32]) -> Result<ArrayRef, ArrowError> {
        if self.values.is_empty() {
            return Ok(new_null_array(self.values.data_type(), rows.len()));
        }
        let offset = |row: &u32| (row - self.rows.start) as usize;
        let ends = rows.first().zip(rows.last()).map(|(first, last)| (offset(first), offset(last)));
        let start_of_run = ends.filter(|(first, last)| last - first + 1 == rows.len()).map(|(first, _)| first);
        let offsets = rows.iter().map(offset);
        let places: ScalarBuffer<u32> = match (&self.present, &self.indices, start_of_run) {
            (None, None, Some(start)) => return Ok(self.values.slice(start, rows.len())),
            (None, Some(indices), Some(start)) => indices.slice(start, rows.len()),
            (None, None, None) => offsets.map(|row| row as u32).collect(),
            (None, Some(indices), None) => offsets.map(|row| indices[row]).collect(),
            (Some(present), None, _) => offsets.map(|row| present.place(row) as u32).collect(),
            (Some(present), Some(indices), _) => offsets.map(|row| indices[present.place(row)]).collect(),
        };
        let values = take(&self.values, &UInt32Array::new(places, None), None)?;
        let Some(Present { words, .. }) = &self.present else { return Ok(values) };
        let missing = match start_of_run {
            Some(start) => !&BooleanBuffer::new(words.inner().clone(), start, rows.len()),
            None => BooleanBuffer::collect_bool(rows.len(), |index| {
                let row = offset(&rows[index]);
                words[row / 64] >> (row % 64) & 1 == 0
            }),
        };
        nullif(&values, &BooleanArray::new(missing, None))
    }
}
